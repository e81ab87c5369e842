package guards

import (
	"slices"
	"strings"
)

// In hosts' globs * is any text and ? one character. Nothing is escaped.
const wildcards = "*?"

func isLiteral(glob string) bool { return !strings.ContainsAny(glob, wildcards) }

// head returns what comes before a glob's first wildcard.
func head(glob string) string {
	if i := strings.IndexAny(glob, wildcards); i >= 0 {
		return glob[:i]
	}
	return glob
}

// tail returns what comes after a glob's last wildcard.
func tail(glob string) string { return glob[strings.LastIndexAny(glob, wildcards)+1:] }

// phiGlob returns the glob as phi writes it, where a backslash escapes.
func phiGlob(glob string) string { return strings.ReplaceAll(glob, `\`, `\\`) }

// advance returns, for each position in a glob, whether matching can be there after reading text.
func advance(glob, text string) []bool {
	at := make([]bool, len(glob)+1)
	at[0] = true
	for _, c := range []byte(text) {
		next := make([]bool, len(glob)+1)
		for i := range len(glob) {
			switch {
			case !at[i]:
			case glob[i] == '*':
				at[i+1] = true // it matches nothing more
				next[i] = true // it takes this character
			case glob[i] == c || glob[i] == '?':
				next[i+1] = true
			}
		}
		at = next
	}
	return at
}

func matches(glob, text string) bool {
	if !strings.HasPrefix(text, head(glob)) {
		return false
	}
	end := len(strings.TrimRight(glob, "*"))
	return slices.Contains(advance(glob, text)[end:], true)
}

// remainders returns the globs for what may follow prefix in a text that matches glob.
func remainders(glob, prefix string) []string {
	if start := head(glob); !strings.HasPrefix(prefix, start) && !strings.HasPrefix(start, prefix) {
		return nil
	}
	var globs []string
	for i, reached := range advance(glob, prefix)[:len(glob)] {
		if reached {
			globs = append(globs, glob[i:])
		}
	}
	return globs
}

// overlap reports whether some text could match both globs. In doubt it says yes.
func overlap(a, b string) bool {
	switch {
	case isLiteral(a):
		return matches(b, a)
	case isLiteral(b):
		return matches(a, b)
	}
	sameStart := strings.HasPrefix(head(a), head(b)) || strings.HasPrefix(head(b), head(a))
	sameEnd := strings.HasSuffix(tail(a), tail(b)) || strings.HasSuffix(tail(b), tail(a))
	return sameStart && sameEnd
}

// covers reports whether every text that matches inner matches outer. In doubt it says no.
func covers(outer, inner string) bool {
	// A star in outer can take inner's wildcards as it takes any text, but a ? cannot.
	return outer == inner || (isLiteral(inner) || !strings.Contains(outer, "?")) && matches(outer, inner)
}
