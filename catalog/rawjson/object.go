package rawjson

import (
	"encoding/json"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
)

// An Object is a JSON object opened one level deep. Its values are valid JSON.
type Object []Member

// A Member is one name and value of an Object.
type Member struct {
	Name  string
	Value json.RawMessage
}

// Field returns a member whose value is JSON already.
func Field(name string, value json.RawMessage) Member {
	return Member{Name: name, Value: value}
}

// TextField returns a member whose value is a string.
func TextField(name, text string) Member {
	return Member{Name: name, Value: Quote(text)}
}

// Get returns the value of a member, or nil. Of a repeated name the last value
// counts, as in JavaScript and Python.
func (o Object) Get(name string) json.RawMessage {
	for _, m := range slices.Backward(o) {
		if m.Name == name {
			return m.Value
		}
	}
	return nil
}

// Text returns a member that is a string, or "".
func (o Object) Text(name string) string {
	return textOf(o.Get(name))
}

// True reports whether a member is the value true.
func (o Object) True(name string) bool { return string(o.Get(name)) == "true" }

// Object returns a member that is an object, or nil.
func (o Object) Object(name string) Object {
	return SplitObject(o.Get(name))
}

// Array returns the items of a member that is an array, or nil.
func (o Object) Array(name string) []json.RawMessage {
	return SplitArray(o.Get(name))
}

// With returns a copy in which name has value. A nil value removes the member.
func (o Object) With(name string, value json.RawMessage) Object {
	changed := make(Object, 0, len(o)+1)
	pending := value != nil
	for _, m := range o {
		switch {
		case m.Name != name:
			changed = append(changed, m)
		case pending:
			changed = append(changed, Field(name, value))
			pending = false
		}
	}
	if pending {
		changed = append(changed, Field(name, value))
	}
	return changed
}

// Without returns a copy that lacks the named members.
func (o Object) Without(names ...string) Object {
	return slices.DeleteFunc(slices.Clone(o), func(m Member) bool {
		return slices.Contains(names, m.Name)
	})
}

// Size returns the length of its JSON, if no name needs an escape and no value is nil.
func (o Object) Size() int {
	size := len("{}") + max(0, len(o)-1)*len(",")
	for _, m := range o {
		size += len(m.Name) + len(`"":`) + len(m.Value)
	}
	return size
}

// JSON closes the object again, leaving out members whose value is nil.
func (o Object) JSON() json.RawMessage {
	raw := make([]byte, 0, o.Size()+len("\n")) // a caller may add a line's end
	raw = append(raw, '{')
	for _, m := range o {
		if m.Value == nil {
			continue
		}
		if len(raw) > 1 {
			raw = append(raw, ',')
		}
		raw, _ = jsontext.AppendQuote(raw, m.Name)
		raw = append(raw, ':')
		raw = append(raw, m.Value...)
	}
	return append(raw, '}')
}
