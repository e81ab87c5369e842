// Package demo is what `phi mcp demo` shows: a small MCP server ([Serve]), and
// the calls that a model would make of it ([Steps]).
package demo

import (
	"context"
	"encoding/json"
	"io"

	"github.com/invopop/jsonschema"
	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
)

// Serve runs the server on a pair of streams.
func Serve(ctx context.Context, in io.Reader, out io.Writer) error {
	s := server.NewMCPServer("demo", "1")
	tickets := newTracker()
	s.AddTools(
		readOnly(tool("replace_text", "Apply replacements to a text, in order.", replaceText)),
		readOnly(tool("count_words", "Count the words in a text.", countWords)),
		readOnly(tool("add_days", "Give the date and weekday some days from a date.", addDays)),
		readOnly(tool("list_tickets", "List all tickets, as {id, title, state, updated}.", tickets.list)),
		tool("add_label", "Add a label to a ticket.", tickets.addLabel),
	)
	return server.NewStdioServer(s).Listen(ctx, in, out)
}

// tool defines a tool by the function that runs it.
func tool[Args any](name, description string, run func(Args) (string, error)) server.ServerTool {
	reflector := jsonschema.Reflector{Anonymous: true, DoNotReference: true}
	schema, _ := json.Marshal(reflector.Reflect(new(Args))) // a reflected schema always encodes
	handle := func(_ context.Context, _ mcp.CallToolRequest, args Args) (*mcp.CallToolResult, error) {
		text, err := run(args)
		if err != nil {
			return mcp.NewToolResultErrorFromErr(name, err), nil
		}
		return mcp.NewToolResultText(text), nil
	}
	return server.ServerTool{
		Tool:    mcp.NewToolWithRawSchema(name, description, schema),
		Handler: mcp.NewTypedToolHandler(handle),
	}
}

func readOnly(t server.ServerTool) server.ServerTool {
	t.Tool.Annotations.ReadOnlyHint = new(true)
	return t
}
