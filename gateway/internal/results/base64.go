package results

import (
	"bytes"
	"fmt"

	"github.com/phi/phi/catalog/rawjson"
	"github.com/phi/phi/gateway/internal/results/jsonscan"
)

// Base64 costs a token for every character or two and tells a model nothing, so phi makes no text of it.

const (
	// minBase64 is longer than a key or a cursor, which a model may have to pass on.
	minBase64 = 2048
	// minMediaData keeps a block's data from being mistaken for a word elsewhere.
	minMediaData = 16
)

// A dataSet holds the base64 of a result's blocks, in quotes.
type dataSet map[string]bool

func (r Result) mediaData() dataSet {
	var set dataSet
	for _, block := range r.blocks {
		data := quotedData(block)
		if len(data) < minMediaData {
			continue
		}
		if set == nil {
			set = dataSet{}
		}
		set[string(data)] = true
	}
	return set
}

// withoutBase64 replaces each string that is a block's data, or is base64 by its looks.
func withoutBase64(raw []byte, media dataSet) []byte {
	return jsonscan.ReplaceStrings(raw, func(quoted []byte) []byte {
		if media[string(quoted)] || looksLikeBase64(quoted) {
			return base64Placeholder(quoted)
		}
		return nil
	})
}

func base64Placeholder(quoted []byte) []byte {
	return fmt.Appendf(nil, `"(%d characters of base64)"`, len(quoted)-len(`""`))
}

// looksLikeBase64 also takes a data: URL, and base64 that is broken into lines of equal length.
func looksLikeBase64(quoted []byte) bool {
	if len(quoted) < minBase64 {
		return false
	}
	text, _ := rawjson.Unquote(quoted)
	if _, data, found := bytes.Cut(text, []byte(";base64,")); found && bytes.HasPrefix(text, []byte("data:")) {
		text = data
	}
	const shortestLine = 64 // a list of names or ids has shorter ones
	if end := bytes.IndexByte(text, '\n'); end >= 0 && end < shortestLine {
		return false
	}
	var hasUpper, hasLower, hasDigit bool
	for _, c := range text {
		switch {
		case 'A' <= c && c <= 'Z':
			hasUpper = true
		case 'a' <= c && c <= 'z':
			hasLower = true
		case '0' <= c && c <= '9':
			hasDigit = true
		case c != '+' && c != '/' && c != '=' && c != '\r' && c != '\n':
			return false
		}
	}
	return hasUpper && hasLower && hasDigit
}

// structuredRepeatsBlocks reports whether the structured content is only media blocks over again,
// as in the filesystem server's {"content": [{"type": "image", "data": …}]}.
func (r Result) structuredRepeatsBlocks() bool {
	media := r.mediaData()
	return media != nil && onlyMedia(r.Structured(), media, 2)
}

// onlyMedia looks through so many levels of arrays and objects of one member.
func onlyMedia(raw []byte, media dataSet, levels int) bool {
	object := rawjson.SplitObject(raw)
	if media[string(raw)] || media[string(quotedData(object))] && object.Get("type") != nil {
		return true
	}
	if levels == 0 || len(object) > 1 {
		return false
	}
	found := false
	for inner := range jsonscan.Children(raw) {
		if !onlyMedia(inner.Value, media, levels-1) {
			return false
		}
		found = true
	}
	return found
}

// withoutMediaInStructured removes the second copy of an image, which many hosts would give a model as text.
func (r Result) withoutMediaInStructured() Result {
	if r.Structured() == nil {
		return r
	}
	media := r.mediaData()
	if media == nil {
		return r
	}
	if r.structuredRepeatsBlocks() {
		return r.withoutStructured()
	}
	structured := jsonscan.ReplaceStrings(r.Structured(), func(quoted []byte) []byte {
		if media[string(quoted)] {
			return base64Placeholder(quoted)
		}
		return nil
	})
	r.fields = r.fields.With(structuredField, structured)
	return r
}
