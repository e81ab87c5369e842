package cli

import (
	"errors"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/phi/phi/gateway"
	"github.com/phi/phi/summarize"
)

func toolsCommand() command {
	return command{
		name: "tools", args: "SERVER", summary: "List a server's tools", minArgs: 1, maxArgs: 1,
		examples: []string{"tools files"}, flags: []cli.Flag{configFlag(), jsonFlag()},
		run: browse(func(s *session, g *gateway.Gateway) error {
			tools, err := g.List(s.ctx, s.arg())
			if err != nil {
				return err
			}
			report(s, struct {
				Tools []gateway.Entry `json:"tools"`
			}{tools}, func() {
				for _, tool := range tools {
					s.out.Line("%s", summarize.Line(tool.Definition))
				}
			})
			return nil
		}),
	}
}

// browse runs a command that reads the catalog as a model would.
func browse(run func(*session, *gateway.Gateway) error) func(*session) error {
	return func(s *session) error {
		g, err := s.gateway(gateway.Options{})
		if err != nil {
			return err
		}
		if err = run(s, g); err != nil && !errors.As(err, new(*exit)) {
			return errors.New(strings.TrimSpace(forPerson(err.Error())))
		}
		return err
	}
}
