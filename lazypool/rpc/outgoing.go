package rpc

import (
	"context"
	"encoding/json"
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/phi/phi/catalog/rawjson"
)

// maxQueuedProgress is how many reports wait for a slow listener. Past it, each
// new report replaces the last.
const maxQueuedProgress = 10_000

// ErrUnsent marks the failure of a request that certainly did not run, and so
// may be sent again.
var ErrUnsent = errors.New("the request was not sent")

// Unsent marks err with ErrUnsent, keeping its text.
func Unsent(err error) error { return unsentError{error: err} }

type unsentError struct{ error }

func (u unsentError) Unwrap() []error { return []error{u.error, ErrUnsent} }

// A call is a request of ours that waits for its answer.
type call struct {
	id      int64
	updated chan struct{} // holds a token when there is news in state
	state   callState
}

type callState struct {
	reports  []rawjson.Object // progress that the caller has yet to see
	finished bool
	result   json.RawMessage
	err      error
}

// Call makes a request and waits for its answer. If progress is not nil, the
// request asks for progress, which is reported in order on the caller's
// goroutine: a slow listener delays nobody else. If ctx ends, the other end is
// told so, and a late answer is dropped.
func (p *Peer) Call(
	ctx context.Context, method string, params rawjson.Object, progress func(rawjson.Object),
) (json.RawMessage, error) {
	c, err := p.openCall()
	if err != nil {
		return nil, Unsent(err)
	}
	defer p.closeCall(c)
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}

	id := rawjson.Number(c.id)
	if progress != nil {
		meta := params.Object("_meta").With("progressToken", id)
		params = params.With("_meta", meta.JSON())
	}
	if err := p.Send(ctx, Message{ID: id, Method: method, Params: params.JSON()}); err != nil {
		return nil, err
	}

	for {
		select {
		case <-c.updated:
		case <-ctx.Done():
			if !isHandshake(method) {
				p.sendCancelled(ctx, id)
			}
			return nil, context.Cause(ctx)
		}
		state := p.takeState(c)
		if progress != nil {
			for _, report := range state.reports {
				progress(report)
			}
		}
		if state.finished {
			return state.result, state.err
		}
	}
}

// isHandshake reports whether a request is one that must not be cancelled.
func isHandshake(method string) bool {
	return method == "initialize" || method == "server/discover"
}

func (p *Peer) openCall() (*call, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if err := p.Err(); err != nil {
		return nil, err
	}
	p.lastID++
	c := &call{id: p.lastID, updated: make(chan struct{}, 1)}
	p.outgoing[c.id] = c
	return c, nil
}

func (p *Peer) closeCall(c *call) {
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.outgoing, c.id)
}

// takeState returns a call's state, and empties its queue of progress.
func (p *Peer) takeState(c *call) callState {
	p.mu.Lock()
	defer p.mu.Unlock()
	state := c.state
	c.state.reports = nil
	return state
}

// sendCancelled does not wait, since the other end may have stopped reading.
func (p *Peer) sendCancelled(ctx context.Context, id json.RawMessage) {
	params := rawjson.Object{
		rawjson.Field("requestId", id),
		rawjson.TextField("reason", context.Cause(ctx).Error()),
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.Err() != nil {
		return
	}
	p.cancelling.Go(func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
		defer cancel()
		_ = p.Notify(ctx, cancelledMethod, params) // the caller has left, so nobody can be told of a failure
	})
}

// Fail ends the call with that id with an error of the transport's.
func (p *Peer) Fail(id json.RawMessage, err error) {
	p.finishCall(id, nil, err)
}

func (p *Peer) takeAnswer(m Message) {
	if m.Error != nil {
		p.finishCall(m.ID, nil, m.Error)
		return
	}
	p.finishCall(m.ID, m.Result, nil)
}

func (p *Peer) finishCall(id, result json.RawMessage, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if c := p.findCall(id); c != nil {
		c.finish(result, err)
	}
}

// takeProgress queues a report for its call, and reports whether that is in flight.
func (p *Peer) takeProgress(report rawjson.Object) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	c := p.findCall(report.Get("progressToken"))
	if c == nil || c.state.finished {
		return false
	}
	c.state.reports = c.state.reports[:min(len(c.state.reports), maxQueuedProgress)]
	c.state.reports = append(c.state.reports, report.Without("progressToken"))
	c.wake()
	return true
}

// findCall needs mu.
func (p *Peer) findCall(rawID json.RawMessage) *call {
	digits := strings.Trim(string(rawID), `"`) // some servers echo the number as a string
	id, err := strconv.ParseInt(digits, 10, 64)
	if err != nil {
		return nil
	}
	return p.outgoing[id]
}

// finish needs the peer's mu. The first outcome counts.
func (c *call) finish(result json.RawMessage, err error) {
	if c.state.finished {
		return
	}
	c.state.finished = true
	c.state.result = result
	c.state.err = err
	c.wake()
}

func (c *call) wake() {
	select {
	case c.updated <- struct{}{}:
	default:
	}
}
