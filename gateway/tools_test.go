package gateway_test

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/phi/phi/gateway"
	"github.com/phi/phi/testdata/corpus"
	"github.com/phi/phi/testdata/fake"
)

func TestStandingCost(t *testing.T) {
	names := strings.Fields(`filesystem github playwright notion memory slack postgres brave-search context7 firecrawl
		google-maps hubspot launchdarkly monday ms365 next-devtools perplexity sequential-thinking tavily azure
		azure-devops antv-chart eslint everything sentry stripe supabase linear figma chrome-devtools mongodb
		cloudflare kubernetes terraform grafana atlassian`)
	for n, target := range map[int]int{5: 250, 36: 430} {
		g := start(t, `{"servers": {"`+strings.Join(names[:n], `": {"command": "x"}, "`)+`": {"command": "x"}}}`)
		cost := corpus.Tokens(g.Instructions())
		for _, tool := range g.Tools() {
			const definition = `{"name":%q,"description":%q,"inputSchema":%s}`
			cost += corpus.Tokens(fmt.Sprintf(definition, tool.Name, tool.Description, tool.InputSchema))
		}
		t.Logf("%d servers: %d tokens", n, cost)
		if cost > target {
			t.Errorf("over the target of %d", target)
		}
	}
}

func TestDefinitionsDoNotChangeWithUse(t *testing.T) {
	g := start(t, `{"servers": {"s": {"command": [FAKE], "description": "for tests"},
		"off": {"command": "x", "enabled": false}}}`)
	before := g.Tools()
	g.call("s/echo", `{}`)
	equal(t, reflect.DeepEqual(g.Tools(), before), true)
	has(t, before[0].Description, "s (for tests)", "!off")
	has(t, string(before[2].InputSchema), `"args":{"additionalProperties":true,"type":"object"}`)
	byString := start(t, oneServer, gateway.Options{StringArgs: true})
	has(t, string(byString.Tools()[2].InputSchema), `"args":{"type":"string"}`)
}

func TestManyServersStayUnderTheHostsCut(t *testing.T) {
	for n, end := range map[int]string{70: "s9\n", 1000: " more\n"} {
		g := start(t, servers(n, `{"command": "x", "description": "`+strings.Repeat("words ", 20)+`"}`))
		has(t, g.Instructions(), end)
		if len(g.Instructions()) >= 2000 || len(g.Tools()[0].Description) >= 2000 {
			t.Errorf("%d servers: %d bytes", n, len(g.Instructions()))
		}
		if list := g.ok("mcp_list", `{}`); len([]rune(list)) > 8000 || !strings.Contains(list, `"id": "`) {
			t.Errorf("%d servers: a list of %d characters, or no way to the rest", n, len(list))
		}
	}
}

func TestARefusalHoldsAgainstTheLiveSchema(t *testing.T) {
	home := fake.NewHome(t, `{"servers": {"s": {"command": [FAKE, "-tools", "tools.json"]}}}`)
	home.Write("tools.json", `{"tools": [{"name": "t", "inputSchema": {"required": ["old"]}}]}`)
	g := startIn(t, home)
	g.fails("s/t", `{"new": 1}`)
	home.Write("tools.json", `{"tools": [{"name": "t", "inputSchema": {"required": ["new"]}},
		{"name": "broken", "inputSchema": 7}]}`)
	g.call("s/t", `{"new": 1}`)
	has(t, g.ok("mcp_inspect", `{"server": "s", "tool": "broken"}`), "its schema is broken")
	g.call("s/broken", `{"any": 1}`)
}

