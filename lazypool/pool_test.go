package lazypool

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/phi/phi/catalog/config"
	"github.com/phi/phi/catalog/rawjson"
	"github.com/phi/phi/lazypool/rpc"
)

// A stage is a pool whose one server lives in memory, so that its clock can be
// a fake one. The gateway's tests use real processes.
type stage struct {
	*Server
	slow   time.Duration // a start takes this long
	broken error         // and then fails with this
	ttl    string

	mu            sync.Mutex // guards the rest
	dials         []time.Duration
	lists, hungUp int
}

func onStage(t *testing.T, name string, entry config.Entry, test func(*testing.T, *stage)) {
	t.Run(name, func(t *testing.T) {
		home := t.TempDir()
		synctest.Test(t, func(t *testing.T) {
			pool, s, began := New(Options{Home: home, Patience: 45 * time.Second}), &stage{ttl: "null"}, time.Now()
			defer pool.Close()
			pool.dial = func(ctx context.Context, a *attempt) (func(), error) {
				s.count(func() { s.dials = append(s.dials, time.Since(began)) })
				if !sleep(ctx, s.slow) || s.broken != nil {
					return nil, errors.Join(s.broken, context.Cause(ctx))
				}
				return s.link(a.session.Peer), nil
			}
			entry.Command = config.Words{"unused"}
			pool.Configure([]*config.Server{entry.Settle("s")})
			s.Server = pool.Server("s")
			test(t, s)
		})
	})
}

func (s *stage) count(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
}

func (s *stage) link(near *rpc.Peer) (hangUp func()) {
	far := rpc.NewPeer()
	near.Send = func(_ context.Context, m rpc.Message) error { far.Receive(context.Background(), m); return nil }
	far.Send = func(_ context.Context, m rpc.Message) error { near.Receive(context.Background(), m); return nil }
	far.Serve = func(ctx context.Context, m rpc.Message) (json.RawMessage, error) {
		switch m.Method {
		case "initialize":
			return []byte(`{"protocolVersion": "2025-11-25", "capabilities": {"tools": {}}}`), nil
		case "tools/list":
			s.count(func() { s.lists++ })
			return []byte(`{"tools": [], "ttlMs": ` + s.ttl + `}`), nil
		case "ask":
			return far.Call(ctx, Elicit, nil, nil)
		case "hang":
			<-ctx.Done()
		case "work":
			return []byte(`{}`), nil
		}
		return nil, &rpc.Error{Code: -32601}
	}
	return func() {
		far.Close(net.ErrClosed)
		s.count(func() { s.hungUp++ })
	}
}

// do makes a request, and checks how long it takes and what its error says.
func (s *stage) do(t *testing.T, method string, takes time.Duration, says string) {
	t.Helper()
	person := &Caller{Capabilities: rawjson.Object{{Name: "elicitation", Value: []byte("{}")}}, Ask: func(context.Context, string, rawjson.Object) (json.RawMessage, error) {
		time.Sleep(10 * time.Minute)
		return []byte("{}"), nil
	}}
	began := time.Now()
	if _, err := s.Request(t.Context(), person, method, nil); time.Since(began) != takes || !strings.Contains(fmt.Sprint(err), says) {
		t.Errorf("after %v: %v; want %q after %v", time.Since(began), err, says, takes)
	}
}

func (s *stage) after(t *testing.T, wait time.Duration, want string) {
	t.Helper()
	time.Sleep(wait)
	synctest.Wait()
	status, _ := s.Status()
	s.count(func() {
		if got := fmt.Sprintf("%s, dials %v, %d lists, %d stops", status, s.dials, s.lists, s.hungUp); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	})
}

func TestTiming(t *testing.T) {
	const fine = "<nil>"
	onStage(t, "a failed start is retried, and then remembered", config.Entry{}, func(t *testing.T, s *stage) {
		s.broken = errors.New("it exited")
		s.do(t, "work", 3500*time.Millisecond, "it exited")
		s.after(t, 29*time.Second, "failed, dials [0s 500ms 1.5s 3.5s], 0 lists, 0 stops")
		s.do(t, "work", 0, "it exited")
		s.broken = nil
		time.Sleep(time.Second)
		s.do(t, "work", 0, fine)
	})
	onStage(t, "a hopeless start is not", config.Entry{}, func(t *testing.T, s *stage) {
		s.broken = &spawnError{errors.New("not executable")}
		s.do(t, "work", 0, "not executable")
	})
	onStage(t, "a slow start goes on", config.Entry{}, func(t *testing.T, s *stage) {
		s.slow = 55 * time.Second
		s.do(t, "work", 45*time.Second, "still starting")
		s.do(t, "work", 10*time.Second, fine)
		s.after(t, 0, "connected, dials [0s], 1 lists, 0 stops")
	})
	onStage(t, "an idle server stops only until it is called", config.Entry{}, func(t *testing.T, s *stage) {
		_, _ = s.Listing(t.Context(), nil)
		s.after(t, 9*time.Minute, "connected, dials [0s], 1 lists, 0 stops")
		s.after(t, time.Minute, "disconnected, dials [0s], 1 lists, 1 stops")
		s.do(t, "work", 0, fine)
		s.after(t, 1000*time.Hour, "connected, dials [0s 10m0s], 2 lists, 1 stops")
	})
	onStage(t, "no clock runs while a person is asked", config.Entry{IdleTimeoutMs: new(config.Amount(1000))}, func(t *testing.T, s *stage) {
		s.do(t, "ask", 10*time.Minute, fine)
		s.do(t, "hang", time.Minute, "timed out after 1m0s")
		s.after(t, time.Second, "disconnected, dials [0s], 1 lists, 1 stops")
	})
	onStage(t, "a list lasts as long as the server says", config.Entry{}, func(t *testing.T, s *stage) {
		s.ttl = "5000"
		for range 4 {
			_, _ = s.Listing(t.Context(), nil)
			time.Sleep(2 * time.Second)
		}
		s.after(t, 0, "connected, dials [0s], 2 lists, 0 stops")
	})
}
