package gateway_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/phi/phi/testdata/corpus"
	"github.com/phi/phi/testdata/fake"
)

func TestListsAndInspectsComeFromTheStore(t *testing.T) {
	g := start(t, `{"servers": {"s": {"command": [FAKE, "-paged"]}}}`)
	equal(t, g.ok("mcp_list", `{}`), "s: idle")
	g.starts(0)
	has(t, g.ok("mcp_list", `{"server": "s"}`), "echo edit_note raw", "grow meta\n", `"tool": "resources"`, `"tool": "prompts"`, "its words", "Handle with care.")
	_ = g.Close()

	g = startIn(t, g.Home)
	equal(t, g.ok("mcp_list", `{}`), "s: idle, 18 tools")
	has(t, g.ok("mcp_inspect", `{"server": "s", "tool": "edit_note"}`), "[destructive]\ntitle: string\ncount?: integer(>=1)")
	has(t, g.ok("mcp_list", `{"query": "modify notes"}`), "s/edit_note {title: string} — Change a note")
	g.starts(1)

	stored, _ := filepath.Glob(filepath.Join(g.State(), "catalog", "*.json"))
	equal(t, os.WriteFile(stored[0], []byte(`{"version":1,"da`), 0o600), nil)
	has(t, g.ok("mcp_list", `{"server": "s"}`), "edit_note")
	g.starts(2)
}

func TestTheCatalogFollowsTheServer(t *testing.T) {
	g := start(t, oneServer)
	g.call("s/grow", `{"name": "announced", "n": 1}`)
	fake.Await(t, "list_changed is heard", func() bool { return strings.Contains(g.ok("mcp_list", `{"server": "s"}`), "announced") })
	g.call("s/grow", `{"name": "quiet"}`)
	g.call("s/quiet", `{}`)
}

func TestSearchIndexesServersAndStopsThemAgain(t *testing.T) {
	g := start(t, `{"servers": {"a": {"command": [FAKE]}, "b": {"command": [FAKE, "-modern"]}, "gone": {"command": "no-such-program"}}}`)
	answer := g.ok("mcp_list", `{"query": "edit_note"}`)
	has(t, answer, "a/edit_note", "b/edit_note", "cannot start: gone")
	fake.Await(t, "they stop", func() bool { return len(g.Running()) == 0 })
	has(t, g.ok("mcp_list", `{"query": "edit_note", "server": "b"}`), "b/edit_note", "!a/")
	has(t, g.ok("mcp_list", `{"query": "zebra migration patterns"}`), "No match", "for a, b")
	g.starts(2)
}

func TestCorpusSearchAnswersAreShort(t *testing.T) {
	home := fake.NewHome(t, `{}`)
	var entries []string
	for _, s := range corpus.Servers(t, corpus.NPM) {
		path := filepath.Join(os.Getenv("PHI_TEST_CORPUS"), "servers", s.Name+".json")
		entries = append(entries, fmt.Sprintf(`%q: {"command": [FAKE, "-tools", %q]}`, s.Name, path))
	}
	home.Configure(`{"servers": {` + strings.Join(entries, ",") + `}}`)
	g := startIn(t, home)
	fake.Await(t, "all are listed", func() bool { return !strings.Contains(g.ok("mcp_list", `{"query": "x"}`), "Not searched") })
	total, queries := 0, corpus.Queries(t, corpus.NPM)
	for _, q := range queries {
		total += corpus.Tokens(g.ok("mcp_list", fmt.Sprintf(`{"query": %q}`, q.Query)))
	}
	if t.Logf("%d tokens an answer", total/len(queries)); total/len(queries) > 300 {
		t.Error("over the target of 300")
	}
}

func TestNoConfigOrABrokenOne(t *testing.T) {
	has(t, start(t, ``).ok("mcp_list", `{}`), "No servers", "phi mcp add")
	g := start(t, "{\n  \"servers\": {oops}\n}")
	equal(t, len(g.Tools()), 3)
	has(t, g.ok("mcp_list", ``), "mcp.json: line 2, column", "phi mcp doctor")
	has(t, g.fails("s/echo", `{}`), "line 2")
	has(t, start(t, `{"servers": {"bad": {"args": []}, "s": {"command": "x"}}}`).ok("mcp_list", `{}`), "bad: disabled (it has neither", "s: idle")
}
