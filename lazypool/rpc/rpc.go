// Package rpc is JSON-RPC as a relay needs it. A [Message] keeps every value as
// the bytes that arrived, and a [Peer] pairs requests with their answers.
//
// It stands in for mcp-go's framing, which rounds large integers in _meta,
// sorts the fields of a form, drops the code and data of an error, and reads a
// line of any length. mcpgo_test.go shows each fault.
//
// It is not part of phi's promised Go API.
package rpc

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"unicode/utf8"

	"github.com/phi/phi/catalog/rawjson"
)

// MaxMessage is the size of the largest message, in either direction.
const MaxMessage = 64 << 20

// ErrTooLarge reports a message over MaxMessage.
var ErrTooLarge = errors.New("the message is over the limit of 64 MiB")

// internalError is JSON-RPC's code for an error that has no code of its own.
const internalError = -32603

// A Message is a request (ID and Method), a notification (Method alone) or a
// response (ID, and Result or Error).
type Message struct {
	ID     json.RawMessage
	Method string
	Params json.RawMessage
	Result json.RawMessage
	Error  *Error
}

// An Error is a JSON-RPC error as its sender wrote it.
type Error struct {
	Code    int             `json:"code"`
	Message string          `json:"message"`
	Data    json.RawMessage `json:"data,omitempty"`
}

func (e *Error) Error() string {
	text := fmt.Sprintf("error %d: %s", e.Code, e.Message)
	if rawjson.KindOf(e.Data) != "null" {
		text += " " + string(e.Data)
	}
	return text
}

// Parse validates and reads one message, which goes on pointing into raw.
func Parse(raw []byte) (Message, error) {
	members, err := rawjson.ParseObject(raw)
	if err != nil {
		return Message{}, err
	}
	m := Message{
		ID:     members.Get("id"),
		Method: members.Text("method"),
		Params: members.Get("params"),
		Result: members.Get("result"),
		Error:  parseError(members.Get("error")),
	}
	isResponse := m.ID != nil && (m.Result != nil || m.Error != nil)
	if m.Method == "" && !isResponse {
		return Message{}, errors.New("not a JSON-RPC message")
	}
	return m, nil
}

// parseError keeps an error of the wrong shape as text, since that still tells the cause.
func parseError(raw json.RawMessage) *Error {
	if rawjson.KindOf(raw) == "null" {
		return nil
	}
	parsed := new(Error)
	if json.Unmarshal(raw, parsed) != nil {
		return &Error{Message: string(raw)}
	}
	return parsed
}

// Reply builds the response to the request id: err if there is one, else result.
func Reply(id, result json.RawMessage, err error) Message {
	if err == nil {
		return Message{ID: id, Result: result}
	}
	failure, ok := errors.AsType[*Error](err)
	if !ok {
		failure = &Error{Code: internalError, Message: err.Error()}
	}
	return Message{ID: id, Error: failure}
}

var version = json.RawMessage(`"2.0"`)

// Line encodes the message on one line, ending in a newline.
func (m Message) Line() []byte {
	var method, failure json.RawMessage
	if m.Method != "" {
		method = rawjson.Quote(m.Method)
	}
	if m.Error != nil {
		failure, _ = json.Marshal(m.Error)
	}
	line := rawjson.Object{
		rawjson.Field("jsonrpc", version),
		rawjson.Field("id", m.ID),
		rawjson.Field("method", method),
		rawjson.Field("params", m.Params),
		rawjson.Field("result", m.Result),
		rawjson.Field("error", failure),
	}.JSON()

	// In valid JSON a raw line break can only be white space between tokens.
	for _, lineBreak := range []byte("\n\r") {
		if bytes.IndexByte(line, lineBreak) >= 0 {
			line = bytes.ReplaceAll(line, []byte{lineBreak}, nil)
		}
	}
	if !utf8.Valid(line) { // a strict reader would drop the whole line
		line = bytes.ToValidUTF8(line, []byte("\uFFFD"))
	}
	return append(line, '\n')
}

// Encode is Line for sending: it refuses a message over MaxMessage.
func (m Message) Encode() ([]byte, error) {
	line := m.Line()
	if len(line) > MaxMessage {
		return nil, ErrTooLarge
	}
	return line, nil
}
