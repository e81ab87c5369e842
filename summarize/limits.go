package summarize

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/phi/phi/summarize/schema"
)

// A span is a pair of keywords that bound some kinds of value.
type span struct {
	kinds     []string
	low, high string
	unit      string
}

var numeric = []string{"number", "integer"}

var spans = []span{
	{kinds: numeric, low: "minimum", high: "maximum"},
	{kinds: []string{"string"}, low: "minLength", high: "maxLength", unit: " chars"},
	{kinds: []string{"array"}, low: "minItems", high: "maxItems", unit: " items"},
	{kinds: []string{"array"}, low: "minContains", high: "maxContains", unit: " matches"},
	{kinds: []string{"object"}, low: "minProperties", high: "maxProperties", unit: " keys"},
}

// bounds writes the limits that a node puts on one of its kinds.
func bounds(n *schema.Node, kind string) []string {
	if len(n.Bounds) == 0 {
		return nil
	}
	isOneOf := func(kinds ...string) bool { return kind == "any" || slices.Contains(kinds, kind) }
	var texts []string
	if low := lowerBound(n, "exclusiveMinimum"); low != "" && isOneOf(numeric...) {
		texts = append(texts, ">"+low)
	}
	for _, s := range spans {
		if text := s.write(n); text != "" && isOneOf(s.kinds...) {
			texts = append(texts, text)
		}
	}
	if high := upperBound(n, "exclusiveMaximum"); high != "" && isOneOf(numeric...) {
		texts = append(texts, "<"+high)
	}
	for _, b := range n.Bounds {
		switch {
		case b.Keyword == "multipleOf" && isOneOf(numeric...):
			texts = append(texts, "multiple of "+b.Value)
		case b.Keyword == "uniqueItems" && isOneOf("array"):
			texts = append(texts, "unique")
		}
	}
	return texts
}

func (s span) write(n *schema.Node) string {
	low := lowerBound(n, s.low)
	high := upperBound(n, s.high)
	if low == "0" && s.unit != "" { // no count is lower
		low = ""
	}
	switch {
	case low != "" && low == high:
		return low + s.unit
	case low != "" && high != "":
		return low + ".." + high + s.unit
	case low != "":
		return ">=" + low + s.unit
	case high != "":
		return "<=" + high + s.unit
	}
	return ""
}

func lowerBound(n *schema.Node, keyword string) string { return tightest(n, keyword, 1) }
func upperBound(n *schema.Node, keyword string) string { return tightest(n, keyword, -1) }

// tightest returns the greatest (sign 1) or least (-1) value of a keyword. The
// ends of JavaScript's integers, which generators add, bound nothing.
func tightest(n *schema.Node, keyword string, sign float64) string {
	const maxSafeInteger = 1<<53 - 1
	best := -float64(maxSafeInteger)
	text := ""
	for _, b := range n.Bounds {
		value, _ := strconv.ParseFloat(b.Value, 64)
		if b.Keyword == keyword && sign*value > best && !math.IsInf(value, 0) {
			best = sign * value
			text = b.Value
		}
	}
	return text
}

func formats(n *schema.Node) []string {
	texts := make([]string, len(n.Formats))
	for i, format := range n.Formats {
		texts[i] = quoteName(format)
	}
	return texts
}

func (w *writer) patterns(n *schema.Node, kind string) []string {
	var texts []string
	for _, pattern := range n.Patterns {
		isRedundant := slices.ContainsFunc(n.Formats, func(format string) bool { return restates(pattern, format) })
		if kind == "string" && !isRedundant {
			oneLine := strings.NewReplacer("\n", `\n`, "\r", `\r`).Replace(pattern)
			texts = append(texts, "/"+w.literal(oneLine)+"/")
		}
	}
	return texts
}

// samples are the ways in which a value of each format is likely to be written.
var samples = map[string][]string{
	"date-time": {"2031-01-15T09:30:00Z", "1999-12-31T23:59:59.123Z", "2024-02-29T00:00:00+05:30"},
	"date":      {"2031-01-15", "1999-12-31"},
	"time":      {"09:30:00Z", "23:59:59+05:30"},
	"duration":  {"P3D", "PT1H30M"},
	"uuid":      {"123e4567-e89b-12d3-a456-426614174000", "f47ac10b-58cc-4372-a567-0e02b2c3d479"},
	"email":     {"a@example.com", "first.last@mail.example.org"},
	"uri":       {"https://example.com/a?b=c", "http://example.org", "file:///a"},
	"hostname":  {"example.com", "a-b.example.org"},
	"ipv4":      {"192.0.2.1", "10.0.0.255"},
	"ipv6":      {"2001:db8::1", "::1"},
	"base64":    {"aGk=", "aGkh"},
}

// lookaround finds what Go's regexp lacks.
var lookaround = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\(\?<?[!=](?:\\.|[^()\\])*\)`) })

// restates reports whether a pattern lets through all that its format would
// lead one to write.
func restates(pattern, format string) bool {
	if samples[format] == nil || len(pattern) > 2000 {
		return false
	}
	re, err := regexp.Compile(lookaround().ReplaceAllString(pattern, ""))
	isRefused := func(sample string) bool { return !re.MatchString(sample) }
	return err == nil && !slices.ContainsFunc(samples[format], isRefused)
}
