// Package cli is phi's command line: a file for each command, and [Main].
//
// Its commands, flags and --json output are promised; the package is not part
// of phi's promised Go API.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/urfave/cli/v2"

	"github.com/phi/phi/catalog/search"
	"github.com/phi/phi/cli/internal/terminal"
	"github.com/phi/phi/lazypool"
)

// The exit statuses.
const (
	exitFailed = 1 // a server or a tool failed, or a call was refused
	exitUsage  = 2 // bad usage, or a config that cannot be read
)

// An exit is an error with a status other than exitFailed. With no text, it has been reported already.
type exit struct {
	status int
	text   string
}

func (e *exit) Error() string { return e.text }

func usageError(format string, args ...any) error {
	return &exit{exitUsage, fmt.Sprintf(format, args...)}
}

var errReported = &exit{status: exitFailed}

// A command is one of `phi mcp`'s.
type command struct {
	name, args, summary string
	help                string // what the summary leaves out, if anything
	examples            []string
	minArgs, maxArgs    int // arguments
	flags               []cli.Flag
	run                 func(*session) error
	hidden              bool
}

const many = 1 << 30

func stringFlag(name, usage string) cli.Flag { return &cli.StringFlag{Name: name, Usage: usage} }

func boolFlag(name, usage string) cli.Flag {
	return &cli.BoolFlag{Name: name, Usage: usage, DisableDefaultText: true}
}

func jsonFlag() cli.Flag { return boolFlag("json", "print the result as JSON") }

func configFlag() cli.Flag {
	return stringFlag("config", "use the servers in `FILE`, in place of the user's and the project's")
}

func yesFlag(usage string) cli.Flag {
	return &cli.BoolFlag{Name: "yes", Aliases: []string{"y"}, Usage: usage, DisableDefaultText: true}
}

// Main runs phi with its arguments, and returns the exit status.
func Main(args []string) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal ends phi at once
	all := commands()
	args, err := arrange(all, args)
	if err == nil {
		err = app(all).RunContext(ctx, append([]string{"phi"}, args...))
	}
	if err == nil {
		return 0
	}
	if err.Error() != "" {
		terminal.NewOutput(os.Stderr).Line("phi: %v", err)
	}
	if e, ok := errors.AsType[*exit](err); ok {
		return e.status
	}
	return exitFailed
}

func app(all []command) *cli.App {
	badUsage := func(c *cli.Context, err error, _ bool) error {
		return usageError("%v; see `%s --help`", err, c.Command.HelpName)
	}
	mcp := &cli.Command{
		Name: "mcp", Usage: "Put any number of MCP servers behind three tools", OnUsageError: badUsage,
		Description: "Examples:\n  phi mcp demo\n  phi mcp install claude-code",
	}
	for _, c := range all {
		mcp.Subcommands = append(mcp.Subcommands, &cli.Command{
			Name: c.name, Usage: c.summary, ArgsUsage: c.args, Flags: c.flags, Hidden: c.hidden, HideHelpCommand: true, OnUsageError: badUsage,
			Description: strings.TrimSpace(c.help + "\n\nExamples:\n  phi mcp " + strings.Join(c.examples, "\n  phi mcp ")),
			Action: func(ctx *cli.Context) error {
				if ctx.NArg() < c.minArgs || ctx.NArg() > c.maxArgs {
					return usageError("usage: %s\nFor example: phi mcp %s", strings.TrimSpace("phi mcp "+c.name+" "+c.args), c.examples[0])
				}
				return runSession(ctx, c.run)
			},
		})
	}
	return &cli.App{
		Name: "phi", HelpName: "phi", Usage: "an MCP gateway", Version: lazypool.Version(), Description: mcp.Description,
		Commands: []*cli.Command{mcp}, OnUsageError: badUsage, DisableSliceFlagSeparator: true,
		ExitErrHandler: func(*cli.Context, error) {},
	}
}

// arrange moves flags behind the command's name and ahead of its arguments,
// the only place where urfave/cli reads them.
func arrange(all []command, args []string) ([]string, error) {
	var flags, words []string
	for i := 0; i < len(args); i++ {
		switch arg := args[i]; {
		case arg == "--":
			words, i = append(words, args[i+1:]...), len(args)
		case len(arg) < 2 || arg[0] != '-':
			words = append(words, arg)
		case takesValue(all, strings.TrimLeft(arg, "-")) && i+1 == len(args):
			return nil, usageError("the flag %s needs a value", arg)
		case takesValue(all, strings.TrimLeft(arg, "-")):
			flags, i = append(flags, arg, args[i+1]), i+1
		default:
			flags = append(flags, arg)
		}
	}
	if at := slices.Index(words[:min(2, len(words))], "help"); at >= 0 {
		words, flags = slices.Delete(words, at, at+1), []string{"--help"}
	}
	known := func(name string) bool {
		return slices.ContainsFunc(all, func(c command) bool { return c.name == name })
	}
	switch {
	case slices.Contains(flags, "--version"):
		return []string{"--version"}, nil
	case len(words) > 0 && known(words[0]):
		return nil, usageError("did you mean `phi mcp %s`?", words[0])
	case len(words) > 0 && words[0] != "mcp":
		return nil, usageError("no command %q; see `phi mcp --help`", words[0])
	case len(words) > 1 && !known(words[1]):
		var names []string
		for _, c := range all {
			if !c.hidden {
				names = append(names, c.name)
			}
		}
		return nil, usageError("no command %q.%s See `phi mcp --help`", words[1], search.Suggest(words[1], names))
	case len(words) <= 2 || slices.Contains(flags, "--help") || slices.Contains(flags, "-h"):
		return append(words[:min(2, len(words))], flags...), nil
	}
	return slices.Concat(words[:2], flags, []string{"--"}, words[2:]), nil
}

func takesValue(all []command, name string) bool {
	return slices.ContainsFunc(all, func(c command) bool {
		return slices.ContainsFunc(c.flags, func(f cli.Flag) bool {
			return slices.Contains(f.Names(), name) && f.(cli.DocGenerationFlag).TakesValue()
		})
	})
}
