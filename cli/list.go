package cli

import (
	"fmt"
	"slices"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/phi/phi/catalog/config"
	"github.com/phi/phi/cli/internal/terminal"
	"github.com/phi/phi/lazypool"
)

func listCommand() command {
	return command{
		name: "list", summary: "Show the configured servers and how each last fared; starts nothing", run: list,
		examples: []string{"list"}, flags: []cli.Flag{configFlag(), jsonFlag()},
	}
}

type listed struct {
	Name        string          `json:"name"`
	Status      lazypool.Status `json:"status"`
	Transport   string          `json:"transport"`
	Target      string          `json:"target"`
	Description string          `json:"description,omitzero"`
	File        string          `json:"file"`
	Shared      bool            `json:"shared"`
	Tools       *int            `json:"tools,omitzero"`
	Cause       string          `json:"cause,omitzero"`
	Remedy      string          `json:"remedy,omitzero"`
	Last        *lastStart      `json:"last,omitzero"`
}

type lastStart struct {
	Status string    `json:"status"`
	Cause  string    `json:"cause,omitzero"`
	At     time.Time `json:"at"`
}

func list(s *session) error {
	c, err := s.loadConfig()
	if err != nil {
		return err
	}
	running, err := lazypool.SharedServers(s.ctx, s.source.Home)
	if err != nil {
		s.err.Line("The background phi does not answer: %v", err)
	}
	pool, servers := s.openServers(c).pool, []listed{}
	for _, entry := range c.Servers {
		l := listed{Name: entry.Name, Transport: entry.Transport, Target: target(entry.Process), Description: entry.Description, File: entry.File, Shared: entry.Shared}
		var failure *lazypool.Failure
		if l.Status, failure = pool.Server(entry.Name).Status(); failure != nil {
			l.Cause, l.Remedy = failure.Cause, failure.Remedy
		} else if entry.Shared && slices.ContainsFunc(running, func(r lazypool.SharedServer) bool { return r.Runs(entry) }) {
			l.Status = lazypool.Connected
		}
		if record := pool.Server(entry.Name).Record(); record.Status != "" && entry.Usable() {
			if l.Last = (&lastStart{record.Status, record.Reason, record.At}); record.Listing != nil {
				l.Tools = new(len(record.Listing.Tools))
			}
		}
		servers = append(servers, l)
	}
	report(s, struct {
		Servers []listed                `json:"servers"`
		Shared  []lazypool.SharedServer `json:"shared"`
	}{servers, running}, func() { printServers(s, servers, running) })
	if config.Off() {
		s.err.Line("PHI_MCP turns phi off here.")
	}
	return nil
}

func printServers(s *session, servers []listed, running []lazypool.SharedServer) {
	if len(servers) == 0 {
		s.err.Line(noServers)
	}
	rows, problems := []terminal.Row{terminal.Faint.Row("SERVER", "STATUS", "TOOLS", "LAST START", "RUNS")}, ""
	for _, l := range servers {
		tools, last := "-", terminal.Plain.Cell("never")
		if l.Tools != nil {
			tools = number(*l.Tools)
		}
		if l.Last != nil {
			last = colourOf(lazypool.Status(l.Last.Status)).Cell(l.Last.Status + " " + ago(l.Last.At))
		}
		rows = append(rows, terminal.Row{terminal.Plain.Cell(l.Name), colourOf(l.Status).Cell(string(l.Status)), terminal.Plain.Cell(tools), last, terminal.Faint.Cell(l.Target)})
		if l.Cause != "" {
			problems += fmt.Sprintf("%s: %s. %s.\n", l.Name, l.Cause, forPerson(l.Remedy))
		} else if l.Last != nil && l.Last.Cause != "" {
			problems += fmt.Sprintf("%s: %s. See %s.\n", l.Name, l.Last.Cause, lazypool.Command("doctor", l.Name))
		}
	}
	if len(servers) > 0 {
		s.out.Table(rows)
	}
	if problems != "" {
		s.out.Print("\n%s", problems)
	}
	for _, r := range running {
		s.out.Line("Shared and running: %s, in %s, started %s, with %s. `phi mcp stop` ends it.", r.Name, r.Dir, ago(r.Since), count(r.Callers, "caller"))
	}
}
