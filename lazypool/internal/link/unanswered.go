package link

import (
	"context"
	"encoding/json"
	"slices"
	"sync"

	"github.com/phi/phi/lazypool/rpc"
)

// unanswered tracks what was sent on a channel that all requests share, to tell
// whose an error with a null id is. Many servers answer a notification with
// such an error, so the waiting request is not always the one meant.
type unanswered struct {
	mu       sync.Mutex // guards the rest
	requests []sentRequest
	oneWay   int // the notifications and answers sent so far
	settled  int // how many of those the server is past
}

type sentRequest struct {
	id           json.RawMessage
	abandoned    func() error // returns nil while someone waits for the answer
	oneWayBefore int
}

// sent notes a message. Call it before the message leaves.
func (u *unanswered) sent(ctx context.Context, m rpc.Message) {
	if m.Method == methodListen {
		return // it stays open, and would make every error ambiguous
	}
	u.mu.Lock()
	defer u.mu.Unlock()
	if !isRequest(m) {
		u.oneWay++
		return
	}
	if len(u.requests) == cap(u.requests) {
		u.dropAbandoned()
	}
	u.requests = append(u.requests, sentRequest{id: m.ID, abandoned: ctx.Err, oneWayBefore: u.oneWay})
}

// received notes a delivery. If that holds an error which can only be one
// request's, it fails that request. It reports whether an error is left over.
func (u *unanswered) received(peer *rpc.Peer, d delivery) (leftOver bool) {
	u.mu.Lock()
	defer u.mu.Unlock()
	for _, id := range d.answered {
		u.answered(id)
	}
	if d.unassigned == nil {
		return false
	}
	if u.settled < u.oneWay {
		u.settled++
		return true
	}
	u.dropAbandoned()
	if len(u.requests) != 1 {
		return true
	}
	id := u.requests[0].id
	u.answered(id)
	peer.Fail(id, d.unassigned)
	return false
}

// answered forgets a request. A server reads in order, so it has also dealt
// with the notifications that came before.
func (u *unanswered) answered(id json.RawMessage) {
	i := slices.IndexFunc(u.requests, func(r sentRequest) bool { return sameID(id, r.id) })
	if i >= 0 {
		u.settled = max(u.settled, u.requests[i].oneWayBefore)
		u.requests = slices.Delete(u.requests, i, i+1)
	}
}

func (u *unanswered) dropAbandoned() {
	u.requests = slices.DeleteFunc(u.requests, func(r sentRequest) bool { return r.abandoned() != nil })
}
