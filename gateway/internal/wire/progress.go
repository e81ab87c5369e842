package wire

import (
	"context"
	"encoding/json"
	"sync"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/phi/phi/catalog/rawjson"
	"github.com/phi/phi/lazypool/rpc"
)

// A progressRelay sends a call's progress with the request that it is attached
// to. Reports are dropped while it is attached to none, so none follows a result.
type progressRelay struct {
	mu    sync.Mutex // guards the rest, and is held while a report is sent
	ctx   context.Context
	peer  *rpc.Peer
	token json.RawMessage
}

// progressToken returns nil if the host wants no progress for the request.
func (r request) progressToken() json.RawMessage {
	token := r.meta.Get("progressToken")
	if rawjson.KindOf(token) == "null" {
		return nil
	}
	return token
}

// forCaller returns the Progress of a caller that starts with the request r.
func (p *progressRelay) forCaller(r request) func(rawjson.Object) {
	if r.progressToken() == nil {
		return nil
	}
	return p.report
}

func (p *progressRelay) attach(ctx context.Context, peer *rpc.Peer, r request) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.ctx = ctx
	p.peer = peer
	p.token = r.progressToken()
}

// detach returns once no report is on its way.
func (p *progressRelay) detach() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.token = nil
}

func (p *progressRelay) report(report rawjson.Object) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.token == nil || p.ctx.Err() != nil {
		return
	}
	_ = p.peer.Notify(p.ctx, string(mcp.MethodNotificationProgress), report.With("progressToken", p.token))
}
