package cli

import (
	"github.com/urfave/cli/v2"

	"github.com/phi/phi/lazypool"
)

func stopCommand() command {
	return command{
		name: "stop", summary: "End the shared servers, and the background phi that runs them",
		examples: []string{"stop"}, flags: []cli.Flag{jsonFlag()},
		run: func(s *session) error {
			ran, err := lazypool.StopShared(s.ctx, s.source.Home)
			if err != nil {
				return err
			} else if !ran {
				return s.done(change{}, "Nothing was running.")
			}
			return s.done(change{Changed: true}, "Stopped.")
		},
	}
}

// backgroundCommand is what lazypool.Detach runs. It starts itself once more
// and exits, so that the lasting process is nobody's child.
func backgroundCommand() command {
	return command{name: "background", hidden: true, minArgs: 1, maxArgs: 2, examples: []string{"background HOME"}, run: func(s *session) error {
		if len(s.args) == 1 {
			_, err := lazypool.Detach(executable(), s.arg(), "detached")
			return err
		}
		return lazypool.ServeShared(s.ctx, s.arg(), executable())
	}}
}
