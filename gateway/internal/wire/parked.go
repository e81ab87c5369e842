package wire

import (
	"errors"
	"sync"
	"time"
)

const (
	// answerWithin is how long a person has to answer a question through a modern host.
	answerWithin = 15 * time.Minute
	maxParked    = 1024
)

var errTooManyParked = errors.New("over the limit of 1,024 calls with unanswered questions")

// parkedCalls are the calls that wait for answers, by the requestState that the host was given.
type parkedCalls struct {
	mu      sync.Mutex // guards byState
	byState map[string]parkedCall
}

type parkedCall struct {
	call   *resumableCall
	digest string // of its request
	expiry *time.Timer
}

// add parks a call, and cancels it if no answer comes in time.
func (p *parkedCalls) add(state, callDigest string, call *resumableCall) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.byState) >= maxParked {
		return errTooManyParked
	}
	if p.byState == nil {
		p.byState = map[string]parkedCall{}
	}
	expiry := time.AfterFunc(answerWithin, func() {
		expired := p.take(state, callDigest)
		if expired != nil {
			expired.cancel()
		}
	})
	p.byState[state] = parkedCall{call: call, digest: callDigest, expiry: expiry}
	return nil
}

// take returns a parked call once, and only to a request for the same call.
func (p *parkedCalls) take(state, callDigest string) *resumableCall {
	p.mu.Lock()
	defer p.mu.Unlock()
	parked, found := p.byState[state]
	if !found || parked.digest != callDigest {
		return nil
	}
	delete(p.byState, state)
	parked.expiry.Stop()
	return parked.call
}

// clear forgets the calls, whose timers would keep them in memory.
func (p *parkedCalls) clear() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, parked := range p.byState {
		parked.expiry.Stop()
	}
	p.byState = nil
}
