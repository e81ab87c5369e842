package search

import (
	"bytes"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/phi/phi/summarize/schema"
)

// How much of a definition is read. Depths count levels of JSON.
const (
	maxSchemaDepth    = 9 // three levels of objects
	parameterDepth    = 3
	maxProse          = 4000
	maxParameterProse = 1000
)

// A reader takes the terms out of a definition in one pass over its JSON.
type reader struct {
	analyzer *analyzer
	in       *jsontext.Decoder

	tool  indexedTool
	terms [partCount][]string
}

func (r *reader) add(part int, text string) {
	r.analyzer.terms(text, func(term, _ string) { r.terms[part] = append(r.terms[part], term) })
}

func (r *reader) definition(raw []byte) {
	r.in.Reset(bytes.NewBuffer(raw), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	r.members(func(key string) {
		switch key {
		case "name":
			r.tool.name = r.text()
			r.tool.normalName = schema.NormalizeName(r.tool.name)
			r.add(inName, r.tool.name)
		case "title":
			title := r.text()
			r.noteDeprecation(title)
			if schema.NormalizeName(title) != r.tool.normalName {
				r.add(inLead, title)
			}
		case "description":
			text := r.text()
			r.noteDeprecation(text)
			lead := leadOf(text)
			r.add(inLead, text[:lead])
			r.add(inProse, text[lead:min(len(text), maxProse)])
		case "inputSchema":
			r.parameters()
		default:
			_ = r.in.SkipValue()
		}
	})
}

func (r *reader) noteDeprecation(prose string) {
	if schema.SaysDeprecated(prose) {
		r.tool.deprecation += prose + "\n"
	}
}

// leadOf returns the length of the first sentence, taking a heading along with what follows it.
func leadOf(text string) int {
	const (
		least = 25
		most  = 240
	)
	end := min(len(text), most)
	for _, stop := range []string{". ", ".\n", "\n\n", "。"} {
		if at := strings.Index(text[min(least, end):end], stop); at >= 0 {
			end = least + at
		}
	}
	return end
}

// parameters reads what is written in place. Definitions are left out, since some
// servers give every tool all of theirs.
func (r *reader) parameters() {
	depth := r.in.StackDepth()
	r.members(func(key string) {
		switch {
		case depth > maxSchemaDepth:
			_ = r.in.SkipValue()
		case key == "properties":
			r.members(func(name string) {
				r.add(inParameter, name)
				r.parameters()
			})
		case key == "description" && depth <= parameterDepth:
			text := r.text()
			r.add(inParameterProse, text[:min(len(text), maxParameterProse)])
		case key == "enum":
			r.members(func(string) { r.add(inEnum, r.text()) })
		case key == "const":
			r.add(inEnum, r.text())
		case key == "anyOf" || key == "oneOf" || key == "allOf":
			r.members(func(string) { r.parameters() })
		case key == "items":
			r.parameters()
		default:
			_ = r.in.SkipValue()
		}
	})
}

// members calls read, which must consume one value, for each member of the next object or array.
func (r *reader) members(read func(key string)) {
	open, err := r.in.ReadToken()
	kind := open.Kind()
	if err != nil || kind != '{' && kind != '[' {
		return
	}
	for next := r.in.PeekKind(); next != '}' && next != ']' && next != 0; next = r.in.PeekKind() {
		before := r.in.InputOffset()
		key := ""
		if kind == '{' {
			key = r.text()
		}
		read(key)
		if r.in.InputOffset() == before { // malformed
			return
		}
	}
	_, _ = r.in.ReadToken()
}

// text consumes a value, and returns it if it is a string.
func (r *reader) text() string {
	if r.in.PeekKind() != '"' {
		_ = r.in.SkipValue()
		return ""
	}
	token, _ := r.in.ReadToken()
	return token.String()
}
