package session

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"time"

	"github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/client/transport"
	"github.com/mark3labs/mcp-go/mcp"

	"github.com/phi/phi/catalog/rawjson"
	"github.com/phi/phi/lazypool/internal/link"
	"github.com/phi/phi/lazypool/rpc"
)

// probeTimeout is how long a server may be silent on server/discover before it
// is greeted the legacy way.
const probeTimeout = 3 * time.Second

// A Greeting says how to open a session.
type Greeting struct {
	Legacy     bool         // skip the probe for the modern era
	Caller     *Caller      // whose capabilities a legacy server is told
	SetVersion func(string) // tells the link, if it needs to know
}

// Open shakes hands. It reports whether the server is known for legacy, which
// is worth remembering even if the handshake failed: some exit on the probe.
func (s *Session) Open(ctx context.Context, g Greeting) (legacy bool, err error) {
	t := &handshake{peer: s.Peer, setVersion: g.SetVersion}
	result, err := t.run(ctx, g.Caller, g.Legacy, probeTimeout)
	switch {
	case err == nil || ctx.Err() != nil:
	case s.Peer.Err() != nil:
		return !g.Legacy, s.Peer.Err()
	case t.refused && t.unsure != nil:
		return false, t.unsure // a modern server refuses initialize, and only the probe shows that it wants a login
	case t.refused && (g.Legacy || t.silent):
		// It has changed eras, or is modern and was still starting when probed.
		result, err = t.run(ctx, g.Caller, false, time.Hour)
	case !t.initialized:
		// It knows the probe, but names only legacy versions.
		result, err = t.run(ctx, g.Caller, true, 0)
	}
	if err != nil {
		return false, t.explain(ctx, err)
	}
	s.version, s.capabilities, s.instructions = result.ProtocolVersion, result.Capabilities, result.Instructions
	return !s.Modern() && t.unsure == nil, nil
}

// A handshake lends a peer to mcp-go's client, which negotiates the era and
// the version. All later requests go round that client, to stay raw.
type handshake struct {
	peer       *rpc.Peer
	setVersion func(string)

	silent      bool  // the probe got no answer
	unsure      error // why the probe failed, if that says nothing of the era
	initialized bool  // initialize was tried
	refused     bool  // and was answered with an error
	last        error // the last request's failure, which mcp-go would flatten
}

func (t *handshake) run(ctx context.Context, caller *Caller, legacy bool, patience time.Duration) (*mcp.InitializeResult, error) {
	var request mcp.InitializeRequest
	request.Params.ClientInfo = mcp.Implementation{Name: "phi", Version: Version()}
	_ = json.Unmarshal(caller.relayed().JSON(), &request.Params.Capabilities) // what does not parse is not declared
	if legacy {
		request.Params.ProtocolVersion = mcp.LATEST_LEGACY_PROTOCOL_VERSION
	}
	return client.NewClient(t, client.WithDiscoverTimeout(patience)).Initialize(ctx, request)
}

func (t *handshake) explain(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	} else if t.last != nil {
		return t.last
	}
	return err
}

func (t *handshake) SendRequest(ctx context.Context, request transport.JSONRPCRequest) (*transport.JSONRPCResponse, error) {
	raw, err := json.Marshal(request.Params)
	if err != nil {
		return nil, err
	}
	params, _ := rawjson.ParseObject(raw)
	result, err := t.peer.Call(ctx, request.Method, params, nil)
	t.last = err
	refusal, answered := errors.AsType[*rpc.Error](err)
	status, _ := errors.AsType[*link.StatusError](err)
	if request.Method == string(mcp.MethodInitialize) {
		t.initialized, t.refused = true, answered || status != nil && status.Code == http.StatusBadRequest
	} else if t.silent = err != nil && ctx.Err() != nil; err != nil && !answered && !t.silent &&
		(status == nil || status.Code == http.StatusUnauthorized || status.Code >= 500) {
		t.unsure = err
	}
	if answered {
		failure := &mcp.JSONRPCErrorDetails{Code: refusal.Code, Message: refusal.Message}
		_ = json.Unmarshal(refusal.Data, &failure.Data) // there may be none
		return &transport.JSONRPCResponse{Error: failure}, nil
	}
	return &transport.JSONRPCResponse{Result: result}, err
}

func (t *handshake) SendNotification(ctx context.Context, n mcp.JSONRPCNotification) error {
	if n.Method != string(mcp.MethodNotificationInitialized) {
		return nil // the peer does its own cancelling
	}
	return t.peer.Notify(ctx, n.Method, nil)
}

func (t *handshake) SetProtocolVersion(version string) {
	if t.setVersion != nil {
		t.setVersion(version)
	}
}

func (*handshake) Start(context.Context) error                          { return nil }
func (*handshake) SetNotificationHandler(func(mcp.JSONRPCNotification)) {}
func (*handshake) Close() error                                         { return nil }
func (*handshake) GetSessionId() string                                 { return "" } //nolint:revive // mcp-go's name
