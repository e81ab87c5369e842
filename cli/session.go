package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"sync"

	"github.com/urfave/cli/v2"

	"github.com/phi/phi/catalog/config"
	"github.com/phi/phi/catalog/search"
	"github.com/phi/phi/cli/internal/terminal"
	"github.com/phi/phi/gateway"
)

// A session is one run of a command.
type session struct {
	*cli.Context // for the flags

	ctx    context.Context
	args   []string
	source config.Source

	in  *terminal.Input
	out *terminal.Output // for results
	err *terminal.Output // for all else

	asking  sync.Mutex // held while a question of a call is on the screen; a script's calls overlap
	closers []func()
}

func runSession(c *cli.Context, run func(*session) error) error {
	source, err := config.Source{File: c.String("config"), Dir: c.String("dir")}.Complete()
	if err != nil {
		return usageError("%v", err)
	}
	s := &session{
		Context: c,
		ctx:     c.Context,
		args:    c.Args().Slice(),
		source:  source,
		in:      terminal.NewInput(os.Stdin),
		out:     terminal.NewOutput(os.Stdout),
		err:     terminal.NewOutput(os.Stderr),
	}
	defer s.close()

	err = run(s)
	unreported := err != nil && err.Error() != ""
	if unreported && s.Bool("json") && !s.out.Written() {
		s.out.JSON(struct {
			Error string `json:"error"`
		}{Error: err.Error()})
	}
	return err
}

func (s *session) close() {
	for _, closer := range s.closers {
		closer()
	}
}

// arg returns the first argument, or "".
func (s *session) arg() string { return s.Args().First() }

// loadConfig returns the config, with an error if a file of it cannot be read.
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
	hint := cmp.Or(search.Suggest(name, serverNames(c)), " `phi mcp list` shows them.")
	return nil, fmt.Errorf("no server %q.%s", name, hint)
}

func serverNames(c *config.Config) []string {
	var names []string
	for _, entry := range c.Servers {
		names = append(names, entry.Name)
	}
	return names
}

var errOff = errors.New("PHI_MCP turns phi off here, so no server is started; unset it")

// executable returns phi's own path, or "" to have it looked up.
func executable() string {
	path, _ := os.Executable()
	return path
}

// gateway returns the same gateway that a model gets, but with no limit on results or on a slow start.
func (s *session) gateway(opts gateway.Options) (*gateway.Gateway, error) {
	if _, err := s.loadConfig(); err != nil {
		return nil, err
	}
	if config.Off() {
		return nil, errOff
	}
	opts.MaxResultChars = -1
	opts.WaitForStart = true
	return s.newGateway(opts)
}

// newGateway returns a gateway over the session's config, which is closed when the command ends.
func (s *session) newGateway(opts gateway.Options) (*gateway.Gateway, error) {
	opts.Home = s.source.Home
	opts.Dir = s.source.Dir
	opts.ConfigFile = s.source.File
	opts.Executable = executable()
	g, err := gateway.New(opts)
	if err != nil {
		return nil, err
	}
	s.closers = append(s.closers, func() { _ = g.Close() })
	return g, nil
}
