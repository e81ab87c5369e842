package schema

import (
	"strings"
	"unicode"
)

// NormalizeName reduces a name to its letters and digits, in lower case, so
// that dryRun, dry_run and "Dry Run" are equal.
func NormalizeName(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, name)
}
