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
	"github.com/phi/phi/lazypool/internal/wait"
	"github.com/phi/phi/lazypool/rpc"
)

// A memoryServer is a pool's one server, which lives in memory so that its
// clock can be a fake one. The gateway's tests use real processes.
type memoryServer struct {
	*Server
	startTakes time.Duration
	startError error
	stopTakes  time.Duration
	ttlMs      string

	mu    sync.Mutex // guards the rest
	dials []time.Duration
	lists int
	stops int
}

func withMemoryServer(t *testing.T, name string, entry config.Entry, test func(*testing.T, *memoryServer)) {
	t.Run(name, func(t *testing.T) {
		home := t.TempDir()
		synctest.Test(t, func(t *testing.T) {
			pool := New(Options{Home: home, Patience: 45 * time.Second})
			defer pool.Close()
			s := &memoryServer{ttlMs: "null"}
			began := time.Now()
			pool.dial = func(ctx context.Context, a *attempt) (func(), error) {
				s.locked(func() { s.dials = append(s.dials, time.Since(began)) })
				if !wait.Sleep(ctx, s.startTakes) || s.startError != nil {
					return nil, errors.Join(s.startError, context.Cause(ctx))
				}
				return s.link(a.session.Peer), nil
			}
			entry.Command = config.Words{"unused"}
			s.configure(pool, entry)
			test(t, s)
		})
	})
}

func (s *memoryServer) configure(pool *Pool, entry config.Entry) {
	pool.Configure([]*config.Server{entry.Settle("s")})
	s.Server = pool.Server("s")
}

func (s *memoryServer) locked(do func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	do()
}

func (s *memoryServer) link(near *rpc.Peer) (hangUp func()) {
	far := rpc.NewPeer()
	near.Send = sendTo(far)
	far.Send = sendTo(near)
	far.Serve = func(ctx context.Context, m rpc.Message) (json.RawMessage, error) {
		switch m.Method {
		case "initialize":
			return []byte(`{"protocolVersion": "2025-11-25", "capabilities": {"tools": {}}}`), nil
		case "tools/list":
			s.locked(func() { s.lists++ })
			return []byte(`{"tools": [], "ttlMs": ` + s.ttlMs + `}`), nil
		case "ask":
			return far.Call(ctx, Elicit, nil, nil)
		case "hang":
			<-ctx.Done()
		case "slow":
			wait.Sleep(ctx, 20*time.Second)
			return []byte(`{}`), nil
		case "work":
			return []byte(`{}`), nil
		}
		return nil, &rpc.Error{Code: -32601, Message: "no such method"}
	}
	return func() {
		far.Close(net.ErrClosed)
		time.Sleep(s.stopTakes)
		s.locked(func() { s.stops++ })
	}
}

func sendTo(peer *rpc.Peer) func(context.Context, rpc.Message) error {
	return func(_ context.Context, m rpc.Message) error {
		peer.Receive(context.Background(), m)
		return nil
	}
}

// slowPerson takes ten minutes over each question.
var slowPerson = &Caller{
	Capabilities: rawjson.Object{rawjson.Field("elicitation", []byte("{}"))},
	Ask: func(context.Context, string, rawjson.Object) (json.RawMessage, error) {
		time.Sleep(10 * time.Minute)
		return []byte("{}"), nil
	},
}

// noError is what request's says is for a request that succeeds.
const noError = "<nil>"

// request makes one, and checks how long it takes and what its error says.
func (s *memoryServer) request(t *testing.T, method string, takes time.Duration, says string) Reply {
	t.Helper()
	began := time.Now()
	reply, err := s.Request(t.Context(), slowPerson, method, nil)
	if time.Since(began) != takes || !strings.Contains(fmt.Sprint(err), says) {
		t.Errorf("after %v: %v; want %q after %v", time.Since(began), err, says, takes)
	}
	return reply
}

// after waits, and checks how the server stands and what has been done to it.
func (s *memoryServer) after(t *testing.T, wait time.Duration, want string) {
	t.Helper()
	time.Sleep(wait)
	synctest.Wait()
	status, _ := s.Status()
	s.locked(func() {
		if got := fmt.Sprintf("%s, dials %v, %d lists, %d stops", status, s.dials, s.lists, s.stops); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	})
}
