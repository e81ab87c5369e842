// Package session speaks MCP to one server, in either era, over whatever link
// its peer is given. Its main type is [Session]. Callers see one protocol: a
// request, its progress, and questions put to a callback.
package session

import (
	"context"
	"encoding/json"
	"fmt"
	"runtime/debug"
	"slices"
	"sync"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/phi/phi/catalog/rawjson"
	"github.com/phi/phi/lazypool/rpc"
)

// maxRounds bounds how often a modern server may send one request back for input.
const maxRounds = 32

// Version returns phi's version, as the Go toolchain recorded it.
var Version = sync.OnceValue(func() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, module := range append(info.Deps, &info.Main) {
			if module.Path == "github.com/phi/phi" && module.Version != "(devel)" && module.Version != "" {
				return module.Version
			}
		}
	}
	return "devel"
})

var clientInfo = sync.OnceValue(func() json.RawMessage {
	return rawjson.Object{{Name: "name", Value: rawjson.Quote("phi")}, {Name: "version", Value: rawjson.Quote(Version())}}.JSON()
})

// A Session is one conversation with a server.
type Session struct {
	Peer *rpc.Peer

	// ToolsChanged receives a token when the server says that its tools have changed.
	ToolsChanged chan struct{}

	// Set by Open.
	version      string
	capabilities mcp.ServerCapabilities
	instructions string

	owner *Caller // is asked what concerns no call; nil if many share the session

	mu        sync.Mutex // guards the rest
	flights   []*flight
	changedAt time.Time
}

// New returns a session whose Peer still needs a link. The owner is asked the
// questions that belong to no call; if nil, they are declined.
func New(owner *Caller) *Session {
	s := &Session{Peer: rpc.NewPeer(), ToolsChanged: make(chan struct{}, 1), owner: owner}
	s.Peer.Serve, s.Peer.Notice = s.serve, s.notice
	return s
}

func (s *Session) notice(m rpc.Message) {
	if m.Method == string(mcp.MethodNotificationToolsListChanged) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.changedAt = time.Now()
		select {
		case s.ToolsChanged <- struct{}{}:
		default:
		}
	}
}

// ChangedAt returns when the server last said that its tools had changed.
func (s *Session) ChangedAt() time.Time {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.changedAt
}

// Modern reports whether the server speaks the stateless era.
func (s *Session) Modern() bool { return mcp.IsModernProtocol(s.version) }

// A TimeoutError reports a request that got neither answer nor progress in time.
type TimeoutError struct{ After time.Duration }

func (e *TimeoutError) Error() string { return fmt.Sprintf("timed out after %s", e.After) }

// Request asks the server on behalf of a caller. The timeout (0 for none)
// restarts on progress and waits while the caller is being asked something.
func (s *Session) Request(ctx context.Context, caller *Caller, method string, params rawjson.Object, timeout time.Duration) (rawjson.Object, error) {
	ctx, f := s.takeOff(ctx, caller, timeout)
	defer s.land(f)
	params = s.stamp(params, caller)
	for range maxRounds {
		raw, err := s.Peer.Call(ctx, method, params, f.progress)
		if err != nil {
			if ctx.Err() != nil {
				err = context.Cause(ctx)
			}
			return nil, err
		}
		result, err := rawjson.ParseObject(raw)
		if err != nil {
			return nil, fmt.Errorf("its result is no object: %w", err)
		}
		if !s.Modern() || result.Text("resultType") != "input_required" {
			return result, nil
		}
		answers, err := f.askAll(ctx, result.Object("inputRequests"))
		if err != nil {
			return nil, err
		}
		params = params.With("inputResponses", answers).With("requestState", result.Get("requestState"))
	}
	return nil, fmt.Errorf("it asked for more input %d times over", maxRounds)
}

// stamp adds what a modern server needs with every request.
func (s *Session) stamp(params rawjson.Object, caller *Caller) rawjson.Object {
	if !s.Modern() {
		return params
	}
	return params.With("_meta", params.Object("_meta").
		With(mcp.MetaKeyProtocolVersion, rawjson.Quote(s.version)).
		With(mcp.MetaKeyClientInfo, clientInfo()).
		With(mcp.MetaKeyClientCapabilities, caller.relayed().JSON()).JSON())
}

// Subscribe asks a modern server to report changes to its tools. It returns
// when the server, or ctx, ends the subscription.
func (s *Session) Subscribe(ctx context.Context) error {
	if !s.Modern() || s.capabilities.Tools == nil || !s.capabilities.Tools.ListChanged {
		return &rpc.Error{Code: mcp.METHOD_NOT_FOUND, Message: "nothing to subscribe to"}
	}
	params := rawjson.Object{{Name: "notifications", Value: []byte(`{"toolsListChanged":true}`)}}
	_, err := s.Peer.Call(ctx, string(mcp.MethodSubscriptionsListen), s.stamp(params, &Caller{}), nil)
	return err
}

// A flight is a request under way.
type flight struct {
	caller *Caller
	life   context.Context
	cancel context.CancelCauseFunc

	mu      sync.Mutex // guards the rest
	timeout time.Duration
	timer   *time.Timer
	paused  int // questions that it waits for
}

type flightKey struct{}

func (s *Session) takeOff(ctx context.Context, caller *Caller, timeout time.Duration) (context.Context, *flight) {
	f := &flight{caller: caller, timeout: timeout}
	f.life, f.cancel = context.WithCancelCause(ctx)
	if timeout > 0 {
		f.timer = time.AfterFunc(timeout, func() { f.cancel(&TimeoutError{timeout}) })
	}
	if caller != nobody {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.flights = append(s.flights, f)
	}
	return context.WithValue(f.life, flightKey{}, f), f
}

func (s *Session) land(f *flight) {
	f.pause(1)
	f.cancel(nil)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.flights = slices.DeleteFunc(s.flights, func(other *flight) bool { return other == f })
}

// pause adds to the reasons for the clock to stand, and restarts it if there are none.
func (f *flight) pause(delta int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.paused += delta; f.timer != nil && f.paused > 0 {
		f.timer.Stop()
	} else if f.timer != nil {
		f.timer.Reset(f.timeout)
	}
}

func (f *flight) progress(report rawjson.Object) {
	f.pause(0)
	if f.caller.Progress != nil {
		f.caller.Progress(report)
	}
}
