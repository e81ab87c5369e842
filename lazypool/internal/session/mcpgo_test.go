package session

// These tests show the faults of mcp-go's client for which this package does
// its own handshake and lists. When one fails, the library has been mended.

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/client/transport"
	"github.com/mark3labs/mcp-go/mcp"

	"github.com/phi/phi/lazypool/rpc"
)

const (
	plainTool     = `{"name":"plain","inputSchema":{"properties":{"n":{"maximum":12345678901234567890}}}}`
	malformedTool = `{"name":"malformed","inputSchema":{"type":"object","required":true}}`
)

// A libraryTransport lends a rig's server to mcp-go's client.
type libraryTransport struct {
	transport.Interface // its other methods are not called
	peer                *rpc.Peer
}

func (l libraryTransport) SendRequest(
	ctx context.Context, request transport.JSONRPCRequest,
) (*transport.JSONRPCResponse, error) {
	params, _ := json.Marshal(request.Params)
	result, err := l.peer.Call(ctx, request.Method, object(string(params)), nil)
	if refusal, ok := errors.AsType[*rpc.Error](err); ok {
		details := &mcp.JSONRPCErrorDetails{Code: refusal.Code, Message: refusal.Message, Data: refusal.Data}
		return &transport.JSONRPCResponse{Error: details}, nil
	}
	return &transport.JSONRPCResponse{Result: result}, err
}

func (libraryTransport) SendNotification(context.Context, mcp.JSONRPCNotification) error { return nil }

func (r *rig) openWithLibrary(initialize handler) (*client.Client, error) {
	r.handlers["initialize"] = initialize
	library := client.NewClient(libraryTransport{peer: r.Peer})
	_, err := library.Initialize(r.t.Context(), mcp.InitializeRequest{})
	return library, err
}

func (r *rig) listWithLibrary(tools string) (*mcp.ListToolsResult, error) {
	r.handlers["tools/list"] = answers(`{"tools":[` + tools + `]}`)
	library, err := r.openWithLibrary(takesOnly("2025-11-25", ""))
	if err != nil {
		r.t.Fatal(err)
	}
	return library.ListTools(r.t.Context(), mcp.ListToolsRequest{})
}

func TestMCPGo(t *testing.T) {
	withRig(t, "refuses a server over a capability of the wrong type", func(r *rig) {
		_, err := r.openWithLibrary(answers(`{"protocolVersion":"2025-11-25","capabilities":{"tools":[]}}`))
		if _, ok := errors.AsType[*json.UnmarshalTypeError](err); !ok {
			r.t.Error(err)
		}
	})
	withRig(t, "tries no older version", func(r *rig) {
		_, err := r.openWithLibrary(takesOnly("2025-06-18", `{"supported":["2025-06-18"]}`))
		if err == nil || len(r.got("initialize")) != 1 {
			r.t.Error("it tried again:", err)
		}
	})
	withRig(t, "fails a list over one malformed tool", func(r *rig) {
		if _, err := r.listWithLibrary(plainTool + "," + malformedTool); err == nil {
			r.t.Error("it listed them")
		}
	})
	withRig(t, "rewrites a schema", func(r *rig) {
		list, err := r.listWithLibrary(plainTool)
		if err != nil {
			r.t.Fatal(err)
		}
		if relayed, _ := json.Marshal(list.Tools[0]); strings.Contains(string(relayed), "12345678901234567890") {
			r.t.Error("it kept the number")
		}
	})
}
