package search

import (
	"math"
	"slices"
	"strings"
)

// A Corpus is the indexes that searches rank across. It is never changed once made.
type Corpus struct {
	indexes   []*Index
	starts    []int // where each one's tools begin, numbered through
	size      int
	terms     map[string][]occurrence
	spellings [26][]knownWord // by first letter
}

// An occurrence is the tools of one index that have a term.
type occurrence struct {
	index    int
	postings []posting
}

// Join returns the corpus of the indexes: c itself, if it is that already. c may be nil.
func (c *Corpus) Join(indexes ...*Index) *Corpus {
	if c != nil && slices.Equal(c.indexes, indexes) {
		return c
	}
	c = &Corpus{indexes: indexes, terms: map[string][]occurrence{}}
	seen := map[string]bool{}
	for i, ix := range indexes {
		c.starts = append(c.starts, c.size)
		c.size += len(ix.tools)
		for term, postings := range ix.postings {
			c.terms[term] = append(c.terms[term], occurrence{index: i, postings: postings})
		}
		for _, s := range ix.spellings {
			if first := s.text[0]; first >= 'a' && first <= 'z' && s.term != "" && !seen[s.text] {
				seen[s.text] = true
				c.spellings[first-'a'] = append(c.spellings[first-'a'], s)
			}
		}
	}
	for _, list := range c.spellings { // so that answers do not depend on the order of a map
		slices.SortFunc(list, func(a, b knownWord) int { return strings.Compare(a.text, b.text) })
	}
	return c
}

// frequency returns how many tools have a term.
func (c *Corpus) frequency(term string) (n int) {
	for _, in := range c.terms[term] {
		n += len(in.postings)
	}
	return n
}

// rarity is BM25's inverse document frequency.
func (c *Corpus) rarity(term string) float64 {
	having := float64(c.frequency(term))
	return math.Log(1 + (float64(c.size)-having+0.5)/(having+0.5))
}
