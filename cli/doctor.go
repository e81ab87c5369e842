package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/urfave/cli/v2"
	"golang.org/x/sync/errgroup"

	"github.com/phi/phi/catalog"
	"github.com/phi/phi/catalog/config"
	"github.com/phi/phi/cli/internal/terminal"
	"github.com/phi/phi/lazypool"
)

const checksAtOnce = 8

func doctorCommand() command {
	return command{
		name: "doctor", args: "[NAME…]", summary: "Check the config, and that each server starts", run: doctor, maxArgs: many,
		help:     "It also stores each server's tool list, so that lists and searches start nothing.",
		examples: []string{"doctor", "doctor files --json"},
		flags:    []cli.Flag{configFlag(), jsonFlag(), yesFlag("trust the project's config without asking")},
	}
}

type diagnosis struct {
	OK       bool      `json:"ok"`
	Off      bool      `json:"off,omitzero"`
	Servers  []checked `json:"servers"`
	Errors   []string  `json:"errors"`
	Warnings []string  `json:"warnings"`
}

type checked struct {
	Name    string          `json:"name"`
	Status  lazypool.Status `json:"status"`
	Tools   int             `json:"tools"`
	StartMs int64           `json:"startMs"`
	Cause   string          `json:"cause,omitzero"`
	Remedy  string          `json:"remedy,omitzero"`
	Stderr  []string        `json:"stderr,omitzero"`

	fine bool
}

func doctor(s *session) error {
	d := diagnosis{OK: true, Off: config.Off(), Servers: []checked{}, Errors: []string{}, Warnings: []string{}}
	if d.Off {
		report(s, d, func() { s.out.Line("phi is off here, by PHI_MCP: it offers no tools and starts no server.") })
		return nil
	}
	c := s.source.Load()
	if p := c.Project; p != nil && !p.Trusted && s.source.File == "" && len(c.Errors) == 0 && (s.interactive() || s.Bool("yes")) {
		if err := offerTrust(s, p); err != nil {
			return err
		}
		c = s.source.Load()
	}
	entries := c.Servers
	if len(s.args) > 0 && len(c.Errors) == 0 {
		entries = nil
		for _, name := range s.args {
			entry, err := findServer(c, name)
			if err != nil {
				return err
			}
			entries = append(entries, entry)
		}
	}
	servers := s.openServers(c)
	pool := servers.pool
	d.Servers, d.Warnings = checkServers(s, servers, entries), append(d.Warnings, warnings(s, c, pool)...)
	for _, err := range c.Errors {
		d.Errors = append(d.Errors, err.Error())
	}
	if c.Closed != nil {
		d.Errors = append(d.Errors, "all calls are refused, since the permissions cannot be read: "+c.Closed.Error())
	}
	d.OK = len(d.Errors) == 0 && !slices.ContainsFunc(d.Servers, func(c checked) bool { return !c.fine })
	report(s, d, func() {
		if printChecks(s, d.Servers); len(c.Servers)+len(d.Errors) == 0 {
			s.out.Line(noServers)
		}
		for _, text := range d.Warnings {
			s.out.Table([]terminal.Row{{terminal.Yellow.Cell("warning:"), terminal.Plain.Cell(text)}})
		}
		for _, text := range d.Errors {
			s.out.Table([]terminal.Row{{terminal.Red.Cell("error:"), terminal.Plain.Cell(text)}})
		}
	})
	switch {
	case len(d.Errors) > 0:
		return &exit{status: exitUsage}
	case !d.OK:
		return errReported
	}
	return nil
}

// check starts each server, a few at a time, and stops it again.
func checkServers(s *session, servers *serverSet, entries []*config.Server) []checked {
	pool := servers.pool
	results := make([]checked, len(entries))
	var mu sync.Mutex // guards the next two
	var starting []string
	finished := 0
	defer s.err.Spin(func() string {
		mu.Lock()
		defer mu.Unlock()
		return fmt.Sprintf("%d of %d checked; starting %s", finished, len(entries), strings.Join(starting, ", "))
	})()
	var checks errgroup.Group
	checks.SetLimit(checksAtOnce)
	for i, entry := range entries {
		checks.Go(func() error {
			mu.Lock()
			starting = append(starting, entry.Name)
			mu.Unlock()
			results[i] = checkOne(s, pool.Server(entry.Name), entry)
			mu.Lock()
			defer mu.Unlock()
			finished, starting = finished+1, slices.DeleteFunc(starting, func(name string) bool { return name == entry.Name })
			return nil
		})
	}
	_ = checks.Wait()
	return results
}

