package jsonc

import (
	"slices"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tailscale/hujson"
)

// A child is a member of an object or an element of an array.
type child struct {
	name   string
	before *hujson.Extra // the blanks and comments before it
	value  *hujson.Value
}

// hasComma reports whether a last child is followed by a comma.
func (c child) hasComma() bool { return c.value.AfterExtra != nil }

func childCount(parent *hujson.Value) int {
	if parent == nil {
		return 0
	}
	switch parent := parent.Value.(type) {
	case *hujson.Object:
		return len(parent.Members)
	case *hujson.Array:
		return len(parent.Elements)
	}
	return 0
}

func childAt(parent *hujson.Value, i int) child {
	if object, ok := parent.Value.(*hujson.Object); ok {
		member := &object.Members[i]
		name, _ := jsontext.AppendUnquote(nil, member.Name.Value.(hujson.Literal)) // the parser has checked it
		return child{name: string(name), before: &member.Name.BeforeExtra, value: &member.Value}
	}
	element := &parent.Value.(*hujson.Array).Elements[i]
	return child{name: strconv.Itoa(i), before: &element.BeforeExtra, value: element}
}

func children(parent *hujson.Value) []child {
	all := make([]child, childCount(parent))
	for i := range all {
		all[i] = childAt(parent, i)
	}
	return all
}

// beforeClose returns the blanks and comments before a closing bracket.
func beforeClose(parent *hujson.Value) *hujson.Extra {
	if object, ok := parent.Value.(*hujson.Object); ok {
		return &object.AfterExtra
	}
	return &parent.Value.(*hujson.Array).AfterExtra
}

// position returns the index of the first child of that name.
func (d *Document) position(parent *hujson.Value, name string) (i int, found bool) {
	if childCount(parent) == 0 {
		return 0, false
	}
	object, isObject := parent.Value.(*hujson.Object)
	if !isObject {
		i, err := strconv.Atoi(name)
		return i, err == nil && i >= 0 && i < childCount(parent)
	}
	if d.positions[object] == nil {
		d.positions[object] = map[string]int{}
		for i, c := range slices.Backward(children(parent)) {
			d.positions[object][c.name] = i
		}
	}
	i, found = d.positions[object][name]
	return i, found
}

func (d *Document) find(path []string) *hujson.Value {
	value := &d.root
	for _, name := range path {
		i, found := d.position(value, name)
		if !found {
			return nil
		}
		value = childAt(value, i).value
	}
	return value
}

// appendChild adds a last child, whose name its parent does not yet have.
func (d *Document) appendChild(parent *hujson.Value, before hujson.Extra, name string, value hujson.Value) {
	switch parent := parent.Value.(type) {
	case *hujson.Object:
		if positions := d.positions[parent]; positions != nil {
			positions[name] = len(parent.Members)
		}
		value.BeforeExtra = hujson.Extra(" ")
		key := hujson.Value{BeforeExtra: before, Value: hujson.String(name)}
		parent.Members = append(parent.Members, hujson.ObjectMember{Name: key, Value: value})
	case *hujson.Array:
		value.BeforeExtra = before
		parent.Elements = append(parent.Elements, value)
	}
}

func (d *Document) removeChild(parent *hujson.Value, i int) {
	switch parent := parent.Value.(type) {
	case *hujson.Object:
		parent.Members = slices.Delete(parent.Members, i, i+1)
		delete(d.positions, parent)
	case *hujson.Array:
		parent.Elements = slices.Delete(parent.Elements, i, i+1)
	}
}
