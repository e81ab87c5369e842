package wire

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/phi/phi/lazypool/rpc"
)

const (
	maxSessions = 4096
	sessionIdle = 30 * time.Minute
)

// A session is a legacy host's conversation over HTTP.
type session struct {
	conn      *conn
	listening atomic.Pointer[response] // the host's latest GET stream
	posting   sync.RWMutex             // each POST holds it for reading until it is answered

	// Guarded by sessions.mu.
	requests int
	usedAt   time.Time
}

// send puts a message on the response that it belongs to. A notification that
// comes too late for that goes on the GET stream, if the host has one.
func (s *session) send(ctx context.Context, m rpc.Message) error {
	err := responseOf(ctx).send(m)
	isNotification := m.ID == nil
	stream := s.listening.Load()
	if errors.Is(err, errHostGone) && isNotification && stream != nil {
		return stream.send(m)
	}
	return err
}

// post hands over a message, and returns when it is answered. Before
// 2026-07-28, a dropped connection does not cancel a request.
func (s *session) post(out *response, m rpc.Message) {
	s.posting.RLock()
	defer s.posting.RUnlock()
	ctx := withResponse(context.Background(), out)
	out.holdUntil(s.conn.peer.Receive(ctx, m))
}

// stream holds open the response on which the host hears of changes.
func (s *session) stream(out *response) {
	server := s.conn.server
	ctx, cancel := untilEither(withResponse(out.request, out), server.accepting)
	defer cancel()
	ctx, cancelWithSession := untilEither(ctx, s.conn.peer.Life())
	defer cancelWithSession()

	s.listening.Store(out)
	seen := server.lists.current()
	out.keepAlive() // sends the headers
	done := make(chan struct{})
	go func() {
		defer close(done)
		s.conn.announce(ctx, seen, s.conn.legacyInterest, nil)
		if server.accepting.Err() != nil {
			s.awaitPosts() // a host that loses this stream may give up its calls in flight
		}
	}()
	out.holdUntil(done)
}

func (s *session) awaitPosts() {
	s.posting.Lock()
	defer s.posting.Unlock()
}

// sessions are the open sessions of an endpoint.
type sessions struct {
	mu   sync.Mutex // guards byID, and some of each session's fields
	byID map[string]*session
}

// open returns a new session, acquired. At the limit the longest idle one makes
// way; if none is idle, it returns nil.
func (all *sessions) open(server *Server) *session {
	all.mu.Lock()
	defer all.mu.Unlock()
	if len(all.byID) >= maxSessions {
		oldest := all.longestIdle()
		if oldest == nil {
			return nil
		}
		all.remove(oldest)
	}
	s := &session{requests: 1}
	s.conn = server.newConn(s.send)
	if all.byID == nil {
		all.byID = map[string]*session{}
	}
	all.byID[s.conn.id] = s
	return s
}

// longestIdle needs mu.
func (all *sessions) longestIdle() *session {
	var oldest *session
	for _, s := range all.byID {
		if s.requests > 0 {
			continue
		}
		if oldest == nil || s.usedAt.Before(oldest.usedAt) {
			oldest = s
		}
	}
	return oldest
}

// acquire returns the session with that id, or nil. It is not idle until it is released.
func (all *sessions) acquire(id string) *session {
	all.mu.Lock()
	defer all.mu.Unlock()
	s := all.byID[id]
	if s != nil {
		s.requests++
	}
	return s
}

func (all *sessions) release(s *session) {
	all.mu.Lock()
	defer all.mu.Unlock()
	s.requests--
	s.usedAt = time.Now()
}

func (all *sessions) end(s *session) {
	all.mu.Lock()
	defer all.mu.Unlock()
	all.remove(s)
}

// remove needs mu.
func (all *sessions) remove(s *session) {
	delete(all.byID, s.conn.id)
	s.conn.peer.Close(errHostGone)
}

// expire ends idle sessions, and all that are left when ctx ends.
func (all *sessions) expire(ctx context.Context) {
	ticker := time.NewTicker(time.Minute)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			all.endIf(func(s *session) bool { return s.requests == 0 && time.Since(s.usedAt) > sessionIdle })
		case <-ctx.Done():
			all.endIf(func(*session) bool { return true })
			return
		}
	}
}

func (all *sessions) endIf(isOver func(*session) bool) {
	all.mu.Lock()
	defer all.mu.Unlock()
	for _, s := range all.byID {
		if isOver(s) {
			all.remove(s)
		}
	}
}
