package lazypool

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"net"
	"sync"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/phi/phi/catalog/rawjson"
	"github.com/phi/phi/lazypool/internal/link"
	"github.com/phi/phi/lazypool/rpc"
)

// A guest is one connection to the background phi. Once attached, it is a
// legacy MCP server to its caller, and holds a run of the real one.
type guest struct {
	*background
	peer     *rpc.Peer
	id       string
	watching sync.WaitGroup

	mu           sync.Mutex // guards the rest
	run          *run
	capabilities rawjson.Object
	listed       bool
}

func (b *background) host(ctx context.Context, conn net.Conn) {
	g := &guest{background: b, peer: rpc.NewPeer(), id: rand.Text()}
	g.peer.Serve = g.serve
	stream := link.NewStream(g.peer, conn, time.Minute)
	defer context.AfterFunc(g.peer.Life(), func() { _ = conn.Close() })()
	// On the way out the caller gets a moment to hear its last answer.
	defer context.AfterFunc(ctx, func() { _ = conn.SetReadDeadline(time.Now().Add(3 * time.Second)) })()
	g.peer.Close(stream.Read(conn, func([]byte) {}))
	_ = conn.Close()
	g.peer.Drain(time.Minute)
	g.watching.Wait()
}

func (g *guest) serve(ctx context.Context, m rpc.Message) (json.RawMessage, error) {
	params, _ := rawjson.ParseObject(m.Params)
	g.mu.Lock()
	r, listed := g.run, g.listed
	if m.Method == string(mcp.MethodInitialize) {
		g.capabilities = params.Object("capabilities")
	}
	g.listed = listed || m.Method == string(mcp.MethodToolsList)
	caller := &Caller{Host: g.id, Capabilities: g.capabilities}
	g.mu.Unlock()

	switch {
	case m.Method == methodStatus:
		return g.status()
	case m.Method == methodStop:
		g.resign()
		g.pool.Close()
		g.quit()
		return []byte("{}"), nil
	case m.Method == methodAttach && r == nil:
		return g.attach(ctx, m.Params)
	case r == nil:
		return nil, &rpc.Error{Code: mcp.INVALID_REQUEST, Message: "attach first"}
	case m.Method == string(mcp.MethodInitialize):
		return greeting(ctx, r)
	case m.Method == string(mcp.MethodToolsList):
		return toolList(ctx, r, listed), nil
	}
	return g.relay(ctx, r, caller, m.Method, params)
}

func (g *guest) attach(ctx context.Context, params json.RawMessage) (json.RawMessage, error) {
	var a attachment
	err := json.Unmarshal(params, &a)
	if a.Build > g.build {
		g.resign()
		return nil, &rpc.Error{Code: codeReplaced, Message: errReplaced.Error()}
	} else if err != nil || a.Entry == nil || len(a.Launch.Command) == 0 {
		return nil, &rpc.Error{Code: mcp.INVALID_PARAMS, Message: "the background phi cannot read this entry; run `phi mcp stop`"}
	}
	g.count(&g.guests, 1)
	s := g.server(a)
	r, err := s.acquire(ctx, nil, true)
	if err != nil {
		g.count(&g.guests, -1)
		if f, ok := errors.AsType[*Failure](err); ok {
			data, _ := json.Marshal(f)
			return nil, &rpc.Error{Code: codeFailure, Message: f.Cause, Data: data}
		}
		return nil, err
	}
	g.mu.Lock()
	g.run = r
	g.mu.Unlock()
	g.pool.mu.Lock()
	defer g.pool.mu.Unlock()
	r.guests++
	reset, changed := s.reset, r.changed
	s.reset = false
	g.watching.Go(func() { g.watch(r, changed) })
	return json.Marshal(map[string]bool{"reset": reset})
}

// watch tells the caller what becomes of its server, and lets go of the run
// when either is gone.
func (g *guest) watch(r *run, changed <-chan struct{}) {
	ctx := g.peer.Life()
	for ended := r.session.Peer.Life().Done(); ctx.Err() == nil; {
		select {
		case <-changed:
			g.pool.mu.Lock()
			changed = r.changed
			g.pool.mu.Unlock()
			_ = g.peer.Notify(ctx, string(mcp.MethodNotificationToolsListChanged), nil)
		case <-ended:
			ended = nil
			g.sayEnded(ctx, r)
		case <-ctx.Done():
		}
	}
	g.pool.mu.Lock()
	r.guests--
	g.pool.mu.Unlock()
	r.release()
	g.count(&g.guests, -1)
}

func (g *guest) sayEnded(ctx context.Context, r *run) {
	cause := r.mask.Apply(r.session.Peer.Err().Error())
	_ = g.peer.Notify(ctx, noticeEnded, rawjson.Object{{Name: "cause", Value: rawjson.Quote(cause)}})
}

func greeting(ctx context.Context, r *run) (json.RawMessage, error) {
	l := r.fresh(ctx, time.Time{})
	capabilities := map[string]struct{}{"tools": {}}
	if l.Resources {
		capabilities["resources"] = struct{}{}
	}
	if l.Prompts {
		capabilities["prompts"] = struct{}{}
	}
	declared, err := json.Marshal(capabilities)
	return rawjson.Object{
		{Name: "protocolVersion", Value: rawjson.Quote(mcp.LATEST_LEGACY_PROTOCOL_VERSION)},
		{Name: "capabilities", Value: declared},
		{Name: "instructions", Value: rawjson.Quote(l.Instructions)},
	}.JSON(), err
}

// toolList answers a caller's first request from memory. It asks again only
// when it doubts that list, so then the server is asked too.
func toolList(ctx context.Context, r *run, again bool) json.RawMessage {
	var since time.Time
	if again {
		since = time.Now()
	}
	var definitions []json.RawMessage
	for _, tool := range r.fresh(ctx, since).Tools {
		definitions = append(definitions, tool.Definition)
	}
	list := rawjson.Object{{Name: "tools", Value: rawjson.Array(definitions...)}}
	r.server.pool.mu.Lock()
	defer r.server.pool.mu.Unlock()
	if r.ttl > 0 {
		list = list.With("ttlMs", rawjson.Number(r.ttl.Milliseconds()))
	}
	return list.JSON()
}

func (g *guest) relay(ctx context.Context, r *run, caller *Caller, method string, params rawjson.Object) (json.RawMessage, error) {
	g.count(&g.calls, 1)
	defer g.count(&g.calls, -1)
	caller.Ask = func(ctx context.Context, method string, params rawjson.Object) (json.RawMessage, error) {
		return g.peer.Call(ctx, method, params, nil)
	}
	if token := params.Object("_meta").Get("progressToken"); token != nil {
		caller.Progress = func(report rawjson.Object) {
			_ = g.peer.Notify(ctx, "notifications/progress", report.With("progressToken", token))
		}
	}
	g.pool.mu.Lock()
	r.called = true
	g.pool.mu.Unlock()
	result, err := r.session.Request(ctx, caller, method, params, 0)
	if err != nil && r.session.Peer.Err() != nil {
		g.sayEnded(ctx, r) // so that the caller sees a crash, not an answer
		<-ctx.Done()
	}
	return result.JSON(), err
}
