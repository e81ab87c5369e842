package cli

import (
	"errors"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/phi/phi/catalog/config"
	"github.com/phi/phi/gateway"
	"github.com/phi/phi/lazypool"
	"github.com/phi/phi/summarize"
)

func callCommand() command {
	return command{
		name:    "call",
		args:    "SERVER TOOL [JSON | - | KEY=VALUE…]",
		summary: "Call a tool and print its whole result",
		help: "Values are typed by the tool's schema. Repeat a key for an array, and write a.b=1 for a nested field. " +
			"Binary content, such as an image, is saved to a file whose name is printed.\n" +
			"`phi mcp call SERVER TOOL --help` shows a tool's parameters.",
		examples: []string{
			"call files read_text_file path=README.md head=5",
			`call files list_directory '{"path": "."}'`,
			"call files write_file path=b.md --file content=a.md",
		},
		minArgs: 1,
		maxArgs: many,
		flags: []cli.Flag{
			configFlag(),
			boolFlag("json", "print MCP's result as it came"),
			yesFlag("confirm the call if a rule asks for that; it never trusts a project"),
			listFlag("file", "give a file's text as a value, by `KEY=PATH`; the path - is standard input"),
			stringFlag("jq", "filter the result by the jq `PROGRAM`"),
			stringFlag("out", "save binary content in `DIR`, not in the temporary folder"),
		},
		run:             call,
		complete:        completeCall,
		helpOnArgs:      helpOnTool,
		unknownFlagHint: "A tool's own parameters are written KEY=VALUE.",
	}
}

func call(s *session) error {
	g, err := s.gateway(s.callOptions())
	if err != nil {
		return err
	}
	c := s.source.Load()
	request, words, err := cutToolName(c, s.args)
	if err != nil {
		return err
	}
	if err := offerTrustFor(s, c, request); err != nil {
		return err
	}
	request.Args, err = readArguments(s, g, request, words)
	if err != nil {
		return err
	}
	request.JQ = s.String("jq")

	result, err := g.Invoke(s.withProgress(), request)
	if s.ctx.Err() != nil {
		return errors.New("interrupted; the server was told to stop")
	}
	if err := reportOutcome(s, result, err); err != nil {
		return err
	}
	hintAtSharing(s, request)
	return nil
}

// cutToolName takes SERVER TOOL, or the two in one word, off the arguments.
func cutToolName(c *config.Config, args []string) (request gateway.Request, rest []string, err error) {
	holdsBoth := strings.Contains(args[0], "/") || strings.HasPrefix(args[0], "mcp__")
	switch {
	case holdsBoth && c.Server(args[0]) == nil:
		return gateway.Request{Tool: args[0]}, args[1:], nil // the gateway splits it
	case len(args) < 2:
		return request, nil, usageError("name a tool too; %s shows them", lazypool.Command("tools", args[0]))
	}
	return gateway.Request{Server: args[0], Tool: args[1]}, args[2:], nil
}

// offerTrustFor asks on the spot if the server comes from an untrusted project.
func offerTrustFor(s *session, c *config.Config, request gateway.Request) error {
	entry := c.Server(request.Server)
	personDecides := s.interactive() && !s.Bool("yes")
	if entry == nil || !entry.Untrusted || !personDecides {
		return nil
	}
	return offerTrust(s, c.Project)
}

// helpOnTool answers `call SERVER TOOL --help` with the tool's parameters, and `call SERVER --help` with the tools.
func helpOnTool(s *session) error {
	if len(s.args) == 1 && slices.Contains(serverNames(s.source.Load()), s.arg()) {
		return listTools(s)
	}
	tool, err := lookUpTool(s)
	if err != nil {
		return err
	}
	summary, err := summarize.Tool(tool.Definition, "")
	if err != nil {
		return err
	}
	report(s, tool.Definition, func() {
		s.out.Line("%s\n", summary)
		printProse(s.out, "Give its parameters to "+lazypool.Command("call", tool.Server, tool.Tool)+
			" as KEY=VALUE, or as one JSON object.")
	})
	return nil
}
