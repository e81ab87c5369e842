package cli

import (
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/phi/phi/gateway"
)

func searchCommand() command {
	return command{
		name:     "search",
		args:     "QUERY",
		summary:  "Find the five best tools among all servers",
		examples: []string{"search rename a file"},
		minArgs:  1,
		maxArgs:  many,
		flags:    []cli.Flag{configFlag(), jsonFlag(), stringFlag("server", "search only the server `NAME`")},
		run:      searchTools,
	}
}

func searchTools(s *session) error {
	g, err := s.gateway(gateway.Options{})
	if err != nil {
		return err
	}
	stopSpinner := s.err.Spin(func() string { return "listing servers for the first time" })
	matches, err := g.Search(s.ctx, strings.Join(s.args, " "), s.String("server"))
	stopSpinner()
	if err != nil {
		return err
	}
	report(s, matches, func() { s.out.Line("%s", matches.ForPerson()) })
	return nil
}
