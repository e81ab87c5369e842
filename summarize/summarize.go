// Package summarize turns an MCP tool's definition into short text from which
// a right call can still be written. Start with [Tool]; [Line] is its one-line
// form, and [Within] fits a given length. All are pure functions of the definition's JSON.
//
// The functions are part of phi's promised Go API. The notation, which reads
// like TypeScript, is written for models and may be tuned: do not parse it.
package summarize

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/phi/phi/summarize/schema"
)

// maxChars is where some hosts cut a result, less room for a note beside the summary.
const maxChars = 7_800

// Tool summarizes one entry of a tools/list result, in at most 8,000
// characters. A small tool is given whole. In a large one, what is left out is
// marked "…", and expand opens it: a parameter's path such as "body.start",
// "description" for the tool's own prose, "returns" or a path below it for the
// result, or "*" for everything, at any length.
//
// It fails if definition is not a JSON object, or if expand names no
// parameter. A broken schema gives a summary that says so.
func Tool(definition []byte, expand string) (string, error) {
	t, err := readTool(definition)
	if err != nil {
		return "", err
	}
	root, err := schema.Parse(t.InputSchema)
	if err != nil {
		heading := t.heading(shorten(t.Description, 2000))
		return fmt.Sprintf("%s\nIts parameters cannot be shown, since its schema is broken: %v.", heading, err), nil
	}
	expand = strings.TrimSpace(expand)
	switch {
	case expand == "":
		return fit(root, t.summary), nil
	case expand == "*":
		return t.everything(root), nil
	case expand == "description" && root.Property(expand) == nil:
		return t.heading(flatten(t.Description)), nil
	case isResultPath(expand) && root.Property(resultName) == nil:
		return t.expandResult(expand)
	}
	return expandPath(root, expand)
}

// Line gives a tool's name, its parameters and its purpose, on one line.
// It names every parameter, or else ends their list with "…" and a count.
func Line(definition []byte) string {
	t, _ := readTool(definition)
	root, err := schema.Parse(t.InputSchema)
	if err != nil {
		return t.line(unknownFields)
	}
	return t.line(outline(root, lineDetails))
}

// Within gives the fullest text of at most limit bytes: the whole summary, or one with
// less prose, or else one long line. If none fits, it gives [Line], whatever its length.
func Within(definition []byte, limit int) string {
	t, _ := readTool(definition)
	root, err := schema.Parse(t.InputSchema)
	if err != nil {
		return t.line(unknownFields)
	}
	if text, fits := squeeze(root, t.summary, limit); fits {
		return text
	}
	room := limit - len(t.line(""))
	if parameters := outline(root, longLineDetails(room)); len(parameters) <= room {
		return t.line(parameters)
	}
	return t.line(outline(root, lineDetails))
}

// A tool is what is read of a definition.
type tool struct {
	Name         string
	Title        string
	Description  string
	InputSchema  json.RawMessage
	OutputSchema json.RawMessage
	Annotations  struct{ ReadOnlyHint, DestructiveHint bool }
}

func readTool(definition []byte) (tool, error) {
	var t tool
	err := json.Unmarshal(definition, &t)
	_, mistyped := errors.AsType[*json.UnmarshalTypeError](err)
	onlyAFieldIsWrong := mistyped && t.Name != ""
	if err != nil && !onlyAFieldIsWrong {
		return t, fmt.Errorf("not a tool's definition: %w", err)
	}
	if t.InputSchema == nil || string(t.InputSchema) == "null" {
		t.InputSchema = []byte("{}")
	}
	t.Description = cmp.Or(t.Description, t.Title)
	return t, nil
}

// deprecationMark stands apart from the prose, where a fold might hide the warning.
func (t tool) deprecationMark() string {
	if schema.SaysDeprecated(t.Title) || schema.SaysDeprecated(t.Description) {
		return " [deprecated]"
	}
	return ""
}

func (t tool) heading(prose string) string {
	text := quoteName(t.Name)
	if prose != "" {
		text += " — " + prose
	}
	switch {
	case t.Annotations.ReadOnlyHint:
		text += " [read-only]"
	case t.Annotations.DestructiveHint:
		text += " [destructive]"
	}
	return text + t.deprecationMark()
}

// summary writes the tool in w's style, with an outline of its result.
func (t tool) summary(w *writer) string {
	return strings.Join(append(t.input(w), t.resultOutline()...), "\n")
}

// everything writes the tool and its result with nothing folded.
func (t tool) everything(root *schema.Node) string {
	w := newWriter(root, unfolded)
	lines := t.input(w)
	if result := t.result(); result != nil {
		resultWriter := newWriter(result, unfolded)
		resultWriter.typeNames = w.typeNames
		lines = append(lines, resultWriter.result()...)
	}
	return strings.Join(lines, "\n")
}

// input writes the heading and the parameters.
func (t tool) input(w *writer) []string {
	lines := []string{t.heading(w.prose(t.Description, w.toolProse))}
	if about := w.root.Description; about != "" && !strings.Contains(t.Description, about) {
		lines = append(lines, "// "+w.prose(about, w.requiredProse))
	}
	return append(lines, w.parameters()...)
}

func (t tool) line(parameters string) string {
	text := quoteName(t.Name) + " " + parameters
	if about := purpose(t.Description); about != "" {
		text += " — " + about
	}
	return text + t.deprecationMark()
}