func TestOffAndNarrowed(t *testing.T) {
	config := `{"servers": {"a": {"command": [FAKE]}, "b": {"command": [FAKE]}}}`
	g := start(t, config)
	equal(t, g.call("a/env", `{"name": "PHI_MCP"}`), "[off]")

	sub := g
	sub.Gateway = g.Narrow("b", "unknown").Narrow("a", "b")
	has(t, sub.Instructions(), "servers: b\n")
	has(t, sub.fails("a/echo", `{}`), `no server "a"`)
	has(t, sub.fails("phi/resources", `{"server": "a"}`), `no server "a"`)
	has(t, sub.ok("mcp_list", `{"query": "echo"}`), "b/echo", "!a/echo")
	_ = sub.Close()
	g.call("a/echo", `{}`)
	has(t, g.Narrow().Instructions(), "none yet")

	for _, list := range []string{"b", "!a"} {
		t.Setenv("PHI_MCP_SERVERS", list)
		equal(t, start(t, config).ok("mcp_list", `{}`), "b: idle")
	}
	t.Setenv("PHI_MCP", "off")
	off := start(t, config)
	equal(t, len(off.Tools())+len(off.Instructions()), 0)
	has(t, off.fails("b/echo", `{}`), "PHI_MCP")
}

func TestNamesAndArguments(t *testing.T) {
	g := start(t, `{"servers": {"notes": {"command": [FAKE]}, "loose": {"command": [FAKE], "validate": false}}}`)
	for _, form := range []string{
		`{"tool": "mcp__notes__edit_note", "args": {"title": "7", "count": 2}}`,
		`{"tool": "notes/edit_note", "arguments": {"title": "7", "count": "2"}}`,
		`{"server": "notes/edit_note", "title": "7", "count": 2, "wait_for_previous": true}`,
		`{"server": "notes", "tool": "notes/edit_note", "args": "{\"title\": \"7\", \"count\": 2}"}`,
	} {
		equal(t, g.ok("mcp_call", form), `{"title":"7","count":2}`)
	}
	has(t, g.fails("notes/edit_note", `{"titel": "x", "count": 0, "tags": [{}]}`),
		"- title: required", "- titel: unknown parameter. Did you mean title?",
		"- count: must be at least 1", "- tags[0]: must be string", "\nedit_note — ")
	has(t, g.fails("note/echo", `{}`), "Did you mean notes?")
	has(t, g.fails("notes/editNote", `{}`), "Did you mean edit_note?")
	has(t, g.refused("mcp_call", `{"tool": "echo"}`), "on the server loose and on notes")
	has(t, g.refused("mcp_call", `{"server": "notes"}`), "tool is required")
	has(t, g.refused("mcp_call", `[1]`), "must be a JSON object")
	has(t, g.refused("mcp_inspect", `{"server": "notes", "tool": "edit_note", "expand": "place.x"}`), "place has: line")
	has(t, g.refused("echo", `{}`), "mcp_call")
	equal(t, len(g.Journal("call")), 4)
	equal(t, g.call("loose/edit_note", `{"count": 0}`), `{"count":0}`)
}

func TestResourcesAndPrompts(t *testing.T) {
	g := start(t, oneServer)
	has(t, g.ok("mcp_list", `{"server": "phi"}`), "result", "run", "read_resource", "get_prompt")
	has(t, g.ok("mcp_inspect", `{"server": "phi", "tool": "result"}`), "id: string", "offset?: integer")
	equal(t, g.call("phi/resources", `{"server": "s"}`), "fake://motto motto — A saying.")
	equal(t, g.call("phi/read_resource", `{"server": "s", "uri": "fake://motto"}`), "Less is more.")
	equal(t, g.call("phi/prompts", `{"server": "s"}`), "greet {who}")
	equal(t, g.call("phi/get_prompt", `{"server": "s", "name": "greet", "args": {"who": 7}}`), "[user]\nGreet 7")
	has(t, g.fails("phi/read_resource", `{"server": "s"}`), "uri: required")
	has(t, g.fails("phi/result", `{"id": "x", "pattern": "y"}`), "pattern: ")
	has(t, g.fails("phi/result", `{"id": "x", "grep": null}`), "stored result", "!grep: ")
}
