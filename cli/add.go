package cli

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/phi/phi/catalog/config"
	"github.com/phi/phi/lazypool"
)

func addCommand() command {
	return command{
		name: "add", args: "NAME -- COMMAND [ARG…] | NAME URL | PRESET", summary: "Add a server", run: add, minArgs: 1, maxArgs: many,
		help: "Write a secret as '${VARIABLE}', in single quotes, to keep its value out of the file.",
		examples: []string{
			"add files -- npx -y @modelcontextprotocol/server-filesystem .",
			"add tracker https://example.com/mcp --header 'Authorization: Bearer ${TOKEN}'",
			"add playwright --enable",
		},
		flags: []cli.Flag{
			configFlag(), jsonFlag(), boolFlag("project", "add it to the project's .phi/mcp.json"),
			&cli.StringSliceFlag{Name: "env", Aliases: []string{"e"}, Usage: "set `NAME=VALUE` for the program; NAME alone passes on your own"},
			&cli.StringSliceFlag{Name: "header", Aliases: []string{"H"}, Usage: "send the header `'NAME: VALUE'`"},
			stringFlag("transport", "`KIND` is stdio, http or sse; by default it follows from the rest"),
			stringFlag("description", "show the model `TEXT` beside the name"),
			boolFlag("shared", "run one process for all your gateways and commands"),
			boolFlag("enable", "enable a preset at once"),
		},
	}
}

func add(s *session) error {
	name := s.arg()
	entry, err := newEntry(s, name, s.args[1:])
	if err != nil {
		return err
	}
	if err := entry.Check(name); err != nil {
		return usageError("cannot add %q: %v", name, err)
	}
	path, err := s.fileToEdit()
	if err == nil {
		err = s.edit(path, func(e *config.Editor) error { return e.Add(name, entry) })
	}
	if errors.Is(err, config.ErrExists) {
		return fmt.Errorf("%s has a server %q already; choose another name, or run %s first", path, name, lazypool.Command("remove", name))
	} else if err != nil {
		return err
	}
	server := entry.Settle(name)
	next := "Check it with " + lazypool.Command("doctor", name) + "."
	if project := s.source.Load().Project; project != nil && project.Path == path && !project.Trusted {
		next = "That file is not trusted yet; review it with `phi mcp trust`."
	} else if server.Disabled {
		next = "It is disabled; enable it with " + lazypool.Command("enable", name) + "."
	}
	warnUnset(s, server)
	return s.done(change{name, path, true}, "Added %s to %s. %s", name, path, next)
}

func warnUnset(s *session, server *config.Server) {
	if _, err := server.Expand(); err != nil {
		s.err.Line("%s will not start while %v.", server.Name, err)
	}
}

func newEntry(s *session, name string, rest []string) (config.Entry, error) {
	entry := config.Entry{Description: s.String("description"), Transport: s.String("transport")}
	switch _, preset := config.FindPreset(name); {
	case len(rest) == 0 && !preset:
		return entry, usageError("%q is no preset (see `phi mcp presets`); give its command after --, or its URL", name)
	case len(rest) == 0:
		entry.Enabled = new(config.Switch(s.Bool("enable")))
	case len(rest) == 1 && (strings.HasPrefix(rest[0], "http://") || strings.HasPrefix(rest[0], "https://")):
		entry.URL = rest[0]
	default:
		entry.Command = rest[:1]
		if len(rest) > 1 {
			entry.Args = rest[1:]
		}
		if _, err := os.Stat(rest[0]); err != nil && len(rest) == 1 && strings.Contains(rest[0], " ") && !strings.ContainsAny(strings.Fields(rest[0] + " .")[0], `/\`) {
			return entry, usageError("the command is a whole command line in quotes; leave the quotes out")
		}
	}
	if s.Bool("shared") {
		entry.Shared = new(config.Switch(true))
	}
	for _, pair := range s.StringSlice("env") {
		key, value, given := strings.Cut(pair, "=")
		if !given {
			value = "${" + key + "}"
		}
		if key == "" || entry.URL != "" {
			return entry, usageError("--env takes NAME=VALUE, and goes with a command; a URL takes --header")
		}
		entry.Env = with(entry.Env, key, value)
	}
	for _, pair := range s.StringSlice("header") {
		at := strings.IndexAny(pair, ":=")
		if at < 1 || entry.Command != nil {
			return entry, usageError("--header takes 'NAME: VALUE', and goes with a URL; a command takes --env")
		}
		entry.Headers = with(entry.Headers, strings.TrimSpace(pair[:at]), strings.TrimSpace(pair[at+1:]))
	}
	return entry, nil
}

func with(values map[string]config.Text, key, value string) map[string]config.Text {
	if values == nil {
		values = map[string]config.Text{}
	}
	values[key] = config.Text(value)
	return values
}
