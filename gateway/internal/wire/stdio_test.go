package wire

import (
	"context"
	"fmt"
	"io"
	"strings"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/phi/phi/catalog/rawjson"
	"github.com/phi/phi/lazypool"
	"github.com/phi/phi/lazypool/rpc"
)

func TestBadInputIsAnsweredAndSurvived(t *testing.T) {
	h := connectLegacy(t, newServer(t, nil).Stdio)
	oversized := `"params":"` + strings.Repeat("x", rpc.MaxMessage) + `"`
	for _, c := range []struct{ line, want string }{
		{line: `not json`, want: `"id":null,"error":{"code":-32700`},
		{line: strings.Repeat("[", 1e6), want: "-32700"},
		{line: `[1]`, want: "-32600"},
		{line: message(`"id":{},"method":"ping"`), want: "a string or a number"},
		{line: message(`"id":1,"method":"nope"`), want: "-32601"},
		{line: message(`"id":1,"method":"prompts/get"`), want: "-32601"},
		{line: message(`"id":7,"method":"ping",` + oversized), want: `"id":7,"error"`},
	} {
		_, _ = io.WriteString(h.requests, c.line+"\r\n\n")
		has(t, h.next(), c.want)
	}
	h.send(`"id":12345678901234567890,"method":"ping"`)
	has(t, h.next(), `"id":12345678901234567890,"result":{}`)
}

func TestAModernRequestWithBadMetaIsNotCalled(t *testing.T) {
	h := connect(t, newServer(t, nil).Stdio)
	for meta, want := range map[string]string{
		strings.Replace(modernMeta, "2026-07-28", "2099-01-01", 1):    "-32022",
		strings.Replace(modernMeta, "clientCapabilities", "other", 1): "-32602",
	} {
		h.send(`"id":1,"method":"tools/call","params":{"name":"work",%s}`, meta)
		has(t, h.next(), want)
	}
}

func TestAQuickCallIsAnsweredAfterTheInputHasEnded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := newServer(t, func(context.Context, *lazypool.Caller) string { return "done" })
		var out strings.Builder
		must(t, server.Stdio(t.Context(), strings.NewReader(message(callRequest)), &out))
		has(t, out.String(), `"text":"done"`)
	})
}

func TestServingEndsThoughTheHostReadsNothing(t *testing.T) {
	for _, request := range []string{callRequest, modernCallRequest} {
		ctx, cancel := context.WithCancel(t.Context())
		unread, out := io.Pipe()
		server := newServer(t, func(_ context.Context, caller *lazypool.Caller) string {
			go func() {
				_, _ = unread.Read(make([]byte, 1)) // so the report is on its way
				cancel()
			}()
			caller.Progress(nil)
			return "late"
		})
		in, requests := io.Pipe()
		go func() { _, _ = fmt.Fprintln(requests, message(request)) }()
		must(t, server.Stdio(ctx, in, out))
		must(t, unread.Close())
		must(t, requests.Close())
	}
}

func TestProgressFromManyGoroutinesNeverFollowsTheResult(t *testing.T) {
	for _, request := range []string{callRequest, modernCallRequest} {
		var reporters sync.WaitGroup
		h := connectLegacy(t, newServer(t, func(_ context.Context, caller *lazypool.Caller) string {
			caller.Progress(rawjson.Object{rawjson.Field("progress", rawjson.Number(0))})
			for range 8 {
				reporters.Go(func() {
					for n := range int64(100) {
						caller.Progress(rawjson.Object{rawjson.Field("progress", rawjson.Number(n))})
					}
				})
			}
			return "done"
		}).Stdio)

		h.send("%s", request)
		has(t, h.next(), `"progress":0,"progressToken":"p"`)
		for h.nextMessage().Result == nil {
			continue
		}
		reporters.Wait() // a late report would block on the pipe, since nothing reads it
		h.send(`"id":2,"method":"ping"`)
		has(t, h.next(), `"id":2`)
	}
}

// askEight asks eight questions at once, and returns the answers in the questions' order.
func askEight(ctx context.Context, caller *lazypool.Caller) string {
	answers := make([]string, 8)
	var asking sync.WaitGroup
	for i := range answers {
		asking.Go(func() { answers[i] = ask(ctx, caller, fmt.Sprint(i)) })
	}
	asking.Wait()
	return strings.Join(answers, " ")
}

func TestALegacyHostAnswersSeveralQuestionsInAnyOrder(t *testing.T) {
	h := connectLegacy(t, newServer(t, askEight).Stdio)
	h.send(callRequest)
	var questions []rpc.Message
	for range 8 {
		questions = append([]rpc.Message{h.nextMessage()}, questions...)
	}
	for _, question := range questions {
		h.send(`"id":%s,"result":"a%s"`, question.ID, openRequest(question).params.Text("message"))
	}
	has(t, h.next(), `"text":"a0 a1 a2 a3 a4 a5 a6 a7"`)
}

func TestCancellingACallWithdrawsItsQuestionAndGetsNoAnswer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := connectLegacy(t, newServer(t, func(ctx context.Context, caller *lazypool.Caller) string {
			return ask(ctx, caller, "Sure?")
		}).Stdio)
		h.send(callRequest)
		question := h.nextMessage()
		h.send(`"method":"notifications/cancelled","params":{"requestId":1}`)
		has(t, h.next(), `"notifications/cancelled","params":{"requestId":`+string(question.ID))

		synctest.Wait()
		h.send(`"id":2,"method":"ping"`)
		has(t, h.next(), `"id":2`)
	})
}

// keepCaller returns a server whose tool hands its caller to the test.
func keepCaller(t *testing.T) (*Server, <-chan *lazypool.Caller) {
	callers := make(chan *lazypool.Caller, 1)
	server := newServer(t, func(_ context.Context, caller *lazypool.Caller) string {
		callers <- caller
		return "done"
	})
	return server, callers
}

func notifyCompletion(caller *lazypool.Caller) {
	caller.Notify("notifications/elicitation/complete", rawjson.Object{rawjson.TextField("elicitationId", "e1")})
}

func TestACompletionNoticeReachesALegacyHostAfterItsCall(t *testing.T) {
	server, callers := keepCaller(t)
	h := connectLegacy(t, server.Stdio)
	h.send(callRequest)
	h.next()
	go notifyCompletion(<-callers)
	has(t, h.next(), `"method":"notifications/elicitation/complete","params":{"elicitationId":"e1"}`)
}

func TestTheHostsNameIsToldWhenItChanges(t *testing.T) {
	server := newServer(t, nil)
	var names []string
	server.HostNamed = func(name string) { names = append(names, name) }
	h := connectLegacy(t, server.Stdio)
	h.modern("tools/list")
	h.modern("tools/list")
	equal(t, strings.Join(names, " "), "legacy-host modern-host")
}
