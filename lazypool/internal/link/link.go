// Package link carries a peer's messages to a server and back: over a pair of
// streams ([Stream]), streamable HTTP ([HTTP]) or the older HTTP+SSE ([SSE]).
//
// These replace mcp-go's client transports. Each type names the library's
// faults, and mcpgo_test.go shows them.
package link

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/phi/phi/catalog/rawjson"
	"github.com/phi/phi/lazypool/rpc"
)

const (
	methodCancelled = "notifications/cancelled"
	methodListen    = "subscriptions/listen"
	methodPing      = "ping"

	byteOrderMark = "\uFEFF"
)

// A delivery is what became of one line, body or event from a server.
type delivery struct {
	answered   []json.RawMessage // the ids of the requests that it ended
	unassigned *rpc.Error        // an error that names no request
	malformed  bool
}

// answers reports whether the delivery ended the request id.
func (d delivery) answers(id json.RawMessage) bool {
	return slices.ContainsFunc(d.answered, func(answered json.RawMessage) bool { return sameID(answered, id) })
}

// deliver hands a message, or a batch of them, to the peer.
func deliver(ctx context.Context, peer *rpc.Peer, raw []byte) delivery {
	var d delivery
	batch := []json.RawMessage{raw}
	if rawjson.KindOf(raw) == "array" {
		batch, _ = rawjson.ParseArray(raw)
		d.malformed = len(batch) == 0
	}
	for _, item := range batch {
		m, err := parse(item)
		if err != nil {
			d.malformed = true
			if id := brokenAnswerID(item); id != nil {
				reason := strings.TrimPrefix(err.Error(), "jsontext: ")
				peer.Fail(id, fmt.Errorf("its answer is not valid JSON (%.200s)", reason))
				d.answered = append(d.answered, id)
			}
			return d
		}
		isAnswer := m.Method == ""
		if isAnswer && m.Error != nil && rawjson.KindOf(m.ID) == "null" {
			d.unassigned = m.Error
			continue
		}
		if isAnswer {
			d.answered = append(d.answered, m.ID)
		}
		peer.Receive(ctx, m)
	}
	return d
}

// parse is rpc.Parse, but reads an error with no id as one whose id is null.
func parse(raw []byte) (rpc.Message, error) {
	m, err := rpc.Parse(raw)
	if m.Method == "" {
		m.ID = bytes.TrimSuffix(m.ID, []byte(".0")) // where all numbers are floats, 1 comes back as 1.0
	}
	if err == nil {
		return m, nil
	}
	object, _ := rawjson.ParseObject(raw)
	if object.Get("jsonrpc") == nil || object.Object("error") == nil {
		return m, err
	}
	return rpc.Parse(object.With("id", []byte("null")).JSON())
}

var answerIDPattern = sync.OnceValue(func() *regexp.Regexp {
	const (
		version = `(?:"jsonrpc":\s*"2\.0",\s*)?`
		idFirst = `"id":\s*(\d+),\s*` + version + `"(?:result|error)"`
		idLast  = `"(?:result|error)".*"id":\s*(\d+)(?:,\s*"jsonrpc":\s*"2\.0")?\}\s*$`
	)
	return regexp.MustCompile(`(?s)^\{` + version + `(?:` + idFirst + `|` + idLast + `)`)
})

// brokenAnswerID finds the id at either end of an answer that does not parse,
// such as one with Python's NaN, so that its caller need not wait for a time-out.
func brokenAnswerID(raw []byte) json.RawMessage {
	const reach = 80
	start := raw[:min(len(raw), reach)]
	end := raw[max(0, len(raw)-reach):]
	match := answerIDPattern().FindSubmatch(slices.Concat(start, end))
	if match == nil {
		return nil
	}
	return slices.Concat(match[1], match[2])
}

// sameID allows for servers that echo a number as a string.
func sameID(answer, request json.RawMessage) bool {
	return bytes.Equal(bytes.Trim(answer, `"`), request)
}

func isRequest(m rpc.Message) bool { return m.ID != nil && m.Method != "" }
