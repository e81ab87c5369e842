// Package jsonc reads JSON as people save it (comments, trailing commas, a
// byte-order mark, UTF-16) and edits it without disturbing the rest of the
// text. Its main type is [Document].
//
// It is not part of phi's promised Go API.
package jsonc

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

const maxDepth = 200

// A Document is a file whose top level is an object. A path in it is a series
// of member names and array indexes. It is not safe for concurrent use.
type Document struct {
	root     hujson.Value
	original []byte
	newline  string // as the author ends lines

	// positions says where each name first stands in an object, so that many
	// look-ups and additions take linear time. It is filled on demand.
	positions map[*hujson.Object]map[string]int
}

// Parse reads a document. A file with nothing but blanks and comments is an
// empty one. A syntax error gives the line and column.
func Parse(raw []byte) (*Document, error) {
	text, err := Decode(raw)
	if err != nil {
		return nil, err
	}
	if nestsTooDeep(text) {
		return nil, fmt.Errorf("it nests deeper than %d levels", maxDepth)
	}
	root, err := parseText(text)
	if err != nil {
		return nil, err
	}
	if root.Value.Kind() != '{' {
		return nil, errors.New("line 1, column 1: the top level must be an object, in { }")
	}
	doc := &Document{root: root, original: raw, newline: "\n", positions: map[*hujson.Object]map[string]int{}}
	if bytes.Contains(text, []byte("\r\n")) {
		doc.newline = "\r\n"
	}
	return doc, nil
}

// parseText takes two things that hujson refuses: a comment on the last line
// with no line end after it, and a text with no value.
func parseText(text []byte) (hujson.Value, error) {
	root, firstErr := hujson.Parse(text)
	if firstErr == nil {
		return root, nil
	}
	if len(text) > 0 && !bytes.HasSuffix(text, []byte("\n")) {
		text = append(text, '\n')
	}
	if root, err := hujson.Parse(text); err == nil {
		return root, nil
	}
	if root, err := hujson.Parse(append(text, "{}\n"...)); err == nil {
		return root, nil
	}
	return root, syntaxError(firstErr)
}

// syntaxError keeps the place and the kind of a fault, but not a quoted
// literal, which may be a secret.
func syntaxError(err error) error {
	text := strings.TrimPrefix(err.Error(), "hujson: ")
	if place, _, found := strings.Cut(text, "invalid literal"); found {
		text = place + `invalid value; text needs straight double quotes, and each \ in it doubled`
	}
	return errors.New(text)
}

// nestsTooDeep guards the parser, which recurses without a limit.
func nestsTooDeep(text []byte) bool {
	depth := 0
	for len(text) > 0 && depth <= maxDepth {
		switch {
		case text[0] == '{' || text[0] == '[':
			depth++
			text = text[1:]
		case text[0] == '}' || text[0] == ']':
			depth--
			text = text[1:]
		case text[0] == '"':
			text = afterString(text)
		case bytes.HasPrefix(text, []byte("//")):
			_, text, _ = bytes.Cut(text, []byte("\n"))
		case bytes.HasPrefix(text, []byte("/*")):
			_, text, _ = bytes.Cut(text[len("/*"):], []byte("*/"))
		default:
			text = text[1:]
		}
	}
	return depth > maxDepth
}

// afterString returns what follows the JSON string with which text starts.
func afterString(text []byte) []byte {
	for i := 1; i < len(text); i++ {
		switch text[i] {
		case '\\':
			i++
		case '"':
			return text[i+1:]
		}
	}
	return nil
}

// Bytes returns the document's text, in the encoding that it came in.
func (d *Document) Bytes() []byte { return EncodeLike(d.original, d.root.Pack()) }

// Get returns the value at path as compact standard JSON, or nil.
func (d *Document) Get(path ...string) json.RawMessage {
	value := d.find(path)
	if value == nil {
		return nil
	}
	return appendCompact(nil, value)
}

// Kind returns the first byte of the value at path, with '0' for any number,
// or 0 if there is no value.
func (d *Document) Kind(path ...string) byte {
	value := d.find(path)
	if value == nil {
		return 0
	}
	return byte(value.Value.Kind())
}

// Len returns the number of members or elements of the value at path.
func (d *Document) Len(path ...string) int { return childCount(d.find(path)) }

// A Member is one name and value of an object, or an index and element of an array.
type Member struct {
	Name  string
	Value json.RawMessage
}

// Members lists the object or array at path in order, repeated names included.
func (d *Document) Members(path ...string) []Member {
	var members []Member
	for _, c := range children(d.find(path)) {
		members = append(members, Member{Name: c.name, Value: appendCompact(nil, c.value)})
	}
	return members
}

// Duplicates returns the path of each member whose name its object has already used.
func (d *Document) Duplicates() [][]string { return appendDuplicates(nil, &d.root, nil) }

func appendDuplicates(found [][]string, parent *hujson.Value, path []string) [][]string {
	seen := map[string]bool{}
	for _, c := range children(parent) {
		if seen[c.name] {
			found = append(found, slices.Concat(path, []string{c.name}))
		}
		seen[c.name] = true
		found = appendDuplicates(found, c.value, append(path, c.name))
	}
	return found
}

// appendCompact appends a value with no comments, spaces or trailing commas.
// hujson's own way needs a copy of the whole tree.
func appendCompact(text []byte, value *hujson.Value) json.RawMessage {
	switch parent := value.Value.(type) {
	case *hujson.Object:
		text = append(text, '{')
		for i := range parent.Members {
			text = append(appendCompact(text, &parent.Members[i].Name), ':')
			text = append(appendCompact(text, &parent.Members[i].Value), ',')
		}
		return append(bytes.TrimSuffix(text, []byte(",")), '}')
	case *hujson.Array:
		text = append(text, '[')
		for i := range parent.Elements {
			text = append(appendCompact(text, &parent.Elements[i]), ',')
		}
		return append(bytes.TrimSuffix(text, []byte(",")), ']')
	}
	return append(text, value.Value.(hujson.Literal)...)
}
