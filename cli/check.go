package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/phi/phi/catalog/config"
	"github.com/phi/phi/cli/internal/terminal"
	"github.com/phi/phi/lazypool"
)

const checksAtOnce = 8

// checked is how one server fared when it was started.
type checked struct {
	Name    string          `json:"name"`
	Status  lazypool.Status `json:"status"`
	Tools   int             `json:"tools"`
	StartMs int64           `json:"startMs"`
	Cause   string          `json:"cause,omitzero"`
	Remedy  string          `json:"remedy,omitzero"`
	Stderr  []string        `json:"stderr,omitzero"`

	fine bool // it started, or is not meant to
}

// checkServers starts each server that the rules allow, a few at a time, and stops it again.
func checkServers(s *session, servers *serverSet, entries []*config.Server) []checked {
	progress := &checkProgress{total: len(entries)}
	stopSpinner := s.err.Spin(progress.String)
	defer stopSpinner()

	results := make([]checked, len(entries))
	var checks errgroup.Group
	checks.SetLimit(checksAtOnce)
	for i, entry := range entries {
		checks.Go(func() error {
			progress.begin(entry.Name)
			defer progress.end(entry.Name)
			results[i] = checkServer(s, servers, entry)
			return nil
		})
	}
	_ = checks.Wait() // none fails
	return results
}

func checkServer(s *session, servers *serverSet, entry *config.Server) checked {
	c := checked{Name: entry.Name, Status: lazypool.Disconnected}
	if decision := servers.judge.Start(entry); decision.Denied() && entry.Usable() {
		c.Cause = "not started, because of " + describeDecision(decision)
		c.fine = true
		return c
	}
	if err := s.ctx.Err(); err != nil {
		c.Cause = err.Error()
		return c
	}

	server := servers.pool.Server(entry.Name)
	began := time.Now()
	err := server.Index(s.ctx, nil)
	if failure, ok := errors.AsType[*lazypool.Failure](err); ok {
		c.Status = failure.Status
		c.Cause = failure.Cause
		c.Remedy = failure.Remedy
		c.Stderr = failure.Stderr
		c.fine = entry.Disabled
		return c
	}
	if err != nil {
		c.Cause = err.Error()
		return c
	}

	c.Status = lazypool.Connected
	c.StartMs = time.Since(began).Milliseconds()
	if listing := server.Known(); listing != nil {
		c.Tools = len(listing.Tools)
	}
	if err := cmp.Or(server.StoreError(), servers.judge.Pins(entry).StoreError()); err != nil {
		c.Cause = fmt.Sprintf("%s, but %v", count(c.Tools, "tool"), err)
		c.Remedy = "Check that " + s.source.Home + " can be written, and that its disk has room"
		return c
	}
	c.fine = true
	return c
}

// checkProgress is what the spinner shows.
type checkProgress struct {
	total int

	mu       sync.Mutex // guards the rest
	starting []string
	finished int
}

func (p *checkProgress) begin(name string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.starting = append(p.starting, name)
}

func (p *checkProgress) end(name string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.starting = slices.DeleteFunc(p.starting, func(other string) bool { return other == name })
	p.finished++
}

func (p *checkProgress) String() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return fmt.Sprintf("%d of %d checked; starting %s", p.finished, p.total, strings.Join(p.starting, ", "))
}

func printChecks(s *session, checks []checked) {
	rows := make([]terminal.Row, len(checks))
	for i, c := range checks {
		rows[i] = c.row()
	}
	s.out.TableWithNotes(rows, func(i int) {
		printLastWords(s.out, checks[i].Stderr)
		if checks[i].Remedy != "" {
			s.out.Paragraph(terminal.Plain.Cell("   → "), checks[i].Remedy+".")
		}
	})
}

func (c checked) row() terminal.Row {
	mark := terminal.Green.Cell("✓")
	detail := fmt.Sprintf("%s, started in %s", count(c.Tools, "tool"), time.Duration(c.StartMs)*time.Millisecond)
	if c.Cause != "" {
		mark = terminal.Faint.Cell("-")
		detail = c.Cause
	}
	if !c.fine {
		mark = terminal.Red.Cell("✗")
	}
	status := colourOf(c.Status).Cell(c.Status.Words())
	return terminal.Row{mark, terminal.Plain.Cell(c.Name), status, terminal.Plain.Cell(detail)}
}

// printLastWords shows what a server printed before it failed.
func printLastWords(to *terminal.Output, lines []string) {
	for _, line := range lines {
		to.Paragraph(terminal.Faint.Cell("   │  "), line)
	}
}
