// Package wire serves tools to hosts of both protocol eras, on a pair of
// streams ([Server.Stdio]) or over HTTP ([Server.HTTP]).
//
// mcp-go's server answers the handshake, the lists and what is unknown. Calls
// go round it, and its transports are not used: they let five slow calls block
// the rest, send progress after the result, answer cancelled requests, cannot
// return a result's bytes as they came, and accept a foreign Origin.
package wire

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"reflect"
	"sync"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"github.com/phi/phi/catalog/rawjson"
	"github.com/phi/phi/lazypool"
	"github.com/phi/phi/lazypool/rpc"
)

// An Offer is what a host is shown.
type Offer struct {
	Tools        []mcp.Tool
	Instructions string
}

// A Server serves an Offer. Set its fields, then call Stdio or HTTP once.
type Server struct {
	// Offer returns the same pointer while it is unchanged.
	Offer func() *Offer
	// Call answers the parameters of a tools/call with its result.
	Call         func(ctx context.Context, caller *lazypool.Caller, params rawjson.Object) rawjson.Object
	RootsChanged func()
	// Home is the state folder, where instances leave tickets for one another.
	Home string

	life    context.Context
	closing context.Context // ends when no new work is taken
	close   context.CancelFunc
	working sync.WaitGroup

	mu       sync.Mutex // guards the rest
	offer    *Offer
	protocol *server.MCPServer
	changed  chan struct{} // closed and replaced when the tools change
	parked   map[string]*suspension
}

// begin starts the server's own work. end stops it and waits for it.
func (s *Server) begin() (end func()) {
	life, cancel := context.WithCancel(context.Background())
	s.life, s.changed, s.parked = life, make(chan struct{}), map[string]*suspension{}
	s.closing, s.close = context.WithCancel(life)
	s.current()
	s.working.Go(func() {
		for tick := time.Tick(500 * time.Millisecond); ; {
			select {
			case <-tick:
				s.current()
			case <-life.Done():
				return
			}
		}
	})
	return func() {
		cancel()
		s.working.Wait()
	}
}

// current returns mcp-go's server for the present offer, and what tells of the next change.
func (s *Server) current() (*server.MCPServer, <-chan struct{}) {
	s.mu.Lock()
	defer s.mu.Unlock()
	offer := s.Offer()
	if offer == s.offer {
		return s.protocol, s.changed
	}
	if s.offer != nil && !reflect.DeepEqual(offer.Tools, s.offer.Tools) {
		close(s.changed)
		s.changed = make(chan struct{})
	}
	s.offer = offer
	s.protocol = server.NewMCPServer("phi", lazypool.Version(), server.WithToolCapabilities(true), server.WithInstructions(offer.Instructions))
	for _, tool := range offer.Tools {
		s.protocol.AddTool(tool, nil) // calls never reach it
	}
	return s.protocol, s.changed
}

// A conn is a conversation with one host: a stdio stream, a legacy HTTP
// session, or one modern HTTP request.
type conn struct {
	*Server
	peer *rpc.Peer
	id   string

	state        sync.Mutex     // guards the rest
	capabilities rawjson.Object // as declared by initialize
	initialized  bool
}

func (s *Server) connect(send func(context.Context, rpc.Message) error) *conn {
	c := &conn{Server: s, peer: rpc.NewPeer(), id: rand.Text()}
	c.peer.Send, c.peer.Serve = send, c.serve
	c.peer.Notice = func(m rpc.Message) {
		if m.Method == string(mcp.MethodNotificationRootsListChanged) {
			s.RootsChanged()
		}
	}
	return c
}

// receive notes a handshake before the next message is read, since a host need not wait for its answer.
func (c *conn) receive(ctx context.Context, m rpc.Message) <-chan struct{} {
	if m.Method == string(mcp.MethodInitialize) {
		params, _ := rawjson.ParseObject(m.Params)
		c.state.Lock()
		c.capabilities, c.initialized = params.Object("capabilities"), true
		c.state.Unlock()
	}
	return c.peer.Receive(ctx, m)
}

