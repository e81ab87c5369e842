package pairs

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/phi/phi/catalog/rawjson"
	"github.com/phi/phi/summarize/schema"
)

// A member is all the pairs for one name of an object.
type member struct {
	name   string
	values []pair
	nested []pair // with the name taken off their keys
}

func object(pairs []pair, at schema.Place) (rawjson.Object, error) {
	var built rawjson.Object
	for _, m := range group(pairs, at.Names()) {
		value, err := m.value(at.Field(m.name))
		if err != nil {
			return nil, err
		}
		built = append(built, rawjson.Field(m.name, value))
	}
	return built, nil
}

// group sorts pairs by the first part of their keys. A declared name may itself hold dots.
func group(pairs []pair, declared []string) []*member {
	var members []*member
	byName := map[string]*member{}
	for _, p := range pairs {
		name, rest, nests := strings.Cut(p.key, ".")
		if nests && slices.Contains(declared, p.key) {
			name = p.key
			nests = false
		}
		m := byName[name]
		if m == nil {
			m = &member{name: name}
			byName[name] = m
			members = append(members, m)
		}
		if nests {
			p.key = rest
			m.nested = append(m.nested, p)
		} else {
			m.values = append(m.values, p)
		}
	}
	return members
}

func (m *member) value(at schema.Place) (json.RawMessage, error) {
	mixed := len(m.nested) > 0 && len(m.values) > 0
	repeated := len(m.values) > 1
	switch {
	case mixed, repeated && !at.Allows("array"):
		return nil, fmt.Errorf("%s is given more than once, and is no array", m.name)
	case repeated:
		return array(m.values, at), nil
	case len(m.values) == 1:
		return typed(m.values[0], at), nil
	}
	inner, err := object(m.nested, at)
	return inner.JSON(), err
}

// typed keeps a text as a string where the schema asks for one, and reads it as JSON elsewhere.
func typed(p pair, at schema.Place) json.RawMessage {
	raw := []byte(strings.TrimSpace(p.text))
	switch {
	case readsAsJSON(raw, p.fromFile, at):
		return raw
	case onlyArray(at):
		return array([]pair{p}, at)
	}
	return rawjson.Quote(p.text)
}

func readsAsJSON(raw []byte, fromFile bool, at schema.Place) bool {
	if !json.Valid(raw) || !at.Allows(rawjson.KindOf(raw)) {
		return false
	}
	if !at.Allows("string") {
		return true
	}
	anyType := at.Allows("boolean") && at.Allows("number") && at.Allows("object")
	bracketed := raw[0] == '[' || raw[0] == '{'
	return !fromFile && (anyType || bracketed)
}

func onlyArray(at schema.Place) bool { return at.Allows("array") && !at.Allows("string") }

func array(pairs []pair, at schema.Place) json.RawMessage {
	items := make([]json.RawMessage, len(pairs))
	for i, p := range pairs {
		items[i] = item(p, at.Item(i))
	}
	return rawjson.Array(items...)
}

// item is typed, but wraps nothing in a further array: a recursive schema could ask for that without end.
func item(p pair, at schema.Place) json.RawMessage {
	raw := []byte(strings.TrimSpace(p.text))
	if readsAsJSON(raw, p.fromFile, at) {
		return raw
	}
	return rawjson.Quote(p.text)
}
