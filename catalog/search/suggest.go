package search

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"github.com/agnivade/levenshtein"

	"github.com/phi/phi/summarize/schema"
)

const (
	// maxNameLength bounds the names that are compared, which takes quadratic time.
	maxNameLength  = 200
	maxSuggestions = 3
)

// Misspells reports whether typed can hardly be anything but a slip for name.
func Misspells(typed, name string) bool {
	typed = schema.NormalizeName(typed)
	name = schema.NormalizeName(name)
	if !canCompare(typed, name) {
		return false
	}
	if len(name) >= 4 && transposed(typed, name) {
		return true
	}
	allowedEdits := min(2, len(name)/4)
	return levenshtein.ComputeDistance(typed, name) <= allowedEdits && !areSiblings(typed, name)
}

// areSiblings reports whether two names differ in a way that is seldom a slip: in a digit, as
// line1 and line2 do, or in two neighbouring letters, as min and max, or include and exclude.
func areSiblings(a, b string) bool {
	if len(a) != len(b) || a == b {
		return false
	}
	i := commonPrefixLength(a, b)
	if a[i+1:] == b[i+1:] {
		return unicode.IsDigit(rune(a[i])) && unicode.IsDigit(rune(b[i]))
	}
	return a[i+2:] == b[i+2:]
}

func canCompare(a, b string) bool {
	return min(len(a), len(b)) > 0 && max(len(a), len(b)) <= maxNameLength
}

// Suggest returns " Did you mean a or b?" with the names nearest to typed, or "" if none is near.
func Suggest(typed string, names []string) string {
	type candidate struct {
		name     string
		distance int
	}
	var near []candidate
	typed = schema.NormalizeName(typed)
	for _, name := range names {
		if distance, isNear := nearness(typed, schema.NormalizeName(name)); isNear {
			near = append(near, candidate{name: name, distance: distance})
		}
	}
	if len(near) == 0 {
		return ""
	}
	slices.SortStableFunc(near, func(a, b candidate) int { return cmp.Compare(a.distance, b.distance) })
	var best []string
	for _, c := range near[:min(len(near), maxSuggestions)] {
		best = append(best, c.name)
	}
	return " Did you mean " + strings.Join(best, " or ") + "?"
}

// nearness takes a name for near if one holds the other, or if they differ in about a third at most.
func nearness(typed, name string) (distance int, isNear bool) {
	if !canCompare(typed, name) {
		return 0, false
	}
	distance = levenshtein.ComputeDistance(typed, name)
	if transposed(typed, name) { // one slip, though two edits
		distance = 1
	}
	holdsTheOther := min(len(typed), len(name)) >= 3 && (strings.Contains(name, typed) || strings.Contains(typed, name))
	differsLittle := distance <= (max(len(typed), len(name))+2)/3 && distance < len(name)
	return distance, holdsTheOther || differsLittle
}
