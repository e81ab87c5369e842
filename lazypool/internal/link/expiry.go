package link

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/phi/phi/lazypool/rpc"
)

// sessionCheckTimeout bounds the ping that tests a session after a refusal.
const sessionCheckTimeout = 2 * time.Second

// ErrExpired reports that the server no longer takes requests in the session.
var ErrExpired = errors.New("its session expired")

// An expiry decides from a server's refusals whether its session is over. The
// specification says 404, but servers answer a forgotten session with any 4xx
// and any words, so it goes by the status, the id and a ping.
type expiry struct {
	peer     *rpc.Peer
	endpoint Endpoint
	expired  atomic.Bool
}

// admit turns a new request away once the session has expired, so that its
// caller starts another. A task that is under way may still be followed.
func (x *expiry) admit(m rpc.Message) error {
	startsWork := isRequest(m) && m.Method != methodPing && !strings.HasPrefix(m.Method, "tasks/")
	if startsWork && x.expired.Load() {
		return rpc.Unsent(ErrExpired)
	}
	return nil
}

// judge takes the error of a message that was sent in the session, and returns
// the one for its caller: marked as unsent only if it certainly did not run.
func (x *expiry) judge(ctx context.Context, m rpc.Message, err error) error {
	if !isRequest(m) || m.Method == methodPing || !x.mayMeanExpiry(err) {
		return err
	}
	refusal, hasStatus := errors.AsType[*StatusError](err)
	if hasStatus && refusal.isAnswer {
		// Some servers put the id even on their refusal of a session.
		if x.refusesPing(ctx) {
			x.expired.Store(true)
		}
		return err
	}
	if StatusOf(err) == http.StatusNotFound || x.refusesPing(ctx) {
		x.expired.Store(true)
		return rpc.Unsent(fmt.Errorf("%w (%w)", ErrExpired, err))
	}
	// A session that needs a login for one request is kept, for the call after it.
	if hasStatus {
		x.expired.Store(true)
	}
	return err
}

// mayMeanExpiry is true of every 4xx but those about a request's size or rate.
func (x *expiry) mayMeanExpiry(err error) bool {
	if x.endpoint.NeedsLogin != nil && x.endpoint.NeedsLogin(err) {
		return true
	}
	status := StatusOf(err)
	return status/100 == 4 && status != http.StatusTooManyRequests && status != http.StatusRequestEntityTooLarge
}

// refusesPing reports whether the server turns the session away whatever is asked.
func (x *expiry) refusesPing(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, sessionCheckTimeout)
	defer cancel()
	_, err := x.peer.Call(ctx, methodPing, nil, nil)
	if answer, ok := errors.AsType[*rpc.Error](err); ok && answer.Code == mcp.METHOD_NOT_FOUND {
		return false // it read the request, and has no ping
	}
	return x.mayMeanExpiry(err)
}
