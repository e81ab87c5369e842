package session

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"sync"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/phi/phi/lazypool/internal/wait"
	"github.com/phi/phi/lazypool/rpc"
)

// A server that asks for roots when it starts takes a moment to apply them. On
// a direct connection the first call comes much later, but phi starts a server
// for that call. MCP has no way to say "applied", so calls wait for the answer
// and then for a few pings, which take longer on a slower machine.
const (
	maxRootsWait = 5 * time.Second // for the host's answer
	maxReaskWait = time.Second     // for the server to ask again
	settleRounds = 4
	settlePause  = 25 * time.Millisecond
	settledAfter = 2 * time.Second // an answer this old needs no pings
)

// A rootsRequest is a roots/list that the server sent outside any call.
type rootsRequest struct {
	id       json.RawMessage
	replaced chan struct{} // closed when the server asks again

	once     sync.Once
	answered chan struct{}
	givenAt  time.Time // set before answered is closed; zero if there were no roots to give
}

// noteRootsRequest runs before the server's next message is read, so no call can slip past.
func (s *Session) noteRootsRequest(m rpc.Message) {
	if m.Method != ListRoots {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.requests) > 0 {
		return // a server that asks within a call waits for the answer itself
	}
	asked := &rootsRequest{id: m.ID, answered: make(chan struct{}), replaced: make(chan struct{})}
	if previous := s.roots.Swap(asked); previous != nil {
		close(previous.replaced)
	}
}

func (s *Session) noteRootsAnswer(id json.RawMessage, given bool) {
	asked := s.roots.Load()
	if asked == nil || !bytes.Equal(asked.id, id) {
		return
	}
	asked.once.Do(func() { // a server may use an id twice
		if given {
			asked.givenAt = time.Now()
		}
		close(asked.answered)
	})
}

// awaitRoots returns once the server has had time to apply the roots that it asked for.
func (s *Session) awaitRoots(ctx context.Context, caller *Caller) {
	asked := s.roots.Load()
	if asked == nil {
		return
	}
	waiting, cancel := context.WithTimeout(ctx, maxRootsWait)
	defer cancel()
	if asked.wasRefused(waiting) && s.canOfferRoots(caller) {
		asked = s.offerRoots(waiting, caller, asked)
	}
	if asked.wasJustGiven(waiting) {
		s.settle(ctx)
	}
	if ctx.Err() == nil {
		s.roots.CompareAndSwap(asked, nil)
	}
}

// wait reports whether the request was answered before ctx ended.
func (r *rootsRequest) wait(ctx context.Context) bool {
	select {
	case <-r.answered:
		return true
	case <-ctx.Done():
		return false
	}
}

func (r *rootsRequest) wasRefused(ctx context.Context) bool { return r.wait(ctx) && r.givenAt.IsZero() }

func (r *rootsRequest) wasJustGiven(ctx context.Context) bool {
	return r.wait(ctx) && time.Since(r.givenAt) < settledAfter
}

// canOfferRoots reports whether a caller may have the roots that the owner could
// not give. A modern host can be asked only during a call, and the server may
// have been started in the background.
func (s *Session) canOfferRoots(caller *Caller) bool {
	owner := s.soleOwner()
	return owner != nil && caller.sameHost(owner) && caller.Can(ListRoots, nil)
}

// offerRoots makes the caller the owner, and tells the server that the roots
// have changed. It returns the server's new request, or the refused one if none comes.
func (s *Session) offerRoots(ctx context.Context, caller *Caller, refused *rootsRequest) *rootsRequest {
	s.mu.Lock()
	s.owner = caller
	s.mu.Unlock()
	ctx, cancel := context.WithTimeout(ctx, maxReaskWait)
	defer cancel()
	_ = s.Peer.Notify(ctx, string(mcp.MethodNotificationRootsListChanged), nil) // the call will report a broken link
	select {
	case <-refused.replaced:
		return cmp.Or(s.roots.Load(), refused)
	case <-ctx.Done():
		return refused
	}
}

func (s *Session) settle(ctx context.Context) {
	for range settleRounds {
		if !wait.Sleep(ctx, settlePause) || !s.answersWithin(ctx, time.Second) {
			return
		}
	}
}
