package cli

import (
	"os"

	"github.com/urfave/cli/v2"

	"github.com/phi/phi/lazypool"
	"github.com/phi/phi/lazypool/shared"
)

func stopCommand() command {
	return command{
		name:     "stop",
		summary:  "End the shared servers, and the background phi that runs them",
		examples: []string{"stop"},
		flags:    []cli.Flag{jsonFlag()},
		run:      stopShared,
	}
}

func stopShared(s *session) error {
	ran, err := shared.Stop(s.ctx, s.source.Home)
	if err != nil {
		return err
	}
	if !ran {
		return s.done(change{}, "Nothing was running.")
	}
	return s.done(change{Changed: true}, "Stopped.")
}

// backgroundCommand is what a caller of a shared server runs. It starts itself
// once more and exits, so that the lasting process is nobody's child.
func backgroundCommand() command {
	return command{
		name:     "background",
		hidden:   true,
		minArgs:  1,
		maxArgs:  2,
		examples: []string{"background HOME"},
		run:      runBackground,
	}
}

func runBackground(s *session) error {
	home := s.arg()
	if len(s.args) == 1 {
		return shared.Detach(executable(), home)
	}
	return shared.Serve(s.ctx, shared.Options{
		Home:    home,
		Build:   shared.BuildOf(executable()),
		Runner:  lazypool.NewRunner(home),
		Started: os.Stdout,
	})
}
