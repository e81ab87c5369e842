package args

import (
	"encoding/json"
	"math"
	"strconv"
	"unicode/utf8"

	"github.com/phi/phi/catalog/rawjson"
	"github.com/phi/phi/summarize/schema"
)

// checkLimits finds only doubts. Servers clamp numbers, and a pattern loses its flags on the way into a schema.
func (c *checker) checkLimits(found *findings, n *schema.Node) {
	for _, bound := range n.Bounds {
		c.budget -= len(found.value)
		if text := breach(found.value, bound); text != "" {
			c.doubt(found, text)
		}
	}
	if len(n.Patterns) == 0 || rawjson.KindOf(found.value) != "string" {
		return
	}
	text, _ := rawjson.Unquote(found.value)
	for _, source := range n.Patterns {
		c.budget -= len(text)
		pattern := c.schema.compiled(source)
		if pattern == nil {
			found.unsure = true
		} else if !pattern.Match(text) {
			c.doubt(found, "must match /"+source+"/")
		}
	}
}

// A limit says how a keyword such as minLength bounds the values of one kind.
type limit struct {
	kind   string
	holds  func(size, bound float64) bool
	before string // the words around the bound
	after  string
}

func atLeast(size, bound float64) bool { return size >= bound }
func atMost(size, bound float64) bool  { return size <= bound }
func above(size, bound float64) bool   { return size > bound }
func below(size, bound float64) bool   { return size < bound }

func isMultiple(number, factor float64) bool {
	const roundingError = 1e-9
	return factor <= 0 || math.Abs(math.Remainder(number, factor)) <= roundingError*math.Abs(number)
}

var limits = map[string]limit{
	"minimum":          {kind: "number", holds: atLeast, before: "must be at least "},
	"maximum":          {kind: "number", holds: atMost, before: "must be at most "},
	"exclusiveMinimum": {kind: "number", holds: above, before: "must be more than "},
	"exclusiveMaximum": {kind: "number", holds: below, before: "must be less than "},
	"multipleOf":       {kind: "number", holds: isMultiple, before: "must be a multiple of "},
	"minLength":        {kind: "string", holds: atLeast, before: "must have at least ", after: " characters"},
	"maxLength":        {kind: "string", holds: atMost, before: "must have at most ", after: " characters"},
	"minItems":         {kind: "array", holds: atLeast, before: "must have at least ", after: " items"},
	"maxItems":         {kind: "array", holds: atMost, before: "must have at most ", after: " items"},
	"minProperties":    {kind: "object", holds: atLeast, before: "must have at least ", after: " keys"},
	"maxProperties":    {kind: "object", holds: atMost, before: "must have at most ", after: " keys"},
}

// breach says how a value breaks a bound, or returns "".
func breach(value json.RawMessage, bound schema.Bound) string {
	if bound.Keyword == "uniqueItems" && hasRepeats(value) {
		return "must not repeat an item"
	}
	l := limits[bound.Keyword]
	number, _ := strconv.ParseFloat(bound.Value, 64)
	if l.kind != rawjson.KindOf(value) || l.holds(sizeOf(value), number) {
		return ""
	}
	return l.before + bound.Value + l.after
}

// sizeOf returns a number itself, and the length of anything else.
func sizeOf(value json.RawMessage) float64 {
	switch rawjson.KindOf(value) {
	case "string":
		text, _ := rawjson.Unquote(value)
		return float64(utf8.RuneCount(text))
	case "array":
		items, _ := rawjson.ParseArray(value)
		return float64(len(items))
	case "object":
		members, _ := rawjson.ParseObject(value)
		return float64(len(members))
	}
	number, _ := strconv.ParseFloat(string(value), 64)
	return number
}

func hasRepeats(array json.RawMessage) bool {
	items, _ := rawjson.ParseArray(array)
	seen := make(map[string]bool, len(items))
	for _, item := range items {
		seen[string(item)] = true
	}
	return len(seen) < len(items)
}
