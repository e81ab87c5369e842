package rpc

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/phi/phi/catalog/rawjson"
)

const (
	// MaxInFlight is how many requests a Peer serves at once.
	MaxInFlight = 1024

	maxQueuedProgress = 10_000
)

// ErrUnsent marks the failure of a request that certainly did not run, and so
// may be sent again.
var ErrUnsent = errors.New("the request was not sent")

// Unsent marks err with ErrUnsent, keeping its text.
func Unsent(err error) error { return unsent{err} }

type unsent struct{ error }

func (u unsent) Unwrap() []error { return []error{u.error, ErrUnsent} }

// A Peer is one end of a conversation in which both ends make requests. It
// pairs answers with requests, and carries MCP's progress and cancellation.
// Set its functions before use.
type Peer struct {
	// Send delivers a message. Its context descends from the one that was
	// passed to Call, Notify or Receive, so a transport can route by it.
	Send func(context.Context, Message) error
	// Serve answers a request, on a goroutine of its own.
	Serve func(context.Context, Message) (json.RawMessage, error)
	// Notice takes a notification. It must not block.
	Notice func(Message)

	life    context.Context
	end     context.CancelCauseFunc
	serving sync.WaitGroup
	leaving sync.WaitGroup // cancellations on their way out

	mu       sync.Mutex // guards the rest, and each call's fields
	lastID   int64
	outgoing map[int64]*call
	incoming map[string]*context.CancelFunc
}

type call struct {
	wake     chan struct{}
	progress []rawjson.Object
	answer   *Message
}

// NewPeer returns a peer that is open until Close.
func NewPeer() *Peer {
	p := &Peer{outgoing: map[int64]*call{}, incoming: map[string]*context.CancelFunc{}}
	p.life, p.end = context.WithCancelCause(context.Background())
	return p
}

// Call makes a request and waits for its answer. If progress is not nil, the
// request asks for progress, which is reported in order on the caller's
// goroutine: a slow listener delays nobody else. If ctx ends, the other end is
// told so, and a late answer is dropped.
func (p *Peer) Call(ctx context.Context, method string, params rawjson.Object, progress func(rawjson.Object)) (json.RawMessage, error) {
	if err := p.Err(); err != nil {
		return nil, Unsent(err)
	} else if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	c := &call{wake: make(chan struct{}, 1)}
	p.mu.Lock()
	p.lastID++
	id := p.lastID
	p.outgoing[id] = c
	p.mu.Unlock()
	defer func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		delete(p.outgoing, id)
	}()

	if progress != nil {
		params = params.With("_meta", params.Object("_meta").With("progressToken", rawjson.Number(id)).JSON())
	}
	if err := p.Send(ctx, Message{ID: rawjson.Number(id), Method: method, Params: params.JSON()}); err != nil {
		return nil, err
	}
	for ended := false; ; {
		select {
		case <-c.wake:
		case <-p.life.Done():
			ended = true // but an answer may have come just before
		case <-ctx.Done():
			if method != "initialize" && method != "server/discover" { // a handshake is not to be cancelled
				p.cancel(ctx, id)
			}
			return nil, context.Cause(ctx)
		}
		p.mu.Lock()
		reports, answer := c.progress, c.answer
		c.progress = nil
		p.mu.Unlock()
		for i := 0; i < len(reports) && progress != nil; i++ {
			progress(reports[i])
		}
		switch {
		case answer != nil && answer.failure != nil:
			return nil, answer.failure
		case answer != nil && answer.Error != nil:
			return nil, answer.Error
		case answer != nil:
			return answer.Result, nil
		case ended:
			return nil, p.Err()
		}
	}
}

func (p *Peer) cancel(ctx context.Context, id int64) {
	params := rawjson.Object{rawjson.Field("requestId", rawjson.Number(id)), rawjson.Field("reason", rawjson.Quote(context.Cause(ctx).Error()))}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.Err() != nil {
		return
	}
	p.leaving.Go(func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
		defer cancel()
		_ = p.Notify(ctx, "notifications/cancelled", params) // the caller has left; there is nobody to tell
	})
}

