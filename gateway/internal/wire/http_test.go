package wire

import (
	"bufio"
	"context"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/phi/phi/lazypool"
	"github.com/phi/phi/lazypool/rpc"
)

// A webHost sends HTTP requests to one endpoint.
type webHost struct {
	t       *testing.T
	url     string
	session string
}

// headers are those of a request, beside the bearer token and the session.
type headers map[string]string

func listen(t *testing.T, server *Server) *webHost {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	stopped := make(chan error)
	go func() { stopped <- server.HTTP(t.Context(), listener, "sesame", []string{"phi.test"}) }()
	t.Cleanup(func() { must(t, <-stopped) })
	return &webHost{t: t, url: "http://" + listener.Addr().String() + "/mcp"}
}

// A webAnswer is a response whose body can be read until the test ends.
type webAnswer struct {
	status int
	header http.Header
	body   io.ReadCloser
	lines  *bufio.Scanner
}

func (h *webHost) do(method, body string, extra headers) webAnswer {
	h.t.Helper()
	request, err := http.NewRequestWithContext(h.t.Context(), method, h.url, strings.NewReader(body))
	must(h.t, err)
	request.Close = true
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Authorization", "Bearer sesame")
	request.Header.Set(mcp.HeaderSessionID, h.session)
	for name, value := range extra {
		request.Header.Set(name, value)
	}
	request.Host = extra["Host"]
	response, err := http.DefaultClient.Do(request)
	must(h.t, err)
	h.t.Cleanup(func() { _ = response.Body.Close() })
	return webAnswer{
		status: response.StatusCode,
		header: response.Header,
		body:   response.Body,
		lines:  bufio.NewScanner(response.Body),
	}
}

func (h *webHost) post(members string) webAnswer {
	h.t.Helper()
	return h.do(http.MethodPost, message(members), nil)
}

func (h *webHost) initialize() {
	h.t.Helper()
	h.session = h.post(initializeRequest).header.Get(mcp.HeaderSessionID)
}

// next returns the next message of a JSON body or an event stream, or "" at its end.
func (a webAnswer) next() string {
	for a.lines.Scan() {
		line := strings.TrimPrefix(a.lines.Text(), "data: ")
		if strings.HasPrefix(line, "{") {
			return line
		}
	}
	return ""
}

func TestStrangersAndWebPagesAreTurnedAway(t *testing.T) {
	h := listen(t, newServer(t, nil))
	for _, c := range []struct {
		header, value string
		want          int
	}{
		{header: "Host", value: "localhost:1", want: 200},
		{header: "Host", value: "[::1]:1", want: 200},
		{header: "Host", value: "PHI.test", want: 200},
		{header: "Origin", value: strings.TrimSuffix(h.url, "/mcp"), want: 200},
		{header: "Origin", value: "https://phi.test", want: 200},
		{header: "Authorization", value: "bearer sesame", want: 200},
		{header: "Authorization", value: "", want: 401},
		{header: "Authorization", value: "Bearer sesame2", want: 401},
		{header: "Authorization", value: "Basic sesame", want: 401},
		{header: "Host", value: "elsewhere.test", want: 403},
		{header: "Origin", value: "http://elsewhere.test", want: 403},
		{header: "Origin", value: "null", want: 403},
		{header: mcp.HeaderProtocolVersion, value: "1999-01-01", want: 400},
	} {
		got := h.do(http.MethodPost, message(initializeRequest), headers{c.header: c.value}).status
		if got != c.want {
			t.Errorf("%s: %s gave %d, want %d", c.header, c.value, got, c.want)
		}
	}
}

func TestBadBodiesAndMethodsAreRefused(t *testing.T) {
	h := listen(t, newServer(t, nil))
	equal(t, h.do(http.MethodPost, "{", nil).status, 400)
	equal(t, h.do(http.MethodGet, "", nil).status, 405)
	oversized := strings.Repeat(" ", rpc.MaxMessage+1)
	equal(t, h.do(http.MethodPost, oversized, headers{"Expect": "100-continue"}).status, 413)
}

