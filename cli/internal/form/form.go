// Package form puts a server's questions (MCP's elicitation) to the person at
// a terminal. Its main type is [Dialog].
package form

import (
	"context"
	"encoding/json"
	"errors"
	"strings"

	"github.com/phi/phi/catalog/rawjson"
	"github.com/phi/phi/cli/internal/terminal"
)

// The ways in which a person leaves a question unanswered.
var (
	errDeclined  = errors.New("decline") // they said no
	errCancelled = errors.New("cancel")  // their input ended
)

// A Dialog asks one question at a time.
type Dialog struct {
	In  *terminal.Input
	Out *terminal.Output
	// Open shows a web address in the browser.
	Open func(address string)
}

// Answer takes the params of a server's elicitation/create, and returns its result.
func (d Dialog) Answer(ctx context.Context, server string, params json.RawMessage) json.RawMessage {
	request, _ := rawjson.ParseObject(params)
	d.Out.Cells(terminal.Bold.Cell("The server " + string(rawjson.Quote(server)) + " asks:"))
	for line := range strings.Lines(request.Text("message")) {
		d.quote(strings.TrimRight(line, "\r\n"))
	}

	result := rawjson.Object{rawjson.TextField("action", "accept")}
	var err error
	if request.Text("mode") == "url" {
		err = d.visitURL(ctx, request.Text("url"))
	} else {
		var content rawjson.Object
		content, err = d.fillIn(ctx, request.Get("requestedSchema"))
		result = result.With("content", content.JSON())
	}
	if err != nil {
		result = rawjson.Object{rawjson.TextField("action", err.Error())}
	}
	return result.JSON()
}

// quote indents the server's words, so that they cannot pass for phi's.
func (d Dialog) quote(text string) { d.Out.Paragraph(terminal.Plain.Cell("  "), text) }

func (d Dialog) fillIn(ctx context.Context, requestedSchema json.RawMessage) (rawjson.Object, error) {
	fields := parseFields(requestedSchema)
	if len(fields) == 0 { // the question is only whether to go on, which Enter must not grant
		return rawjson.Object{}, d.agree(ctx, "Accept? [y]es, [N]o", "no")
	}
	if err := d.agree(ctx, "Answer it? [Y]es, [n]o", "yes"); err != nil {
		return nil, err
	}
	for {
		for _, f := range fields {
			if err := d.askField(ctx, f); err != nil {
				return nil, err
			}
		}
		content := answers(fields)
		d.review(content)
		choice, err := d.choose(ctx, "Send this? [Y]es, [e]dit, [n]o", "yes", "edit", "no")
		if choice != "edit" {
			return content, err
		}
	}
}

// askField asks until the answer fits. An empty answer keeps the field's value.
func (d Dialog) askField(ctx context.Context, f *field) error {
	d.describe(f)
	for {
		text, ok := d.In.Prompt(ctx, d.Out, f.prompt())
		if !ok {
			return errCancelled
		}
		err := f.take(text)
		if err == nil {
			return nil
		}
		d.Out.Paragraph(terminal.Red.Cell("  ✗ "), err.Error())
	}
}

func (d Dialog) describe(f *field) {
	d.Out.Line("")
	d.Out.Table([]terminal.Row{{terminal.Bold.Cell(f.label()), terminal.Faint.Cell("(" + f.expectation() + ")")}})
	if f.Description != "" {
		d.quote(f.Description)
	}
	var rows []terminal.Row
	for _, c := range f.choices {
		rows = append(rows, terminal.Plain.Row("  "+c.key, c.String()))
	}
	d.Out.Table(rows)
}

func answers(fields []*field) rawjson.Object {
	content := rawjson.Object{}
	for _, f := range fields {
		if f.value != nil {
			content = append(content, rawjson.Field(f.name, f.value))
		}
	}
	return content
}

func (d Dialog) review(content rawjson.Object) {
	var rows []terminal.Row
	for _, answer := range content {
		rows = append(rows, terminal.Plain.Row("  "+answer.Name+":", string(answer.Value)))
	}
	d.Out.Line("")
	d.Out.Table(rows)
}

// agree asks a yes-or-no question, which Enter answers with byDefault.
func (d Dialog) agree(ctx context.Context, question, byDefault string) error {
	_, err := d.choose(ctx, question, byDefault, "yes", "no")
	return err
}

// choose asks until the answer is the start of one of the options. Enter picks the first. "no" declines.
func (d Dialog) choose(ctx context.Context, question string, options ...string) (string, error) {
	for {
		text, ok := d.In.Prompt(ctx, d.Out, question)
		if !ok {
			return "", errCancelled
		}
		for _, option := range options {
			if !strings.HasPrefix(option, strings.ToLower(strings.TrimSpace(text))) {
				continue
			}
			if option == "no" {
				return option, errDeclined
			}
			return option, nil
		}
	}
}
