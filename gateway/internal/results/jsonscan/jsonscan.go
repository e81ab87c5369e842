// Package jsonscan finds the parts of JSON that is already known to be valid.
// It checks nothing and jumps from quote to quote, so over long strings it is
// many times faster than a parser. Its main type is [Child].
//
// On other input it gives parts that mean nothing, but it never panics.
package jsonscan

import (
	"bytes"
	"iter"

	"github.com/go-json-experiment/json/jsontext"
)

const space = " \t\r\n"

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
		at := skipSeparators(raw, 0)
		if at == len(raw) || raw[at] != '{' && raw[at] != '[' {
			return
		}
		isObject := raw[at] == '{'
		at = skipSeparators(raw, at+1)
		for at < len(raw) && raw[at] != '}' && raw[at] != ']' {
			child := Child{Start: at}
			if isObject {
				end := StringEnd(raw, at)
				child.Name = raw[at:end]
				at = skipSeparators(raw, end)
			}
			end := valueEnd(raw, at)
			child.ValueStart = at
			child.Value = raw[at:end:end]
			if !yield(child) {
				return
			}
			at = skipSeparators(raw, end)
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
		at = StringEnd(raw, start)
		if replacement := replace(raw[start:at]); replacement != nil {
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

// StringEnd returns the index after the string that starts at raw[start].
func StringEnd(raw []byte, start int) int {
	for at := start + 1; at < len(raw); at++ {
		distance := bytes.IndexByte(raw[at:], '"')
		if distance < 0 {
			break
		}
		at += distance
		backslashes := 0
		for at-backslashes > start && raw[at-backslashes-1] == '\\' {
			backslashes++
		}
		if backslashes%2 == 0 {
			return at + 1
		}
	}
	return len(raw)
}

// FirstValue returns the value that starts at raw[0].
func FirstValue(raw []byte) []byte { return raw[:valueEnd(raw, 0)] }

// TrimSpace removes JSON's white space from both ends.
func TrimSpace(raw []byte) []byte { return bytes.Trim(raw, space) }

func valueEnd(raw []byte, at int) int {
	depth := 0
	for at < len(raw) {
		switch raw[at] {
		case '"':
			at = StringEnd(raw, at)
		case '{', '[':
			depth++
			at++
		case '}', ']':
			depth--
			at++
		default:
			at = wordEnd(raw, at)
		}
		if depth <= 0 {
			break
		}
	}
	return at
}

// wordEnd returns the index after a number, true, false or null, or after one separator.
func wordEnd(raw []byte, at int) int {
	if isSeparator(raw[at]) {
		return at + 1
	}
	for at < len(raw) && !isSeparator(raw[at]) && raw[at] != '}' && raw[at] != ']' {
		at++
	}
	return at
}

func skipSeparators(raw []byte, at int) int {
	for at < len(raw) && isSeparator(raw[at]) {
		at++
	}
	return at
}

func isSeparator(c byte) bool { return c <= ' ' || c == ',' || c == ':' }
