package cli

import (
	"github.com/urfave/cli/v2"

	"github.com/phi/phi/lazypool"
)

func versionCommand() command {
	return command{
		name:     "version",
		summary:  "Show phi's version",
		examples: []string{"version"},
		flags:    []cli.Flag{jsonFlag()},
		run:      showVersion,
	}
}

func showVersion(s *session) error {
	result := struct {
		Version string `json:"version"`
	}{Version: lazypool.Version()}
	report(s, result, func() { s.out.Line("phi version %s", result.Version) })
	return nil
}
