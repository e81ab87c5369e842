package hosts

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/phi/phi/catalog/config"
	"github.com/phi/phi/catalog/jsonc"
	"github.com/phi/phi/catalog/rawjson"
)

// A tomlText is a TOML file as a series of whole lines, each with the key that it sets.
type tomlText struct {
	pieces  []piece
	newline string
}

type piece struct {
	key  []string // nil for a comment
	text []byte
}

// parseTOML also returns the content as JSON.
func parseTOML(raw []byte) (*tomlText, json.RawMessage, error) {
	text, err := jsonc.Decode(raw)
	var content map[string]any
	if err == nil {
		err = toml.Unmarshal(text, &content)
	}
	if fault, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, column := fault.Position()
		return nil, nil, fmt.Errorf("line %d, column %d: %w", line, column, err)
	} else if err != nil {
		return nil, nil, err
	}
	t := &tomlText{pieces: []piece{{text: text}}, newline: "\n"}
	if bytes.Contains(text, []byte("\r\n")) {
		t.newline = "\r\n"
	}
	parser, start := unstable.Parser{KeepComments: true}, 0
	var table []string
	for parser.Reset(text); parser.NextExpression(); {
		node := parser.Expression()
		at, key := int(node.Raw.Offset), []string(nil)
		if node.Kind != unstable.Comment {
			for parts := node.Key(); parts.Next(); {
				at, key = int(parts.Node().Raw.Offset), append(key, string(parts.Node().Data))
			}
			if node.Kind == unstable.KeyValue {
				key = slices.Concat(table, key)
			} else {
				table = key
			}
		}
		line := bytes.LastIndexByte(text[:at], '\n') + 1
		t.pieces[len(t.pieces)-1].text = text[start:line]
		t.pieces, start = append(t.pieces, piece{key, text[line:]}), line
	}
	if len(content) == 0 {
		return t, nil, nil
	}
	asJSON, err := json.Marshal(content)
	return t, asJSON, err
}

func (t *tomlText) remove(key []string) {
	t.pieces = slices.DeleteFunc(t.pieces, func(p piece) bool { return len(p.key) >= len(key) && slices.Equal(p.key[:len(key)], key) })
}

// add appends a table, given as a JSON object.
func (t *tomlText) add(key []string, table json.RawMessage) error {
	members, err := rawjson.ParseObject(table)
	if err != nil {
		return err
	}
	names := make([]string, len(key))
	for i, name := range key {
		names[i] = tomlKey(name)
	}
	text := "[" + strings.Join(names, ".") + "]" + t.newline
	for _, m := range members {
		text += tomlKey(m.Name) + " = " + tomlValue(m.Value) + t.newline
	}
	for before := string(t.bytes()); before != "" && !strings.HasSuffix(before, t.newline+t.newline); before += t.newline {
		text = t.newline + text
	}
	t.pieces = append(t.pieces, piece{key, []byte(text)})
	return nil
}

func tomlKey(name string) string {
	if name != "" && config.Plain(name) == name {
		return name
	}
	return string(rawjson.Quote(name))
}

// tomlValue relies on JSON's strings, numbers and booleans being TOML's too.
func tomlValue(value json.RawMessage) string {
	var parts []string
	switch rawjson.KindOf(value) {
	case "array":
		items, _ := rawjson.ParseArray(value)
		for _, item := range items {
			parts = append(parts, tomlValue(item))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case "object":
		members, _ := rawjson.ParseObject(value)
		for _, m := range members {
			parts = append(parts, tomlKey(m.Name)+" = "+tomlValue(m.Value))
		}
		return "{ " + strings.Join(parts, ", ") + " }"
	case "string":
		text, _ := rawjson.Unquote(value)
		return string(rawjson.Quote(text))
	}
	return string(value)
}

func (t *tomlText) bytes() []byte {
	var text []byte
	for _, p := range t.pieces {
		text = append(text, p.text...)
	}
	return text
}
