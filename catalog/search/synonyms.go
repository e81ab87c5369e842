package search

import (
	_ "embed"
	"slices"
	"strings"
	"sync"
)

//go:embed synonyms.txt
var synonymTable string

// synonyms maps a term to those that may stand for it.
var synonyms = sync.OnceValue(func() map[string][]string {
	table := map[string][]string{}
	a := newAnalyzer()
	for line := range strings.Lines(synonymTable) {
		if strings.HasPrefix(line, "#") {
			continue
		}
		var group []string
		a.terms(line, func(term, _ string) { group = append(group, term) })
		for _, term := range group {
			for _, other := range group {
				if other != term && !slices.Contains(table[term], other) {
					table[term] = append(table[term], other)
				}
			}
		}
	}
	return table
})
