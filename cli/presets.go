package cli

import (
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/phi/phi/catalog/config"
	"github.com/phi/phi/cli/internal/terminal"
)

func presetsCommand() command {
	return command{
		name:     "presets",
		summary:  "Show the servers that can be added by name",
		examples: []string{"presets"},
		flags:    []cli.Flag{jsonFlag()},
		run:      showPresets,
	}
}

type listedPreset struct {
	Name        string   `json:"name"`
	Description string   `json:"description"`
	Variables   []string `json:"variables"`
	Target      string   `json:"target"`
}

func showPresets(s *session) error {
	var result struct {
		Presets []listedPreset `json:"presets"`
	}
	rows := []terminal.Row{terminal.Faint.Row("PRESET", "WHAT IT DOES", "VARIABLES")}
	for _, preset := range config.Presets {
		process := preset.Settle(preset.Name).Process
		listed := listedPreset{
			Name:        preset.Name,
			Description: preset.Description,
			Variables:   append([]string{}, process.Variables()...),
			Target:      target(process),
		}
		result.Presets = append(result.Presets, listed)
		rows = append(rows, terminal.Plain.Row(listed.Name, listed.Description, strings.Join(listed.Variables, " ")))
	}
	report(s, result, func() {
		s.out.Table(rows)
		s.err.Line("\nAdd one with `phi mcp add NAME --enable`.")
	})
	return nil
}
