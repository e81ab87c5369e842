package cli

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/phi/phi/catalog/config"
	"github.com/phi/phi/cli/internal/hosts"
	"github.com/phi/phi/gateway"
)

func installCommand() command {
	return command{
		name: "install", args: "HOST", summary: "Put a host's servers behind phi", run: install, minArgs: 1, maxArgs: 1,
		help:     "It imports them, backs up the host's files, and replaces their entries by one for phi.\n" + hostsHelp(),
		examples: []string{"install claude-code --dry-run", "install cursor"},
		flags:    []cli.Flag{configFlag(), jsonFlag(), dryRunFlag(), yesFlag("carry out the plan without asking; it never trusts a project")},
	}
}

type installation struct {
	Servers []*hosts.Move `json:"servers"`
	Files   []*hosts.Edit `json:"files"`
	Notes   []string      `json:"notes"`
	DryRun  bool          `json:"dryRun"`
	Checks  []checked     `json:"checks,omitzero"`
	Saving  *saving       `json:"saving,omitzero"`
}

// lastingPath returns the path at which a host will find phi after an upgrade:
// the link on PATH, if that leads here.
func lastingPath() (string, error) {
	path := executable()
	if strings.Contains(filepath.ToSlash(path), "/go-build") { // where go run keeps its programs
		return "", usageError("this phi is a temporary one from `go run`; run `go install .`, and then `phi mcp install`")
	}
	self, err := os.Stat(path)
	link, _ := exec.LookPath("phi")
	if linked, _ := os.Stat(link); err == nil && filepath.IsAbs(link) && os.SameFile(self, linked) {
		return link, nil
	}
	return path, err
}

func install(s *session) error {
	h, err := findHost(s.arg())
	if err != nil {
		return err
	}
	phi, err := lastingPath()
	if err != nil {
		return err
	}
	plan, err := h.Plan(s.places(), s.source, "", true)
	if err != nil {
		return usageError("%v", err)
	}
	edits, err := plan.Edits(phi)
	if err != nil {
		return err
	}
	done := installation{Servers: append([]*hosts.Move{}, plan.Moves...), Files: edits, Notes: append([]string{}, plan.Notes...), DryRun: s.Bool("dry-run")}
	to := s.textOut()
	printMoves(to, plan.Moves)
	for _, note := range plan.Notes {
		to.Line("%s", note)
	}
	for _, e := range edits {
		to.Line("%s gets one entry for phi (%s) in place of those moved.", e.File, phi)
	}
	if len(edits) == 0 || done.DryRun {
		report(s, done, func() {
			if len(edits) == 0 {
				s.out.Line("phi is installed in %s already.", h.Name)
			}
			s.err.Line("Nothing was changed.")
		})
		return nil
	}
	if err := s.confirmOrFail("Go ahead?"); err != nil {
		return err
	}
	if done.Files, err = plan.Install(s.ctx, phi); err != nil {
		return err
	}
	for _, e := range done.Files {
		if e.Backup != "" {
			to.Line("Backed up %s to %s", e.File, e.Backup)
		}
	}
	return conclude(s, h, done)
}

// conclude checks the moved servers, and shows the saving.
func conclude(s *session, h *hosts.Host, done installation) error {
	moved := func(entry *config.Server) bool {
		return slices.ContainsFunc(done.Servers, func(m *hosts.Move) bool {
			return m.Outcome != hosts.Stays && m.Name == entry.Name && m.To == entry.File
		})
	}
	c := s.source.Load()
	if s.interactive() && !s.Bool("yes") && slices.ContainsFunc(c.Servers, func(entry *config.Server) bool { return entry.Untrusted && moved(entry) }) {
		if err := offerTrust(s, c.Project); err != nil {
			return err
		}
		c = s.source.Load()
	}
	entries := slices.DeleteFunc(slices.Clone(c.Servers), func(entry *config.Server) bool { return !moved(entry) })
	if g, err := s.gateway(gateway.Options{}); err == nil && len(entries) > 0 {
		servers := s.openServers(c)
		done.Checks = checkServers(s, servers, entries)
		done.Saving = new(measureSaving(s, g, servers, entries))
	}
	report(s, done, func() {
		if printChecks(s, done.Checks); done.Saving != nil && done.Saving.Direct > 0 {
			s.out.Line("%s", done.Saving)
		}
		s.out.Line("Installed. Restart %s to use it; `phi mcp uninstall %[1]s` undoes it.", h.Name)
	})
	remindOfTrust(s, done.Servers)
	return nil
}
