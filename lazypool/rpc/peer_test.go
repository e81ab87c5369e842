package rpc_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/phi/phi/catalog/rawjson"
	"github.com/phi/phi/lazypool/rpc"
)

// A testPeer is a peer whose other end is the test. What it sends waits until the test reads it.
type testPeer struct {
	*rpc.Peer
	t    *testing.T
	sent chan string
}

func newTestPeer(t *testing.T) testPeer {
	p := testPeer{Peer: rpc.NewPeer(), t: t, sent: make(chan string)}
	p.Send = func(_ context.Context, m rpc.Message) error {
		select {
		case p.sent <- string(m.Line()):
			return nil
		case <-p.Life().Done():
			return p.Err()
		}
	}
	t.Cleanup(func() { p.Close(errors.New("the test is over")) })
	return p
}

func (p testPeer) receive(format string, args ...any) {
	m, err := rpc.Parse(fmt.Appendf(nil, "{"+format+"}", args...))
	if err != nil {
		p.t.Error(err)
	}
	p.Receive(context.Background(), m)
}

// call starts a call, and returns where its result and its error will be, as text.
func (p testPeer) call(ctx context.Context, progress func(rawjson.Object)) <-chan string {
	outcome := make(chan string, 1)
	go func() {
		result, err := p.Call(ctx, "work", nil, progress)
		outcome <- fmt.Sprintf("%s %v", result, err)
	}()
	return outcome
}

func TestProgressComesInOrderAndBeforeTheResult(t *testing.T) {
	p := newTestPeer(t)
	var reports []string
	outcome := p.call(t.Context(), func(report rawjson.Object) { reports = append(reports, string(report.JSON())) })
	has(t, <-p.sent, `"progressToken":1`)

	p.receive(`"method":"notifications/progress","params":{"progressToken":1,"progress":1}`)
	p.receive(`"method":"notifications/progress","params":{"progressToken":"1","progress":2}`)
	p.receive(`"id":"1","result":{"first":true}`)
	p.receive(`"id":1,"result":{"second":true}`)
	has(t, <-outcome, `{"first":true} <nil>`)
	if want := []string{`{"progress":1}`, `{"progress":2}`}; !slices.Equal(reports, want) {
		t.Errorf("got %q, want %q", reports, want)
	}
}

func TestProgressOfNoCallIsANotice(t *testing.T) {
	p := newTestPeer(t)
	noticed := ""
	p.Notice = func(m rpc.Message) { noticed = string(m.Params) }
	p.receive(`"method":"notifications/progress","params":{"progressToken":"task-1"}`)
	has(t, noticed, "task-1")
}

func TestAnAbandonedCallIsCancelledAtTheOtherEnd(t *testing.T) {
	p := newTestPeer(t)
	ctx, cancel := context.WithCancelCause(t.Context())
	outcome := p.call(ctx, nil)
	<-p.sent
	cancel(errors.New("bored"))
	has(t, <-outcome, "bored")
	has(t, <-p.sent, `"notifications/cancelled","params":{"requestId":1,"reason":"bored"}`)
}

func TestOnlyACallAfterCloseIsCertainlyUnsent(t *testing.T) {
	p := newTestPeer(t)
	failed := make(chan error)
	go func() {
		_, err := p.Call(t.Context(), "work", nil, nil)
		failed <- err
	}()
	<-p.sent
	crash := errors.New("it crashed")
	p.Close(crash)
	if err := <-failed; !errors.Is(err, crash) || errors.Is(err, rpc.ErrUnsent) {
		t.Error("the call in flight:", err)
	}
	_, err := p.Call(t.Context(), "work", nil, nil)
	if !errors.Is(err, crash) || !errors.Is(err, rpc.ErrUnsent) {
		t.Error("the later call:", err)
	}
}

func serveUntilCancelled(ctx context.Context, _ rpc.Message) (json.RawMessage, error) {
	<-ctx.Done()
	return nil, ctx.Err()
}

func TestRequestsPastTheLimitAreRefusedEvenUnderOneID(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := newTestPeer(t)
		p.Serve = serveUntilCancelled
		for range rpc.MaxInFlight {
			p.receive(`"id":1,"method":"work"`)
		}
		go p.receive(`"id":2,"method":"work"`)
		has(t, <-p.sent, `"id":2,"error"`, "over the limit of 1024")

		p.receive(`"method":"notifications/cancelled","params":{"requestId":1}`)
		synctest.Wait()
		p.Serve = func(context.Context, rpc.Message) (json.RawMessage, error) { return []byte("{}"), nil }
		p.receive(`"id":3,"method":"work"`)
		has(t, <-p.sent, `"id":3,"result"`) // and the cancelled ones got no answer
	})
}

func TestUnreadAnswersCountTowardsTheLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const requests = 3 * rpc.MaxInFlight
		p := newTestPeer(t)
		var served atomic.Int32
		p.Serve = func(context.Context, rpc.Message) (json.RawMessage, error) {
			served.Add(1)
			return []byte("{}"), nil
		}
		go func() {
			for id := range requests {
				p.receive(`"id":%d,"method":"work"`, id)
			}
		}()
		synctest.Wait()
		if served.Load() != rpc.MaxInFlight {
			t.Errorf("%d requests were served while no answer was read", served.Load())
		}
		for range requests {
			has(t, <-p.sent, `"id":`)
		}
	})
}
