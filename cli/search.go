package cli

import (
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/phi/phi/gateway"
)

func searchCommand() command {
	return command{
		name: "search", args: "QUERY", summary: "Find the five best tools among all servers", minArgs: 1, maxArgs: many,
		examples: []string{"search rename a file"},
		flags:    []cli.Flag{configFlag(), jsonFlag(), stringFlag("server", "search only the server `NAME`")},
		run: browse(func(s *session, g *gateway.Gateway) error {
			stop := s.err.Spin(func() string { return "listing servers for the first time" })
			found, err := g.Search(s.ctx, strings.Join(s.args, " "), s.String("server"))
			if stop(); err == nil {
				report(s, found, func() { s.out.Line("%s", forPerson(found.String())) })
			}
			return err
		}),
	}
}
