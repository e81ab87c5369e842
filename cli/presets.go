package cli

import (
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/phi/phi/catalog/config"
	"github.com/phi/phi/cli/internal/terminal"
)

func presetsCommand() command {
	return command{
		name: "presets", summary: "Show the servers that can be added by name", run: presets,
		examples: []string{"presets"}, flags: []cli.Flag{jsonFlag()},
	}
}

func presets(s *session) error {
	type preset struct {
		Name        string   `json:"name"`
		Description string   `json:"description"`
		Variables   []string `json:"variables"`
		Target      string   `json:"target"`
	}
	var all []preset
	rows := []terminal.Row{terminal.Faint.Row("PRESET", "WHAT IT DOES", "VARIABLES")}
	for _, p := range config.Presets {
		process := p.Settle(p.Name).Process
		all = append(all, preset{p.Name, p.Description, append([]string{}, process.Variables()...), target(process)})
		rows = append(rows, terminal.Plain.Row(p.Name, p.Description, strings.Join(process.Variables(), " ")))
	}
	report(s, struct {
		Presets []preset `json:"presets"`
	}{all}, func() {
		s.out.Table(rows)
		s.err.Line("\nAdd one with `phi mcp add NAME --enable`.")
	})
	return nil
}
