// Package results fits what a tool returned into a model's context. A [Shaper]
// filters a [Result] and, if it is over the limit, keeps it in a [Store] and
// gives a preview. The rest is then read in pages, searched or filtered.
package results

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"github.com/phi/phi/catalog/rawjson"
)

const (
	structuredField = "structuredContent"
	notePrefix      = "[phi] "
	notesKey        = "[phi]"
)

// A Result is a tool's result, opened as far as its blocks, and phi's notes on it.
// Its methods return changed copies.
type Result struct {
	fields rawjson.Object // all but the content
	blocks []rawjson.Object
	notes  []string

	// textIsCopy says that the server sent no text, and phi made it from the structured content.
	textIsCopy bool
}

// Text returns a result of one block.
func Text(text string) Result { return Result{blocks: []rawjson.Object{textBlock(text)}} }

// Failure returns a result that reports an error.
func Failure(text string) Result { return Text(text).asFailure() }

func (r Result) asFailure() Result {
	r.fields = r.fields.With("isError", []byte("true"))
	return r
}

// IsError reports whether the result says that the call failed.
func (r Result) IsError() bool { return r.fields.True("isError") }

// Note adds phi's own words.
func (r Result) Note(text string) Result {
	r.notes = append(slices.Clip(r.notes), text)
	return r
}

// Notes returns phi's own words.
func (r Result) Notes() []string { return r.notes }

// Structured returns the structured content, or nil.
func (r Result) Structured() json.RawMessage {
	raw := r.fields.Get(structuredField)
	if raw == nil || rawjson.KindOf(raw) == "null" {
		return nil
	}
	return raw
}

// Text returns the text of all blocks, a line end between them. The caller must not change it.
func (r Result) Text() []byte {
	var texts [][]byte
	for _, block := range r.blocks {
		if text, ok := textOf(block); ok {
			texts = append(texts, text)
		}
	}
	if len(texts) == 1 {
		return texts[0]
	}
	return bytes.Join(texts, []byte("\n"))
}

// Content returns the result as one object, without the notes.
func (r Result) Content() rawjson.Object {
	blocks := make([]json.RawMessage, len(r.blocks))
	for i, block := range r.blocks {
		blocks[i] = block.JSON()
	}
	object := make(rawjson.Object, 0, 1+len(r.fields))
	object = append(object, rawjson.Field("content", rawjson.Array(blocks...)))
	return append(object, r.fields...)
}

// Object returns the result for a host. Each note is a block of its own, after the server's.
func (r Result) Object() rawjson.Object {
	if len(r.notes) > 0 && r.Structured() != nil {
		r = r.withNotesInStructured()
	}
	for _, note := range r.notes {
		r = r.withBlock(textBlock(notePrefix + note))
	}
	return r.Content()
}

// withNotesInStructured serves the hosts that show nothing else when there is structured content.
func (r Result) withNotesInStructured() Result {
	structured := r.Structured()
	members := rawjson.SplitObject(structured)
	if members != nil && members.Get(notesKey) == nil {
		notes := rawjson.TextField(notesKey, strings.Join(r.notes, "\n"))
		r.fields = r.fields.With(structuredField, append(members, notes).JSON())
		return r
	}
	// It has no place for them, so the host must fall back on the blocks.
	if !r.textIsCopy && !sameJSON(structured, r.Text()) {
		r = r.withBlock(textBlock(structured))
	}
	return r.withoutStructured()
}

func (r Result) withBlock(block rawjson.Object) Result {
	r.blocks = append(slices.Clip(r.blocks), block)
	return r
}

func (r Result) withoutStructured() Result {
	r.fields = r.fields.Without(structuredField)
	r.textIsCopy = false
	return r
}

// withText replaces the text, and drops the structured content, which some hosts
// would show in its place. Blocks that hold no text stay.
func (r Result) withText(text []byte) Result {
	first := textBlock(text)
	if i := slices.IndexFunc(r.blocks, hasText); i >= 0 {
		first = replaceText(r.blocks[i], text)
	}
	others := slices.DeleteFunc(slices.Clone(r.blocks), hasText)
	r.blocks = append([]rawjson.Object{first}, others...)
	return r.withoutStructured()
}
