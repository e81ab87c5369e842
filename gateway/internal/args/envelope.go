// Package args gets a tool's arguments right: it opens the envelope of an
// mcp_call in the forms that models and hosts send ([Open]), repairs what is
// unambiguous, and finds what is certainly wrong ([Schema]).
package args

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/phi/phi/catalog/rawjson"
)

// hostKeys are added by hosts to every tool's parameters.
var hostKeys = []string{"wait_for_previous", "_meta", "toolAction", "toolSummary", "task_progress"}

// An Envelope is an mcp_call with its names taken out.
type Envelope struct {
	Server, Tool, JQ string

	rest rawjson.Object // args, and whatever stood beside it
}

// Object reads a JSON object, which may be missing, null, empty or in a string.
func Object(raw json.RawMessage) (rawjson.Object, error) {
	for range 3 {
		if text, quoted := rawjson.Unquote(bytes.TrimSpace(raw)); quoted {
			raw = text
		}
	}
	if text := string(bytes.TrimSpace(raw)); text == "" || text == "null" || text == "[]" {
		return rawjson.Object{}, nil
	}
	return rawjson.ParseObject(raw)
}

// Open reads the arguments of mcp_call. What they hold for the tool is settled
// by [Envelope.Arguments], once its schema is known.
func Open(raw json.RawMessage) (Envelope, error) {
	o, err := Object(raw)
	if err != nil {
		return Envelope{}, fmt.Errorf("the arguments must be a JSON object: %w", err)
	}
	if o.Text("tool") == "" { // the envelope may be inside args
		for _, key := range []string{"args", "arguments"} {
			if inner, _ := Object(o.Get(key)); inner.Text("tool") != "" && (o.Text("server") == "" || inner.Text("server") == "" || o.Text("server") == inner.Text("server")) {
				o = append(o.With(key, nil), inner...)
				break
			}
		}
	}
	for _, key := range []string{"server", "tool", "jq"} {
		if kind := rawjson.KindOf(o.Get(key)); kind != "string" && kind != "null" {
			return Envelope{}, fmt.Errorf("%s must be a string, not a JSON %s", key, kind)
		}
	}
	return Envelope{o.Text("server"), o.Text("tool"), strings.TrimSpace(o.Text("jq")), without(o, "server", "tool", "jq")}, nil
}

func without(o rawjson.Object, names ...string) rawjson.Object {
	return slices.DeleteFunc(slices.Clone(o), func(m rawjson.Member) bool { return slices.Contains(names, m.Name) })
}

// Arguments returns what the envelope holds for the tool, and the keys beside args that were ignored.
func (e *Envelope) Arguments(s *Schema) (arguments rawjson.Object, ignored []string, err error) {
	beside := slices.DeleteFunc(slices.Clone(e.rest), func(m rawjson.Member) bool {
		return slices.Contains(hostKeys, m.Name) && !s.declares(m.Name)
	})
	key := holder(beside, s)
	if key == "" {
		return beside, nil, nil
	}
	if arguments, err = Object(beside.Get(key)); err != nil {
		return nil, nil, fmt.Errorf("%s must be a JSON object: %w", key, err)
	}
	arguments = e.unnest(arguments, s)
	flattened, given := len(arguments) == 0, make(map[string]json.RawMessage, len(arguments))
	for _, m := range arguments {
		given[m.Name] = m.Value
	}
	for i, m := range without(beside, key) {
		switch inside := given[m.Name]; {
		case m.Name == "arguments" && !s.declares(m.Name):
			if second, _ := Object(m.Value); len(second) > 0 && !bytes.Equal(second.JSON(), arguments.JSON()) {
				return nil, nil, fmt.Errorf("both args and arguments are given; keep only args")
			}
		case inside != nil && !bytes.Equal(inside, m.Value):
			return nil, nil, fmt.Errorf("%q is given both in args and beside it; keep the one in args", m.Name)
		case inside != nil || m.Name == "args" && !s.declares(m.Name):
		case flattened || s.declares(m.Name) || i < maxSlips && s.meant(m.Name) != "":
			arguments = append(arguments, m)
		default:
			ignored = append(ignored, m.Name)
		}
	}
	return arguments, ignored, nil
}

// holder returns the key under which the arguments stand, or "" if they are
// flattened. A tool may have a parameter of its own called args or arguments.
func holder(o rawjson.Object, s *Schema) string {
	args, err := Object(o.Get("args"))
	switch {
	case err != nil && s.declares("args"):
		return ""
	case err != nil || len(args) > 0:
		return "args"
	case o.Get("arguments") != nil && !s.declares("arguments"):
		return "arguments"
	case o.Get("arguments") != nil && len(o) == 1:
		if inner, err := Object(o.Get("arguments")); err == nil && !s.takes(o) && s.takes(inner) {
			return "arguments"
		}
	case o.Get("args") != nil && (len(o) == 1 || !s.declares("args") || rawjson.KindOf(o.Get("args")) == "object"):
		return "args"
	}
	return ""
}

func (s *Schema) takes(arguments rawjson.Object) bool {
	_, faults := s.Repair(arguments)
	return len(faults) == 0
}

// unnest takes off a second envelope, if the tool has no such parameters itself.
func (e *Envelope) unnest(o rawjson.Object, s *Schema) rawjson.Object {
	named := o.Text("tool") == e.Tool && !s.declares("tool") && (o.Get("server") == nil || o.Text("server") == e.Server && !s.declares("server"))
	if named {
		if e.JQ == "" && !s.declares("jq") {
			e.JQ, o = o.Text("jq"), without(o, "jq")
		}
		o = without(o, "server", "tool")
	}
	if len(o) == 1 && (o[0].Name == "args" || o[0].Name == "arguments") && !s.declares(o[0].Name) && (named || len(s.names) > 0 && !s.open()) {
		if inner, err := Object(o[0].Value); err == nil {
			return inner
		}
	}
	return o
}

// Plain returns the envelope of a call whose names and arguments are apart already.
func Plain(server, tool string, arguments json.RawMessage) Envelope {
	e := Envelope{Server: server, Tool: tool}
	if arguments != nil {
		e.rest = rawjson.Object{rawjson.Field("args", arguments)}
	}
	return e
}
