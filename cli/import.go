package cli

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/phi/phi/catalog/config"
	"github.com/phi/phi/catalog/search"
	"github.com/phi/phi/cli/internal/hosts"
	"github.com/phi/phi/cli/internal/terminal"
)

func hostsHelp() string { return "Hosts: " + strings.Join(hosts.Names(), ", ") + "." }

func dryRunFlag() cli.Flag { return boolFlag("dry-run", "show the plan, and change nothing") }

func importCommand() command {
	return command{
		name: "import", args: "[HOST | FILE]", summary: "Copy servers from other hosts into phi's config", run: importServers, maxArgs: 1,
		help:     "With no argument, from every host that is found. The hosts' own files are only read.\n" + hostsHelp(),
		examples: []string{"import", "import .vscode/mcp.json"},
		flags:    []cli.Flag{configFlag(), jsonFlag(), dryRunFlag(), yesFlag("trust the servers of a project's FILE without asking")},
	}
}

func (s *session) places() hosts.Places {
	return hosts.Places{Home: filepath.Dir(s.source.Home), Dir: s.source.Dir}
}

func findHost(name string) (*hosts.Host, error) {
	if h := hosts.Find(name); h != nil {
		return h, nil
	}
	return nil, usageError("no host %q.%s %s", name, search.Suggest(name, hosts.Names()), hostsHelp())
}

func importServers(s *session) error {
	from, file := hosts.All, ""
	if name := s.arg(); name != "" {
		h, err := findHost(name)
		if _, statErr := os.Stat(name); err != nil && (statErr == nil || strings.ContainsAny(name, `./\`)) {
			file, _ = filepath.Abs(name)
			h, err = hosts.Recognize(s.places(), file)
		}
		if err != nil {
			return usageError("%v", err)
		}
		from = []*hosts.Host{h}
	}
	moves, failures := []*hosts.Move{}, error(nil)
	for _, h := range from {
		plan, err := h.Plan(s.places(), s.source, file, false)
		if err != nil {
			failures = errors.Join(failures, err) // the other hosts go ahead
			continue
		}
		if !s.Bool("dry-run") {
			if err := carryOut(s, plan, file != ""); err != nil {
				return err
			}
		}
		moves = append(moves, plan.Moves...)
	}
	report(s, struct {
		Servers []*hosts.Move `json:"servers"`
		DryRun  bool          `json:"dryRun"`
	}{moves, s.Bool("dry-run")}, func() {
		if printMoves(s.out, moves); len(moves) == 0 && failures == nil {
			s.out.Line("No servers were found.")
		}
	})
	if s.Bool("dry-run") {
		s.err.Line("This was a dry run; nothing was changed.")
	} else {
		remindOfTrust(s, moves)
	}
	if failures != nil {
		return usageError("%v", failures)
	}
	return nil
}

// carryOut imports. If the user named a project's file, it offers to trust the
// result, provided that holds nothing else which is not trusted already.
func carryOut(s *session, plan *hosts.Plan, named bool) error {
	if !named || len(plan.Moves) == 0 || !plan.Moves[0].Project {
		return plan.Import(s.ctx)
	}
	path := plan.Moves[0].To
	there := config.Source{Home: s.source.Home, Dir: filepath.Dir(filepath.Dir(path))}
	before := there.Load().Project
	if err := plan.Import(s.ctx); err != nil {
		return err
	}
	p := there.Load().Project
	if p == nil || p.Path != path || p.Trusted || !s.interactive() && !s.Bool("yes") {
		return nil
	}
	if before != nil && before.Path == path && !before.Trusted && !onlyFrom(plan.Moves, p) {
		return nil
	}
	return offerTrust(s, p)
}

func onlyFrom(moves []*hosts.Move, p *config.Project) bool {
	moved := map[string]bool{}
	for _, m := range moves {
		moved[m.Name] = m.Outcome != hosts.Stays
		for _, r := range m.Rules {
			moved[r.Rule] = true
		}
	}
	return len(p.Hooks) == 0 && p.Permissions.Default == "" &&
		!slices.ContainsFunc(p.Servers, func(s *config.Server) bool { return !moved[s.Name] }) &&
		!slices.ContainsFunc(p.Permissions.Allow, func(rule string) bool { return !moved[rule] })
}

func printMoves(to *terminal.Output, moves []*hosts.Move) {
	for len(moves) > 0 {
		first := moves[0]
		to.Line("%s: %s → %s", first.Host, first.From, first.To)
		var rows []terminal.Row
		for ; len(moves) > 0 && moves[0].From == first.From && moves[0].To == first.To; moves = moves[1:] {
			m := moves[0]
			row := terminal.Row{terminal.Green.Cell("  +"), terminal.Plain.Cell(m.Name), terminal.Faint.Cell(describeMove(m))}
			switch m.Outcome {
			case hosts.Present:
				row[0], row[2].Text = terminal.Faint.Cell("  ="), "phi has it already"
			case hosts.Stays:
				row[0], row[2] = terminal.Yellow.Cell("  !"), terminal.Plain.Cell("stays where it is: "+m.Reason)
			}
			rows = append(rows, row)
		}
		to.Table(rows)
	}
}

func describeMove(m *hosts.Move) string {
	server := m.Server()
	parts := []string{target(server.Process)}
	if server.Disabled {
		parts = append(parts, "disabled")
	}
	if server.Permission != "" {
		parts = append(parts, string(server.Permission))
	}
	for _, r := range m.Rules {
		parts = append(parts, r.List+" "+r.Rule)
	}
	return strings.Join(parts, "; ")
}

func remindOfTrust(s *session, moves []*hosts.Move) {
	if p := s.source.Load().Project; p != nil && !p.Trusted && slices.ContainsFunc(moves, func(m *hosts.Move) bool { return m.Project && m.Outcome != hosts.Stays }) {
		s.err.Line("The project's servers are untrusted until you review them with `phi mcp trust`. Check %s for secrets before you commit it.", p.Path)
	}
}
