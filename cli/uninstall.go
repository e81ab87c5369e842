package cli

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/phi/phi/cli/internal/hosts"
)

func uninstallCommand() command {
	return command{
		name: "uninstall", args: "HOST", summary: "Give a host its servers back", run: uninstall, minArgs: 1, maxArgs: 1,
		help:     "A file that is unchanged since install gets its original bytes; otherwise later edits are kept.\nphi's own config stays as it is.",
		examples: []string{"uninstall cursor"},
		flags:    []cli.Flag{jsonFlag(), dryRunFlag(), yesFlag("go ahead without asking, as it does without a terminal")},
	}
}

func uninstall(s *session) error {
	h, err := findHost(s.arg())
	if err != nil {
		return err
	}
	restored, err := h.Uninstall(s.ctx, s.source, true)
	if err != nil {
		return err
	} else if len(restored) == 0 {
		return fmt.Errorf("phi has no record of being installed in %s; if its entry was added by hand, remove it the same way", h.Name)
	}
	if !s.Bool("dry-run") {
		if s.interactive() {
			err = s.confirmOrFail(fmt.Sprintf("Give %s its servers back?", h.Name))
		}
		if err == nil {
			restored, err = h.Uninstall(s.ctx, s.source, false)
		}
	}
	if err != nil {
		return err
	}
	report(s, struct {
		Files  []hosts.Restored `json:"files"`
		DryRun bool             `json:"dryRun"`
	}{restored, s.Bool("dry-run")}, func() {
		for _, r := range restored {
			how := "with later edits kept"
			if r.Exact {
				how = "exactly as it was"
			}
			s.out.Line("%s: %s back, %s.", r.File, cmp.Or(strings.Join(r.Servers, ", "), "no servers to put"), how)
		}
	})
	if s.Bool("dry-run") {
		s.err.Line("This was a dry run; nothing was changed.")
	}
	return nil
}
