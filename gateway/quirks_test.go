package gateway_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/phi/phi/gateway"
	"github.com/phi/phi/logs"
	"github.com/phi/phi/testdata/fake"
	"github.com/phi/phi/testdata/sdkhost"
)

// A scriptedRequest is a message to a server that a test plays.
type scriptedRequest struct {
	ID     json.RawMessage
	Method string
	Params struct{ ProtocolVersion string }
}

// plainAnswer is that of a server with one tool, t, which says "done".
func (m scriptedRequest) plainAnswer() string {
	result, known := map[string]string{
		"initialize": `{"protocolVersion":"2025-11-25","capabilities":{"tools":{},"prompts":{}}}`,
		"ping":       `{}`,
		"tools/list": `{"tools":[{"name":"t","inputSchema":{"type":"object"}}]}`,
		"tools/call": `{"content":[{"type":"text","text":"done"}]}`,
	}[m.Method]
	if !known {
		return m.refusal(`{"code":-32601,"message":"no such method"}`)
	}
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,"result":%s}`, m.ID, result)
}

func (m scriptedRequest) refusal(details string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,"error":%s}`, m.ID, details)
}

// startScripted starts a gateway whose server s is in this process. For each
// message, respond returns the lines to send, of which the line "exit" ends the server.
func startScripted(t *testing.T, respond func(scriptedRequest) []string) rig {
	dial := func(context.Context) (io.ReadWriteCloser, error) {
		near, far := net.Pipe()
		go func() {
			for in := json.NewDecoder(far); ; {
				var m scriptedRequest
				if in.Decode(&m) != nil {
					return
				}
				for _, line := range respond(m) {
					if line == "exit" {
						_ = far.Close()
					}
					_, _ = fmt.Fprintln(far, line)
				}
			}
		}()
		return near, nil
	}
	return start(t, `{}`, gateway.Options{Servers: map[string]gateway.Server{"s": {Dial: dial}}})
}

func TestAServerThatAnswersNotificationsWithErrorsWorks(t *testing.T) {
	g := startScripted(t, func(m scriptedRequest) []string {
		if m.ID == nil {
			m.ID = []byte("null")
		}
		return []string{m.plainAnswer()}
	})
	equal(t, g.call("s/t", `{}`), "done")
}

func TestAServerIsStartedAgainWithoutWhatEndedIt(t *testing.T) {
	for _, fatal := range []string{"server/discover", "prompts/list"} {
		var exits atomic.Int32
		g := startScripted(t, func(m scriptedRequest) []string {
			if m.Method == fatal {
				exits.Add(1)
				return []string{"exit"}
			}
			if m.ID == nil {
				return nil
			}
			return []string{m.plainAnswer()}
		})
		equal(t, g.call("s/t", `{}`), "done")
		equal(t, exits.Load(), 1)
	}
}

func TestAServerThatExitsOnANewVersionIsOfferedAnOlderOne(t *testing.T) {
	g := startScripted(t, func(m scriptedRequest) []string {
		if m.Params.ProtocolVersion > "2025-03-26" {
			return []string{m.refusal(`{"code":-32602,"message":"unsupported version"}`), "exit"}
		}
		if m.ID == nil {
			return nil
		}
		return []string{m.plainAnswer()}
	})
	equal(t, g.call("s/t", `{}`), "done")
}

func TestARequiredPageIsNamedToAHostThatCannotOpenIt(t *testing.T) {
	const page = `{"mode":"url","elicitationId":"E","url":"https://site.test/x","message":"Connect"}`
	var calls atomic.Int32
	g := startScripted(t, func(m scriptedRequest) []string {
		if m.Method == "tools/call" {
			calls.Add(1)
			return []string{m.refusal(`{"code":-32042,"message":"no","data":{"elicitations":[` + page + `]}}`)}
		}
		if m.ID == nil {
			return nil
		}
		return []string{m.plainAnswer()}
	})
	has(t, g.fails("s/t", `{}`), "https://site.test/x", "Give the user that URL")
	equal(t, calls.Load(), 1)
}

func TestLogMessagesReachTheLogMasked(t *testing.T) {
	const notice = `{"jsonrpc":"2.0","method":"notifications/message",` +
		`"params":{"level":"warning","data":"the key open-sesame-42 is old"}}`
	web := serveRemote(t, func(w http.ResponseWriter, r *http.Request) {
		var m scriptedRequest
		_ = json.NewDecoder(r.Body).Decode(&m)
		if m.ID == nil {
			w.WriteHeader(http.StatusMethodNotAllowed)
			return
		}
		_, _ = fmt.Fprintf(w, "data: %s\n\ndata: %s\n\n", notice, m.plainAnswer())
	})
	g := start(t, remoteConfig(web.URL, `"headers": {"X-Api-Key": "open-sesame-42"}`))
	g.call("r/t", `{}`)
	lines, err := logs.Read(g.State(), "r")
	has(t, fmt.Sprint(lines, err), "warning: the key", "is old", "!open-sesame-42")
}

// Over one stream a server's question does not say which call it belongs to.
// The host that started the server must not get it just for that.
func TestOneHostNeverGetsAnothersQuestion(t *testing.T) {
	g := start(t, oneServer)
	var askedFirst atomic.Bool
	first := sdkhost.Connect(t, sdkhost.Legacy, serveOnPipes(t, g.Gateway), sdkhost.Answering(func() string {
		askedFirst.Store(true)
		return "from the first"
	}))
	first.Call("s/echo", `{}`)
	second := sdkhost.Connect(t, sdkhost.Legacy, serveOnPipes(t, g.Gateway), sdkhost.Answering(func() string {
		return "from the second"
	}))
	has(t, second.Call("s/ask", sdkhost.Elicitation), "from the second")

	ctx, endSlowCall := context.WithCancel(t.Context())
	var slowCall sync.WaitGroup
	defer slowCall.Wait()
	defer endSlowCall()
	slowCall.Go(func() {
		arguments := json.RawMessage(envelope("s/sleep", `{"ms": 60000}`))
		_, _ = first.CallTool(ctx, &sdk.CallToolParams{Name: "mcp_call", Arguments: arguments})
	})
	fake.Await(t, "the first host's call runs", func() bool { return len(g.Journal("call sleep")) > 0 })
	has(t, second.Call("s/ask", sdkhost.Elicitation), "decline")
	equal(t, askedFirst.Load(), false)
}
