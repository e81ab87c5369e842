// Package sdkhost is an MCP host for tests, made with the official Go SDK, so
// that phi is tried against code that its authors did not write. Its main type is [Host].
package sdkhost

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/oauth2"
)

// The last protocol version with initialize, and the first without.
const (
	Legacy = "2025-11-25"
	Modern = "2026-07-28"
)

// Versions has a protocol version of each kind.
var Versions = []string{Legacy, Modern}

// Arguments for the fake server's tool "ask".
const (
	Elicitation = `{"method": "elicitation/create", "params": {"message": "Which?", ` +
		`"requestedSchema": {"type": "object", "properties": {"decision": {"type": "string"}}}}}`
	Sampling = `{"method": "sampling/createMessage", "params": {"maxTokens": 5, ` +
		`"messages": [{"role": "user", "content": {"type": "text", "text": "hi"}}]}}`
	Roots = `{"method": "roots/list", "params": {}}`
)

// Root is the one root of every Host.
const Root = "file:///the/root"

// A Host is connected to phi until the test ends.
type Host struct {
	*sdk.ClientSession
	tb testing.TB
}

// Connect fails the test unless phi agrees to the protocol version. opts may be nil.
func Connect(tb testing.TB, version string, transport sdk.Transport, opts *sdk.ClientOptions) Host {
	tb.Helper()
	client := sdk.NewClient(&sdk.Implementation{Name: "test", Version: "1"}, opts)
	client.AddRoots(&sdk.Root{URI: Root}) //nolint:staticcheck // hosts still use roots
	session, err := client.Connect(tb.Context(), transport, &sdk.ClientSessionOptions{ProtocolVersion: version})
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() { _ = session.Close() })
	if agreed := session.InitializeResult().ProtocolVersion; agreed != version {
		tb.Fatalf("the protocol version is %s, want %s", agreed, version)
	}
	return Host{ClientSession: session, tb: tb}
}

// Use runs one of the three tools, and returns its text, after "error: " if it failed.
// A block that is no text appears as its Go type.
func (h Host) Use(tool, format string, args ...any) string {
	arguments := json.RawMessage(fmt.Sprintf(format, args...))
	result, err := h.CallTool(h.tb.Context(), &sdk.CallToolParams{Name: tool, Arguments: arguments})
	if err != nil {
		return "protocol error: " + err.Error()
	}
	var texts []string
	for _, content := range result.Content {
		text := fmt.Sprintf("%T", content)
		if block, ok := content.(*sdk.TextContent); ok {
			text = block.Text
		}
		texts = append(texts, text)
	}
	if result.IsError {
		return "error: " + strings.Join(texts, "\n")
	}
	return strings.Join(texts, "\n")
}

// Call is Use for an mcp_call to "server/tool".
func (h Host) Call(name, args string) string {
	return h.Use("mcp_call", `{"tool": %q, "args": %s}`, name, args)
}

// Answering returns options for a host that samples, and fills in a form's field
// "decision" with what decide returns. If that is "", it declines.
func Answering(decide func() string) *sdk.ClientOptions {
	elicit := func(_ context.Context, r *sdk.ElicitRequest) (*sdk.ElicitResult, error) {
		decision := decide()
		if decision == "" {
			return &sdk.ElicitResult{Action: "decline"}, nil
		}
		content := map[string]any{"decision": decision, "message": r.Params.Message}
		return &sdk.ElicitResult{Action: "accept", Content: content}, nil
	}
	return &sdk.ClientOptions{ElicitationHandler: elicit, CreateMessageHandler: sample}
}

//nolint:staticcheck // hosts still sample
func sample(context.Context, *sdk.CreateMessageRequest) (*sdk.CreateMessageResult, error) {
	return &sdk.CreateMessageResult{Role: "assistant", Model: "m", Content: &sdk.TextContent{Text: "sampled"}}, nil
}

// Bearer adds a token to each request.
func Bearer(token string) *oauth2.Transport {
	return &oauth2.Transport{Source: oauth2.StaticTokenSource(&oauth2.Token{AccessToken: token})}
}

// OverHTTP is the transport to a phi that serves at address.
func OverHTTP(address, token string) sdk.Transport {
	client := &http.Client{Transport: Bearer(token)}
	return &sdk.StreamableClientTransport{Endpoint: address, HTTPClient: client, MaxRetries: -1}
}
