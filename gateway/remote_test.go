package gateway_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/phi/phi/gateway"
	"github.com/phi/phi/testdata/fake"
)

// sdkServer is a server that phi's authors did not write. Its one tool, echo, reports progress.
func sdkServer(*http.Request) *sdk.Server {
	const schema = `{"type": "object", "properties": {"region": {"type": "string", "x-mcp-header": "Region"}}}`
	echo := func(ctx context.Context, r *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		report := &sdk.ProgressNotificationParams{ProgressToken: r.Params.GetProgressToken(), Progress: 1}
		_ = r.Session.NotifyProgress(ctx, report)
		return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: string(r.Params.Arguments)}}}, nil
	}
	server := sdk.NewServer(&sdk.Implementation{Name: "remote", Version: "1"}, nil)
	server.AddTool(&sdk.Tool{Name: "echo", InputSchema: json.RawMessage(schema)}, echo)
	return server
}

// serveRemote serves on loopback until the test's gateway is closed.
func serveRemote(t *testing.T, handle http.HandlerFunc) *httptest.Server {
	web := httptest.NewServer(handle)
	t.Cleanup(web.Close)
	return web
}

// remoteConfig has the one server r, with any more fields of its entry.
func remoteConfig(url string, fields ...string) string {
	fields = append(fields, fmt.Sprintf(`"url": %q`, url))
	return `{"servers": {"r": {` + strings.Join(fields, ", ") + `}}}`
}

func TestRemoteTransports(t *testing.T) {
	streamable := func(opts sdk.StreamableHTTPOptions) func() http.Handler {
		return func() http.Handler { return sdk.NewStreamableHTTPHandler(sdkServer, &opts) }
	}
	sse := func() http.Handler { return sdk.NewSSEHandler(sdkServer, nil) }
	for name, c := range map[string]struct {
		transport  string
		handler    func() http.Handler
		noProgress bool
		oneStream  bool
	}{
		"sessions, event bodies": {transport: "http", handler: streamable(sdk.StreamableHTTPOptions{})},
		"sessions, JSON bodies": {
			transport: "streamable-http", handler: streamable(sdk.StreamableHTTPOptions{JSONResponse: true}),
			noProgress: true,
		},
		"stateless":         {transport: "HTTP", handler: streamable(sdk.StreamableHTTPOptions{Stateless: true})},
		"SSE":               {transport: "sse", handler: sse, oneStream: true},
		"SSE as a fallback": {transport: "http", handler: sse, oneStream: true},
	} {
		t.Run(name, func(t *testing.T) {
			var current atomic.Pointer[http.Handler]
			current.Store(new(c.handler()))
			web := serveRemote(t, func(w http.ResponseWriter, r *http.Request) {
				equal(t, r.Header.Get("X-Key"), "sesame")
				(*current.Load()).ServeHTTP(w, r)
			})
			g := start(t, remoteConfig(web.URL, `"type": "`+c.transport+`"`, `"headers": {"X-Key": "sesame"}`))

			const args = `{"n":1234567890123456789,"region":"north"}`
			progress := false
			ctx := gateway.WithProgress(t.Context(), func(gateway.Progress) { progress = true })
			equal(t, g.Call(ctx, "mcp_call", []byte(envelope("r/echo", args))).Text(), args)
			equal(t, progress || c.noProgress, true)

			current.Store(new(c.handler())) // it restarts, and forgets its sessions
			if c.oneStream {
				web.CloseClientConnections()
				dropSeen := func() bool { return strings.Contains(g.ok("mcp_list", `{}`), "crashed") }
				fake.Await(t, "the drop is seen", dropSeen)
			}
			has(t, g.call("r/echo", args), args)
		})
	}
}

func TestRemoteFailuresNameTheirCause(t *testing.T) {
	elsewhere := serveRemote(t, func(http.ResponseWriter, *http.Request) {
		t.Error("a redirect was followed to another origin")
	})
	web := serveRemote(t, func(w http.ResponseWriter, r *http.Request) {
		status, _ := strconv.Atoi(path.Base(r.URL.Path))
		w.Header().Set("Location", elsewhere.URL)
		w.Header().Set("Retry-After", "120")
		http.Error(w, "you sent "+r.URL.RawQuery, status)
	})
	for status, want := range map[int]string{
		307: "will not send its credentials",
		401: "needs-login",
		403: "HTTP 403",
		404: "often /mcp",
		429: "Try again in 2m0s",
	} {
		g := start(t, remoteConfig(fmt.Sprintf("%s/%d?key=open-sesame", web.URL, status)))
		has(t, g.fails("r/echo", `{}`), want, "!open-sesame")
	}
}

// A sessionServer is a streamable HTTP server with one session at a time.
type sessionServer struct {
	// refuse answers a request of another session.
	refuse func(w http.ResponseWriter, id json.RawMessage)

	session, calls atomic.Int32
}

