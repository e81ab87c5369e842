package session

import (
	"context"
	"errors"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
)

// pingTimeout is how long a server that keeps timing out gets to answer a ping.
const pingTimeout = 3 * time.Second

var errHung = errors.New("it timed out twice in a row and answers no ping")

// NoteTimeout counts a call that has timed out. From the second in a row on, it is Ping.
func (s *Session) NoteTimeout(pingLimit time.Duration) error {
	if s.timeouts.Add(1) < 2 {
		return nil
	}
	return s.Ping(pingLimit)
}

func (s *Session) noteOutcome(err error) {
	if _, timedOut := errors.AsType[*TimeoutError](err); timedOut {
		if s.OnTimeout != nil {
			s.OnTimeout()
		}
		_ = s.NoteTimeout(pingTimeout) // if it fails, the closed Peer says so
		return
	}
	if !errors.Is(err, context.Canceled) { // a caller that gave up has learnt nothing
		s.timeouts.Store(0)
	}
}

// Ping closes the session, so that the server is restarted, if the server stays
// silent for limit. An error is an answer too. A server that is waiting for a
// person's answer is spared, since it may do one thing at a time.
func (s *Session) Ping(limit time.Duration) error {
	if s.answersWithin(context.Background(), limit) || s.openQuestions.Load() > 0 {
		s.timeouts.Store(0)
		return s.Peer.Err()
	}
	s.Peer.Close(errHung)
	return errHung
}

func (s *Session) answersWithin(ctx context.Context, limit time.Duration) bool {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	method := string(mcp.MethodPing)
	if s.Modern() {
		method = methodDiscover // modern versions have no ping
	}
	_, err := s.Peer.Call(ctx, method, s.withMeta(method, nil, nobody), nil)
	return err == nil || ctx.Err() == nil
}
