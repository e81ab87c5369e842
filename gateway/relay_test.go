package gateway_test

import (
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/phi/phi/gateway"
	"github.com/phi/phi/testdata/fake"
)

func inBothEras(t *testing.T, test func(t *testing.T, config string)) {
	t.Run("legacy", func(t *testing.T) { test(t, oneServer) })
	t.Run("modern", func(t *testing.T) { test(t, `{"servers": {"s": {"command": [FAKE, "-modern"]}}}`) })
}

func TestEveryValueSurvives(t *testing.T) {
	inBothEras(t, func(t *testing.T, config string) {
		g := start(t, config)
		for _, result := range []string{
			`{"content":[{"type":"text","text":"<a>\u00e9","_meta":{"n":9007199254740993}}],"structuredContent":{"z":1234567890123456789,"a":1.10},"_meta":{"big":12345678901234567890},"unknown":1}`,
			`{"content":[{"type":"image","data":"aGk=","mimeType":"image/png"},{"type":"audio","data":"aGk=","mimeType":"audio/wav"}],"isError":true}`,
			`{"content":[{"type":"resource","resource":{"uri":"a:b","blob":"aGk="}},{"type":"resource_link","uri":"a:c","name":"c","annotations":{"priority":0.5}}]}`,
		} {
			equal(t, string(g.Call(t.Context(), "mcp_call", []byte(envelope("s/raw", `{"result":`+result+`}`))).JSON), result)
		}
		equal(t, g.call("s/echo", `{"z":1234567890123456789,"a":1e400}`), `{"z":1234567890123456789,"a":1e400}`)
		equal(t, g.call("s/raw", `{"result":{"structuredContent":{"n":1234567890123456789}}}`), `{"n":1234567890123456789}`)
		equal(t, g.call("s/raw", `{"result":{"content":[{"type":"hologram","x":1}]}}`), `{"type":"hologram","x":1}`)
		has(t, g.fails("s/garble", `{}`), "not valid JSON")
		has(t, g.fails("s/fail", `{"error":{"code":-31999,"message":"no luck","data":{"n":1234567890123456789}}}`), "-31999", "no luck", "1234567890123456789")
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
	inBothEras(t, func(t *testing.T, config string) {
		const elicit = `{"method": "elicitation/create", "params": {"message": "Name?", "requestedSchema": {"type": "object", "properties": {"z": {}, "a": {}}}}}`
		g := start(t, config, gateway.Options{Elicit: func(_ context.Context, params json.RawMessage) (json.RawMessage, error) {
			has(t, strings.ReplaceAll(string(params), " ", ""), `{"z":{},"a":{}}`)
			return []byte(`{"action":"accept","content":{"z":1}}`), nil
		}})
		equal(t, g.call("s/ask", elicit), `{"action":"accept","content":{"z":1}}`)
		equal(t, start(t, config).call("s/ask", elicit), `{"action":"decline"}`)
	})
}

var nextPage = regexp.MustCompile(`mcp_call (\{.*"id": "\w+".*\})$`)

func TestPagesJoinToTheOriginal(t *testing.T) {
	g := start(t, `{"servers": {"s": {"command": [FAKE], "maxResultChars": 5000}}}`)
	joined, call := "", envelope("s/big", `{"n": 400}`)
	for call != "" {
		text := g.ok("mcp_call", call)
		if len([]rune(text)) > 5000 {
			t.Errorf("a page of %d characters", len([]rune(text)))
		}
		page, note, _ := strings.Cut(text, "\n[phi] ")
		if joined, call = joined+page, ""; note != "" {
			has(t, note, "of 40000")
			call = nextPage.FindStringSubmatch(note)[1]
		}
	}
	equal(t, joined, fake.Lines(400))
}

func storedID(text string) string {
	return regexp.MustCompile(`"id": "(\w+)"`).FindStringSubmatch(text)[1]
}

func TestStoredResultsAreSearchedAndFiltered(t *testing.T) {
	g := start(t, oneServer, gateway.Options{MaxResultChars: 1000})
	items := strings.Repeat(`{"id":1,"name":"some item"},`, 200) + `{"id":1234567890123456789,"name":"needle"}`
	result := g.Call(t.Context(), "mcp_call", []byte(envelope("s/raw", `{"result":{"structuredContent":{"items":[`+items+`]}}}`)))
	has(t, string(result.JSON), "!structuredContent")
	has(t, result.Text(), "JSON outline: {items: [201 × {id: number, name: string}]}")
	id := storedID(result.Text())

	wrapped, _ := json.Marshal(`{"items":[` + items + `]}`)
	has(t, g.call("s/raw", fmt.Sprintf(`{"result":{"content":[{"type":"text","text":%s}],"structuredContent":{"content":%[1]s}}}`, wrapped)),
		"{content: string that fromjson makes {items: [201 × object]}}")

	other := startIn(t, g.Home, gateway.Options{Executable: "unused"})
	equal(t, other.call("phi/result", fmt.Sprintf(`{"id": %q, "jq": ".items[-1].id"}`, id)), "1234567890123456789")
	equal(t, other.ok("mcp_call", fmt.Sprintf(`{"tool": "phi/result", "args": {"id": %q}, "jq": ".items | length"}`, id)), "201")
	has(t, other.call("phi/result", fmt.Sprintf(`{"id": %q, "grep": "nee.le"}`, id)), `"needle"}]}`)
	has(t, other.fails("phi/result", `{"id": "../mcp.json"}`), "no stored result")
}

func TestJQ(t *testing.T) {
	g := start(t, oneServer)
	filtered := func(tool, args, jq string) string {
		return fmt.Sprintf(`{"server": "s", "tool": %q, "args": %s, "jq": %q}`, tool, args, jq)
	}
	has(t, g.refused("mcp_call", filtered("echo", `{}`, ".[")), "Not sent", "jq")
	equal(t, len(g.Journal("call")), 0)
	equal(t, g.ok("mcp_call", filtered("echo", `{"n": 1234567890123456789}`, ".n + 1")), "1234567890123456790")
	equal(t, g.ok("mcp_call", filtered("big", `{"n": 3}`, `split("\n")[1][:12]`)), "line 0000001")
	equal(t, g.ok("mcp_call", filtered("raw", `{"result":{"content":[{"type":"text","text":"x"}],"structuredContent":{"a":2}}}`, ".a * 3")), "6")

	failed := g.refused("mcp_call", filtered("echo", `{"a": 1}`, ".a.b"))
	has(t, failed, "The call ran", "Do not repeat")
	equal(t, g.call("phi/result", fmt.Sprintf(`{"id": %q}`, storedID(failed))), `{"a":1}`)
}
