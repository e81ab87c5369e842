package schema

import (
	"encoding/json"
	"regexp"
	"slices"

	"github.com/phi/phi/catalog/rawjson"
)

// A Place is the schemas of which one may govern a value. An empty Place says nothing.
type Place []*Node

func (p Place) forms() Place {
	var all Place
	seen := map[*Node]bool{}
	for _, n := range p {
		for _, form := range n.Forms() {
			if !seen[form] {
				seen[form] = true
				all = append(all, form)
			}
		}
	}
	return all
}

// Field returns the place of an object's member.
func (p Place) Field(name string) Place {
	var inner Place
	for _, n := range p.forms() {
		found := n.Property(name)
		for _, by := range n.ByPattern {
			if matches, _ := regexp.MatchString(by.Name, name); matches && found == nil {
				found = by.Node
			}
		}
		if found == nil && n.Open() {
			found = n.Additional
		}
		inner = append(inner, found)
	}
	return withoutNil(inner)
}

// Item returns the place of an array's element.
func (p Place) Item(i int) Place {
	var inner Place
	for _, n := range p.forms() {
		if i < len(n.Tuple) {
			inner = append(inner, n.Tuple[i])
		} else {
			inner = append(inner, n.Items)
		}
	}
	return withoutNil(inner)
}

// Names returns the properties that are declared for an object.
func (p Place) Names() []string {
	var names []string
	for _, n := range p.forms() {
		for _, property := range n.Properties {
			names = append(names, property.Name)
		}
	}
	return concatDistinct(names, nil)
}

// Allows reports whether some value of a kind (object, array, string, number,
// boolean or null) could be right here. Where it cannot tell, it says yes.
func (p Place) Allows(kind string) bool {
	known := map[*Node]bool{}
	return len(p) == 0 || slices.ContainsFunc(p, func(n *Node) bool { return n.allows(kind, known) })
}

func (n *Node) allows(kind string, known map[*Node]bool) bool {
	if answer, seen := known[n]; seen {
		return answer
	}
	known[n] = true // for a union that leads back here
	answer := !n.Never && n.typeAllows(kind) && (n.Enum == nil || n.enumHas(kind))
	for _, u := range n.Unions {
		answer = answer && slices.ContainsFunc(u.Variants, func(v *Node) bool { return v.allows(kind, known) })
	}
	known[n] = answer
	return answer
}

// Mentions reports whether some form of the node names a kind outright, in its types or by a value of its enum.
func (n *Node) Mentions(kind string) bool {
	return slices.ContainsFunc(n.Forms(), func(form *Node) bool {
		typed := len(form.Types) > 0 && form.typeAllows(kind)
		return typed || form.enumHas(kind) || kind == "null" && form.Nullable
	})
}

func (n *Node) typeAllows(kind string) bool {
	if kind == "number" && slices.Contains(n.Types, "integer") {
		return true
	}
	return len(n.Types) == 0 || slices.Contains(n.Types, kind)
}

func (n *Node) enumHas(kind string) bool {
	return slices.ContainsFunc(n.Enum, func(value json.RawMessage) bool { return rawjson.KindOf(value) == kind })
}
