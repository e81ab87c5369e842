package rpc

import (
	"context"
	"encoding/json"
	"sync"
	"sync/atomic"
	"time"

	"github.com/phi/phi/catalog/rawjson"
)

const (
	progressMethod  = "notifications/progress"
	cancelledMethod = "notifications/cancelled"
)

// A Peer is one end of a conversation in which both ends make requests. It
// pairs answers with requests, and carries MCP's progress and cancellation.
// Set its functions before use.
type Peer struct {
	// Send delivers a message. Its context descends from the one that was
	// passed to Call, Notify or Receive, so a transport can route by it.
	Send func(context.Context, Message) error
	// Arrived, if set, sees each request before the next message is received. It must not block.
	Arrived func(Message)
	// Serve answers a request. Many may run at once.
	Serve func(context.Context, Message) (json.RawMessage, error)
	// Notice takes the notifications that the peer has no use for itself, such
	// as progress that belongs to no call in flight. It must not block.
	Notice func(Message)

	life       context.Context
	end        context.CancelCauseFunc
	serving    sync.WaitGroup
	cancelling sync.WaitGroup // notifications/cancelled on their way out

	work          chan *request // to the idle worker
	hasIdleWorker atomic.Bool

	mu       sync.Mutex // guards the rest, and each call's fields
	lastID   int64
	outgoing map[int64]*call
	incoming map[*request]struct{}
	replying int       // incoming requests that are served, and whose answers are being sent
	replied  sync.Cond // signalled when one of those is done, and on Close
}

// NewPeer returns a peer that is open until Close.
func NewPeer() *Peer {
	p := &Peer{outgoing: map[int64]*call{}, incoming: map[*request]struct{}{}, work: make(chan *request)}
	p.life, p.end = context.WithCancelCause(context.Background())
	p.replied.L = &p.mu
	return p
}

// Notify sends a notification.
func (p *Peer) Notify(ctx context.Context, method string, params rawjson.Object) error {
	m := Message{Method: method}
	if params != nil {
		m.Params = params.JSON()
	}
	return p.Send(ctx, m)
}

// Receive takes a message from the other end. It blocks only when MaxInFlight
// requests are unanswered. For a request it returns a channel that is closed
// once that has been dealt with; for other messages, nil.
func (p *Peer) Receive(ctx context.Context, m Message) <-chan struct{} {
	switch {
	case m.Method == "":
		p.takeAnswer(m)
	case m.ID != nil:
		return p.takeRequest(ctx, m)
	default:
		p.takeNotification(m)
	}
	return nil
}

func (p *Peer) takeNotification(m Message) {
	taken := false
	switch m.Method {
	case progressMethod:
		taken = p.takeProgress(rawjson.SplitObject(m.Params))
	case cancelledMethod:
		p.cancelRequest(rawjson.SplitObject(m.Params).Get("requestId"))
		taken = true
	}
	if !taken && p.Notice != nil {
		p.Notice(m)
	}
}

// Close fails the calls in flight with cause and cancels the requests being
// served. The first cause counts.
func (p *Peer) Close(cause error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.end(cause)
	for _, c := range p.outgoing {
		c.finish(nil, p.Err())
	}
	for r := range p.incoming {
		r.cancel()
	}
	p.replied.Broadcast()
}

// Life is a context that ends with Close.
func (p *Peer) Life() context.Context { return p.life }

// Err returns the cause of Close, or nil before it.
func (p *Peer) Err() error { return context.Cause(p.life) }

// Drain waits, at most for limit, until the requests being served are
// answered and cancellations have gone out. Nothing may be received meanwhile,
// unless the peer is closed.
func (p *Peer) Drain(limit time.Duration) {
	drained := make(chan struct{})
	go func() {
		p.serving.Wait()
		if p.Err() != nil { // an open peer may start more at any time
			p.cancelling.Wait()
		}
		close(drained)
	}()
	select {
	case <-drained:
	case <-time.After(limit):
	}
}
