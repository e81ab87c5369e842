package schema

import (
	"cmp"
	"encoding/json"
	"errors"
	"hash/maphash"
	"path"
	"slices"
	"strings"

	"github.com/phi/phi/catalog/rawjson"
)

var seed = maphash.MakeSeed()

// A parser makes one node of each schema in a document.
type parser struct {
	doc    *document
	nodes  map[*value]*Node
	all    []*Node
	unread []*value // a queue, since a chain of references may be longer than a stack
}

// Parse reads a schema. It fails only if raw is no schema at all, or is past
// the limits of nesting or of merging; time and memory are linear in its size.
func Parse(raw []byte) (*Node, error) {
	doc, err := readDocument(raw)
	if err != nil {
		return nil, err
	}
	if !doc.root.is('{') && !doc.root.is('t') && !doc.root.is('f') {
		return nil, errors.New("it is not an object")
	}
	p := &parser{doc: doc, nodes: map[*value]*Node{}}
	root := p.node(doc.root)
	for i := 0; i < len(p.unread); i++ {
		p.fill(p.nodes[p.unread[i]], p.unread[i])
	}
	if err := merge(p.all, 100_000+4*len(raw)); err != nil {
		return nil, err
	}
	return root, nil
}

// node returns the node of v, which is filled in later.
func (p *parser) node(v *value) *Node {
	if v == nil {
		return nil
	}
	if p.nodes[v] == nil {
		p.nodes[v] = &Node{Never: v.is('f')}
		p.all = append(p.all, p.nodes[v])
		p.unread = append(p.unread, v)
	}
	return p.nodes[v]
}

func (p *parser) fill(n *Node, v *value) {
	var shape maphash.Hash
	shape.SetSeed(seed)
	hasOwnRules := n.Never // beyond those of its references
	for _, m := range v.children {
		if !v.is('{') || n.readNote(m) {
			continue
		}
		partsBefore := len(n.parts)
		if p.readKeyword(n, v, m) {
			hasOwnRules = hasOwnRules || len(n.parts) == partsBefore
			shape.WriteString(m.name)
			shape.Write(m.raw)
		}
	}
	if hasOwnRules || len(n.parts) != 1 {
		maphash.WriteComparable(&shape, n.Never)
		n.Shape = shape.Sum64() | 1 // 0 means "that of its one part"
	}
	saysNullable := v.child("nullable").is('t') || v.child("x-nullable").is('t') // OpenAPI's ways
	if saysNullable && len(n.Types) > 0 {
		n.Types = append(n.Types, "null")
	}
	n.Nullable = saysNullable || slices.Contains(n.Types, "null")
}

// readNote reads m if it is an annotation.
func (n *Notes) readNote(m *value) bool {
	switch m.name {
	case "title":
		n.Title = m.text()
	case "description":
		n.Description = m.text()
	case "default":
		n.Default = m.raw
	case "examples":
		n.Examples = append(n.Examples, rawItems(m)...)
	case "example":
		n.Examples = append(n.Examples, m.raw)
	case "deprecated":
		n.Deprecated = m.is('t')
	case "readOnly":
		n.ReadOnly = m.is('t')
	default:
		return false
	}
	return true
}

// readKeyword reads the member m of v, and reports whether it is one that restricts.
func (p *parser) readKeyword(n *Node, v, m *value) bool {
	switch m.name {
	case "$ref", "$dynamicRef", "$recursiveRef":
		p.readReference(n, m.text())
	case "allOf":
		n.parts = append(n.parts, p.list(m)...)
	case "anyOf", "oneOf":
		if variants := p.list(m); len(variants) > 0 {
			n.Unions = append(n.Unions, Union{Variants: variants, Exclusive: m.name == "oneOf"})
		}
	case "not":
		n.Not = append(n.Not, p.node(m))
	case "if":
		n.Conditions = append(n.Conditions, Condition{
			If:   p.node(m),
			Then: p.node(v.child("then")),
			Else: p.node(v.child("else")),
		})
	case "then", "else", "nullable", "x-nullable": // each is read with the keyword that it belongs to
	case "type":
		n.Types = texts(m)
	case "enum":
		n.Enum = rawItems(m)
	case "const":
		n.Enum = []json.RawMessage{m.raw}
	case "format", "contentEncoding", "contentMediaType":
		n.Formats = append(n.Formats, texts(m)...)
	case "pattern":
		n.Patterns = texts(m)
	default:
		return n.readBound(v, m) || p.readObjectKeyword(n, v, m) || p.readArrayKeyword(n, v, m)
	}
	return true
}

