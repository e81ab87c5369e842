package cli

import (
	"github.com/urfave/cli/v2"

	"github.com/phi/phi/gateway"
	"github.com/phi/phi/summarize"
)

func inspectCommand() command {
	return command{
		name: "inspect", args: "SERVER TOOL", summary: "Show a tool's parameters, as a model sees them", run: browse(inspect), minArgs: 1, maxArgs: 2,
		examples: []string{"inspect files edit_file", "inspect files edit_file --expand edits"},
		flags: []cli.Flag{
			configFlag(), boolFlag("json", "print the server's own definition"),
			stringFlag("expand", "open the parameter at `PATH`, or everything for '*'"),
		},
	}
}

func inspect(s *session, g *gateway.Gateway) error {
	server, tool, _, err := toolNames(s.source.Load(), s.args)
	if err != nil {
		return err
	}
	found, err := g.Lookup(s.ctx, server, tool)
	if err != nil {
		return err
	}
	summary, err := summarize.Tool(found.Definition, s.String("expand"))
	if err == nil {
		report(s, found.Definition, func() { s.out.Line("%s", summary) })
	}
	return err
}
