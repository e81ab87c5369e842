package search

import (
	"math/bits"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Only words of these lengths are taken for misspellings.
const (
	shortestMisspelling = 4
	longestMisspelling  = 30
)

// corrections returns the terms that an unknown word may be a misspelling or the start of.
func (c *Corpus) corrections(term, spelling string) []string {
	const maxCorrections = 8
	first := spelling[0]
	if len(spelling) < shortestMisspelling || len(spelling) > longestMisspelling || first < 'a' || first > 'z' {
		return nil
	}
	var found []string
	allowedEdits := 1 + len(spelling)/8
	letters := letterSet(spelling)
	for _, known := range c.spellings[first-'a'] { // the first letter is seldom the wrong one
		lacksTooMany := bits.OnesCount32(letters&^known.letterSet) > allowedEdits // a quick no for nearly all
		if lacksTooMany || len(known.text) < shortestMisspelling || known.term == term {
			continue
		}
		completes := len(known.text) <= len(spelling)+6 && strings.HasPrefix(known.text, spelling)
		isSlip := levenshtein.ComputeDistance(spelling, known.text) <= allowedEdits || transposed(spelling, known.text)
		if (completes || isSlip) && len(found) < maxCorrections && !slices.Contains(found, known.term) {
			found = append(found, known.term)
		}
	}
	return found
}

// letterSet returns the set of a word's letters.
func letterSet(word string) (set uint32) {
	for _, c := range []byte(word) {
		set |= 1 << (c % 32)
	}
	return set
}

// transposed reports whether swapping two neighbours in a gives b.
func transposed(a, b string) bool {
	i := commonPrefixLength(a, b)
	return len(a) == len(b) && i+1 < len(a) && a[i] == b[i+1] && a[i+1] == b[i] && a[i+2:] == b[i+2:]
}

func commonPrefixLength(a, b string) int {
	i := 0
	for i < min(len(a), len(b)) && a[i] == b[i] {
		i++
	}
	return i
}
