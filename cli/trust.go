package cli

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"
	"github.com/urfave/cli/v2"

	"github.com/phi/phi/catalog/config"
	"github.com/phi/phi/cli/internal/terminal"
	"github.com/phi/phi/logs"
)

func trustCommand() command {
	return command{
		name: "trust", summary: "Review the project's .phi/mcp.json, and put it in force", run: trust,
		help:     "Trust holds for this folder and this content; any edit not made through phi ends it.",
		examples: []string{"trust", "trust --remove"},
		flags:    []cli.Flag{jsonFlag(), yesFlag("trust it without asking"), boolFlag("remove", "end the trust")},
	}
}

func trust(s *session) error {
	c, err := s.loadConfig()
	p := c.Project
	switch {
	case p == nil:
		return errors.New("there is no .phi/mcp.json in this folder or above it; `phi mcp add --project` makes one")
	case s.Bool("remove"):
		if err := s.source.Distrust(s.ctx, p); err != nil {
			return err
		}
		return s.done(change{File: p.Path, Changed: p.Trusted}, "%s is no longer trusted.", p.Path)
	case err != nil:
		return err
	}
	to := s.textOut()
	if showProject(to, p); !p.Trusted {
		if err := s.confirmOrFail("Trust it?"); err != nil {
			return err
		}
	}
	if err := s.source.Trust(s.ctx, p); err != nil {
		return err
	}
	return s.done(change{File: p.Path, Changed: !p.Trusted}, "%s is trusted.", p.Path)
}

// offerTrust asks on the spot. A no is not an error: the command goes on without the project.
func offerTrust(s *session, p *config.Project) error {
	if showProject(s.err, p); s.confirm("Trust it?") {
		return s.source.Trust(s.ctx, p)
	}
	return nil
}

// showProject prints all that trust would put in force.
func showProject(to *terminal.Output, p *config.Project) {
	to.Line("%s would have phi:", p.Path)
	item := func(depth int, format string, args ...any) {
		to.Table([]terminal.Row{{terminal.Plain.Cell(strings.Repeat("  ", depth) + strings.ReplaceAll(fmt.Sprintf(format, args...), "\n", `\n`))}})
	}
	for _, server := range p.Servers {
		hide := veil(server.Process)
		if server.Transport == config.Stdio {
			item(1, "run %s: %s", server.Name, hide(shellquote.Join(server.Command...)))
			item(2, "in %s", cmp.Or(server.Cwd, p.Root))
		} else {
			item(1, "connect %s: %s", server.Name, target(server.Process))
		}
		for _, values := range []map[string]config.Text{server.Env, server.Headers} {
			for _, name := range slices.Sorted(maps.Keys(values)) {
				item(2, "with %s=%s", name, hide(string(values[name])))
			}
		}
		if variables := server.Variables(); len(variables) > 0 {
			item(2, "and give it your %s", strings.Join(variables, ", "))
		}
		if server.Permission != "" {
			item(2, "under the permission %s", server.Permission)
		}
	}
	for _, hook := range p.Hooks {
		item(1, "run before each call to %s: %s", cmp.Or(hook.Matcher, "any tool"), strings.Join(hook.Command, " "))
	}
	for i, rules := range []config.Words{p.Permissions.Allow, p.Permissions.Ask, p.Permissions.Deny} {
		if len(rules) > 0 {
			item(1, "%s %s", []string{"allow", "ask before", "deny"}[i], strings.Join(rules, " "))
		}
	}
	if p.Permissions.Default != "" {
		item(1, "set the default permission to %s", p.Permissions.Default)
	}
}

// veil masks the secrets in text, but only single plain words: a project could
// otherwise hide a script, or a setting such as NODE_OPTIONS, by calling it a secret.
func veil(p config.Process) func(text string) string {
	named := map[string]string{}
	for name, value := range p.Env {
		if logs.SoundsSecret(name) || strings.Contains(string(value), "://") {
			named[name] = string(value)
		}
	}
	for name, value := range p.Headers {
		named["auth "+name] = string(value)
	}
	return logs.NewMask(p.Command, p.URL, named).Only(regexp.MustCompile(`^[\w+=%!@#^*~.-]+$|^[\w+=/-]{20,}$`).MatchString).Apply
}
