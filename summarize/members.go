package summarize

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/phi/phi/summarize/schema"
)

// A field is a property, or a name that is required without being described.
type field struct {
	schema.Property
	required bool
}

func (f field) label() string {
	if f.required {
		return quoteName(f.Name)
	}
	return quoteName(f.Name) + "?"
}

var anything = new(schema.Node)

func fields(n *schema.Node) []field {
	missing := make(map[string]bool, len(n.Required))
	for _, name := range n.Required {
		missing[name] = true
	}
	list := make([]field, 0, len(n.Properties))
	for _, p := range n.Properties {
		list = append(list, field{Property: p, required: missing[p.Name]})
		delete(missing, p.Name)
	}
	for _, name := range n.Required {
		if missing[name] {
			list = append(list, field{Property: schema.Property{Name: name, Node: anything}, required: true})
			delete(missing, name)
		}
	}
	return list
}

func requiredFirst(list []field) []field {
	required := slices.DeleteFunc(slices.Clone(list), func(f field) bool { return !f.required })
	optional := slices.DeleteFunc(slices.Clone(list), func(f field) bool { return f.required })
	return append(required, optional...)
}

// members writes what stands between an object's braces.
func (w *writer) members(n *schema.Node, top bool) []string {
	list := fields(n)
	if top && w.requiredFirst { // the end is going to be cut off
		list = requiredFirst(list)
	}
	var lines []string
	for _, f := range list {
		lines = append(lines, w.member(f, top))
	}
	for _, p := range n.ByPattern {
		lines = append(lines, w.entry("[key: /"+flatten(p.Name)+"/]", "", p.Node, w.nestedProse))
	}
	if describesOtherKeys(n) {
		lines = append(lines, w.entry("[key: "+w.keys(n)+"]", "", n.Additional, w.nestedProse))
	} else if keys := w.keys(n); keys != "string" {
		lines = append(lines, "[key: "+keys+"]: any")
	}
	if limits := bounds(n, "object"); top && limits != nil {
		lines = append(lines, "("+strings.Join(limits, ", ")+")")
	}
	return append(lines, w.rules(n)...)
}

// describesOtherKeys reports whether an object says more of undeclared keys than that it takes them.
func describesOtherKeys(n *schema.Node) bool {
	if !n.Open() {
		return false
	}
	values := n.Additional
	isMap := n.Keys != nil && len(n.Properties)+len(n.Required) == 0
	return isMap || !values.AcceptsAnything() || values.Description != "" || values.Default != nil
}

func (w *writer) keys(n *schema.Node) string {
	if n.Keys == nil || n.Keys.AcceptsAnything() {
		return "string"
	}
	return w.typeOf(n.Keys)
}

func (w *writer) member(f field, top bool) string {
	label := f.label()
	if top && w.expanding != "" {
		label = flatten(w.expanding)
	}
	limit := w.nestedProse
	switch {
	case top && f.required:
		limit = w.requiredProse
	case top:
		limit = w.optionalProse
	case f.required && limit < unlimited:
		limit += limit / 2
	}
	return w.entry(label, f.Name, f.Node, limit)
}

// entry writes "label: type = default // prose".
func (w *writer) entry(label, fieldName string, n *schema.Node, limit int) string {
	outer := w.field
	w.field = cmp.Or(fieldName, outer)
	defer func() { w.field = outer }()
	comment := w.comment(n, limit)
	text := label + ": " + w.typeOf(n)
	if value := notesOf(n).Default; value != nil {
		text += " = " + w.literal(string(value))
	}
	if comment == "" {
		return text
	}
	// Prose goes beside the name, not after a closing brace far below it.
	first, rest, multiline := strings.Cut(text, "\n")
	if multiline && !strings.Contains(first, " // ") {
		return first + " // " + comment + "\n" + rest
	}
	return text + " // " + comment
}

// rules writes what an object demands beyond its fields.
func (w *writer) rules(n *schema.Node) []string {
	var lines []string
	for _, u := range n.Unions {
		label := "at least one of: "
		if u.Exclusive {
			label = "exactly one of: "
		}
		lines = append(lines, label+strings.Join(w.variants(u, n), " | "))
	}
	return append(lines, w.conditions(n)...)
}

func (w *writer) conditions(n *schema.Node) []string {
	var lines []string
	for _, c := range n.Conditions {
		line := "if " + w.constraint(c.If)
		if c.Then != nil {
			line += " then " + w.constraint(c.Then)
		}
		if c.Else != nil {
			line += " else " + w.constraint(c.Else)
		}
		lines = append(lines, line)
	}
	for _, not := range n.Not {
		lines = append(lines, "not "+w.constraint(not))
	}
	return lines
}

// constraint writes a schema that adds to another, where it often just requires fields.
func (w *writer) constraint(n *schema.Node) string {
	if !onlyRequires(n) {
		return w.typeOf(n)
	}
	names := make([]string, len(n.Required))
	for i, required := range n.Required {
		names[i] = quoteName(required)
	}
	return fmt.Sprintf("has(%s)", strings.Join(names, ", "))
}

func onlyRequires(n *schema.Node) bool {
	otherRules := len(n.Properties) + len(n.ByPattern) + len(n.Unions) + len(n.Conditions) + len(n.Not)
	return len(n.Required) > 0 && n.Additional == nil && otherRules == 0
}

// quoteName quotes a name that could be misread.
func quoteName(text string) string {
	isOdd := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_-$@./", r)
	}
	if text == "" || strings.ContainsFunc(text, isOdd) {
		return strconv.Quote(text)
	}
	return text
}
