package wire

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"sync"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/phi/phi/catalog/rawjson"
	"github.com/phi/phi/lazypool"
	"github.com/phi/phi/lazypool/rpc"
)

var errHostGone = errors.New("the host has gone")

// A conn is a conversation with one host: a pair of streams, a legacy HTTP
// session, or one modern HTTP request.
type conn struct {
	server *Server
	peer   *rpc.Peer
	id     string

	mu            sync.Mutex // guards the rest, which only a legacy host uses
	initialized   bool
	capabilities  rawjson.Object
	listedPrompts bool
}

func (s *Server) newConn(send func(context.Context, rpc.Message) error) *conn {
	c := &conn{server: s, peer: rpc.NewPeer(), id: rand.Text()}
	c.peer.Send = send
	c.peer.Arrived = c.noteHandshake
	c.peer.Serve = c.serve
	c.peer.Notice = c.notice
	return c
}

// noteHandshake reads initialize as it arrives, since a host need not wait for the answer.
func (c *conn) noteHandshake(m rpc.Message) {
	if m.Method != string(mcp.MethodInitialize) {
		return
	}
	params := openRequest(m).params
	c.server.noteHost(params.Object("clientInfo"))
	c.mu.Lock()
	defer c.mu.Unlock()
	c.initialized = true
	c.capabilities = params.Object("capabilities")
}

func (c *conn) notice(m rpc.Message) {
	if m.Method == mcp.MethodNotificationRootsListChanged && c.server.RootsChanged != nil {
		c.server.RootsChanged()
	}
}

// serve routes a request to what answers it.
func (c *conn) serve(ctx context.Context, m rpc.Message) (json.RawMessage, error) {
	r := openRequest(m)
	c.server.lists.requested.Store(true)
	c.server.noteHost(r.meta.Object(mcp.MetaKeyClientInfo))

	handle := c.server.handlerFor(r)
	switch {
	case r.hasBadMeta():
		// mcp-go words the refusal, for which it needs only _meta.
		m.Params = rawjson.Object{rawjson.Field("_meta", r.meta.JSON())}.JSON()
		return c.askLibrary(ctx, m)
	case handle != nil && r.modern():
		return c.serveModern(ctx, r, handle)
	case handle != nil:
		return c.serveLegacy(ctx, r, handle)
	case r.is(mcp.MethodSubscriptionsListen) && r.modern():
		return c.subscribe(ctx, r)
	case r.is(mcp.MethodPromptsList) && c.server.Prompts != nil:
		return c.listPrompts(ctx, m)
	}
	return c.askLibrary(ctx, m)
}

// handlerFor returns the gateway's handler for a request, or nil.
func (s *Server) handlerFor(r request) Handler {
	switch mcp.MCPMethod(r.Method) {
	case mcp.MethodToolsCall:
		return s.callTool
	case mcp.MethodPromptsGet:
		return s.GetPrompt
	case mcp.MethodCompletionComplete:
		return s.Complete
	}
	return nil
}

func (s *Server) callTool(ctx context.Context, caller *lazypool.Caller, params rawjson.Object) (rawjson.Object, error) {
	return s.Call(ctx, caller, params), nil
}

// listPrompts puts the prompts' own bytes into mcp-go's empty list, which has
// the fields that the host's protocol version needs.
func (c *conn) listPrompts(ctx context.Context, m rpc.Message) (json.RawMessage, error) {
	empty, err := c.askLibrary(ctx, m)
	if err != nil {
		return nil, err
	}
	c.mu.Lock()
	c.listedPrompts = true
	c.mu.Unlock()
	prompts := c.server.lists.currentPrompts()
	return rawjson.SplitObject(empty).With("prompts", rawjson.Array(prompts...)).JSON(), nil
}

// askLibrary has mcp-go's server answer a request.
func (c *conn) askLibrary(ctx context.Context, m rpc.Message) (json.RawMessage, error) {
	m.ID = []byte("0") // the peer answers with the real id's own bytes
	response := c.server.lists.currentLibrary().HandleMessage(ctx, m.Line())
	raw, err := json.Marshal(response)
	if err != nil {
		return nil, err
	}
	answer, err := rpc.Parse(raw)
	if answer.Error != nil {
		return nil, answer.Error
	}
	return answer.Result, err
}
