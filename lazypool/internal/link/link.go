// Package link carries a peer's messages to a server and back: over a pair of
// streams ([Stream]), streamable HTTP ([HTTP]) or legacy SSE ([DialSSE]).
//
// These replace mcp-go's client transports, each for faults that would lose
// something in relay; the files say which.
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

// answerID finds the id at either end of an answer that does not parse, as one
// with Python's NaN does not, so that its caller need not wait for the time-out.
var answerID = sync.OnceValue(func() *regexp.Regexp {
	const version = `(?:"jsonrpc":\s*"2\.0",\s*)?`
	return regexp.MustCompile(`(?s)^\{` + version + `(?:"id":\s*(\d+),\s*` + version + `"(?:result|error)"|"(?:result|error)".*"id":\s*(\d+)(?:,\s*"jsonrpc":\s*"2\.0")?\}$)`)
})

// deliver hands a message, or a batch of them, to the peer. It reports whether
// raw was well-formed, and whether it held the answer to the request id.
func deliver(ctx context.Context, peer *rpc.Peer, raw []byte, id json.RawMessage) (ok, answered bool) {
	batch := []json.RawMessage{raw}
	if rawjson.KindOf(raw) == "array" {
		batch, _ = rawjson.ParseArray(raw)
	}
	for _, item := range batch {
		m, err := rpc.Parse(item)
		if err != nil {
			if broken := answerID().FindSubmatch(slices.Concat(item[:min(len(item), 80)], item[max(0, len(item)-80):])); broken != nil {
				broken := slices.Concat(broken[1], broken[2])
				peer.Fail(broken, fmt.Errorf("its answer is not valid JSON (%.200s)", strings.TrimPrefix(err.Error(), "jsontext: ")))
				return false, bytes.Equal(broken, id)
			}
			return false, answered
		}
		ok, answered = true, answered || m.Method == "" && bytes.Equal(bytes.Trim(m.ID, `"`), id)
		peer.Receive(ctx, m)
	}
	return ok, answered
}
