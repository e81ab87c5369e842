package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/phi/phi/catalog/config"
	"github.com/phi/phi/catalog/policy"
	"github.com/phi/phi/catalog/search"
	"github.com/phi/phi/cli/internal/rulecheck"
	"github.com/phi/phi/cli/internal/terminal"
	"github.com/phi/phi/lazypool"
)

// An explanation says what becomes of a call to one tool, and why.
type explanation struct {
	Server  string         `json:"server"`
	Tool    string         `json:"tool"`
	Verdict policy.Verdict `json:"verdict"`
	Rule    string         `json:"rule"`
	File    string         `json:"file,omitzero"`
	Reason  string         `json:"reason"`
	// Overruled are the other rules that name the tool.
	Overruled []listedRule `json:"overruled"`
	Hooks     []listedHook `json:"hooks"`
	Notes     []string     `json:"notes"`
}

// explainRules is `rules` with SERVER/TOOL, SERVER TOOL or SERVER.
func explainRules(s *session, servers *serverSet) error {
	checker := servers.ruleChecker()
	tool := rulecheck.Tool{Server: s.arg(), Name: s.Args().Get(1)}
	if tool.Name == "" && servers.config.Server(tool.Server) == nil {
		tool = splitToolName(checker, s.arg())
	}
	if tool.Server != config.Reserved {
		if _, err := findServer(servers.config, tool.Server); err != nil {
			return err
		}
	}
	if tool.Name == "" || tool.Name == "*" {
		return explainServer(s, servers, tool.Server)
	}
	e := explain(s, servers, tool)
	e.Notes = append(e.Notes, notesOnTool(servers, checker, tool)...)
	report(s, e, func() { printExplanation(s, e) })
	return nil
}

// splitToolName falls back on the word's first part as the server, so that a misspelt one can be named.
func splitToolName(checker *rulecheck.Checker, word string) rulecheck.Tool {
	if tool, found := checker.Split(word); found {
		return tool
	}
	server, _, _ := strings.Cut(strings.TrimPrefix(word, "mcp__"), "__")
	server, _, _ = strings.Cut(server, "/")
	return rulecheck.Tool{Server: server}
}

// decide asks the judge as a call would, but by the stored tool list.
func decide(s *session, servers *serverSet, tool rulecheck.Tool) policy.Decision {
	if tool.Server == config.Reserved {
		return servers.judge.Own(tool.Name)
	}
	entry := servers.config.Server(tool.Server)
	listing := servers.listing(entry)
	if listed := listing.Tool(tool.Name); listed != nil {
		return servers.judge.Tool(s.ctx, entry, listing, listed)
	}
	if rulecheck.ReachesServer(tool.Name) {
		return servers.judge.Via(entry, tool.Name)
	}
	return servers.judge.Name(entry, listing, tool.Name)
}

func explain(s *session, servers *serverSet, tool rulecheck.Tool) explanation {
	decision := decide(s, servers, tool)
	e := explanation{
		Server:    tool.Server,
		Tool:      tool.Name,
		Verdict:   decision.Verdict,
		Rule:      decision.Rule,
		File:      decision.File,
		Reason:    describeDecision(decision),
		Overruled: []listedRule{},
		Hooks:     []listedHook{},
		Notes:     []string{},
	}
	for _, list := range ruleLists {
		for _, rule := range rulesOf(servers.config, list) {
			decides := list == decision.Verdict && rule.Text == decision.Rule && rule.File == decision.File
			if !decides && rule.Catches(tool.Server, tool.Name) {
				e.Overruled = append(e.Overruled, listedRule{List: list, Rule: rule.Text, File: rule.File})
			}
		}
	}
	for _, hook := range servers.config.Hooks {
		if hook.Matcher == "" || config.ParseRule(hook.Matcher).Catches(tool.Server, tool.Name) {
			e.Hooks = append(e.Hooks, listHook(hook))
		}
	}
	return e
}

// describeDecision names the rule or setting that decided, as the subject of a sentence.
func describeDecision(d policy.Decision) string {
	switch d.Rule {
	case "":
		return "the default for phi's own tools"
	case policy.Closed:
		return fmt.Sprintf("a fault in the permissions (%v)", d.Err)
	case policy.ReadOnly:
		return "the permission read-only (the tool is not marked read-only)"
	case policy.Pinned:
		return "the server's pin (the tool is new or has changed)"
	case policy.AppOnly:
		return "the server's mark that the tool is only for its app"
	case policy.NeedsPerson:
		return "the server's mark that a person must confirm each call"
	}
	what := "the setting " + d.Rule
	if config.ParseRule(d.Rule).Plausible() {
		what = fmt.Sprintf("the %s rule %s", d.Verdict, d.Rule)
	}
	if d.File == "" {
		return what
	}
	return what + " in " + d.File
}

// notesOnTool says what else keeps the tool from being called, or makes the verdict uncertain.
func notesOnTool(servers *serverSet, checker *rulecheck.Checker, tool rulecheck.Tool) []string {
	var notes []string
	if entry := servers.config.Server(tool.Server); entry != nil && !entry.Usable() {
		if _, failure := servers.pool.Server(entry.Name).Status(); failure != nil {
			notes = append(notes, failure.Error())
		}
	}
	if !checker.IsListed(tool.Server) {
		return append(notes, fmt.Sprintf("%s was never listed, so this goes by the name alone; %s lists it.",
			tool.Server, lazypool.Command("doctor", tool.Server)))
	}
	if names := checker.NamesOn(tool.Server); !slices.Contains(names, tool.Name) {
		notes = append(notes, fmt.Sprintf("%s has no such tool.%s", tool.Server, search.Suggest(tool.Name, names)))
	}
	return notes
}

func printExplanation(s *session, e explanation) {
	verdict := verdictCell(e.Verdict)
	s.out.Cells(terminal.Plain.Cell(e.Server+"/"+e.Tool+":"), verdict)
	printProse(s.out, "Decided by "+e.Reason+".")
	if len(e.Overruled) > 0 {
		s.out.Line("Other rules that name it:")
		var rows []terminal.Row
		for _, rule := range e.Overruled {
			rows = append(rows, append(terminal.Plain.Row(""), ruleRow(s, rule)...))
		}
		s.out.Table(rows)
		printProse(s.out, "A deny comes first, then an allow with no wildcard, then an ask, then any other allow.")
	}
	for _, hook := range e.Hooks {
		printProse(s.out, "The hook "+hook.Command+" may refuse a call.")
	}
	for _, note := range e.Notes {
		printProse(s.out, note)
	}
}

func explainServer(s *session, servers *serverSet, server string) error {
	checker := servers.ruleChecker()
	if !checker.IsListed(server) {
		return fmt.Errorf("%s was never listed, so its tools are not known; run %s, or name a tool",
			server, lazypool.Command("doctor", server))
	}
	tools := []explanation{}
	rows := []terminal.Row{terminal.Faint.Row("TOOL", "VERDICT", "DECIDED BY")}
	for _, name := range checker.NamesOn(server) {
		e := explain(s, servers, rulecheck.Tool{Server: server, Name: name})
		tools = append(tools, e)
		row := terminal.Row{terminal.Plain.Cell(name), verdictCell(e.Verdict), terminal.Faint.Cell(e.Rule)}
		rows = append(rows, row)
	}
	result := struct {
		Tools []explanation `json:"tools"`
	}{Tools: tools}
	report(s, result, func() { s.out.Table(rows) })
	return nil
}
