package summarize

import (
	"cmp"
	"slices"
	"strings"

	"github.com/phi/phi/summarize/schema"
)

// soleVariant returns X for the union X|null, and nil for any other node.
func soleVariant(n *schema.Node) *schema.Node {
	if len(n.Unions) != 1 || len(n.Unions[0].Variants) > 2 {
		return nil
	}
	others := slices.DeleteFunc(slices.Clone(n.Unions[0].Variants), func(v *schema.Node) bool {
		return slices.Equal(v.Types, []string{"null"}) || len(v.Not) == 1 && v.Not[0].AcceptsAnything()
	})
	if len(others) != 1 {
		return nil
	}
	return others[0]
}

// withoutNull returns X for the union X|null, and any other node as it is.
func withoutNull(n *schema.Node) *schema.Node { return cmp.Or(soleVariant(n), n) }

// notesOf gathers what is said of a node, of its sole variant and of its items.
func notesOf(n *schema.Node) schema.Notes {
	const maxSteps = 8 // an array may hold itself
	notes := n.Notes
	inItems := false
	for range maxSteps {
		inner := soleVariant(n)
		if inner == nil {
			inner = n.Items
			inItems = true
		}
		if inner == nil {
			break
		}
		if !strings.Contains(notes.Description, inner.Description) {
			notes.Description = strings.TrimSpace(notes.Description + "\n" + inner.Description)
		}
		if inItems && inner.Default != nil {
			notes.Description += "\n(an item's default = " + string(inner.Default) + ")"
		}
		if !inItems && notes.Default == nil {
			notes.Default = inner.Default
		}
		n = inner
	}
	return notes
}

// inlineComment returns what is said of a value that has no line of its own, such as a variant.
func (w *writer) inlineComment(n *schema.Node) string {
	text := w.comment(n, w.nestedProse)
	if value := notesOf(n).Default; value != nil {
		text = strings.TrimSpace(text + " = " + w.literal(string(value)))
	}
	return text
}

// comment returns the prose for the field being written, within limit.
func (w *writer) comment(n *schema.Node, limit int) string {
	text := w.fullComment(n)
	first := w.firstWithProse[text]
	saidOfAnother := first != "" && first != w.field
	switch {
	case strings.TrimSpace(text) == "":
		return ""
	case limit == 0 && w.depth > 0:
		w.droppedComments = true
		return ""
	case saidOfAnother && limit < unlimited && len(text) > 20+len(first):
		return "as " + quoteName(first)
	case first == "":
		w.firstWithProse[text] = w.field
	}
	return w.prose(text, limit)
}

// fullComment joins a field's description with its examples, and with its title if that adds anything.
func (w *writer) fullComment(n *schema.Node) string {
	notes := notesOf(n)
	text := notes.Description
	title := schema.NormalizeName(notes.Title)
	repeatsName := title == schema.NormalizeName(w.field) || title == schema.NormalizeName(n.Name)
	if !repeatsName && !strings.Contains(schema.NormalizeName(text), title) {
		text = notes.Title + "\n" + text
	}
	if notes.Deprecated {
		text = "Deprecated.\n" + text
	}
	if len(notes.Examples) > 0 {
		text += "\nExamples:"
	}
	for _, example := range notes.Examples {
		text += " " + string(example)
	}
	return text
}

func (w *writer) prose(text string, limit int) string {
	short := shorten(text, limit)
	w.folded = w.folded || short != flatten(text)
	return short
}
