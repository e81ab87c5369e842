package cli

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/tiktoken-go/tokenizer/codec"
	"github.com/urfave/cli/v2"

	"github.com/phi/phi/catalog/config"
	"github.com/phi/phi/catalog/rawjson"
	"github.com/phi/phi/cli/internal/terminal"
	"github.com/phi/phi/gateway"
	"github.com/phi/phi/logs"
	"github.com/phi/phi/summarize"
)

func statsCommand() command {
	return command{
		name: "stats", summary: "Show the tokens that phi saves, and how the tools have fared", run: browse(stats),
		help:     "Tokens are o200k_base. Servers that were never listed are started once.",
		examples: []string{"stats"}, flags: []cli.Flag{configFlag(), jsonFlag()},
	}
}

type saving struct {
	Direct  int          `json:"directTokens"` // on every turn
	Phi     int          `json:"phiTokens"`
	Servers []serverCost `json:"servers"`
	Missing []string     `json:"missing"`
}

type serverCost struct {
	Name    string `json:"name"`
	Tools   int    `json:"tools"`
	Direct  int    `json:"directTokens"`
	List    int    `json:"listTokens"`    // its tools' names, when asked for
	Inspect int    `json:"inspectTokens"` // one summary, on average
}

type toolUse struct {
	Server   string  `json:"server"`
	Tool     string  `json:"tool"`
	Calls    int     `json:"calls"`
	Errors   int     `json:"errors"`
	Refused  int     `json:"refused"`
	MedianMs float64 `json:"medianMs"`
	P95Ms    float64 `json:"p95Ms"`

	durations []float64
}

var tokenizer = sync.OnceValue(codec.NewO200kBase)

func tokens(text string) (n int) {
	for piece := range slices.Chunk([]rune(text), 20_000) { // the time that one unbroken word takes is quadratic
		more, _ := tokenizer().Count(string(piece))
		n += more
	}
	return n
}

// definitionTokens counts what a host puts before the model for one tool.
func definitionTokens(definition []byte) int {
	o, _ := rawjson.ParseObject(definition)
	return tokens(string(slices.DeleteFunc(o, func(m rawjson.Member) bool {
		return m.Name != "name" && m.Name != "description" && m.Name != "inputSchema"
	}).JSON()))
}

// measure compares the servers that are listed already. It starts none.
func measureSaving(s *session, g *gateway.Gateway, servers *serverSet, entries []*config.Server) saving {
	pool := servers.pool
	sum := saving{Phi: tokens(g.Instructions()), Servers: []serverCost{}, Missing: []string{}}
	for _, t := range g.Tools() {
		sum.Phi += definitionTokens(rawjson.Object{
			{Name: "name", Value: rawjson.Quote(t.Name)}, {Name: "description", Value: rawjson.Quote(t.Description)}, {Name: "inputSchema", Value: t.InputSchema},
		}.JSON())
	}
	for _, entry := range entries {
		if !entry.Usable() {
			continue
		} else if pool.Server(entry.Name).Known() == nil {
			sum.Missing = append(sum.Missing, entry.Name)
			continue
		}
		tools, _ := g.List(s.ctx, entry.Name) // a denied server has none
		cost, names := serverCost{Name: entry.Name, Tools: len(tools)}, ""
		for _, tool := range tools {
			summary, _ := summarize.Tool(tool.Definition, "")
			cost.Direct, cost.Inspect, names = cost.Direct+definitionTokens(tool.Definition), cost.Inspect+tokens(summary), names+" "+tool.Tool
		}
		cost.List, cost.Inspect = tokens(names), cost.Inspect/max(1, len(tools))
		sum.Direct, sum.Servers = sum.Direct+cost.Direct, append(sum.Servers, cost)
	}
	slices.SortStableFunc(sum.Servers, func(a, b serverCost) int { return b.Direct - a.Direct })
	return sum
}

