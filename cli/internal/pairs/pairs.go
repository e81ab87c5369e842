// Package pairs builds a tool's arguments from KEY=VALUE words. Its main type
// is [Builder], which types each value by the tool's schema.
package pairs

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/phi/phi/catalog/rawjson"
	"github.com/phi/phi/summarize/schema"
)

// maxDepth is how many dots a key may have.
const maxDepth = 100

// A pair is a text for the parameter at a key, in which dots lead into objects.
type pair struct {
	key  string
	text string

	fromFile bool // so it is never a number or a boolean where a string will do
}

// A Builder gathers the arguments of one call.
type Builder struct {
	root     schema.Place
	required []string
	pairs    []pair
	bare     []string // words with no key
	leading  bool     // the first word has no key
}

// New returns a Builder for a tool's definition, which may be nil if that is unknown.
func New(definition json.RawMessage) *Builder {
	tool, _ := rawjson.ParseObject(definition)
	root, err := schema.Parse(tool.Get("inputSchema"))
	if err != nil {
		return &Builder{}
	}
	return &Builder{root: schema.Place{root}, required: root.Required}
}

// Names returns the tool's parameters.
func (b *Builder) Names() []string { return b.root.Names() }

// AddWords takes KEY=VALUE words. The first may be a bare value, if only one parameter can be meant.
func (b *Builder) AddWords(words []string) {
	names := b.Names()
	for i, word := range words {
		key, text, hasKey := strings.Cut(word, "=")
		// An address or a query may hold an "=" of its own.
		isProse := len(names) > 0 && strings.ContainsAny(key, " ?/") && !slices.Contains(names, firstPart(key))
		if hasKey && key != "" && (!isProse || slices.Contains(names, key)) {
			b.pairs = append(b.pairs, pair{key: key, text: text})
			continue
		}
		b.bare = append(b.bare, word)
		b.leading = b.leading || i == 0
	}
}

// AddFile takes a file's text as the value at a key.
func (b *Builder) AddFile(key, text string) {
	b.pairs = append(b.pairs, pair{key: key, text: text, fromFile: true})
}

// Object returns the arguments.
func (b *Builder) Object() (rawjson.Object, error) {
	all := b.pairs
	if len(b.bare) > 0 {
		named, err := b.nameBareValue()
		if err != nil {
			return nil, err
		}
		all = slices.Concat([]pair{named}, all)
	}
	for _, p := range all {
		if strings.Count(p.key, ".") > maxDepth {
			return nil, fmt.Errorf("the key %.40s… has more than %d dots", p.key, maxDepth)
		}
	}
	return object(all, b.root)
}

// nameBareValue gives a bare value to the one parameter that lacks a value, or else says what to write.
func (b *Builder) nameBareValue() (pair, error) {
	open := b.withoutGiven(b.required)
	if len(b.required) == 0 {
		open = b.withoutGiven(b.Names())
	}
	// A bare word after a pair is more likely the rest of a value that lacks its quotes.
	if len(b.bare) == 1 && b.leading && len(open) == 1 {
		return pair{key: open[0], text: b.bare[0]}, nil
	}
	problem := fmt.Sprintf("%.60q is no KEY=VALUE pair", b.bare[0])
	if len(b.bare) > len(open) && (len(b.bare) > 1 || !b.leading) || len(open) == 0 {
		return pair{}, fmt.Errorf("%s; put JSON, or a value that has spaces, in single quotes", problem)
	}
	return pair{}, fmt.Errorf("%s; name each value, as in %s=…", problem, strings.Join(open, "=… "))
}

func (b *Builder) withoutGiven(names []string) []string {
	given := map[string]bool{}
	for _, p := range b.pairs {
		given[p.key] = true
		given[firstPart(p.key)] = true
	}
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return given[name] })
}

func firstPart(key string) string {
	first, _, _ := strings.Cut(key, ".")
	return first
}
