package wire

import (
	"context"
	"encoding/json"

	"github.com/phi/phi/catalog/rawjson"
	"github.com/phi/phi/lazypool"
)

// serveLegacy serves a legacy host's request. Each question is a request of phi's own.
func (c *conn) serveLegacy(ctx context.Context, r request, handle Handler) (json.RawMessage, error) {
	progress := new(progressRelay)
	progress.attach(ctx, c.peer, r)
	defer progress.detach()

	caller := &lazypool.Caller{
		Host:         c.id,
		Capabilities: c.legacyCapabilities(),
		Progress:     progress.forCaller(r),
		Ask: func(asking context.Context, method string, params rawjson.Object) (json.RawMessage, error) {
			asking, release := onResponseOf(ctx, asking)
			defer release()
			return c.peer.Call(asking, method, params, nil)
		},
		Notify: func(method string, params rawjson.Object) {
			if c.peer.Err() == nil {
				_ = c.peer.Notify(context.WithoutCancel(ctx), method, params) // the call may be over
			}
		},
	}
	result, err := handle(ctx, caller, r.params)
	if err != nil {
		return nil, err
	}
	return result.JSON(), nil
}

func (c *conn) legacyCapabilities() rawjson.Object {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.capabilities
}
