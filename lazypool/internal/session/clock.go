package session

import (
	"context"
	"fmt"
	"sync"
	"time"
)

// A TimeoutError reports a request that got neither answer nor progress in time.
type TimeoutError struct{ After time.Duration }

func (e *TimeoutError) Error() string { return fmt.Sprintf("timed out after %s", e.After) }

// A clock times one request. It stands still while anyone has it paused, and
// starts from zero when the last of them resumes it.
type clock struct {
	timeout time.Duration
	timer   *time.Timer // nil if there is no timeout

	mu     sync.Mutex // guards pauses, and keeps the timer in step with it
	pauses int
}

// start has cancel called once timeout has passed; never, if that is 0.
func (c *clock) start(timeout time.Duration, cancel context.CancelCauseFunc) {
	c.timeout = timeout
	if timeout > 0 {
		c.timer = time.AfterFunc(timeout, func() { cancel(&TimeoutError{After: timeout}) })
	}
}

func (c *clock) pause()   { c.addPauses(1) }
func (c *clock) resume()  { c.addPauses(-1) }
func (c *clock) restart() { c.addPauses(0) }

func (c *clock) addPauses(n int) {
	if c.timer == nil {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.pauses += n
	if c.pauses > 0 {
		c.timer.Stop()
		return
	}
	c.timer.Reset(c.timeout)
}

// WithTimeout is context.WithTimeout, with a *TimeoutError as the cause, and 0 for none.
func WithTimeout(ctx context.Context, d time.Duration) (context.Context, context.CancelFunc) {
	if d == 0 {
		return context.WithCancel(ctx)
	}
	return context.WithTimeoutCause(ctx, d, &TimeoutError{After: d})
}
