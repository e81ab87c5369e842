package process

import (
	"errors"
	"strings"
)

// batchLine returns the command line by which cmd.exe runs a .cmd launcher,
// such as npx, with every argument as plain text. Only Windows needs it; it is
// built everywhere so that it can be tested everywhere.
func batchLine(script string, args []string) (string, error) {
	var line strings.Builder
	line.WriteString(`cmd.exe /d /e:on /v:off /s /c "`)
	for i, word := range append([]string{script}, args...) {
		if strings.ContainsAny(word, "\r\n\x00") {
			return "", errors.New("an argument of a .cmd launcher cannot hold a line break")
		}
		if i > 0 {
			line.WriteByte(' ')
		}
		line.WriteString(batchQuote(word))
	}
	return line.String() + `"`, nil
}

// batchQuote quotes a word for cmd.exe and, after it, for the program, to which
// backslashes are special only before a quote.
func batchQuote(word string) string {
	var quoted strings.Builder
	quoted.WriteByte('"')
	backslashes := 0 // just before this character
	for _, r := range word {
		switch r {
		case '"':
			quoted.WriteString(strings.Repeat(`\`, backslashes) + `"`)
		case '%':
			quoted.WriteString("%%cd:~,") // an empty substring of %cd%, which keeps %NAME% from expanding
		}
		quoted.WriteRune(r)
		if r == '\\' {
			backslashes++
		} else {
			backslashes = 0
		}
	}
	return quoted.String() + strings.Repeat(`\`, backslashes) + `"`
}