func checkOne(s *session, server *lazypool.Server, entry *config.Server) checked {
	c, began := checked{Name: entry.Name, Status: lazypool.Connected}, time.Now()
	if entry.Permission == config.Deny && entry.Usable() {
		return checked{Name: entry.Name, Status: lazypool.Disconnected, Cause: "not started, since its permission is deny", fine: true}
	}
	err := s.ctx.Err()
	if err == nil {
		err = server.Index(s.ctx, nil)
	}
	if f, ok := errors.AsType[*lazypool.Failure](err); ok {
		c.Status, c.Cause, c.Remedy, c.Stderr, c.fine = f.Status, f.Cause, forPerson(f.Remedy), f.Stderr, entry.Disabled
	} else if err != nil {
		c.Status, c.Cause = lazypool.Disconnected, err.Error()
	} else if c.StartMs, c.fine = time.Since(began).Milliseconds(), true; server.Known() != nil {
		c.Tools = len(server.Known().Tools)
	}
	return c
}

func printChecks(s *session, checks []checked) {
	rows := make([]terminal.Row, len(checks))
	for i, c := range checks {
		mark, detail := terminal.Green.Cell("✓"), fmt.Sprintf("%s, started in %s", count(c.Tools, "tool"), time.Duration(c.StartMs)*time.Millisecond)
		if c.Cause != "" {
			mark, detail = terminal.Faint.Cell("-"), c.Cause
		}
		if !c.fine {
			mark = terminal.Red.Cell("✗")
		}
		rows[i] = terminal.Row{mark, terminal.Plain.Cell(c.Name), colourOf(c.Status).Cell(string(c.Status)), terminal.Plain.Cell(detail)}
	}
	s.out.TableWithNotes(rows, func(i int) {
		for _, text := range checks[i].Stderr {
			s.out.Table([]terminal.Row{terminal.Faint.Row("   │", text)})
		}
		if checks[i].Remedy != "" {
			s.out.Line("   → %s.", checks[i].Remedy)
		}
	})
}

func warnings(s *session, c *config.Config, pool *lazypool.Pool) []string {
	all := slices.Clone(c.Warnings)
	if p := c.Project; p != nil && !p.Trusted && s.source.File == "" {
		all = append(all, p.Path+" is untrusted, so only its deny rules apply; review it with `phi mcp trust`")
	}
	rules := slices.Concat(c.Allow, c.Ask, c.Deny)
	for _, hook := range c.Hooks {
		if hook.Matcher != "" {
			rules = append(rules, config.ParseRule(hook.Matcher))
		}
	}
	for _, rule := range rules {
		if !mayMatch(c, pool, rule) {
			all = append(all, strings.TrimPrefix(fmt.Sprintf("%s: the rule %q matches no tool", rule.File, rule.Text), ": "))
		}
	}
	for _, entry := range c.Servers {
		if l := pool.Server(entry.Name).Known(); l != nil && entry.Pin && entry.Usable() {
			accepted, err := catalog.OpenPins(s.source.Home, entry).Load(s.ctx, l)
			if err != nil || slices.ContainsFunc(l.Tools, func(tool catalog.Tool) bool { return !accepted.Covers(&tool) }) {
				all = append(all, fmt.Sprintf("%s has new or changed tools, which are held back; see %s", entry.Name, lazypool.Command("approve", entry.Name)))
			}
		}
	}
	return all
}

// mayMatch reports whether a rule names a known tool, or could name one of a server that is not listed yet.
func mayMatch(c *config.Config, pool *lazypool.Pool, rule config.Rule) bool {
	return rule.MayCatch(config.Reserved) && strings.Contains(rule.Text, "mcp__phi") || slices.ContainsFunc(c.Servers, func(entry *config.Server) bool {
		l := pool.Server(entry.Name).Known()
		if l == nil {
			return rule.MayCatch(entry.Name)
		}
		catches := func(names ...string) bool {
			return slices.ContainsFunc(names, func(name string) bool { return rule.Catches(entry.Name, name) })
		}
		return slices.ContainsFunc(l.Tools, func(tool catalog.Tool) bool { return catches(tool.Name) }) ||
			l.Resources && catches("resources", "read_resource") || l.Prompts && catches("prompts", "get_prompt")
	})
}
