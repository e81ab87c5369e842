package summarize_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/phi/phi/summarize"
	"github.com/phi/phi/testdata/corpus"
)

func TestCorpusIsCompact(t *testing.T) {
	servers := corpus.Servers(t, corpus.NPM)
	if ratio := tokenRatio(t, servers); ratio > 0.40 {
		t.Errorf("all servers: %.3f is over the target of 0.40", ratio)
	}
	butLargest := slices.DeleteFunc(servers, func(s corpus.Server) bool { return s.Name == "ms365" })
	if ratio := tokenRatio(t, butLargest); ratio > 0.55 {
		t.Errorf("all but the largest: %.3f is over the target of 0.55", ratio)
	}
}

// tokenRatio compares the summaries with the name, description and input schema as JSON.
func tokenRatio(t *testing.T, servers []corpus.Server) float64 {
	var raw, short int
	for _, server := range servers {
		for _, definition := range server.Tools {
			var tool struct{ Name, Description, InputSchema json.RawMessage }
			if err := json.Unmarshal(definition, &tool); err != nil {
				t.Fatal(err)
			}
			const format = `{"name":%s,"description":%s,"inputSchema":%s}`
			raw += corpus.Tokens(fmt.Sprintf(format, tool.Name, tool.Description, tool.InputSchema))
			short += corpus.Tokens(summary(t, definition, ""))
		}
	}
	ratio := float64(short) / float64(raw)
	t.Logf("%d of %d tokens: %.3f", short, raw, ratio)
	return ratio
}

func TestCorpusLinesNameEveryParameterOrSaySo(t *testing.T) {
	for _, server := range slices.Concat(corpus.Servers(t, corpus.NPM), corpus.Servers(t, corpus.LiveMCPBench)) {
		for _, definition := range server.Tools {
			for _, text := range []string{summarize.Line(definition), summarize.Within(definition, 900)} {
				named := corpus.NamesAllParameters(text, definition)
				if !named && !strings.Contains(text, " more}") || strings.Contains(text, "…[]") || len(text) > 900 {
					t.Errorf("%s/%s", server.Name, text)
				}
			}
		}
	}
}

func TestCorpusIsComplete(t *testing.T) {
	for _, set := range []string{corpus.NPM, corpus.LiveMCPBench} {
		var longest, count int
		for _, server := range corpus.Servers(t, set) {
			for _, definition := range server.Tools {
				text := summary(t, definition, "")
				longest = max(longest, len(text))
				count++
				if gaps := missing(definition, text, false); len(gaps) > 0 {
					t.Errorf("%s/%.40s lacks %d, such as %q", server.Name, text, len(gaps), gaps[0])
				}
				if gaps := missing(definition, summary(t, definition, "*"), true); len(gaps) > 0 {
					t.Errorf("%s/%.40s, expanded, lacks %d, such as %q", server.Name, text, len(gaps), gaps[0])
				}
			}
		}
		t.Logf("%d tools; the longest summary has %d bytes", count, longest)
		if longest > 8000 {
			t.Error("over 8,000")
		}
	}
}

func summary[T ~string | ~[]byte](tb testing.TB, definition T, expand string) string {
	tb.Helper()
	text, err := summarize.Tool([]byte(definition), expand)
	if err != nil {
		tb.Fatal(err)
	}
	return text
}
