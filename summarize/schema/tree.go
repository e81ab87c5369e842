package schema

import (
	"bytes"
	"encoding/json"
	"errors"
	"net/url"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// maxNesting bounds the JSON, where a level of a schema takes two.
const maxNesting = 400

// A value is JSON with its objects in order and its numbers as written.
type value struct {
	raw      json.RawMessage
	name     string // in its parent
	children []*value
	byName   map[string]*value // made when a pointer first passes through
}

// A document is a schema's JSON.
type document struct {
	root    *value
	anchors map[string]*value // by $id, and by "#" and $anchor
}

func readDocument(raw []byte) (*document, error) {
	tolerant := []jsontext.Options{jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)}
	compact := jsontext.Value(bytes.Clone(raw))
	if err := compact.Compact(tolerant...); err != nil {
		return nil, errors.New("it is not JSON")
	}
	doc := &document{anchors: map[string]*value{}}
	var err error
	doc.root, err = doc.read(jsontext.NewDecoder(bytes.NewBuffer(compact), tolerant...), compact)
	return doc, err
}

func (doc *document) read(in *jsontext.Decoder, text []byte) (*value, error) {
	kind := in.PeekKind()
	if kind != '{' && kind != '[' {
		raw, err := in.ReadValue()
		end := int(in.InputOffset())
		return &value{raw: text[end-len(raw) : end]}, err
	}
	if in.StackDepth() >= maxNesting {
		return nil, errors.New("it nests deeper than " + strconv.Itoa(maxNesting) + " levels")
	}
	_, _ = in.ReadToken() // the text was checked as it was compacted
	v := new(value)
	start := in.InputOffset() - 1
	for next := in.PeekKind(); next != '}' && next != ']'; next = in.PeekKind() {
		name := strconv.Itoa(len(v.children))
		if kind == '{' {
			token, _ := in.ReadToken()
			name = token.String()
		}
		child, err := doc.read(in, text)
		if err != nil {
			return nil, err
		}
		child.name = name
		v.children = append(v.children, child)
		switch name {
		case "$id":
			doc.anchors[child.text()] = v
		case "$anchor", "$dynamicAnchor":
			doc.anchors["#"+child.text()] = v
		}
	}
	_, err := in.ReadToken()
	v.raw = text[start:in.InputOffset()]
	return v, err
}

// is tells a value's type by its first byte.
func (v *value) is(first byte) bool { return v != nil && v.raw[0] == first }

// text returns a string's text, and "" for any other value.
func (v *value) text() string {
	if !v.is('"') {
		return ""
	}
	text, _ := jsontext.AppendUnquote(nil, v.raw)
	return string(text)
}

func (v *value) child(name string) *value {
	if v == nil {
		return nil
	}
	if v.byName == nil {
		v.byName = make(map[string]*value, len(v.children))
		for _, c := range v.children {
			v.byName[c.name] = c
		}
	}
	return v.byName[name]
}

// find returns what a $ref points to, or nil.
func (doc *document) find(ref string) *value {
	if v := doc.anchors[ref]; v != nil && ref != "" {
		return v
	}
	base, fragment, _ := strings.Cut(ref, "#")
	v := doc.root
	if base != "" {
		v = doc.anchors[base]
	}
	if plain, err := url.PathUnescape(fragment); err == nil {
		fragment = plain
	}
	if fragment == "" {
		return v
	}
	for step := range strings.SplitSeq(strings.TrimPrefix(fragment, "/"), "/") {
		next := v.child(strings.ReplaceAll(strings.ReplaceAll(step, "~1", "/"), "~0", "~"))
		if next == nil && step == "definitions" { // some libraries rename the table and not the pointers
			next = v.child("$defs")
		}
		v = next
	}
	return v
}
