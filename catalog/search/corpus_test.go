package search_test

import (
	"slices"
	"testing"

	"github.com/phi/phi/testdata/corpus"
)

func TestCorpusHits(t *testing.T) {
	targets := map[string]float64{"keyword": 0.97, "natural": 0.97, "paraphrase": 0.25, "agent": 0.87, "task": 0.74}
	var rightFirst, calledWeak int
	for _, set := range []string{corpus.NPM, corpus.LiveMCPBench} {
		all := newCatalog(corpus.Servers(t, set)...)
		asked := map[string]float64{}
		found := map[string]float64{}
		for _, q := range corpus.Queries(t, set) {
			names, weak := all.find(q.Query)
			rank := slices.IndexFunc(names, func(name string) bool { return slices.Contains(q.Gold, name) })
			asked[q.Kind]++
			if rank >= 0 {
				found[q.Kind]++
			}
			if rank == 0 {
				rightFirst++
			}
			if rank == 0 && weak {
				calledWeak++
			}
		}
		for kind, n := range asked {
			t.Logf("%s: hit@5 %.3f of %.0f", kind, found[kind]/n, n)
			if found[kind]/n < targets[kind] {
				t.Errorf("%s is under its target of %.2f", kind, targets[kind])
			}
		}
	}
	t.Logf("%d first hits are right, and %d of those are called weak", rightFirst, calledWeak)
	if calledWeak*100 > rightFirst*3 {
		t.Error("over the target of 3%")
	}
}
