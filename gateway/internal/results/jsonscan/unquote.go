package jsonscan

import (
	"bytes"
	"unicode/utf8"

	"github.com/phi/phi/catalog/rawjson"
)

// escapes gives the byte that a backslash and a letter stand for.
var escapes = [256]byte{'"': '"', '\\': '\\', '/': '/', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}

// Unquote is [rawjson.Unquote] for a string that is known to be valid. It copies from
// backslash to backslash, and the text of a string that has none points into raw.
func Unquote(raw []byte) (text []byte, isString bool) {
	if len(raw) < 2 || raw[0] != '"' || !utf8.Valid(raw) {
		return rawjson.Unquote(raw)
	}
	rest := raw[1 : len(raw)-1 : len(raw)-1]
	if bytes.IndexByte(rest, '\\') < 0 {
		return rest, true
	}
	text = make([]byte, 0, len(rest))
	for {
		at := bytes.IndexByte(rest, '\\')
		if at < 0 {
			return append(text, rest...), true
		}
		if at+1 == len(rest) || escapes[rest[at+1]] == 0 { // such as \u00e9
			return rawjson.Unquote(raw)
		}
		text = append(text, rest[:at]...)
		text = append(text, escapes[rest[at+1]])
		rest = rest[at+2:]
	}
}
