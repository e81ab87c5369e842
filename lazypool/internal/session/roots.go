package session

import (
	"bytes"
	"context"
	"encoding/json"
	"sync"
	"time"

	"github.com/phi/phi/lazypool/rpc"
)

// A server that asks for roots when it starts takes a moment to apply them. On
// a direct connection the first call comes much later, but phi starts a server
// for that call. MCP has no way to say "applied", so calls wait for the answer
// and then for a few pings, which take longer on a slower machine.
const (
	maxRootsWait = 5 * time.Second // for the host's answer
	settleRounds = 4
	settlePause  = 25 * time.Millisecond
	settledAfter = 2 * time.Second // an answer this old needs no pings
)

// A rootsRequest is a roots/list that the server sent outside any call.
type rootsRequest struct {
	id json.RawMessage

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
	if len(s.requests) == 0 { // a server that asks within a call waits for the answer itself
		s.roots.Store(&rootsRequest{id: m.ID, answered: make(chan struct{})})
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
func (s *Session) awaitRoots(ctx context.Context) {
	asked := s.roots.Load()
	if asked == nil {
		return
	}
	select {
	case <-asked.answered:
		if time.Since(asked.givenAt) < settledAfter {
			s.settle(ctx)
		}
	case <-time.After(maxRootsWait):
	case <-ctx.Done():
	}
	if ctx.Err() == nil {
		s.roots.CompareAndSwap(asked, nil)
	}
}

func (s *Session) settle(ctx context.Context) {
	for range settleRounds {
		if !sleep(ctx, settlePause) || !s.answersWithin(ctx, time.Second) {
			return
		}
	}
}
