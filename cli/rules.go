package cli

import (
	"fmt"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/phi/phi/catalog"
	"github.com/phi/phi/catalog/config"
)

func ruleCommand(list string) command {
	summary, example := "Let calls run without a question", "allow 'mcp__files__read_*'"
	if list == "deny" {
		summary, example = "Refuse calls, and hide their tools", "deny 'mcp__github__delete_*'"
	}
	return command{
		name: list, args: "RULE", summary: summary, minArgs: 1, maxArgs: 1,
		help:     "A rule is a glob over mcp__<server>__<tool>; SERVER/TOOL is short for one.\nIt replaces the same rule in the opposite list.",
		examples: []string{example, example + " --remove"},
		flags:    []cli.Flag{configFlag(), jsonFlag(), boolFlag("remove", "take the rule back"), boolFlag("project", "edit the project's rules, not the user's")},
		run:      func(s *session) error { return editRule(s, list) },
	}
}

func editRule(s *session, list string) error {
	text := s.arg()
	if !config.ParseRule(text).Plausible() && !s.Bool("remove") {
		return usageError("%q can match no tool; a rule looks like mcp__SERVER__TOOL, where * stands for any text", text)
	}
	path, err := s.fileToEdit()
	if err != nil {
		return err
	}
	opposite := map[string]string{"allow": "deny", "deny": "allow"}[list]
	changed, replaced := false, false
	err = s.edit(path, func(e *config.Editor) error {
		if !s.Bool("remove") {
			changed, replaced = !e.HasRule(list, text), e.RemoveRule(opposite, text)
			return e.AddRule(list, text)
		} else if changed = e.RemoveRule(list, text); !changed {
			return fmt.Errorf("%s has no %s rule %s", path, list, text)
		}
		return nil
	})
	switch result := (change{text, path, changed || replaced}); {
	case err != nil:
		return err
	case s.Bool("remove"):
		return s.done(result, "Removed the %s rule %s from %s.", list, text, path)
	default:
		if replaced {
			s.err.Line("This replaces the %s rule for the same.", opposite)
		}
		warnOfRule(s, list, config.ParseRule(text))
		return s.done(result, "%s has the %s rule %s.", path, list, text)
	}
}

// warnOfRule says if a new rule will not do what it seems to.
func warnOfRule(s *session, list string, rule config.Rule) {
	c := s.source.Load()
	pool := s.openServers(c).pool
	if !mayMatch(c, pool, rule) {
		s.err.Line("It matches no tool that phi knows of.")
	}
	for _, denial := range c.Deny {
		if list == "allow" && slices.ContainsFunc(c.Servers, func(entry *config.Server) bool {
			l := pool.Server(entry.Name).Known()
			return l != nil && slices.ContainsFunc(l.Tools, func(t catalog.Tool) bool {
				return rule.Catches(entry.Name, t.Name) && denial.Catches(entry.Name, t.Name)
			})
		}) {
			s.err.Line("The deny rule %s in %s still comes first.", denial.Text, denial.File)
		}
	}
}
