package rawjson

import (
	"bytes"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

// shortEscapes gives the byte that a backslash and one letter stand for.
var shortEscapes = [256]byte{
	'"': '"', '\\': '\\', '/': '/', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t',
}

// Unquote returns the text of a JSON string, and whether raw is one. A broken
// surrogate pair or invalid UTF-8 becomes U+FFFD.
func Unquote(raw []byte) ([]byte, bool) {
	if len(raw) < 2 || raw[0] != '"' {
		return nil, false
	}
	text, ok := appendSimple(make([]byte, 0, len(raw)), raw[1:len(raw)-1])
	if !ok {
		text, _ = jsontext.AppendUnquote(text[:0], raw)
	}
	return text, true
}

// Bare returns the text of a string, and any other value as it is written.
func Bare(raw []byte) string {
	if text, isString := Unquote(raw); isString {
		return string(text)
	}
	return string(raw)
}

// textOf is Unquote for a string, or "". A plain name costs it one copy and not two.
func textOf(raw []byte) string {
	isPlain := len(raw) >= 2 && raw[0] == '"' && bytes.IndexByte(raw, '\\') < 0 && utf8.Valid(raw)
	if isPlain {
		return string(raw[1 : len(raw)-1])
	}
	text, _ := Unquote(raw)
	return string(text)
}

// appendSimple decodes a string's inside if that is UTF-8 with no \u escape, as
// most long results are. It copies whole runs, where the library looks at each byte.
func appendSimple(text, inside []byte) (_ []byte, ok bool) {
	for {
		at := bytes.IndexByte(inside, '\\')
		if at < 0 {
			text = append(text, inside...)
			return text, utf8.Valid(text)
		}
		if at+1 == len(inside) || shortEscapes[inside[at+1]] == 0 {
			return text, false
		}
		text = append(text, inside[:at]...)
		text = append(text, shortEscapes[inside[at+1]])
		inside = inside[at+2:]
	}
}
