package logs

import (
	"fmt"
	"strings"
	"unicode"
)

// Printable spells out the characters by which text could take over a terminal
// or reorder what a person reads. Tabs and line ends stay.
func Printable(text string) string {
	var out strings.Builder
	for _, r := range strings.ReplaceAll(text, "\r\n", "\n") {
		isLayout := r == '\n' || r == '\t'
		if !isLayout && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)) {
			fmt.Fprintf(&out, `\u%04x`, r)
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}
