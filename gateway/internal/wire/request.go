package wire

import (
	"encoding/json"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/phi/phi/catalog/rawjson"
	"github.com/phi/phi/lazypool/rpc"
)

// nullID answers a message whose own id cannot be read.
var nullID = json.RawMessage("null")

// decode reads a host's message, or returns the error that answers it.
func decode(raw []byte) (rpc.Message, *rpc.Error) {
	m, err := rpc.Parse(raw)
	if err != nil && !json.Valid(raw) {
		return m, &rpc.Error{Code: mcp.PARSE_ERROR, Message: "not JSON: " + err.Error()}
	}
	if err != nil {
		return m, &rpc.Error{Code: mcp.INVALID_REQUEST, Message: "expected one JSON-RPC message: " + err.Error()}
	}
	isRequest := m.Method != "" && m.ID != nil
	if kind := rawjson.KindOf(m.ID); isRequest && kind != "string" && kind != "number" {
		return m, &rpc.Error{Code: mcp.INVALID_REQUEST, Message: "a request's id must be a string or a number"}
	}
	return m, nil
}

// A request is a host's message with its params opened.
type request struct {
	rpc.Message
	params rawjson.Object
	meta   rawjson.Object

	// A modern host gives these with every request.
	version      string
	capabilities rawjson.Object
}

func openRequest(m rpc.Message) request {
	params := rawjson.SplitObject(m.Params)
	meta := params.Object("_meta")
	return request{
		Message:      m,
		params:       params,
		meta:         meta,
		version:      meta.Text(mcp.MetaKeyProtocolVersion),
		capabilities: meta.Object(mcp.MetaKeyClientCapabilities),
	}
}

func (r request) is(method mcp.MCPMethod) bool { return r.Method == string(method) }

func (r request) modern() bool { return mcp.IsModernProtocol(r.version) }

// hasBadMeta reports whether a modern request has an unknown version, or lacks its capabilities.
func (r request) hasBadMeta() bool {
	return r.modern() && (!mcp.IsValidProtocolVersion(r.version) || r.capabilities == nil)
}
