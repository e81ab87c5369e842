package jsonc

import (
	"bytes"
	"fmt"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Decode returns a file's text in UTF-8, with no byte-order mark. It refuses
// all but UTF-8, and UTF-16 with its mark: a guess could change a password or
// a path unnoticed.
func Decode(raw []byte) ([]byte, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), raw)
	if err != nil {
		return nil, err
	}
	number := 0
	for line := range bytes.Lines(text) {
		number++
		if !utf8.Valid(line) || bytes.IndexByte(line, 0) >= 0 {
			const format = "line %d is not UTF-8, nor UTF-16 with a byte-order mark; save the file as UTF-8"
			return nil, fmt.Errorf(format, number)
		}
	}
	return text, nil
}

// EncodeLike is the reverse of Decode, for a new text of the file original.
func EncodeLike(original, text []byte) []byte {
	var form encoding.Encoding
	switch {
	case bytes.HasPrefix(original, []byte("\xEF\xBB\xBF")):
		form = unicode.UTF8BOM
	case bytes.HasPrefix(original, []byte("\xFF\xFE")):
		form = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	case bytes.HasPrefix(original, []byte("\xFE\xFF")):
		form = unicode.UTF16(unicode.BigEndian, unicode.UseBOM)
	default:
		return text
	}
	encoded, _ := form.NewEncoder().Bytes(text) // these encode any text
	return encoded
}
