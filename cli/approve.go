package cli

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/aymanbagabas/go-udiff"
	"github.com/urfave/cli/v2"

	"github.com/phi/phi/catalog"
	"github.com/phi/phi/catalog/config"
	"github.com/phi/phi/cli/internal/terminal"
)

func approveCommand() command {
	return command{
		name: "approve", args: "NAME", summary: "Review and accept changes to a pinned server's tools", run: approve, minArgs: 1, maxArgs: 1,
		examples: []string{"approve github"}, flags: []cli.Flag{configFlag(), jsonFlag(), yesFlag("accept the changes without asking")},
	}
}

type difference struct {
	Tool   string `json:"tool"`
	Change string `json:"change"` // new, changed or removed
	Diff   string `json:"diff,omitzero"`
}

func approve(s *session) error {
	c, entry, err := s.server(s.arg())
	switch {
	case err != nil:
		return err
	case !entry.Pin:
		return fmt.Errorf(`%s is not pinned; set "pin": true in its entry in %s`, entry.Name, entry.File)
	case config.Off():
		return errOff
	}
	listing, err := s.openServers(c).pool.Server(entry.Name).Live(s.ctx, nil, time.Time{})
	if err != nil {
		return err
	}
	pins := catalog.OpenPins(s.source.Home, entry)
	accepted, err := pins.Load(s.ctx, listing)
	if err != nil {
		return err
	}
	differences := compare(accepted, listing)
	to := s.textOut()
	for _, d := range differences {
		to.Table([]terminal.Row{{terminal.Yellow.Cell(d.Change + ":"), terminal.Plain.Cell(d.Tool)}})
		to.Print("%s", d.Diff)
	}
	if len(differences) > 0 {
		if err = s.confirmOrFail("Approve these changes?"); err == nil {
			err = pins.Approve(listing)
		}
	}
	report(s, struct {
		Approved    bool         `json:"approved"`
		Differences []difference `json:"differences"`
	}{err == nil, differences}, func() {
		if err == nil {
			s.out.Line("All tools of %s are approved.", entry.Name)
		}
	})
	return err
}

func compare(accepted catalog.Accepted, l *catalog.Listing) []difference {
	differences := []difference{}
	for _, tool := range l.Tools {
		if accepted.Covers(&tool) {
			continue
		}
		change, before := "new", ""
		if accepted[tool.Name] != nil {
			change, before = "changed", catalog.Spell(accepted[tool.Name])
		}
		differences = append(differences, difference{tool.Name, change, udiff.Unified("approved", "now", before, catalog.Spell(tool.Definition))})
	}
	for _, name := range slices.Sorted(maps.Keys(accepted)) {
		if l.Tool(name) == nil {
			differences = append(differences, difference{Tool: name, Change: "removed"})
		}
	}
	return differences
}
