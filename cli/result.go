package cli

import (
	"encoding/json"
	"errors"

	"github.com/phi/phi/catalog/rawjson"
	"github.com/phi/phi/cli/internal/content"
	"github.com/phi/phi/gateway"
	"github.com/phi/phi/lazypool"
)

// notePrefix tells phi's own remarks from what a server says.
const notePrefix = "[phi] "

// reportOutcome prints what Gateway.Invoke returned. It gives an error unless the call succeeded.
func reportOutcome(s *session, result gateway.Result, err error) error {
	if refusal, ok := errors.AsType[*gateway.Error](err); ok {
		reportRefusal(s, refusal)
		return errReported
	}
	if err != nil {
		return err
	}
	if s.Bool("json") {
		s.out.JSON(withNotes(result))
	} else {
		err = printResult(s, result)
	}
	if err == nil && result.IsError {
		return errReported
	}
	return err
}

// reportRefusal keeps to MCP's form under --json, so that a program reads every outcome in one way.
func reportRefusal(s *session, refusal *gateway.Error) {
	if s.Bool("json") {
		s.out.JSON(rawjson.Object{
			rawjson.Field("content", rawjson.Array(textBlock(refusal.ForModel()))),
			rawjson.Field("isError", []byte("true")),
		}.JSON())
		return
	}
	s.err.Line("%s", refusal.Error())
	if failure, ok := errors.AsType[*lazypool.Failure](refusal); ok {
		printLastWords(s.err, failure.Stderr)
	}
}

func printResult(s *session, result gateway.Result) error {
	printer := content.Printer{Out: s.out, Err: s.err, Dir: s.String("out")}
	err := printer.Print(result.JSON)
	for _, note := range result.Notes {
		s.err.Line("%s%s", notePrefix, note)
	}
	return err
}

// withNotes returns MCP's result with phi's notes as its last blocks, as a host would get it.
func withNotes(result gateway.Result) json.RawMessage {
	if len(result.Notes) == 0 {
		return result.JSON
	}
	fields, _ := rawjson.ParseObject(result.JSON)
	blocks := fields.Array("content")
	for _, note := range result.Notes {
		blocks = append(blocks, textBlock(notePrefix+note))
	}
	return fields.With("content", rawjson.Array(blocks...)).JSON()
}

func textBlock(text string) json.RawMessage {
	return rawjson.Object{rawjson.TextField("type", "text"), rawjson.TextField("text", text)}.JSON()
}
