package corpus

import (
	"context"
	"encoding/json"
	"io"
	"net"
)

// Accepted is what a server of the corpus answers to any call.
const Accepted = "The server accepted the call."

// Dial starts a stand-in for the server in this process. It lists the tools byte for byte, and runs none of them.
func (s Server) Dial(context.Context) (io.ReadWriteCloser, error) {
	client, server := net.Pipe()
	go s.serve(server)
	return client, nil
}

func (s Server) serve(conn net.Conn) {
	defer func() { _ = conn.Close() }()
	in := json.NewDecoder(conn)
	out := json.NewEncoder(conn)
	out.SetEscapeHTML(false)
	for {
		var request struct {
			ID     json.RawMessage
			Method string
		}
		if in.Decode(&request) != nil {
			return
		}
		if request.ID == nil {
			continue
		}
		key, value := s.answer(request.Method)
		if out.Encode(object{"jsonrpc": "2.0", "id": request.ID, key: value}) != nil {
			return
		}
	}
}

type object = map[string]any

// answer returns the "result" or the "error" for a request.
func (s Server) answer(method string) (key string, value object) {
	switch method {
	case "initialize":
		return "result", object{
			"protocolVersion": "2025-06-18",
			"capabilities":    object{"tools": object{}},
			"serverInfo":      object{"name": s.Name, "version": "1"},
		}
	case "tools/list":
		return "result", object{"tools": s.Tools}
	case "tools/call":
		return "result", object{"content": []object{{"type": "text", "text": Accepted}}}
	}
	return "error", object{"code": -32601, "message": "Method not found"}
}
