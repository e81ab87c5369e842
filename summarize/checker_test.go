package summarize_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A checker walks a raw schema, sharing no code with the summarizer, and
// notes each fact that a summary should state and does not.
type checker struct {
	root     any
	text     string
	words    bool // prose must be there too
	visited  map[string]bool
	problems []string
}

// missing checks all top-level parameters and everything under the required
// ones or, if expanded, everything and every word.
func missing(definition []byte, text string, expanded bool) []string {
	var tool map[string]any
	in := json.NewDecoder(bytes.NewReader(definition))
	in.UseNumber()
	if err := in.Decode(&tool); err != nil {
		return []string{err.Error()}
	}
	c := &checker{root: tool["inputSchema"], text: text, words: expanded, visited: map[string]bool{}}
	c.prose(tool["description"], "the tool")
	c.walk(c.root, "", true, true)
	return c.problems
}

func (c *checker) want(path string, anyOf ...string) {
	if !slices.ContainsFunc(anyOf, func(text string) bool { return strings.Contains(c.text, text) }) {
		c.problems = append(c.problems, path+": "+anyOf[0])
	}
}

func (c *checker) prose(text any, path string) {
	if text, _ := text.(string); c.words {
		for _, word := range strings.Fields(strings.NewReplacer("。", " ", "！", " ", "？", " ").Replace(text)) {
			c.want(path, word)
		}
	}
}

var subschemaKeys = strings.Fields("anyOf oneOf allOf prefixItems items additionalProperties then else")

// walk checks a node's own facts and, if deep, its fields.
func (c *checker) walk(value any, path string, deep, top bool) {
	node, _ := value.(map[string]any)
	if ref, ok := node["$ref"].(string); ok && !c.visited[fmt.Sprint(ref, deep)] {
		c.visited[fmt.Sprint(ref, deep)] = true
		c.walk(c.follow(ref), path, deep, top)
	}
	if !top {
		c.facts(node, path)
	}
	for _, key := range subschemaKeys {
		list, isList := node[key].([]any)
		if !isList {
			list = []any{node[key]}
		}
		for _, inner := range list {
			if inner != nil && (deep || key != "additionalProperties") {
				c.walk(inner, path, deep, top && key != "additionalProperties")
			}
		}
	}
	if deep {
		c.fields(node, path, top)
	}
}

func (c *checker) fields(node map[string]any, path string, top bool) {
	properties, _ := node["properties"].(map[string]any)
	required, _ := node["required"].([]any)
	for name, property := range properties {
		needed := slices.Contains(required, any(name))
		label := regexp.QuoteMeta(name) + `"?\?: `
		if needed {
			label = regexp.QuoteMeta(name) + `"?: `
		}
		if kind := plainType(property); kind != "" {
			label += `(` + kind + `|[A-Z])` // or a named type
		}
		if !regexp.MustCompile(`(^|[\s{"])` + label).MatchString(c.text) {
			c.problems = append(c.problems, path+"."+name)
		}
		c.walk(property, path+"."+name, !top || needed || c.words, false)
	}
}

// plainType returns the type of a scalar that has no values or variants to show in its place, or "".
func plainType(property any) string {
	node, _ := property.(map[string]any)
	kind, _ := node["type"].(string)
	showsMore := node["enum"] != nil || node["const"] != nil || node["anyOf"] != nil || node["oneOf"] != nil
	if showsMore || !slices.Contains([]string{"string", "number", "integer", "boolean"}, kind) {
		return ""
	}
	return kind
}

func (c *checker) facts(node map[string]any, path string) {
	values, _ := node["enum"].([]any)
	if len(values) > 30 && !c.words && strings.Contains(c.text, " more") {
		values = values[:10]
	}
	if value, ok := node["const"]; ok {
		values = []any{value}
	}
	for _, value := range values {
		c.want(path, spellings(value)...)
	}
	switch value := node["default"].(type) {
	case string, json.Number, bool:
		var forms []string
		for _, text := range spellings(value) {
			forms = append(forms, "= "+text)
		}
		c.want(path, forms...)
	}
	c.prose(node["description"], path)
	if values != nil {
		return // they say all
	}
	if format, ok := node["format"].(string); ok {
		c.want(path, format)
	} else if pattern, ok := node["pattern"].(string); ok {
		c.want(path, "/"+pattern+"/")
	}
	c.bounds(node, path)
}

// boundForms are the ways in which a summary may write each bound.
var boundForms = map[string][]string{
	"minimum":          {">=%s", "(%s", " %s.."},
	"maximum":          {"<=%s", "..%s", "(%s)"},
	"exclusiveMinimum": {">%s"},
	"exclusiveMaximum": {"<%s"},
	"minLength":        {">=%s chars", "%s..", "%s chars"},
	"maxLength":        {"%s chars"},
	"minItems":         {">=%s items", "(%s"},
	"maxItems":         {"%s items"},
}

func (c *checker) bounds(node map[string]any, path string) {
	for key, formats := range boundForms {
		bound, _ := node[key].(json.Number)
		n, err := bound.Float64()
		isCount := !strings.HasSuffix(key, "imum")
		if err != nil || math.Abs(n) >= 1<<53-1 || isCount && n == 0 {
			continue
		}
		if key == "minimum" && node["exclusiveMinimum"] == true {
			formats = boundForms["exclusiveMinimum"]
		}
		var forms []string
		for _, format := range formats {
			forms = append(forms, fmt.Sprintf(format, bound))
		}
		c.want(path, forms...)
	}
}

func spellings(value any) []string {
	var plain bytes.Buffer
	out := json.NewEncoder(&plain)
	out.SetEscapeHTML(false)
	_ = out.Encode(value)
	return []string{strings.TrimSpace(plain.String())}
}

func (c *checker) follow(ref string) any {
	at := c.root
	for _, step := range strings.Split(ref, "/")[1:] {
		switch parent := at.(type) {
		case map[string]any:
			at = parent[step]
		case []any:
			i, _ := strconv.Atoi(step)
			at = parent[i]
		}
	}
	return at
}