func (p *parser) readReference(n *Node, ref string) {
	target := p.doc.find(ref)
	if target == nil {
		n.Unresolved = ref
		return
	}
	part := p.node(target)
	switch table := path.Base(path.Dir(ref)); table {
	case "$defs", "definitions", "schemas":
		part.Name = target.name
	}
	n.parts = append(n.parts, part)
}

func (n *Node) readBound(v, m *value) bool {
	keyword := m.name
	switch keyword {
	case "minimum", "maximum":
		if exclusive := "exclusiveM" + keyword[1:]; v.child(exclusive).is('t') { // draft-04's way
			keyword = exclusive
		}
	case "exclusiveMinimum", "exclusiveMaximum", "multipleOf", "minLength", "maxLength",
		"minItems", "maxItems", "uniqueItems", "minContains", "maxContains", "minProperties", "maxProperties":
	default:
		return false
	}
	if rawjson.KindOf(m.raw) == "number" || keyword == "uniqueItems" && m.is('t') {
		n.Bounds = append(n.Bounds, Bound{Keyword: keyword, Value: string(m.raw)})
	}
	return true
}

func (p *parser) readObjectKeyword(n *Node, v, m *value) bool {
	switch m.name {
	case "properties":
		n.setProperties(p.properties(m))
	case "patternProperties":
		n.ByPattern = p.properties(m)
	case "required":
		n.Required = texts(m)
	case "additionalProperties", "unevaluatedProperties":
		n.Additional = p.node(cmp.Or(v.child("additionalProperties"), m)) // the first leaves nothing unevaluated
	case "propertyNames":
		n.Keys = p.node(m)
	case "dependencies", "dependentRequired", "dependentSchemas":
		for _, dependency := range m.children {
			then := requiring(texts(dependency))
			if !dependency.is('[') {
				then = p.node(dependency)
			}
			n.Conditions = append(n.Conditions, Condition{If: requiring([]string{dependency.name}), Then: then})
		}
	default:
		return false
	}
	return true
}

func requiring(names []string) *Node {
	return &Node{Required: names, Shape: maphash.String(seed, "required\x00"+strings.Join(names, "\x00"))}
}

func (p *parser) readArrayKeyword(n *Node, v, m *value) bool {
	switch {
	case m.name == "prefixItems" || m.name == "items" && m.is('['):
		n.Tuple = p.list(m)
	case m.name == "items" || m.name == "additionalItems" && v.child("items").is('['):
		n.Items = p.node(m)
	case m.name == "unevaluatedItems":
		n.Items = cmp.Or(n.Items, p.node(m))
	case m.name == "contains":
		n.Contains = p.node(m)
	default:
		return false
	}
	return true
}

func (p *parser) list(v *value) []*Node {
	var nodes []*Node
	for i := 0; v.is('[') && i < len(v.children); i++ {
		nodes = append(nodes, p.node(v.children[i]))
	}
	return nodes
}

func (p *parser) properties(v *value) []Property {
	var properties []Property
	for _, c := range v.children {
		if v.is('{') && v.child(c.name) == c { // of a repeated name the last counts
			properties = append(properties, Property{Name: c.name, Node: p.node(c)})
		}
	}
	return properties
}

func rawItems(v *value) []json.RawMessage {
	var all []json.RawMessage
	for _, c := range v.children {
		all = append(all, c.raw)
	}
	return all
}

// texts reads a string, or the strings of an array.
func texts(v *value) []string {
	if v.is('"') {
		return []string{v.text()}
	}
	var all []string
	for _, c := range v.children {
		if v.is('[') && c.is('"') {
			all = append(all, c.text())
		}
	}
	return all
}
