package args

import (
	"bytes"
	"encoding/json"
	"slices"
	"strconv"

	"github.com/phi/phi/catalog/rawjson"
	"github.com/phi/phi/summarize/schema"
)

// These bound the work, since each level and each round reads its value again.
const (
	maxRepairDepth  = 24
	maxRepairRounds = 4
)

// Repair turns strings into the numbers, booleans, arrays and objects that they
// spell, where the schema allows no string, and returns the faults that are
// left. Valid arguments stay as they are.
func (s *Schema) Repair(arguments rawjson.Object) (rawjson.Object, []Fault) {
	if failure, checked := s.validate(arguments); checked && failure == nil {
		return arguments, nil
	}
	arguments = slices.DeleteFunc(slices.Clone(arguments), func(m rawjson.Member) bool {
		return slices.Contains(hostKeys, m.Name) && !s.declares(m.Name) && s.closed()
	})
	arguments = repairObject(arguments, s.root, 0)

	// In a union or a condition, only the check can tell that a string will not
	// do. A round opens one level of strings within strings.
	faults := s.Check(arguments)
	for range maxRepairRounds {
		cured := s.curable(arguments, faults)
		if len(cured) == 0 {
			break
		}
		arguments = unquote(arguments, cured)
		faults = s.Check(arguments)
	}
	return arguments, faults
}

// curable returns the faults that go away if their strings are unquoted.
func (s *Schema) curable(arguments rawjson.Object, faults []Fault) []Fault {
	quoted := slices.DeleteFunc(slices.Clone(faults), func(f Fault) bool { return !f.quoted || len(f.steps) > maxRepairDepth })
	if len(quoted) == 0 {
		return nil
	}
	left := map[string]bool{}
	for _, f := range s.Check(unquote(arguments, quoted)) {
		left[f.Path] = true
	}
	return slices.DeleteFunc(quoted, func(f Fault) bool { return left[f.Path] })
}

// spelled returns the JSON value that a string spells, or nil.
func spelled(value json.RawMessage) json.RawMessage {
	text, _ := rawjson.Unquote(value)
	if text = bytes.TrimSpace(text); bytes.EqualFold(text, []byte("true")) || bytes.EqualFold(text, []byte("false")) {
		return bytes.ToLower(text)
	} else if !json.Valid(text) || text[0] == '"' {
		return nil
	}
	return text
}

// A trail leads to values, by the names or indexes on the way to them.
type trail map[string]trail

// unquote replaces the strings at fault by what they spell, all in one pass.
func unquote(arguments rawjson.Object, faults []Fault) rawjson.Object {
	root := trail{}
	for _, f := range faults {
		at := root
		for _, step := range f.steps {
			if at[step] == nil {
				at[step] = trail{}
			}
			at = at[step]
		}
	}
	mended, _ := rawjson.ParseObject(root.unquote(arguments.JSON()))
	return mended
}

func (t trail) unquote(value json.RawMessage) json.RawMessage {
	if t == nil {
		return value
	}
	switch rawjson.KindOf(value) {
	case "object":
		o, _ := rawjson.ParseObject(value)
		for i, m := range o {
			o[i].Value = t[m.Name].unquote(m.Value)
		}
		return o.JSON()
	case "array":
		items, _ := rawjson.ParseArray(value)
		for i, item := range items {
			items[i] = t[strconv.Itoa(i)].unquote(item)
		}
		return rawjson.Array(items...)
	}
	if inner := spelled(value); inner != nil {
		return inner
	}
	return value
}

func repairObject(o rawjson.Object, at schema.Place, depth int) rawjson.Object {
	for i, m := range o {
		o[i].Value = repair(m.Value, at.Field(m.Name), depth+1)
	}
	return o
}

func repair(value json.RawMessage, at schema.Place, depth int) json.RawMessage {
	if len(at) == 0 || depth > maxRepairDepth {
		return value
	}
	if rawjson.KindOf(value) == "string" && !at.Allows("string") {
		if inner := spelled(value); inner != nil && at.Allows(rawjson.KindOf(inner)) {
			value = inner
		}
	}
	switch rawjson.KindOf(value) {
	case "object":
		if o, err := rawjson.ParseObject(value); err == nil {
			return repairObject(o, at, depth).JSON()
		}
	case "array":
		if items, err := rawjson.ParseArray(value); err == nil {
			for i := range items {
				items[i] = repair(items[i], at.Item(i), depth+1)
			}
			return rawjson.Array(items...)
		}
	}
	return value
}