func (c *conn) serve(ctx context.Context, m rpc.Message) (json.RawMessage, error) {
	params, _ := rawjson.ParseObject(m.Params)
	meta := params.Object("_meta")
	version := meta.Text(mcp.MetaKeyProtocolVersion)
	modern := mcp.IsModernProtocol(version)
	switch {
	case modern && (!mcp.IsValidProtocolVersion(version) || meta.Object(mcp.MetaKeyClientCapabilities) == nil):
		m.Params = rawjson.Object{{Name: "_meta", Value: meta.JSON()}}.JSON() // mcp-go words the refusal
	case m.Method == string(mcp.MethodToolsCall) && modern:
		return c.callModern(ctx, params, meta)
	case m.Method == string(mcp.MethodToolsCall):
		return c.Call(ctx, c.legacyCaller(ctx, meta), params).JSON(), nil
	case m.Method == string(mcp.MethodSubscriptionsListen) && modern:
		return c.listen(ctx, m.ID, params)
	}
	protocol, _ := c.current()
	m.ID = []byte("0") // the peer answers with the id's own bytes
	raw, err := json.Marshal(protocol.HandleMessage(ctx, m.Line()))
	if err != nil {
		return nil, err
	}
	answer, err := rpc.Parse(raw)
	if answer.Error != nil {
		return nil, answer.Error
	}
	return answer.Result, err
}

func (c *conn) legacyCaller(ctx context.Context, meta rawjson.Object) *lazypool.Caller {
	c.state.Lock()
	defer c.state.Unlock()
	return &lazypool.Caller{
		Host: c.id, Capabilities: c.capabilities, Progress: c.reporter(ctx, meta),
		Ask: func(asking context.Context, method string, params rawjson.Object) (json.RawMessage, error) {
			asking, release := alongside(asking, ctx)
			defer release()
			return c.peer.Call(asking, method, params, nil)
		},
	}
}

// reporter returns what sends a request's progress, or nil if the host wants none.
func (c *conn) reporter(ctx context.Context, meta rawjson.Object) func(rawjson.Object) {
	token := meta.Get("progressToken")
	if rawjson.KindOf(token) == "null" {
		return nil
	}
	return func(report rawjson.Object) {
		if ctx.Err() == nil {
			_ = c.peer.Notify(ctx, string(mcp.MethodNotificationProgress), report.With("progressToken", token))
		}
	}
}

// announce tells a host of each change to the tools, until ctx ends.
func (c *conn) announce(ctx context.Context, changed <-chan struct{}, params rawjson.Object) {
	for {
		select {
		case <-changed:
			_, changed = c.current()
			c.state.Lock()
			listening := c.initialized || params != nil
			c.state.Unlock()
			if listening {
				_ = c.peer.Notify(ctx, string(mcp.MethodNotificationToolsListChanged), params)
			}
		case <-ctx.Done():
			return
		}
	}
}

// listen serves a modern host's subscription.
func (c *conn) listen(ctx context.Context, id json.RawMessage, params rawjson.Object) (json.RawMessage, error) {
	tag := rawjson.Object{{Name: "_meta", Value: rawjson.Object{{Name: mcp.MetaKeySubscriptionID, Value: id}}.JSON()}}
	granted := rawjson.Object{}
	if string(params.Object("notifications").Get("toolsListChanged")) == "true" {
		granted = granted.With("toolsListChanged", []byte("true"))
	}
	_, changed := c.current()
	if err := c.peer.Notify(ctx, mcp.MethodNotificationSubscriptionsAcknowledged, tag.With("notifications", granted.JSON())); err != nil {
		return nil, err
	}
	if len(granted) > 0 {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		defer context.AfterFunc(c.closing, cancel)()
		c.announce(ctx, changed, tag)
	}
	return complete(tag), nil
}

// complete marks a result as a modern host expects.
func complete(result rawjson.Object) json.RawMessage { return stamp(result, "complete") }

func stamp(result rawjson.Object, kind string) json.RawMessage {
	info := rawjson.Object{{Name: "name", Value: rawjson.Quote("phi")}, {Name: "version", Value: rawjson.Quote(lazypool.Version())}}
	return result.With("resultType", rawjson.Quote(kind)).With("_meta", result.Object("_meta").With(mcp.MetaKeyServerInfo, info.JSON()).JSON()).JSON()
}

// decode reads a host's message, or returns the answer to what is none.
func decode(raw []byte) (rpc.Message, *rpc.Error) {
	m, err := rpc.Parse(raw)
	switch kind := rawjson.KindOf(m.ID); {
	case err != nil && !json.Valid(raw):
		return m, &rpc.Error{Code: mcp.PARSE_ERROR, Message: "not JSON: " + err.Error()}
	case err != nil:
		return m, &rpc.Error{Code: mcp.INVALID_REQUEST, Message: "expected one JSON-RPC message: " + err.Error()}
	case m.Method != "" && m.ID != nil && kind != "string" && kind != "number":
		return m, &rpc.Error{Code: mcp.INVALID_REQUEST, Message: "a request's id must be a string or a number"}
	}
	return m, nil
}

var errHostGone = errors.New("the host has gone")
