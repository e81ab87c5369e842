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
	faults   atomic.Int32 // requests in a row that met a server fault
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

// judge takes the error, or nil, of a message that was sent in the session, and
// returns the one for its caller: marked as unsent only if it certainly did not run.
func (x *expiry) judge(ctx context.Context, m rpc.Message, err error) error {
	if !isRequest(m) || m.Method == methodPing {
		return err
	}
	if isServerFault(err) {
		// Some servers throw on a session that they do not know, but one fault may pass.
		if x.faults.Add(1) >= 2 && isServerFault(x.ping(ctx)) {
			x.expired.Store(true)
		}
		return err
	}
	x.faults.Store(0)

	refusal, hasStatus := errors.AsType[*StatusError](err)
	_, cameWithSuccess := errors.AsType[noIDError](err)
	switch {
	case !x.mayMeanExpiry(err):
		return err
	case cameWithSuccess || hasStatus && refusal.isAnswer:
		// It is the call's answer, though some servers refuse a session in this way too.
		if x.refusesPing(ctx) {
			x.expired.Store(true)
		}
		return err
	case StatusOf(err) == http.StatusNotFound || x.refusesPing(ctx):
		x.expired.Store(true)
		return rpc.Unsent(fmt.Errorf("%w (%w)", ErrExpired, err))
	case hasStatus: // else only a login is missing, and the session is kept for the call after it
		x.expired.Store(true)
	}
	return err
}

// A noIDError is a JSON-RPC error that names no request, in a response with status 2xx.
type noIDError struct{ error }

func (e noIDError) Unwrap() error { return e.error }

// isServerFault is true of a 500 that is no answer to the request. The other
// 5xx come from proxies, and say nothing of a session.
func isServerFault(err error) bool {
	refusal, ok := errors.AsType[*StatusError](err)
	return ok && refusal.Code == http.StatusInternalServerError && !refusal.isAnswer
}

// mayMeanExpiry is true of an error with no id, and of every 4xx but those
// about a request's size or rate.
func (x *expiry) mayMeanExpiry(err error) bool {
	if _, ok := errors.AsType[noIDError](err); ok {
		return true
	}
	if x.endpoint.NeedsLogin != nil && x.endpoint.NeedsLogin(err) {
		return true
	}
	status := StatusOf(err)
	return status/100 == 4 && status != http.StatusTooManyRequests && status != http.StatusRequestEntityTooLarge
}

// refusesPing reports whether the server turns the session away whatever is asked.
func (x *expiry) refusesPing(ctx context.Context) bool {
	err := x.ping(ctx)
	if answer, ok := errors.AsType[*rpc.Error](err); ok && answer.Code == mcp.METHOD_NOT_FOUND {
		return false // it read the request, and has no ping
	}
	return x.mayMeanExpiry(err)
}

func (x *expiry) ping(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, sessionCheckTimeout)
	defer cancel()
	_, err := x.peer.Call(ctx, methodPing, nil, nil)
	return err
}