func TestASessionLastsFromInitializeToDelete(t *testing.T) {
	const ping = `"id":1,"method":"ping"`
	h := listen(t, newServer(t, nil))
	equal(t, h.post(ping).status, 400)
	h.session = "invented"
	equal(t, h.post(ping).status, 404)

	h.initialize()
	equal(t, h.post(`"method":"notifications/initialized"`).status, 202)
	has(t, h.post(ping).next(), `"result":{}`)
	stream := h.do(http.MethodGet, "", nil)
	equal(t, h.do(http.MethodDelete, "", nil).status, 200)
	equal(t, stream.next(), "")
	equal(t, h.post(ping).status, 404)
}

func TestAtTheLimitTheLongestIdleSessionMakesWay(t *testing.T) {
	var all sessions
	var opened []*session
	for range maxSessions {
		opened = append(opened, all.open(new(Server)))
	}
	equal(t, all.open(new(Server)), nil)

	all.release(opened[7])
	all.release(opened[3])
	opened[3].usedAt = opened[7].usedAt.Add(1)
	if all.open(new(Server)) == nil {
		t.Fatal("no session made way")
	}
	equal(t, all.acquire(opened[7].conn.id), nil)
	equal(t, all.acquire(opened[3].conn.id), opened[3])
}

func TestSeveralQuestionsGoOutOnTheirCallsResponse(t *testing.T) {
	h := listen(t, newServer(t, askEight))
	h.initialize()
	call := h.post(callRequest)
	for range 8 {
		question, err := rpc.Parse([]byte(call.next()))
		must(t, err)
		text := openRequest(question).params.Text("message")
		equal(t, h.post(`"id":`+string(question.ID)+`,"result":"a`+text+`"`).status, 202)
	}
	has(t, call.next(), `"text":"a0 a1 a2 a3 a4 a5 a6 a7"`)
}

func TestALateCompletionNoticeGoesOnTheGETStream(t *testing.T) {
	server, callers := keepCaller(t)
	h := listen(t, server)
	h.initialize()
	stream := h.do(http.MethodGet, "", nil)
	has(t, h.post(callRequest).next(), "done")
	notifyCompletion(<-callers)
	has(t, stream.next(), "notifications/elicitation/complete")
}

func TestAGETStreamStaysOpenWhileCallsDrain(t *testing.T) {
	var server *Server
	finish := make(chan struct{})
	server = newServer(t, func(_ context.Context, caller *lazypool.Caller) string {
		server.beginDrain()
		caller.Progress(nil)
		<-finish
		return "done"
	})
	h := listen(t, server)
	h.initialize()
	stream := h.do(http.MethodGet, "", nil)
	streamEnded := make(chan string)
	go func() { streamEnded <- stream.next() }()

	call := h.post(callRequest)
	has(t, call.next(), "notifications/progress")
	select {
	case <-streamEnded:
		close(finish)
		t.Fatal("the stream ended before the call")
	case <-time.After(100 * time.Millisecond):
	}
	close(finish)
	has(t, call.next(), "done")
	equal(t, <-streamEnded, "")
}

var modernCallHeaders = headers{
	mcp.HeaderProtocolVersion: "2026-07-28",
	mcp.HeaderMethod:          "tools/call",
	mcp.HeaderName:            "work",
}

func TestAModernRequestMustAgreeWithItsHeaders(t *testing.T) {
	h := listen(t, newServer(t, func(context.Context, *lazypool.Caller) string { return "done" }))
	for params, want := range map[string]string{
		`"name":"work",` + modernMeta:  "done",
		`"name":"other",` + modernMeta: "-32020",
		`"name":"work"`:                "-32602",
		`"name":"work",` + strings.Replace(modernMeta, "2026-07-28", "2025-11-25", 1): "-32020",
	} {
		body := message(`"id":1,"method":"tools/call","params":{` + params + `}`)
		answer := h.do(http.MethodPost, body, modernCallHeaders)
		has(t, answer.next(), want)
		equal(t, answer.status == http.StatusOK, want == "done")
	}
}

func TestDroppingAModernRequestCancelsItsCall(t *testing.T) {
	cancelled := make(chan struct{})
	h := listen(t, newServer(t, func(ctx context.Context, caller *lazypool.Caller) string {
		caller.Progress(nil)
		<-ctx.Done()
		close(cancelled)
		return "late"
	}))
	answer := h.do(http.MethodPost, message(modernCallRequest), modernCallHeaders)
	has(t, answer.next(), "notifications/progress")
	must(t, answer.body.Close())
	<-cancelled
}
