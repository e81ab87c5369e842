// Package rpc is JSON-RPC as a relay needs it: a [Message] keeps
// every value as the bytes that arrived.
//
// It stands in for mcp-go's framing, which rounds 19-digit integers in _meta
// and error data, sorts form fields, has no line limit, and decodes a large
// result several times over.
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

// A Message is a request (ID and Method), a notification (Method alone) or a
// response (ID, and Result or Error).
type Message struct {
	ID     json.RawMessage
	Method string
	Params json.RawMessage
	Result json.RawMessage
	Error  *Error

	failure error // in place of an answer, from Peer.Fail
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

// Parse reads one message, which goes on pointing to raw.
func Parse(raw []byte) (Message, error) {
	o, err := rawjson.ParseObject(raw)
	if err != nil {
		return Message{}, err
	}
	m := Message{ID: o.Get("id"), Method: o.Text("method"), Params: o.Get("params"), Result: o.Get("result")}
	if failure := o.Get("error"); rawjson.KindOf(failure) != "null" {
		m.Error = new(Error)
		if json.Unmarshal(failure, m.Error) != nil {
			m.Error = &Error{Message: string(failure)}
		}
	}
	if m.Method == "" && (m.ID == nil || m.Result == nil && m.Error == nil) {
		return Message{}, errors.New("not a JSON-RPC message")
	}
	return m, nil
}

// Reply builds the response to the request id: err if there is one, else result.
func Reply(id, result json.RawMessage, err error) Message {
	if err == nil {
		return Message{ID: id, Result: result}
	}
	failure, ok := errors.AsType[*Error](err)
	if !ok {
		failure = &Error{Code: -32603, Message: err.Error()}
	}
	return Message{ID: id, Error: failure}
}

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
		rawjson.Field("jsonrpc", []byte(`"2.0"`)), rawjson.Field("id", m.ID), rawjson.Field("method", method),
		rawjson.Field("params", m.Params), rawjson.Field("result", m.Result), rawjson.Field("error", failure),
	}.JSON()
	// In valid JSON a raw line break can only be white space between tokens.
	for _, lineBreak := range [][]byte{{'\n'}, {'\r'}} {
		if bytes.Contains(line, lineBreak) {
			line = bytes.ReplaceAll(line, lineBreak, nil)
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