func (s *sessionServer) serve(w http.ResponseWriter, r *http.Request) {
	var m scriptedRequest
	_ = json.NewDecoder(r.Body).Decode(&m)
	given := r.Header.Get("Mcp-Session-Id")
	switch {
	case r.Method != http.MethodPost:
		w.WriteHeader(http.StatusMethodNotAllowed)
		return
	case m.Method == "initialize":
		w.Header().Set("Mcp-Session-Id", fmt.Sprint(s.session.Add(1)))
	case given != "" && given != fmt.Sprint(s.session.Load()):
		s.refuse(w, m.ID)
		return
	case m.ID == nil:
		w.WriteHeader(http.StatusBadRequest) // it does not even take notifications/initialized
		return
	case m.Method == "tools/call":
		s.calls.Add(1)
	}
	_, _ = fmt.Fprint(w, m.plainAnswer())
}

func TestAForgottenSessionIsReplaced(t *testing.T) {
	for name, c := range map[string]struct {
		status int
		body   string
		seen   string // by the first call after the restart
	}{
		"404":                {status: 404, seen: "done"},
		"401 with no login":  {status: 401, body: "Unauthorized", seen: "done"},
		"400 with a null id": {status: 400, body: `{"jsonrpc":"2.0","id":null,"error":{"code":1}}`, seen: "done"},
		"400 with the call's id": {
			status: 400, body: `{"jsonrpc":"2.0","id":ID,"error":{"code":1,"message":"Who?"}}`, seen: "Who?",
		},
	} {
		t.Run(name, func(t *testing.T) {
			server := &sessionServer{refuse: func(w http.ResponseWriter, id json.RawMessage) {
				http.Error(w, strings.ReplaceAll(c.body, "ID", string(id)), c.status)
			}}
			g := start(t, remoteConfig(serveRemote(t, server.serve).URL))
			g.call("r/t", `{}`)
			server.session.Add(1)
			has(t, g.Call(t.Context(), "mcp_call", []byte(envelope("r/t", `{}`))).Text(), c.seen)
			before := server.calls.Load()
			has(t, g.call("r/t", `{}`), "done")
			equal(t, server.calls.Load(), before+1)
		})
	}
}

func TestACallWhoseConnectionDropsIsNotSentAgain(t *testing.T) {
	var calls atomic.Int32
	web := serveRemote(t, func(w http.ResponseWriter, r *http.Request) {
		var m scriptedRequest
		_ = json.NewDecoder(r.Body).Decode(&m)
		switch {
		case m.Method == "tools/call":
			calls.Add(1)
			panic(http.ErrAbortHandler)
		case m.ID == nil:
			w.WriteHeader(http.StatusMethodNotAllowed)
		default:
			_, _ = fmt.Fprint(w, m.plainAnswer())
		}
	})
	has(t, start(t, remoteConfig(web.URL)).fails("r/t", `{}`), "the connection dropped", "may have run")
	equal(t, calls.Load(), 1)
}

func TestEachServerKeepsItsCookiesAndItsHost(t *testing.T) {
	servers := map[string]*sessionServer{"a.test": {}, "b.test": {}}
	web := serveRemote(t, func(w http.ResponseWriter, r *http.Request) {
		server := servers[r.Host]
		if server == nil {
			t.Error("the Host is", r.Host)
			return
		}
		cookies := r.Header.Get("Cookie")
		if cookies != "" || r.Header.Get("Mcp-Session-Id") != "" {
			equal(t, cookies, "node="+r.Host)
		}
		http.SetCookie(w, &http.Cookie{Name: "node", Value: r.Host})
		server.serve(w, r)
	})
	g := start(t, fmt.Sprintf(`{"servers": {
		"a": {"url": %[1]q, "headers": {"Host": "a.test"}},
		"b": {"url": %[1]q, "headers": {"host": "b.test"}}}}`, web.URL))
	for _, name := range []string{"a/t", "b/t", "a/t"} {
		has(t, g.call(name, `{}`), "done")
	}
}

func TestCookiesOutlastASession(t *testing.T) {
	server := &sessionServer{refuse: func(w http.ResponseWriter, _ json.RawMessage) { http.NotFound(w, nil) }}
	var withoutCookie atomic.Int32
	web := serveRemote(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Cookie") == "" {
			withoutCookie.Add(1)
		}
		http.SetCookie(w, &http.Cookie{Name: "node", Value: "a"})
		server.serve(w, r)
	})
	g := start(t, remoteConfig(web.URL))
	g.call("r/t", `{}`)
	server.session.Add(1)
	has(t, g.call("r/t", `{}`), "done")
	equal(t, withoutCookie.Load(), 1)
}
