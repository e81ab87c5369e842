package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/phi/phi/catalog/rawjson"
	"github.com/phi/phi/summarize"
	"github.com/phi/phi/testdata/corpus"
	"github.com/phi/phi/testdata/fake"
)

func newTrial(t *testing.T) *trial {
	t.Helper()
	corpus.Servers(t, corpus.NPM) // skips without the corpus
	run, err := openTrial(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	return run
}

func TestEachLabelNamesARealToolAndItsParameters(t *testing.T) {
	run := newTrial(t)
	g, err := run.gateway(func(call) {})
	if err != nil {
		t.Fatal(err)
	}
	defer g.Close()
	for _, r := range run.requests {
		for _, label := range r.Right {
			server, tool, _ := strings.Cut(label.Tool, "/")
			entry, err := g.Lookup(t.Context(), server, tool)
			if err != nil {
				t.Fatal(err)
			}
			arguments, _ := rawjson.ParseObject(label.Args)
			for _, m := range arguments {
				if _, err := summarize.Tool(entry.Definition, m.Name); err != nil {
					t.Errorf("%s: %v", label.Tool, err)
				}
			}
		}
	}
}

func TestOnlyTheCallThatWasAskedForScores(t *testing.T) {
	run := newTrial(t)
	run.requests = []request{run.requests[0], run.requests[0]}
	const route = `{"server": "google-maps", "tool": "maps_directions",
		"args": {"origin": "Ghent, Belgium", "destination": "Bruges", "mode": %q}}`
	for i, mode := range []string{"bicycling", "driving"} {
		answer, err := run.takeTurn(t.Context(), i+1, "mcp_call", fmt.Sprintf(route, mode))
		if err != nil || answer != corpus.Accepted {
			t.Fatal(answer, err)
		}
	}
	_, err := run.takeTurn(t.Context(), 2, "mcp_call", fmt.Sprintf(route, "bicycling"))
	fake.Has(t, fmt.Sprint(err), "request 2 is done")

	var report strings.Builder
	if err := run.score(&report); err != nil {
		t.Fatal(err)
	}
	fake.Has(t, report.String(), "2: no right call", "Of 2 requests, 1 end in a right call, and 1 within two turns")
}
