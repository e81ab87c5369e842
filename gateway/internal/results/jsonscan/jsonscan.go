// Package jsonscan walks JSON that is known to be valid, without copying it or
// keeping its parts, so the memory does not grow with a large result. Its main
// type is [Child].
//
// On other input it gives parts that mean nothing, but it never panics.
package jsonscan

import (
	"bytes"
	"iter"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/phi/phi/catalog/rawjson"
)

// Valid reports whether raw is one JSON value. Like a relay, it tolerates repeated names and broken characters.
func Valid(raw []byte) bool {
	return jsontext.Value(raw).IsValid(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
}

// A Child is a member of an object or an item of an array. Its bytes point into its parent's.
type Child struct {
	Name       []byte // in quotes; nil for an item
	Value      []byte
	Start      int // the index in the parent of the name, or else of the value
	ValueStart int
}

// Children gives the members of an object or the items of an array, and nothing for any other value.
func Children(raw []byte) iter.Seq[Child] {
	return func(yield func(Child) bool) {
		rest := bytes.TrimLeft(raw, " \t\r\n")
		if len(rest) == 0 || rest[0] != '{' && rest[0] != '[' {
			return
		}
		isObject := rest[0] == '{'
		rest = rest[1:]
		cut := func() (part []byte, start int) {
			part, rest = rawjson.CutValue(rest)
			return part, len(raw) - len(rest) - len(part)
		}
		for {
			var child Child
			child.Value, child.ValueStart = cut()
			child.Start = child.ValueStart
			if isObject {
				child.Name = child.Value
				child.Value, child.ValueStart = cut()
			}
			if len(child.Value) == 0 || !yield(child) {
				return
			}
		}
	}
}

// ReplaceStrings returns raw with each string, names included, as replace gives it.
// Both are in quotes, and nil leaves a string as it is. If none changes, raw is not copied.
func ReplaceStrings(raw []byte, replace func(quoted []byte) []byte) []byte {
	var changed []byte
	copied := 0
	for at := 0; ; {
		distance := bytes.IndexByte(raw[at:], '"')
		if distance < 0 {
			break
		}
		start := at + distance
		quoted, _ := rawjson.CutValue(raw[start:])
		at = start + len(quoted)
		if replacement := replace(quoted); replacement != nil {
			changed = append(changed, raw[copied:start]...)
			changed = append(changed, replacement...)
			copied = at
		}
	}
	if copied == 0 {
		return raw
	}
	return append(changed, raw[copied:]...)
}
