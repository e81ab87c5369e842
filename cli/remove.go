package cli

import (
	"fmt"

	"github.com/urfave/cli/v2"

	"github.com/phi/phi/catalog/config"
)

func removeCommand() command {
	return command{
		name: "remove", args: "NAME", summary: "Remove a server", run: remove, minArgs: 1, maxArgs: 1,
		examples: []string{"remove files"},
		flags:    []cli.Flag{configFlag(), jsonFlag(), boolFlag("project", "remove it from the project's file, even if that is not in force")},
	}
}

// fileOf returns the config file that holds a server.
func (s *session) fileOf(name string) (string, error) {
	if s.Bool("project") {
		return s.fileToEdit()
	}
	_, entry, err := s.server(name)
	if err != nil {
		return "", err
	}
	return entry.File, nil
}

func remove(s *session) error {
	name := s.arg()
	path, err := s.fileOf(name)
	if err != nil {
		return err
	}
	err = s.edit(path, func(e *config.Editor) error {
		if !e.Remove(name) {
			return fmt.Errorf("%s has no server %q", path, name)
		}
		return nil
	})
	if err != nil {
		return err
	}
	return s.done(change{name, path, true}, "Removed %s from %s.", name, path)
}
