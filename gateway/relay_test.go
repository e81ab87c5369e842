package gateway_test

import (
	"context"
	"encoding/json"
	"strings"
	"testing"

	"github.com/phi/phi/gateway"
	"github.com/phi/phi/testdata/fake"
)

func withOldAndNewServers(t *testing.T, test func(t *testing.T, config string)) {
	t.Run("legacy", func(t *testing.T) { test(t, oneServer) })
	t.Run("modern", func(t *testing.T) { test(t, `{"servers": {"s": {"command": [FAKE, "-modern"]}}}`) })
}

func TestEveryValueSurvives(t *testing.T) {
	withOldAndNewServers(t, func(t *testing.T, config string) {
		g := start(t, config)
		for _, result := range []string{
			`{"content":[{"type":"text","text":"<a>\u00e9","_meta":{"n":9007199254740993}}],` +
				`"structuredContent":{"z":1234567890123456789,"a":1.10},` +
				`"_meta":{"big":12345678901234567890},"unknown":1}`,
			`{"content":[{"type":"image","data":"aGk=","mimeType":"image/png"},` +
				`{"type":"audio","data":"aGk=","mimeType":"audio/wav"}],"isError":true}`,
			`{"content":[{"type":"resource","resource":{"uri":"a:b","blob":"aGk="}},` +
				`{"type":"resource_link","uri":"a:c","name":"c","annotations":{"priority":0.5}}]}`,
		} {
			relayed := g.Call(t.Context(), "mcp_call", []byte(envelope("s/raw", `{"result":`+result+`}`)))
			equal(t, string(relayed.JSON), result)
		}
		equal(t, g.call("s/echo", `{"z":1234567890123456789,"a":1e400}`), `{"z":1234567890123456789,"a":1e400}`)
		const large = `{"n":1234567890123456789}`
		equal(t, g.call("s/raw", `{"result":{"structuredContent":`+large+`}}`), large)
		equal(t, g.call("s/raw", `{"result":{"content":[{"type":"hologram","x":1}]}}`), `{"type":"hologram","x":1}`)
		has(t, g.fails("s/garble", `{}`), "not valid JSON")
		refusal := g.fails("s/fail", `{"error":{"code":-31999,"message":"no luck","data":`+large+`}}`)
		has(t, refusal, "-31999", "no luck", large)
	})
}

func TestProgressComesInOrderAndRestartsTheClock(t *testing.T) {
	g := start(t, `{"servers": {"s": {"command": [FAKE], "requestTimeoutMs": 1500}}}`)
	for args, n := range map[string]int{`{"n": 500}`: 500, `{"n": 20, "ms": 100}`: 20} {
		seen := 0
		ctx := gateway.WithProgress(t.Context(), func(p gateway.Progress) {
			seen++
			equal(t, p, gateway.Progress{Progress: float64(seen), Total: float64(n)})
		})
		equal(t, g.Call(ctx, "mcp_call", []byte(envelope("s/progress", args))).IsError, false)
		equal(t, seen, n)
	}
}

func TestCancellationAndTimeOutReachTheServer(t *testing.T) {
	g := start(t, `{"servers": {"s": {"command": [FAKE]}, "hasty": {"command": [FAKE], "requestTimeoutMs": 50}}}`)
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		fake.Await(t, "it is called", func() bool { return len(g.Journal("call")) == 1 })
		cancel()
	}()
	equal(t, g.Call(ctx, "mcp_call", []byte(envelope("s/sleep", `{"ms": 60000}`))).IsError, true)
	has(t, g.fails("hasty/sleep", `{"ms": 60000}`), "timed out after 50ms", "requestTimeoutMs")
	fake.Await(t, "both hear of it", func() bool { return len(g.Journal("cancelled")) == 2 })
	equal(t, g.call("s/twice", `{"n":1}`), `{"n":1}`)
	equal(t, g.call("s/echo", `{"n":2}`), `{"n":2}`)
}

func TestQuestionsReachCallbacksOrAreDeclined(t *testing.T) {
	withOldAndNewServers(t, func(t *testing.T, config string) {
		const elicit = `{"method": "elicitation/create", "params": {"message": "Name?",
			"requestedSchema": {"type": "object", "properties": {"z": {}, "a": {}}}}}`
		answer := func(ctx context.Context, params json.RawMessage) (json.RawMessage, error) {
			equal(t, gateway.AskingServer(ctx), "s")
			has(t, strings.ReplaceAll(string(params), " ", ""), `{"z":{},"a":{}}`)
			return []byte(`{"action":"accept","content":{"z":1}}`), nil
		}
		g := start(t, config, gateway.Options{Elicit: answer})
		equal(t, g.call("s/ask", elicit), `{"action":"accept","content":{"z":1}}`)
		equal(t, start(t, config).call("s/ask", elicit), `{"action":"decline"}`)
	})
}
