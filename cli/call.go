package cli

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/phi/phi/catalog/config"
	"github.com/phi/phi/catalog/jsonc"
	"github.com/phi/phi/catalog/rawjson"
	"github.com/phi/phi/cli/internal/terminal"
	"github.com/phi/phi/gateway"
	"github.com/phi/phi/lazypool"
	"github.com/phi/phi/lazypool/rpc"
)

func callCommand() command {
	return command{
		name: "call", args: "SERVER TOOL [JSON | - | KEY=VALUE…]", summary: "Call a tool and print its whole result", run: call, minArgs: 1, maxArgs: many,
		help: "Values are typed by the tool's schema. Repeat a key for an array, and write a.b=1 for a nested field.\n" +
			"Images, audio and other binary content are saved to files, whose names are printed.",
		examples: []string{"call files read_text_file path=README.md head=5", `call files list_directory '{"path": "."}'`},
		flags: []cli.Flag{
			configFlag(), boolFlag("json", "print MCP's result as it came"), yesFlag("confirm the call if a rule asks for that; it never trusts a project"),
			stringFlag("jq", "filter the result by the jq `PROGRAM`"), stringFlag("out", "save binary content in `DIR`, not in the temporary folder"),
		},
	}
}

// toolNames takes SERVER TOOL, or the two in one word, off the arguments.
func toolNames(c *config.Config, args []string) (server, tool string, rest []string, err error) {
	if c.Server(args[0]) == nil && (strings.Contains(args[0], "/") || strings.HasPrefix(args[0], "mcp__")) {
		return "", args[0], args[1:], nil
	} else if len(args) < 2 {
		return "", "", nil, usageError("name a tool too; %s shows them", lazypool.Command("tools", args[0]))
	}
	return args[0], args[1], args[2:], nil
}

func call(s *session) error {
	var opts gateway.Options
	if s.Bool("yes") || s.interactive() {
		opts.Confirm = func(_ context.Context, r gateway.Request) (gateway.Answer, error) { return confirm(s, r), nil }
	}
	g, err := s.gateway(opts)
	if err != nil {
		return err
	}
	c := s.source.Load()
	server, tool, rest, err := toolNames(c, s.args)
	if err != nil {
		return err
	}
	if entry := c.Server(server); entry != nil && entry.Untrusted && s.interactive() && !s.Bool("yes") {
		if err := offerTrust(s, c.Project); err != nil {
			return err
		}
	}
	var arguments json.RawMessage
	if len(rest) == 0 || len(rest) == 1 && (rest[0] == "-" || !strings.Contains(rest[0], "=") || strings.ContainsAny(rest[0][:1], "{[ \n")) {
		arguments, err = jsonArguments(strings.Join(rest, ""))
	} else {
		arguments, err = pairArguments(rest, func() (json.RawMessage, error) {
			found, err := g.Lookup(s.ctx, server, tool)
			if _, down := errors.AsType[*lazypool.Failure](err); !down {
				err = nil // the call itself says it, and is logged
			}
			return found.Definition, err
		})
	}
	if err != nil {
		return err
	}
	ctx := gateway.WithProgress(s.ctx, func(p gateway.Progress) {
		if s.err.IsTerminal() {
			s.err.Table([]terminal.Row{terminal.Faint.Row(strings.TrimSuffix(fmt.Sprintf("%g/%g", p.Progress, p.Total), "/0"), p.Message)})
		}
	})
	result := g.Call(ctx, "mcp_call", rawjson.Object{
		{Name: "server", Value: rawjson.Quote(server)}, {Name: "tool", Value: rawjson.Quote(tool)},
		{Name: "args", Value: arguments}, {Name: "jq", Value: rawjson.Quote(s.String("jq"))},
	}.JSON())
	if s.ctx.Err() != nil {
		return errors.New("interrupted; the server was told to stop")
	}
	report(s, result.JSON, func() { err = printResult(s, result) })
	if result.IsError {
		return errReported
	}
	return err
}

func jsonArguments(text string) (json.RawMessage, error) {
	raw := []byte(text)
	if text == "-" {
		var err error
		if raw, err = rpc.ReadAll(os.Stdin); err == nil {
			raw, err = jsonc.Decode(raw)
		}
		if err != nil {
			return nil, usageError("reading the arguments: %v", err)
		}
	}
	if len(bytes.TrimSpace(raw)) == 0 {
		return nil, nil
	}
	if _, err := rawjson.ParseObject(raw); err != nil {
		return nil, usageError("the arguments must be a JSON object, or KEY=VALUE pairs: %v", strings.TrimPrefix(err.Error(), "jsontext: "))
	}
	return raw, nil
}

func confirm(s *session, r gateway.Request) gateway.Answer {
	if s.Bool("yes") {
		return gateway.Yes
	}
	s.err.Line("%s", r)
	switch s.ask("[y]es, [n]o, [a]lways, [d]eny-always?") {
	case "y", "yes":
		return gateway.Yes
	case "a", "always":
		return gateway.Always
	case "d", "deny-always":
		return gateway.DenyAlways
	}
	return gateway.No
}
