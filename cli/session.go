package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/phi/phi/catalog/config"
	"github.com/phi/phi/catalog/search"
	"github.com/phi/phi/cli/internal/terminal"
	"github.com/phi/phi/gateway"
)

// A session is one run of a command.
type session struct {
	*cli.Context
	ctx      context.Context
	args     []string
	source   config.Source
	in       *terminal.Input
	out, err *terminal.Output // results, and all else

	closers []func()
}

func runSession(c *cli.Context, run func(*session) error) error {
	source, err := config.Source{File: c.String("config"), Dir: c.String("dir")}.Complete()
	if err != nil {
		return usageError("%v", err)
	}
	s := &session{Context: c, ctx: c.Context, args: c.Args().Slice(), source: source, in: terminal.NewInput(os.Stdin), out: terminal.NewOutput(os.Stdout), err: terminal.NewOutput(os.Stderr)}
	defer func() {
		for _, closer := range s.closers {
			closer()
		}
	}()
	if err = run(s); err != nil && s.Bool("json") && !s.out.Written() && err.Error() != "" {
		s.out.JSON(struct {
			Error string `json:"error"`
		}{err.Error()})
	}
	return err
}

// arg returns the first argument, or "".
func (s *session) arg() string { return s.Args().First() }

// loadConfig returns the config, which must be readable.
func (s *session) loadConfig() (*config.Config, error) {
	c := s.source.Load()
	if len(c.Errors) > 0 {
		return c, usageError("%v", errors.Join(c.Errors...))
	}
	return c, nil
}

// server returns the config and the server of that name.
func (s *session) server(name string) (*config.Config, *config.Server, error) {
	c, err := s.loadConfig()
	if err != nil {
		return nil, nil, err
	}
	entry, err := findServer(c, name)
	return c, entry, err
}

func findServer(c *config.Config, name string) (*config.Server, error) {
	if entry := c.Server(name); entry != nil {
		return entry, nil
	}
	var names []string
	for _, entry := range c.Servers {
		names = append(names, entry.Name)
	}
	return nil, fmt.Errorf("no server %q.%s", name, cmp.Or(search.Suggest(name, names), " `phi mcp list` shows them."))
}

var errOff = errors.New("PHI_MCP turns phi off here, so no server is started; unset it")

// executable returns phi's own path, or "" to have it looked up.
func executable() string {
	path, _ := os.Executable()
	return path
}

// gateway returns the same gateway that a model gets, with no limit on results.
func (s *session) gateway(opts gateway.Options) (*gateway.Gateway, error) {
	if _, err := s.loadConfig(); err != nil {
		return nil, err
	} else if config.Off() {
		return nil, errOff
	}
	opts.MaxResultChars, opts.WaitForStart = -1, true
	return s.open(opts)
}

func (s *session) open(opts gateway.Options) (*gateway.Gateway, error) {
	opts.Home, opts.Dir, opts.ConfigFile, opts.Executable = s.source.Home, s.source.Dir, s.source.File, executable()
	g, err := gateway.New(opts)
	if err == nil {
		s.closers = append(s.closers, func() { _ = g.Close() })
	}
	return g, err
}

// interactive reports whether a person can be asked.
func (s *session) interactive() bool { return s.err.IsTerminal() && s.in.IsTerminal() }

// ask returns the person's answer in lower case, or "" if they give none.
func (s *session) ask(question string) string {
	s.err.Print("%s ", question)
	select {
	case line, open := <-s.in.Lines():
		if open {
			return strings.ToLower(strings.TrimSpace(line))
		}
	case <-s.ctx.Done():
	}
	s.err.Line("")
	return ""
}

// confirm asks a yes-or-no question, unless --yes has answered it. Without a terminal the answer is no.
func (s *session) confirm(question string) bool {
	return s.Bool("yes") || s.interactive() && slices.Contains([]string{"y", "yes"}, s.ask(question+" [y/N]"))
}

// confirmOrFail is confirm, with an error for a no.
func (s *session) confirmOrFail(question string) error {
	switch {
	case s.confirm(question):
		return nil
	case s.interactive():
		return errors.New("nothing was changed")
	}
	return errors.New("nothing was changed, since there is no terminal to ask at; pass --yes to go ahead")
}

// edit changes a config file, which must be readable.
func (s *session) edit(path string, change func(*config.Editor) error) error {
	if _, err := config.Preview(path); err != nil {
		return usageError("%v; the file was left as it is", err)
	}
	return s.source.Edit(s.ctx, path, change)
}

// fileToEdit returns the file that an edit goes to.
func (s *session) fileToEdit() (string, error) {
	project, _ := s.source.ProjectFile()
	switch {
	case !s.Bool("project"):
		return cmp.Or(s.source.File, s.source.UserFile()), nil
	case s.source.File != "":
		return "", usageError("give --project or --config, not both")
	case project == s.source.UserFile():
		return "", usageError("the home folder is no project; leave out --project")
	}
	return project, nil
}
