package cli

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/phi/phi/catalog/config"
	"github.com/phi/phi/catalog/policy"
	"github.com/phi/phi/cli/internal/terminal"
)

func rulesCommand() command {
	return command{
		name:    "rules",
		args:    "[SERVER/TOOL | SERVER]",
		summary: "Show the rules, or which of them decides a tool",
		help: "It starts no server. With --project or --local it lists only that file's rules. " +
			"A verdict always comes from all of them.",
		examples: []string{"rules", "rules files/write_file", "rules files"},
		maxArgs:  2,
		flags:    layerFlags(),
		run:      showRules,
		complete: completeToolsToExplain,
	}
}

// A ruleBook is all that bears on whether a call may run.
type ruleBook struct {
	Rules   []listedRule    `json:"rules"`
	Default config.Level    `json:"default"`
	Servers []serverSetting `json:"servers"`
	Hooks   []listedHook    `json:"hooks"`
}

type listedRule struct {
	List    policy.Verdict `json:"list"`
	Rule    string         `json:"rule"`
	File    string         `json:"file"`
	Warning string         `json:"warning,omitzero"`
}

// A serverSetting is what a server's own entry says of its calls.
type serverSetting struct {
	Name         string       `json:"name"`
	Permission   config.Level `json:"permission,omitzero"`
	AllowedTools [][]string   `json:"allowedTools,omitzero"` // a tool must match a glob in each list
	File         string       `json:"file"`
}

type listedHook struct {
	Matcher string `json:"matcher"`
	Command string `json:"command"`
}

func showRules(s *session) error {
	c, err := s.loadConfig()
	if err != nil {
		return err
	}
	servers := s.openServers(c)
	if len(s.args) > 0 {
		return explainRules(s, servers)
	}
	onlyFile := ""
	if s.namesLayer() {
		onlyFile, err = s.fileToEdit()
		if err != nil {
			return err
		}
	}
	book := readRuleBook(servers, onlyFile)
	report(s, book, func() { printRuleBook(s, book) })
	if hasUntrustedProject(c) {
		s.err.Line("%s.", untrustedWarning(c))
	}
	if c.Closed != nil {
		return usageError("%s", closedError(c))
	}
	return nil
}

// readRuleBook takes the rules and settings of one file, or of all if onlyFile is "".
func readRuleBook(servers *serverSet, onlyFile string) ruleBook {
	c := servers.config
	book := ruleBook{Rules: []listedRule{}, Default: c.Default, Servers: []serverSetting{}, Hooks: []listedHook{}}
	wanted := func(file string) bool { return onlyFile == "" || file == onlyFile }
	checker := servers.ruleChecker()
	for _, list := range ruleLists {
		for _, rule := range rulesOf(c, list) {
			listed := listedRule{List: list, Rule: rule.Text, File: rule.File}
			if !checker.MayMatch(rule) {
				listed.Warning = "It matches no tool that phi knows of." + checker.Suggest(rule.Text)
			}
			if wanted(rule.File) {
				book.Rules = append(book.Rules, listed)
			}
		}
	}
	for _, entry := range c.Servers {
		restricts := entry.Permission != "" || len(entry.ToolFilters) > 0
		if restricts && wanted(entry.File) {
			book.Servers = append(book.Servers, serverSetting{
				Name:         entry.Name,
				Permission:   entry.Permission,
				AllowedTools: entry.ToolFilters,
				File:         entry.File,
			})
		}
	}
	for _, hook := range c.Hooks {
		book.Hooks = append(book.Hooks, listHook(hook))
	}
	return book
}

func listHook(hook config.Hook) listedHook {
	return listedHook{Matcher: cmp.Or(hook.Matcher, "*"), Command: target(config.Process{Command: hook.Command})}
}

func printRuleBook(s *session, book ruleBook) {
	var rows []terminal.Row
	for _, rule := range book.Rules {
		rows = append(rows, ruleRow(s, rule))
	}
	for _, server := range book.Servers {
		file := terminal.Faint.Cell(s.shortPath(server.File))
		if server.Permission != "" {
			setting := fmt.Sprintf("%s has the permission %s", server.Name, server.Permission)
			rows = append(rows, append(terminal.Plain.Row("server", setting), file))
		}
		for _, globs := range server.AllowedTools {
			setting := fmt.Sprintf("%s offers only %s", server.Name, cmp.Or(strings.Join(globs, ", "), "no tool"))
			rows = append(rows, append(terminal.Plain.Row("server", setting), file))
		}
	}
	for _, hook := range book.Hooks {
		rows = append(rows, terminal.Plain.Row("hook", hook.Matcher+" runs "+hook.Command))
	}
	rows = append(rows, terminal.Plain.Row("default", string(book.Default)))
	s.out.TableWithNotes(rows, func(row int) {
		if row < len(book.Rules) && book.Rules[row].Warning != "" {
			s.out.Paragraph(terminal.Yellow.Cell("       ! "), book.Rules[row].Warning)
		}
	})
}

func ruleRow(s *session, rule listedRule) terminal.Row {
	file := terminal.Faint.Cell(s.shortPath(rule.File))
	return terminal.Row{verdictCell(rule.List), terminal.Plain.Cell(rule.Rule), file}
}

func verdictCell(verdict policy.Verdict) terminal.Cell {
	switch verdict {
	case policy.Deny:
		return terminal.Red.Cell(string(verdict))
	case policy.Ask:
		return terminal.Yellow.Cell(string(verdict))
	}
	return terminal.Green.Cell(string(verdict))
}
