package config

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// A glob is read in place: * is any text, ? one character, and \ takes the
// next character as it is. Matching allocates nothing, since a listing tries
// every rule on every tool.

// EscapeGlob returns the glob that matches name alone.
func EscapeGlob(name string) string {
	if !strings.ContainsAny(name, `\*?`) {
		return name
	}
	return strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`).Replace(name)
}

// Plain returns a name as hosts put it in their tools' names.
func Plain(name string) string { return strings.Map(plainRune, name) }

func plainRune(r rune) rune {
	if r == '-' || r < utf8.RuneSelf && (unicode.IsLetter(r) || unicode.IsDigit(r)) {
		return r
	}
	return '_'
}

// A spelling says how a name's characters are compared with a glob's.
type spelling bool

const (
	asWritten spelling = false
	asPlain   spelling = true
)

// step matches the first character of name with the start of glob, which is no
// *, and returns how many bytes that took of each.
func step(glob string, name []byte, spelt spelling) (globBytes, nameBytes int, ok bool) {
	got, nameBytes := utf8.DecodeRune(name)
	if spelt == asPlain {
		got = plainRune(got)
	}
	switch {
	case glob == "" || glob == `\`:
		return 0, 0, false
	case glob[0] == '?':
		return 1, nameBytes, true
	case glob[0] == '\\':
		want, size := utf8.DecodeRuneInString(glob[1:])
		return 1 + size, nameBytes, got == want
	}
	want, size := utf8.DecodeRuneInString(glob)
	return size, nameBytes, got == want
}

// matches reports whether the glob matches the whole name.
func matches(glob string, name []byte, spelt spelling) bool {
	// On a mismatch the latest * takes one more character, and matching resumes there.
	var (
		sawStar    bool
		resumeGlob string
		resumeName []byte
	)
	for len(name) > 0 {
		if strings.HasPrefix(glob, "*") {
			glob = glob[1:]
			sawStar = true
			resumeGlob = glob
			resumeName = name
			continue
		}
		if globBytes, nameBytes, ok := step(glob, name, spelt); ok {
			glob = glob[globBytes:]
			name = name[nameBytes:]
			continue
		}
		if !sawStar {
			return false
		}
		_, size := utf8.DecodeRune(resumeName)
		resumeName = resumeName[size:]
		glob = resumeGlob
		name = resumeName
	}
	return strings.TrimLeft(glob, "*") == ""
}

// mayMatch reports whether the glob could match some name that starts with prefix.
func mayMatch(glob string, prefix []byte, spelt spelling) bool {
	for len(prefix) > 0 && !strings.HasPrefix(glob, "*") {
		globBytes, nameBytes, ok := step(glob, prefix, spelt)
		if !ok {
			return false
		}
		glob = glob[globBytes:]
		prefix = prefix[nameBytes:]
	}
	return true
}

func hasWildcard(glob string) bool {
	for i := 0; i < len(glob); i++ {
		switch glob[i] {
		case '\\':
			i++
		case '*', '?':
			return true
		}
	}
	return false
}
