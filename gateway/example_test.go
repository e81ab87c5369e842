package gateway_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net"
	"os"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"github.com/phi/phi/gateway"
)

// A whole agent: it offers the three tools, and runs the model's calls until it answers.
func Example() {
	home, _ := os.MkdirTemp("", "phi-example-")
	defer os.RemoveAll(home)
	g, err := gateway.New(gateway.Options{
		Home:     home, // leave it out to use ~/.phi
		NoConfig: true,
		Servers:  map[string]gateway.Server{"weather": {Dial: dialWeather}},
	})
	if err != nil {
		log.Print(err)
		return
	}
	defer g.Close()

	answer, err := runAgent(context.Background(), g, scriptedModel, "Where will it be warmest?")
	if err != nil {
		log.Print(err)
		return
	}
	fmt.Println(answer)
	// Output: It will be warmest in Lisbon.
}

func runAgent(ctx context.Context, g *gateway.Gateway, model Model, task string) (string, error) {
	messages := []Message{{Role: "user", Text: task}}
	for {
		reply, err := model(ctx, g.Instructions(), g.Tools(), messages)
		if err != nil || len(reply.Calls) == 0 {
			return reply.Text, err
		}
		messages = append(messages, reply)
		for _, call := range reply.Calls {
			result := g.Call(ctx, call.Name, call.Arguments)
			messages = append(messages, Message{
				Role:    "tool",
				CallID:  call.ID,
				Content: result.Content(),
				IsError: result.IsError,
			})
		}
	}
}

// A Model stands for a provider's API.
type Model func(ctx context.Context, system string, tools []gateway.Tool, messages []Message) (Message, error)

type Message struct {
	Role  string
	Text  string
	Calls []ToolCall // of the model's

	// Of a tool's.
	CallID  string
	Content []gateway.Block
	IsError bool
}

type ToolCall struct {
	ID, Name  string
	Arguments json.RawMessage
}

// scriptedModel searches, writes a script, and answers with what that returned.
func scriptedModel(_ context.Context, _ string, _ []gateway.Tool, messages []Message) (Message, error) {
	const code = `const cities = ["Oslo", "Lisbon", "Prague"];
		const days = await Promise.all(cities.map(city => call("weather", "forecast", {city})));
		return days.sort((a, b) => b.high - a.high)[0].city`
	calls := []ToolCall{
		{ID: "1", Name: "mcp_list", Arguments: []byte(`{"query": "forecast"}`)},
		{ID: "2", Name: "mcp_call", Arguments: fmt.Appendf(nil, `{"tool": "phi/run", "args": {"code": %q}}`, code)},
	}
	last := messages[len(messages)-1]
	turn := len(messages) / 2
	switch {
	case last.IsError:
		return Message{}, fmt.Errorf("the call failed: %s", last.Content[0].Text)
	case turn < len(calls):
		return Message{Role: "assistant", Calls: calls[turn : turn+1]}, nil
	}
	return Message{Role: "assistant", Text: "It will be warmest in " + last.Content[0].Text + "."}, nil
}

func dialWeather(context.Context) (io.ReadWriteCloser, error) {
	s := server.NewMCPServer("weather", "1")
	s.AddTool(mcp.NewTool("forecast", mcp.WithString("city", mcp.Required())), forecast)
	ours, theirs := net.Pipe()
	go func() { _ = server.NewStdioServer(s).Listen(context.Background(), theirs, theirs) }()
	return ours, nil
}

func forecast(_ context.Context, r mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	city := r.GetString("city", "")
	highs := map[string]int{"Oslo": 4, "Lisbon": 17, "Prague": 8}
	return mcp.NewToolResultText(fmt.Sprintf(`{"city": %q, "high": %d}`, city, highs[city])), nil
}

func forAnthropic(tool gateway.Tool) map[string]any {
	return map[string]any{"name": tool.Name, "description": tool.Description, "input_schema": tool.InputSchema}
}

func forOpenAI(tool gateway.Tool) map[string]any {
	function := map[string]any{"name": tool.Name, "description": tool.Description, "parameters": tool.InputSchema}
	return map[string]any{"type": "function", "function": function}
}

// Each provider has its own wrapper for a tool's three parts.
func ExampleGateway_Tools() {
	g, err := gateway.New(gateway.Options{NoConfig: true, Home: os.DevNull})
	if err != nil {
		log.Print(err)
		return
	}
	defer g.Close()

	list := g.Tools()[0] // shortened below, to show only the wrappers
	list.Description = "…"
	list.InputSchema = []byte(`{}`)
	out := json.NewEncoder(os.Stdout)
	_ = out.Encode(forAnthropic(list))
	_ = out.Encode(forOpenAI(list))
	// Output:
	// {"description":"…","input_schema":{},"name":"mcp_list"}
	// {"function":{"description":"…","name":"mcp_list","parameters":{}},"type":"function"}
}
