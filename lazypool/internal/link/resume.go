package link

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/phi/phi/lazypool/internal/wait"
	"github.com/phi/phi/lazypool/rpc"
)

const (
	// maxResumeFailures is how many tries in a row to resume a response may fail.
	maxResumeFailures = 5
	// listenHeadStart is how long Listen waits for its stream to open.
	listenHeadStart = 200 * time.Millisecond

	minListenPause = time.Second
	maxListenPause = time.Minute
)

// resume follows a response whose stream was closed before the answer, as
// servers before 2026-07-28 may do. It never sends the request again.
func (h *HTTP) resume(ctx context.Context, r *response) error {
	pause := r.events.pause()
	for failures := 0; failures < maxResumeFailures; {
		if !wait.Sleep(ctx, pause) {
			return context.Cause(ctx)
		}
		resp, err := h.openStream(ctx, &r.events)
		if err != nil && !mayPass(err) {
			break
		}
		if err != nil {
			failures++
			pause = max(2*pause, retryAfterOf(err))
			continue
		}
		err = r.read(resp.Body)
		_ = resp.Body.Close()
		if r.answered {
			return r.refusal
		}
		if errors.Is(err, rpc.ErrTooLarge) {
			return err
		}
		if r.events.lastID == "" {
			break
		}
		failures = 0
		pause = r.events.pause()
	}
	return errDropped
}

// Listen keeps open the stream on which a server before 2026-07-28 sends its
// own requests and notifications, if it has one. It waits a moment for the
// stream, so that what the first call causes is not missed.
func (h *HTTP) Listen() {
	firstTry, tried := context.WithTimeout(h.life, listenHeadStart)
	defer tried()
	h.spawn(func() { h.listen(tried) })
	<-firstTry.Done()
}

func (h *HTTP) listen(tried func()) {
	var events eventStream
	backoff := minListenPause
	for {
		resp, err := h.openStream(h.life, &events)
		h.listening.Store(err == nil)
		tried()
		if err != nil && !mayPass(err) {
			return
		}
		pause := max(backoff, events.retry, retryAfterOf(err))
		backoff = min(2*backoff, maxListenPause)
		if err == nil && h.relayEvents(resp, &events) {
			pause = events.pause()
			backoff = minListenPause
		}
		if !wait.Sleep(h.life, pause) {
			return
		}
	}
}

// relayEvents delivers a stream's messages until it ends, and closes it. It
// reports whether the stream worked: it had a message, or said when to come back.
func (h *HTTP) relayEvents(resp *http.Response, events *eventStream) (worked bool) {
	defer resp.Body.Close()
	_ = events.read(resp.Body, func(e event) bool {
		worked = true
		if e.isMessage() {
			deliver(context.Background(), h.peer, e.data)
		}
		return true
	})
	return worked || events.retry > 0
}

func (h *HTTP) openStream(ctx context.Context, events *eventStream) (*http.Response, error) {
	header := h.sessionHeader("text/event-stream")
	if events.lastID != "" {
		header.Set(mcp.HeaderLastEventID, events.lastID)
	}
	return h.endpoint.get(ctx, header)
}

// mayPass reports whether a stream that did not open is worth another try. A
// 409 means that the server has not yet seen the last connection drop.
func mayPass(err error) bool {
	status := StatusOf(err)
	return status == 0 || status >= 500 || status == http.StatusTooManyRequests || status == http.StatusConflict
}

func retryAfterOf(err error) time.Duration {
	if refusal, ok := errors.AsType[*StatusError](err); ok {
		return refusal.RetryAfter
	}
	return 0
}
