package session

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/mark3labs/mcp-go/mcp"

	"github.com/phi/phi/catalog"
	"github.com/phi/phi/catalog/rawjson"
	"github.com/phi/phi/lazypool/rpc"
)

const maxPages = 1000

// ErrEndless reports a list that goes past the limits.
var ErrEndless = errors.New("its list goes on past 1,000 pages or 64 MiB")

// Pages gathers the array named field from every page of a list. It also
// returns how long the list may be kept, or 0 if the server does not say.
func (s *Session) Pages(ctx context.Context, method, field string) (items []json.RawMessage, ttl time.Duration, err error) {
	var params rawjson.Object
	size, cursors := 0, map[string]bool{"": true}
	for len(cursors) <= maxPages && size <= rpc.MaxMessage {
		page, err := s.Request(ctx, nobody, method, params, 0)
		if err != nil {
			return nil, 0, err
		}
		more, err := rawjson.ParseArray(page.Get(field))
		if err != nil && rawjson.KindOf(page.Get(field)) != "null" {
			return nil, 0, fmt.Errorf("its answer to %s is no list: %w", method, err)
		}
		items, size = append(items, more...), size+len(page.Get(field))+len(page.Get("nextCursor"))
		if ms, err := strconv.ParseFloat(string(page.Get("ttlMs")), 64); err == nil && ms > 0 {
			ttl = time.Duration(min(ms, 1e12) * float64(time.Millisecond))
		} else if err == nil {
			ttl = time.Second // "stale at once" would double the cost of every call
		}
		cursor := page.Text("nextCursor")
		if cursors[cursor] { // the end, or a loop that has shown all it has
			return items, ttl, nil
		}
		cursors[cursor], params = true, params.With("cursor", page.Get("nextCursor"))
	}
	return nil, 0, ErrEndless
}

// List asks the server what it offers. Each tool is kept as it came, so that
// one malformed schema costs no other tool.
func (s *Session) List(ctx context.Context) (*catalog.Listing, time.Duration, error) {
	items, ttl, err := s.Pages(ctx, string(mcp.MethodToolsList), "tools")
	if refusal, ok := errors.AsType[*rpc.Error](err); ok && s.capabilities.Tools == nil && refusal.Code == mcp.METHOD_NOT_FOUND {
		err = nil // it has only resources or prompts
	}
	if err != nil {
		return nil, 0, err
	}
	l := &catalog.Listing{Instructions: s.instructions, Resources: s.capabilities.Resources != nil, Prompts: s.capabilities.Prompts != nil}
	seen := map[string]bool{"": true}
	for _, item := range items {
		definition := jsontext.Value(item)
		_ = definition.Compact() // it parsed, so it compacts
		tool, _ := rawjson.ParseObject(definition)
		if name := tool.Text("name"); !seen[name] {
			seen[name] = true
			readOnly := string(tool.Object("annotations").Get("readOnlyHint")) == "true"
			l.Tools = append(l.Tools, catalog.Tool{Name: name, ReadOnly: readOnly, Definition: []byte(definition)})
		}
	}
	return l, ttl, nil
}
