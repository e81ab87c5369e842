package cli

import (
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/phi/phi/catalog/config"
	"github.com/phi/phi/cli/internal/demo"
	"github.com/phi/phi/cli/internal/terminal"
	"github.com/phi/phi/gateway"
)

func demoCommand() command {
	return command{
		name: "demo", summary: "Show list, inspect and call as a model sees them", run: runDemo,
		help:     "It runs the real gateway before a small bundled server, in a temporary folder.",
		examples: []string{"demo"}, flags: []cli.Flag{jsonFlag()},
	}
}

func demoServerCommand() command {
	return command{name: "demo-server", hidden: true, examples: []string{"demo-server"}, run: func(s *session) error {
		return demo.Serve(s.ctx, os.Stdin, os.Stdout)
	}}
}

type demoStep struct {
	About     string `json:"about"`
	Tool      string `json:"tool"`
	Arguments string `json:"arguments"`
	Answer    string `json:"answer"`
}

func runDemo(s *session) error {
	if config.Off() {
		return errOff
	}
	dir, err := os.MkdirTemp("", "phi-demo-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	// Nothing of the user's own set-up is to reach the demo, nor the demo theirs.
	source := config.Source{Home: filepath.Join(dir, ".phi"), Dir: dir}
	entry := config.Entry{Command: config.Words{config.EscapeVariables(executable()), "mcp", "demo-server"}, Description: "text and dates"}
	err = errors.Join(os.Unsetenv("PHI_MCP_SERVERS"), os.Unsetenv("PHI_MCP_LOG_DIR"),
		source.Edit(s.ctx, source.UserFile(), func(e *config.Editor) error { return e.Add("demo", entry) }))
	if err != nil {
		return err
	}
	g, err := gateway.New(gateway.Options{Home: source.Home, Dir: dir})
	if err != nil {
		return err
	}
	defer g.Close()

	steps := []demoStep{
		{About: "The model starts with three tools and the servers' names. Nothing is running.", Tool: "mcp_list", Arguments: `{}`},
		{About: "A server starts when it is first touched.", Tool: "mcp_list", Arguments: `{"server": "demo"}`},
		{About: "A search spans all servers, and often says enough to call.", Tool: "mcp_list", Arguments: `{"query": "what weekday is it in 100 days"}`},
		{About: "A schema comes as a summary.", Tool: "mcp_inspect", Arguments: `{"server": "demo", "tool": "replace_text"}`},
		{About: "The call is checked, and relayed.", Tool: "mcp_call", Arguments: `{"server": "demo", "tool": "replace_text", "args": ` +
			`{"text": "Hello, world", "edits": [{"oldText": "world", "newText": "phi"}]}}`},
	}
	for i, step := range steps {
		result := g.Call(s.ctx, step.Tool, []byte(step.Arguments))
		if steps[i].Answer = result.Text(); result.IsError {
			return errors.New(result.Text())
		}
	}
	report(s, struct {
		Steps []demoStep `json:"steps"`
	}{steps}, func() {
		for _, step := range steps {
			s.out.Table([]terminal.Row{{terminal.Faint.Cell("# " + step.About)}, {terminal.Green.Cell(step.Tool + " " + step.Arguments)}})
			s.out.Line("  %s\n", strings.ReplaceAll(step.Answer, "\n", "\n  "))
		}
		s.out.Line("To put your own servers behind phi: phi mcp install HOST")
	})
	return nil
}
