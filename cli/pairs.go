package cli

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/phi/phi/catalog/rawjson"
	"github.com/phi/phi/summarize/schema"
)

type pair struct{ key, value string }

// pairArguments builds an object from KEY=VALUE words, typed by a tool's definition.
func pairArguments(words []string, definition func() (json.RawMessage, error)) (json.RawMessage, error) {
	pairs := make([]pair, len(words))
	for i, word := range words {
		key, value, ok := strings.Cut(word, "=")
		if !ok || key == "" {
			return nil, usageError("%.60q is no KEY=VALUE pair; put JSON in single quotes, as one argument", word)
		}
		pairs[i] = pair{key, value}
	}
	raw, err := definition()
	if err != nil {
		return nil, err
	}
	tool, _ := rawjson.ParseObject(raw)
	var at schema.Place
	if root, err := schema.Parse(tool.Get("inputSchema")); err == nil {
		at = schema.Place{root}
	}
	return object(pairs, at)
}

func object(pairs []pair, at schema.Place) (json.RawMessage, error) {
	var order []string
	values, nested := map[string][]string{}, map[string][]pair{}
	for _, p := range pairs {
		name, rest, dotted := strings.Cut(p.key, ".")
		if !dotted || slices.Contains(at.Names(), p.key) {
			name, values[p.key] = p.key, append(values[p.key], p.value)
		} else {
			nested[name] = append(nested[name], pair{rest, p.value})
		}
		if !slices.Contains(order, name) {
			order = append(order, name)
		}
	}
	var o rawjson.Object
	for _, name := range order {
		var value json.RawMessage
		var err error
		switch field := at.Field(name); {
		case nested[name] != nil && values[name] != nil, len(values[name]) > 1 && !field.Allows("array"):
			err = usageError("%s is given more than once, and is no array", name)
		case nested[name] != nil:
			value, err = object(nested[name], field)
		default:
			value = typed(values[name], field)
		}
		if err != nil {
			return nil, err
		}
		o = append(o, rawjson.Member{Name: name, Value: value})
	}
	return o.JSON(), nil
}

// typed keeps a text as a string where the schema asks for one, and reads it as JSON elsewhere.
func typed(texts []string, at schema.Place) json.RawMessage {
	if len(texts) == 1 {
		raw := []byte(strings.TrimSpace(texts[0]))
		untyped := at.Allows("boolean") && at.Allows("number") && at.Allows("object")
		if json.Valid(raw) && at.Allows(rawjson.KindOf(raw)) && (untyped || !at.Allows("string") || raw[0] == '[' || raw[0] == '{') {
			return raw
		} else if at.Allows("string") || !at.Allows("array") {
			return rawjson.Quote(texts[0])
		}
	}
	items := make([]json.RawMessage, len(texts))
	for i, text := range texts {
		if items[i] = rawjson.Quote(text); !at.Item(i).Allows("array") || at.Item(i).Allows("string") { // else it could nest without end
			items[i] = typed([]string{text}, at.Item(i))
		}
	}
	return rawjson.Array(items...)
}
