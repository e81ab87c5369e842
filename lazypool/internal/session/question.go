package session

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/phi/phi/catalog/rawjson"
	"github.com/phi/phi/lazypool/rpc"
)

// The questions that a server may put to a host.
const (
	Elicit    = "elicitation/create"
	Sample    = "sampling/createMessage"
	ListRoots = "roots/list"
)

// ErrGone is what Ask returns once its call has ended.
var ErrGone = errors.New("the call has ended")

// A Caller is the way back to whoever makes a call. Its zero value can be
// asked nothing.
type Caller struct {
	// Host is the same for calls that come from one person's host, and "" if
	// that is unknown.
	Host string
	// Capabilities are the host's, as MCP declares them.
	Capabilities rawjson.Object
	// Ask puts a question that Capabilities allow.
	Ask func(ctx context.Context, method string, params rawjson.Object) (json.RawMessage, error)
	// Progress, if not nil, takes each report, less its token.
	Progress func(rawjson.Object)
	// Notify, if not nil, takes notifications/elicitation/complete for a URL that
	// this caller was asked to open. That may be after its call has ended.
	Notify func(method string, params rawjson.Object)
	// Relay says that the caller is another phi, which deals with error -32042 itself.
	Relay bool
}

// nobody makes phi's own requests, to which no question can belong.
var nobody = new(Caller)

// Anyone declares every capability, for a session that callers yet unknown will share.
var Anyone = &Caller{Capabilities: rawjson.Object{
	{Name: "elicitation", Value: []byte(`{"form":{},"url":{}}`)},
	{Name: "sampling", Value: []byte(`{}`)},
	{Name: "roots", Value: []byte(`{}`)},
}}

// relayed returns the capabilities that phi can pass on.
func (c *Caller) relayed() rawjson.Object {
	return slices.DeleteFunc(slices.Clone(c.Capabilities), func(m rawjson.Member) bool {
		return m.Name != "elicitation" && m.Name != "sampling" && m.Name != "roots"
	})
}

// Can reports whether the caller takes this question.
func (c *Caller) Can(method string, params rawjson.Object) bool {
	if c == nil || c.Ask == nil {
		return false
	}
	switch method {
	case Elicit:
		modes := c.Capabilities.Object("elicitation")
		if params.Text("mode") == "url" {
			return modes.Get("url") != nil
		}
		return modes != nil && (modes.Get("form") != nil || modes.Get("url") == nil)
	case Sample:
		return c.Capabilities.Object("sampling") != nil
	case ListRoots:
		return c.Capabilities.Object("roots") != nil
	}
	return false
}

func (c *Caller) answer(ctx context.Context, method string, params rawjson.Object) (json.RawMessage, error) {
	if c.Can(method, params) {
		return c.Ask(ctx, method, params)
	}
	return decline(method)
}

func decline(method string) (json.RawMessage, error) {
	if method == Elicit {
		return []byte(`{"action":"decline"}`), nil
	}
	return nil, &rpc.Error{Code: mcp.METHOD_NOT_FOUND, Message: "the host does not take " + method}
}

// serve answers a legacy server's request.
func (s *Session) serve(ctx context.Context, m rpc.Message) (json.RawMessage, error) {
	if m.Method == string(mcp.MethodPing) {
		return []byte("{}"), nil
	}
	params, _ := rawjson.ParseObject(m.Params)
	flights := s.askers(ctx)
	for _, f := range flights {
		f.pause(1)
		defer f.pause(-1)
	}
	if len(flights) == 1 && m.Method != ListRoots { // it is certainly that call's, and moot without it
		var cancel context.CancelFunc
		ctx, cancel = context.WithCancel(ctx)
		defer cancel()
		defer context.AfterFunc(flights[0].life, cancel)()
	}
	for _, f := range slices.Backward(flights) { // a question most often follows its call closely
		if answer, err := f.caller.answer(ctx, m.Method, params); !errors.Is(err, ErrGone) {
			return answer, err
		}
	}
	if answer, err := s.owner.answer(ctx, m.Method, params); !errors.Is(err, ErrGone) {
		return answer, err
	}
	return decline(m.Method)
}

// askers returns the calls that a question may belong to. Only HTTP says
// which it is; elsewhere any will do if all are one host's. If they are not,
// none is returned, rather than ask one person another's question.
func (s *Session) askers(ctx context.Context) []*flight {
	if f, ok := ctx.Value(flightKey{}).(*flight); ok && f.caller != nobody {
		return []*flight{f}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.flights) > 1 && slices.ContainsFunc(s.flights, func(f *flight) bool {
		return f.caller.Host == "" || f.caller.Host != s.flights[0].caller.Host
	}) {
		return nil
	}
	return slices.Clone(s.flights)
}

// askAll answers a modern server's inputRequests.
func (f *flight) askAll(ctx context.Context, questions rawjson.Object) (json.RawMessage, error) {
	if len(questions) == 0 {
		return nil, nil
	}
	f.pause(1)
	defer f.pause(-1)
	var answers rawjson.Object
	for _, q := range questions {
		question, _ := rawjson.ParseObject(q.Value)
		method, params := question.Text("method"), question.Object("params")
		if method == Elicit && params.Text("mode") == "url" && params.Get("elicitationId") == nil {
			params = params.With("elicitationId", rawjson.Quote(rand.Text())) // legacy hosts require one
		}
		answer, err := f.caller.answer(ctx, method, params)
		if err != nil && method == ListRoots && ctx.Err() == nil {
			answer, err = []byte(`{"roots":[]}`), nil // this era has no way to answer with an error
		}
		if err != nil {
			return nil, fmt.Errorf("it needs an answer to %s: %s", method, err.Error())
		}
		answers = append(answers, rawjson.Member{Name: q.Name, Value: answer})
	}
	return answers.JSON(), nil
}