func (sum saving) String() string {
	text := fmt.Sprintf("On every turn: %s tokens direct, %s through phi", number(sum.Direct), number(sum.Phi))
	if sum.Direct > sum.Phi {
		text += fmt.Sprintf(" (%s saved, %d%%)", number(sum.Direct-sum.Phi), 100*(sum.Direct-sum.Phi)/sum.Direct)
	}
	if len(sum.Missing) > 0 {
		text += ". Not counted, as they did not start: " + strings.Join(sum.Missing, ", ")
	}
	return text + "."
}

func stats(s *session, g *gateway.Gateway) error {
	c := s.source.Load()
	servers := s.openServers(c)
	pool := servers.pool
	checkServers(s, servers, slices.DeleteFunc(slices.Clone(c.Servers), func(entry *config.Server) bool { return pool.Server(entry.Name).Known() != nil }))
	sum := measureSaving(s, g, servers, c.Servers)
	calls, err := logs.ReadCalls(s.source.Home)
	if err != nil {
		return err
	}
	uses := tally(calls)
	report(s, struct {
		saving
		Tools []*toolUse `json:"tools"`
	}{sum, uses}, func() {
		if len(c.Servers) == 0 {
			s.err.Line(noServers)
			return
		}
		rows := []terminal.Row{terminal.Faint.Row("SERVER", "TOOLS", "DIRECT", "PHI LIST", "PHI INSPECT", "")}
		for _, cost := range sum.Servers {
			bar := terminal.Yellow.Cell("")
			if s.out.IsTerminal() {
				bar.Text = strings.Repeat("█", (30*cost.Direct+sum.Servers[0].Direct-1)/max(1, sum.Servers[0].Direct))
			}
			rows = append(rows, append(terminal.Plain.Row(cost.Name, number(cost.Tools), number(cost.Direct), number(cost.List), number(cost.Inspect)), bar))
		}
		s.out.Table(rows)
		s.out.Line("\n%s\nA list or an inspect is paid for only when the model asks for it.", sum)
		printUses(s, uses)
	})
	return nil
}

func tally(calls []logs.Call) []*toolUse {
	byTool := map[[2]string]*toolUse{}
	for _, call := range calls {
		key := [2]string{call.Server, call.Tool}
		use := cmp.Or(byTool[key], &toolUse{Server: call.Server, Tool: call.Tool})
		byTool[key] = use
		switch use.Calls++; call.Outcome {
		case logs.Refused:
			use.Refused++
		case logs.ToolError, logs.Invalid, logs.Failed:
			use.Errors++
		}
		if call.Outcome == logs.OK || call.Outcome == logs.ToolError {
			use.durations = append(use.durations, call.DurationMs)
		}
	}
	uses := slices.AppendSeq([]*toolUse{}, maps.Values(byTool))
	for _, use := range uses {
		if slices.Sort(use.durations); len(use.durations) > 0 {
			use.MedianMs, use.P95Ms = use.durations[len(use.durations)/2], use.durations[len(use.durations)*95/100]
		}
	}
	slices.SortFunc(uses, func(a, b *toolUse) int {
		return cmp.Or(b.Calls-a.Calls, strings.Compare(a.Server, b.Server), strings.Compare(a.Tool, b.Tool))
	})
	return uses
}

func printUses(s *session, uses []*toolUse) {
	rows := []terminal.Row{terminal.Faint.Row("TOOL", "CALLS", "ERRORS", "REFUSED", "MEDIAN", "95%")}
	for _, u := range uses {
		rows = append(rows, terminal.Plain.Row(u.Server+"/"+u.Tool, number(u.Calls), number(u.Errors), number(u.Refused),
			fmt.Sprintf("%.1f ms", u.MedianMs), fmt.Sprintf("%.1f ms", u.P95Ms)))
	}
	if len(uses) > 0 {
		s.out.Line("")
		s.out.Table(rows)
	}
}
