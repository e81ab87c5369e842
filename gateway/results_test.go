package gateway_test

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/phi/phi/gateway"
	"github.com/phi/phi/testdata/fake"
)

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
