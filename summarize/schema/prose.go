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

// deprecation finds the word as a label, as a tag in the first sentence, as the
// opening of a text that says what to use, or said of the tool itself.
var deprecation = sync.OnceValue(func() *regexp.Regexp {
	const (
		// A sentence starts after any symbols, but not after the dash of a list's item, and may open with "Note:".
		start = `(?:^\W*|[.!\n][^\pL\pN\n-]*)(?i:(?:note|warning|important)\W+)?`
		// A line that opens with the word in lower case describes a parameter of that name.
		word     = `(?:` + start + `D(?i:eprecated)|(?:^\W*|[.!] |(?i:note|warning): )deprecated)`
		label    = word + `\**\s*(?:[:.,;!–—)\]-]|$|(?i:in favou?r|since|use)\b)`
		shouted  = start + `DEPRECATED\b|@deprecated\b`
		tag      = `^[^.\n]*(?:[(\[]|[-–—] )(?i:deprecated)(?:[)\]:,;.]|$)`
		opening  = `^\W*(?is:deprecated\b.*\buse\b)`
		sentence = `(?i:\bthis( (tool|function|method|endpoint|command|api))? (is|has been)( now)? deprecated)`
	)
	return regexp.MustCompile(strings.Join([]string{label, shouted, tag, opening, sentence}, "|"))
})

// SaysDeprecated reports whether a tool's title or description marks the tool itself as
// deprecated, and does not merely speak of deprecated things. MCP has no field for that.
func SaysDeprecated(prose string) bool {
	mayHaveIt := strings.Contains(prose, "eprecated") || strings.Contains(prose, "DEPRECATED")
	return mayHaveIt && deprecation().MatchString(prose)
}
