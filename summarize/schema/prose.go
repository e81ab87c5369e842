package schema

import (
	"regexp"
	"strings"
	"sync"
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

// deprecation finds the word as a label at the start of a sentence, as the opening
// of a text that says what to use, as a tag, or said of the tool itself.
var deprecation = sync.OnceValue(func() *regexp.Regexp {
	const (
		label    = `(^|[.!\n])[^\pL\pN]*(DEPRECATED\b|(?i:deprecated)\**\s*([:.,;!–—)\]-]|$|in favou?r|since\b))`
		opening  = `^\W*(?is:deprecated\b.*\buse\b)`
		tag      = `^[^.\n]*[(\[](?i:deprecated)[)\]]`
		sentence = `(?i:\bthis( (tool|function|method|endpoint|command|api))? (is|has been)( now)? deprecated)`
	)
	return regexp.MustCompile(label + "|" + opening + "|" + tag + "|" + sentence)
})

// SaysDeprecated reports whether a tool's title or description marks the tool itself as
// deprecated, and does not merely speak of deprecated things. MCP has no field for that.
func SaysDeprecated(prose string) bool {
	mayHaveIt := strings.Contains(prose, "eprecated") || strings.Contains(prose, "DEPRECATED")
	return mayHaveIt && deprecation().MatchString(prose)
}
