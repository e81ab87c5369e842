package cli

import (
	"fmt"

	"github.com/urfave/cli/v2"

	"github.com/phi/phi/catalog/config"
)

func enableCommand(on bool) command {
	name, summary := "enable", "Turn a server on"
	if !on {
		name, summary = "disable", "Turn a server off, keeping its entry"
	}
	return command{
		name: name, args: "NAME", summary: summary, minArgs: 1, maxArgs: 1, examples: []string{name + " playwright"},
		flags: []cli.Flag{configFlag(), jsonFlag()},
		run: func(s *session) error {
			c, entry, err := s.server(s.arg())
			if _, preset := config.FindPreset(s.arg()); err != nil && c != nil && preset && on {
				return fmt.Errorf("that preset is not added yet; run `phi mcp add %s --enable`", s.arg())
			} else if err != nil {
				return err
			}
			if err := s.edit(entry.File, func(e *config.Editor) error { return e.SetEnabled(entry.Name, on) }); err != nil {
				return err
			}
			if on {
				warnUnset(s, entry)
			}
			return s.done(change{entry.Name, entry.File, entry.Disabled == on}, "%s is %sd.", entry.Name, name)
		},
	}
}
