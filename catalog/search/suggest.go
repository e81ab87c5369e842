package search

import (
	"cmp"
	"slices"
	"strings"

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
	allowedEdits := min(2, len(name)/4)
	return levenshtein.ComputeDistance(typed, name) <= allowedEdits || len(name) >= 4 && transposed(typed, name)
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
	holdsTheOther := min(len(typed), len(name)) >= 3 && (strings.Contains(name, typed) || strings.Contains(typed, name))
	differsLittle := distance <= (max(len(typed), len(name))+2)/3 && distance < len(name)
	return distance, holdsTheOther || differsLittle
}
