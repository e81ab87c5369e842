package results

import (
	"bytes"
	"encoding/json"
	"slices"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/phi/phi/catalog/rawjson"
)

// A Result is a tool's result, opened as far as its blocks.
type Result struct {
	fields rawjson.Object // all but the content
	blocks []rawjson.Object
	notes  []string
}

// Text returns a result of one block.
func Text(text string) Result { return Result{blocks: []rawjson.Object{textBlock(text)}} }

// Failure returns a result that reports an error.
func Failure(text string) Result { return Text(text).failed() }

func (r Result) failed() Result {
	r.fields = r.fields.With("isError", []byte("true"))
	return r
}

func textBlock[T ~string | ~[]byte](text T) rawjson.Object {
	return rawjson.Object{{Name: "type", Value: []byte(`"text"`)}, {Name: "text", Value: rawjson.Quote(text)}}
}

// Open reads a server's result, and makes it one that every host accepts.
func Open(o rawjson.Object) Result {
	r := Result{fields: o.With("content", nil).With("resultType", nil)}
	if meta := o.Object("_meta"); meta.Get(mcp.MetaKeyServerInfo) != nil { // it names the wrong server to the host
		r.fields = r.fields.With("_meta", nil)
		if meta = meta.With(mcp.MetaKeyServerInfo, nil); len(meta) > 0 {
			r.fields = r.fields.With("_meta", meta.JSON())
		}
	}
	items, err := rawjson.ParseArray(o.Get("content"))
	if err != nil && rawjson.KindOf(o.Get("content")) != "null" {
		items = []json.RawMessage{o.Get("content")}
	}
	for _, item := range items {
		block, _ := rawjson.ParseObject(item)
		if !slices.Contains([]string{"text", "image", "audio", "resource", "resource_link"}, block.Text("type")) {
			block = textBlock(item) // official clients reject the whole result for one unknown block
		}
		r.blocks = append(r.blocks, block)
	}
	structured := r.structured()
	if structured != nil && !slices.ContainsFunc(r.blocks, func(b rawjson.Object) bool { return len(b.Get("text")) > len(`""`) }) {
		r.blocks = append(r.blocks, textBlock(structured))
	}
	return r
}

func (r Result) structured() json.RawMessage {
	if raw := r.fields.Get("structuredContent"); rawjson.KindOf(raw) != "null" {
		return raw
	}
	return nil
}

// IsError reports whether the result says that the call failed.
func (r Result) IsError() bool { return string(r.fields.Get("isError")) == "true" }

// Note adds phi's own words, in a block of their own.
func (r Result) Note(text string) Result {
	r.notes = append(slices.Clip(r.notes), text)
	return r
}

// Notes returns phi's own words.
func (r Result) Notes() []string { return r.notes }

// Blocks returns the server's blocks.
func (r Result) Blocks() []rawjson.Object { return r.blocks }

// Structured returns the structured content, or nil.
func (r Result) Structured() json.RawMessage { return r.structured() }

// Value returns the whole result as jq and scripts see it.
func (r Result) Value() (raw []byte, isJSON bool) {
	raw = whole{text: r.Text(), structured: r.structured()}.json()
	return raw, json.Valid(raw)
}

// Object returns the result for a host, with the notes.
func (r Result) Object() rawjson.Object {
	for _, note := range r.notes {
		r.blocks = append(slices.Clip(r.blocks), textBlock("[phi] "+note))
	}
	return r.Content()
}

// Content returns the server's result, without the notes.
func (r Result) Content() rawjson.Object {
	blocks := make([]json.RawMessage, len(r.blocks))
	for i, block := range r.blocks {
		blocks[i] = block.JSON()
	}
	return append(rawjson.Object{{Name: "content", Value: rawjson.Array(blocks...)}}, r.fields...)
}

// quotedText returns a block's text as JSON, or nil if it has none.
func quotedText(block rawjson.Object) json.RawMessage {
	if block.Text("type") == "resource" {
		return block.Object("resource").Get("text")
	}
	return block.Get("text")
}

// Text returns the text of all blocks, a line end between them.
func (r Result) Text() []byte {
	var parts [][]byte
	for _, block := range r.blocks {
		if text, ok := rawjson.Unquote(quotedText(block)); ok {
			parts = append(parts, text)
		}
	}
	if len(parts) == 1 {
		return parts[0]
	}
	return bytes.Join(parts, []byte("\n"))
}

// withText replaces the text, and drops the structured content, since some
// hosts show nothing else when it is there. Other blocks stay.
func (r Result) withText(text []byte) Result {
	first := textBlock(text)
	if i := slices.IndexFunc(r.blocks, func(b rawjson.Object) bool { return quotedText(b) != nil }); i >= 0 {
		if resource := r.blocks[i].Object("resource"); resource != nil {
			first = r.blocks[i].With("resource", resource.With("text", first.Get("text")).JSON())
		} else {
			first = r.blocks[i].With("text", first.Get("text"))
		}
	}
	others := slices.DeleteFunc(slices.Clone(r.blocks), func(b rawjson.Object) bool { return quotedText(b) != nil })
	return Result{r.fields.With("structuredContent", nil), append([]rawjson.Object{first}, others...), r.notes}
}