// Notify sends a notification.
func (p *Peer) Notify(ctx context.Context, method string, params rawjson.Object) error {
	m := Message{Method: method}
	if params != nil {
		m.Params = params.JSON()
	}
	return p.Send(ctx, m)
}

// Receive takes a message from the other end. It blocks only to turn a request
// away. The result is closed once a request has been dealt with; it is nil for
// other messages.
func (p *Peer) Receive(ctx context.Context, m Message) <-chan struct{} {
	switch {
	case m.Method == "":
		p.update(m.ID, func(c *call) { c.answer = &m })
	case m.ID != nil:
		return p.serve(ctx, m)
	case m.Method == "notifications/progress":
		params, _ := rawjson.ParseObject(m.Params)
		p.update(params.Get("progressToken"), func(c *call) {
			c.progress = append(c.progress[:min(len(c.progress), maxQueuedProgress)], params.With("progressToken", nil))
		})
	case m.Method == "notifications/cancelled":
		params, _ := rawjson.ParseObject(m.Params)
		p.mu.Lock()
		defer p.mu.Unlock()
		if cancel := p.incoming[string(params.Get("requestId"))]; cancel != nil {
			(*cancel)()
		}
	case p.Notice != nil:
		p.Notice(m)
	}
	return nil
}

// Fail ends the request id with an error of the transport's.
func (p *Peer) Fail(id json.RawMessage, err error) {
	p.update(id, func(c *call) { c.answer = &Message{failure: err} })
}

// update changes a call that still waits for its answer.
func (p *Peer) update(rawID json.RawMessage, change func(*call)) {
	id, _ := strconv.ParseInt(strings.Trim(string(rawID), `"`), 10, 64) // some servers echo it as a string
	p.mu.Lock()
	defer p.mu.Unlock()
	if c := p.outgoing[id]; c != nil && c.answer == nil {
		change(c)
		select {
		case c.wake <- struct{}{}:
		default:
		}
	}
}

func (p *Peer) serve(ctx context.Context, m Message) <-chan struct{} {
	done, id := make(chan struct{}), string(m.ID)
	ctx, cancel := context.WithCancel(ctx)
	p.mu.Lock()
	busy := len(p.incoming) >= MaxInFlight
	if busy || p.Err() != nil {
		p.mu.Unlock()
		if busy {
			_ = p.Send(ctx, Reply(m.ID, nil, fmt.Errorf("over the limit of %d requests at once; try again", MaxInFlight)))
		}
		cancel()
		close(done)
		return done
	}
	defer p.mu.Unlock()
	p.incoming[id] = &cancel
	p.serving.Go(func() {
		defer close(done)
		defer cancel()
		defer context.AfterFunc(p.life, cancel)()
		result, err := p.Serve(ctx, m)
		p.mu.Lock()
		if p.incoming[id] == &cancel {
			delete(p.incoming, id)
		}
		p.mu.Unlock()
		if ctx.Err() != nil {
			return // a cancelled request gets no answer
		}
		if err := p.Send(ctx, Reply(m.ID, result, err)); errors.Is(err, ErrTooLarge) {
			_ = p.Send(ctx, Reply(m.ID, nil, err))
		}
	})
	return done
}

// Close fails the calls in flight with cause and cancels the requests being
// served. The first cause counts.
func (p *Peer) Close(cause error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.end(cause)
}

// Life is a context that ends with Close.
func (p *Peer) Life() context.Context { return p.life }

// Err returns the cause of Close, or nil before it.
func (p *Peer) Err() error { return context.Cause(p.life) }

// Drain waits, at most for limit, until the requests being served are
// answered and cancellations have gone out. Nothing may be received meanwhile,
// unless the peer is closed.
func (p *Peer) Drain(limit time.Duration) {
	done := make(chan struct{})
	go func() {
		p.serving.Wait()
		if p.Err() != nil {
			p.leaving.Wait()
		}
		close(done)
	}()
	timer := time.NewTimer(limit)
	defer timer.Stop()
	select {
	case <-done:
	case <-timer.C:
	}
}
