package wire

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"sync"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/phi/phi/catalog/rawjson"
	"github.com/phi/phi/gateway/internal/results"
	"github.com/phi/phi/lazypool"
)

const (
	// parkedFor is how long a person has to answer a modern host's question.
	parkedFor = 15 * time.Minute
	maxParked = 1024
	inputKey  = "question"
)

// A suspension is a call from a modern host. Such a host cannot be asked: the
// request ends with input_required and comes again with the answer. Meanwhile
// the call is parked, so that the server is never called twice.
type suspension struct {
	call      string // digests the tool and its arguments
	cancel    context.CancelFunc
	questions chan *question
	done      chan struct{}
	result    rawjson.Object // set before done is closed

	// Set while it is parked.
	pending *question
	expiry  *time.Timer

	mu     sync.Mutex // guards report, and is held while it runs
	report func(rawjson.Object)
}

type question struct {
	request    json.RawMessage
	repeatable bool
	answer     chan json.RawMessage
}

type repeatableKey struct{}

// Repeatable marks a question that is asked before the call has done anything.
// Any instance can then take the answer, by running the call again up to there.
func Repeatable(ctx context.Context) context.Context {
	return context.WithValue(ctx, repeatableKey{}, true)
}

func (c *conn) callModern(ctx context.Context, params, meta rawjson.Object) (json.RawMessage, error) {
	caller := &lazypool.Caller{Host: c.id, Capabilities: meta.Object(mcp.MetaKeyClientCapabilities), Progress: c.reporter(ctx, meta)}
	state, answer := params.Text("requestState"), params.Object("inputResponses").Get(inputKey)
	if state == "" && caller.Capabilities.Get("elicitation") == nil && caller.Capabilities.Get("sampling") == nil && caller.Capabilities.Get("roots") == nil {
		return complete(c.Call(ctx, caller, params)), nil
	}
	report, call := caller.Progress, digest(params.Get("name"), params.Get("arguments"))
	s := c.unpark(state, call)
	asked, redeemed := c.redeem(state, call)
	switch {
	case s != nil && s.pending.repeatable && !redeemed: // another instance has taken it up
		s.cancel()
		fallthrough
	case state != "" && s == nil && !redeemed:
		return complete(results.Failure("That answer is to no open question: it has expired or been used, or another phi asked it. " +
			"The call did not go on; if it had begun, check its effects before making it again.").Object()), nil
	case s == nil:
		s = c.launch(ctx, caller, params, call, map[string]json.RawMessage{asked: answer}, report)
	case answer == nil:
		return c.park(s, s.pending)
	default:
		s.reportTo(report)
		s.pending.answer <- answer
	}
	defer s.reportTo(nil)
	select {
	case <-s.done:
		return complete(s.result), nil
	case q := <-s.questions:
		return c.park(s, q)
	case <-ctx.Done():
		s.cancel()
		return nil, ctx.Err()
	}
}

func (s *suspension) reportTo(report func(rawjson.Object)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.report = report
}

// launch runs a call apart from its request. answered holds answers that are
// known already, by the digests of their questions.
func (s *Server) launch(ctx context.Context, caller *lazypool.Caller, params rawjson.Object, call string, answered map[string]json.RawMessage, report func(rawjson.Object)) *suspension {
	u := &suspension{call: call, questions: make(chan *question), done: make(chan struct{}), report: report}
	ctx, u.cancel = context.WithCancel(context.WithoutCancel(ctx))
	if report != nil {
		caller.Progress = func(progress rawjson.Object) {
			u.mu.Lock()
			defer u.mu.Unlock()
			if u.report != nil {
				u.report(progress)
			}
		}
	}
	caller.Ask = func(asking context.Context, method string, params rawjson.Object) (json.RawMessage, error) {
		request := rawjson.Object{{Name: "method", Value: rawjson.Quote(method)}, {Name: "params", Value: params.JSON()}}.JSON()
		q := &question{request, asking.Value(repeatableKey{}) != nil, make(chan json.RawMessage, 1)}
		if answer := answered[digest(request)]; answer != nil && q.repeatable {
			return answer, nil
		}
		for ask := u.questions; ; ask = nil {
			select {
			case ask <- q:
			case answer := <-q.answer:
				return answer, nil
			case <-ctx.Done():
				return nil, lazypool.ErrGone
			case <-asking.Done():
				return nil, context.Cause(asking)
			}
		}
	}
	s.working.Go(func() {
		defer context.AfterFunc(s.life, u.cancel)()
		defer u.cancel()
		u.result = s.Call(ctx, caller, params)
		close(u.done)
	})
	return u
}

func (s *Server) park(u *suspension, q *question) (json.RawMessage, error) {
	state := rand.Text()
	if q.repeatable && s.issue(state, ticket{u.call, digest(q.request)}) != nil {
		q.repeatable = false // it can still be answered here
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.parked) >= maxParked {
		u.cancel()
		return nil, errors.New("over the limit of 1,024 unanswered questions")
	}
	u.pending, s.parked[state] = q, u
	u.expiry = time.AfterFunc(parkedFor, func() {
		if s.unpark(state, u.call) != nil {
			u.cancel()
		}
	})
	return stamp(rawjson.Object{
		{Name: "inputRequests", Value: rawjson.Object{{Name: inputKey, Value: q.request}}.JSON()},
		{Name: "requestState", Value: rawjson.Quote(state)},
	}, "input_required"), nil
}

// unpark returns a parked call, once, and only for the call that it is.
func (s *Server) unpark(state, call string) *suspension {
	s.mu.Lock()
	defer s.mu.Unlock()
	u := s.parked[state]
	if u == nil || u.call != call {
		return nil
	}
	delete(s.parked, state)
	u.expiry.Stop()
	return u
}
