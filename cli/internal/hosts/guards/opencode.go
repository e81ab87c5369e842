package guards

import (
	"cmp"
	"slices"

	"github.com/phi/phi/cli/internal/hosts/hostfile"
)

// OpenCode is opencode, in whose rules the last match wins.
var OpenCode = &Dialect{
	user: []folders{{
		templates: []string{"{XDG_CONFIG_HOME:~/.config}/opencode", "~/.opencode", "{OPENCODE_CONFIG_DIR:~/.opencode}"},
		patterns: []string{
			"config.json", "opencode.json", "opencode.jsonc", "agent*/**/*.md", "mode*/*.md", "plugin*/*.[jt]s",
		},
	}},
	project: []string{
		"opencode.json", "opencode.jsonc", ".opencode/opencode.json", ".opencode/opencode.jsonc",
		".opencode/agent*/**/*.md", ".opencode/mode*/*.md", ".opencode/plugin*/*.[jt]s",
	},
	managed: []folders{
		{
			templates: []string{
				"linux:/etc/opencode",
				"darwin:/Library/Application Support/opencode",
				"windows:{ProgramData:C:/ProgramData}/opencode",
			},
			patterns: []string{"opencode.json", "opencode.jsonc"},
		},
		{templates: []string{managedPreferences}, patterns: []string{"**/ai.opencode.managed.plist"}},
	},
	prefixes:    []string{"%s_"},
	ownTools:    opencodeTools,
	pluginHooks: opencodePluginHooks,
	harmless:    opencodeHarmless,
	read:        readOpenCode,
}

// Kilo is Kilo Code, which is built on opencode and was once built on Roo Code.
var Kilo = &Dialect{
	user: []folders{
		{
			templates: []string{"{XDG_CONFIG_HOME:~/.config}/kilo", "~/.kilo"},
			patterns:  []string{"config.json", "kilo.json", "kilo.jsonc", "agent*/**/*.md", "plugin*/*.[jt]s"},
		},
		{
			templates: []string{"{app}/Code/User/globalStorage/kilocode.kilo-code/settings"},
			patterns:  []string{"custom_modes.yaml"},
		},
	},
	project: []string{
		"kilo.json", "kilo.jsonc", ".kilo/kilo.json", ".kilo/kilo.jsonc", ".kilo/agent*/**/*.md",
		".kilo/plugin*/*.[jt]s", ".kilocodemodes",
	},
	managed: []folders{{
		templates: []string{
			"linux:/etc/kilo", "darwin:/Library/Application Support/kilo", "windows:{ProgramData:C:/ProgramData}/kilo",
		},
		patterns: []string{"kilo.json", "kilo.jsonc"},
	}},
	prefixes:    []string{"%s_"},
	ownTools:    opencodeTools,
	pluginHooks: opencodePluginHooks,
	harmless:    opencodeHarmless,
	read:        readOpenCode,
}

var (
	opencodeTools = []string{
		"bash", "shell", "read", "write", "edit", "patch", "grep", "glob", "list", "task", "skill", "lsp", "webfetch",
		"websearch", "todowrite", "question",
	}
	opencodePluginHooks = []string{"execute.before", "execute.after", "permission.ask\"", "permission.ask'"}
	opencodeHarmless    = []string{
		"provider", "providers", "*_providers", "lsp", "formatter", "keybinds", "theme", "instructions", "plugin",
		"plugins", "command", "commands", "watcher", "default_agent", "customModes.slug", "customModes.name",
	}
)

func readOpenCode(r *reader, s source) {
	if s.Format == hostfile.Markdown {
		s.foreign = cmp.Or(s.foreign, agentRule)
	}
	readOpenCodeRules(r, s, s.Root)
	s.foreign = cmp.Or(s.foreign, agentRule)
	for _, key := range []string{"agent", "agents", "mode"} {
		r.setAside(s.Root.Get(key)) // an agent may share its name with a server
		for _, agent := range s.Root.Get(key).Items() {
			readOpenCodeRules(r, s, agent)
			for _, setting := range agent.Items() {
				r.sweepValue(s, setting, topic{})
			}
		}
	}
}

// readOpenCodeRules reads the three forms that rules have had, the oldest first.
func readOpenCodeRules(r *reader, s source, settings *hostfile.Node) {
	take := func(rule hostRule) {
		r.position++
		rule.priority = r.position
		if s.foreign == agentRule && rule.pattern == "*" {
			r.setAside(rule.setting) // it holds for phi's tools just the same
			return
		}
		r.rule(s, rule)
	}
	if tools := settings.Get("tools"); tools.Is(hostfile.Object) {
		for _, tool := range tools.Children {
			list := map[string]string{"true": Allow, "false": Deny}[tool.Text]
			take(hostRule{list: list, pattern: tool.Key, setting: tool})
		}
	}
	permission := settings.Get("permission")
	if permission.Is(hostfile.Text) {
		take(hostRule{list: knownList(permission), pattern: "*", setting: permission})
	}
	for _, tool := range permission.Items() {
		if !permission.Is(hostfile.Object) {
			break // a form that phi does not know, which the sweep judges
		}
		if !tool.Is(hostfile.Object) {
			take(hostRule{list: knownList(tool), pattern: tool.Key, setting: tool})
		}
		for _, resource := range tool.Children {
			condition := onResource(resource.Key)
			take(hostRule{list: knownList(resource), pattern: tool.Key, condition: condition, setting: tool})
		}
	}
	for _, item := range settings.Get("permissions").Items() {
		if !hasOnly(item, "action", "resource", "effect") || !item.Get("action").Is(hostfile.Text) {
			take(hostRule{pattern: cmp.Or(item.Get("action").Value(), "**"), setting: item})
			continue
		}
		take(hostRule{
			list:      knownList(item.Get("effect")),
			pattern:   item.Get("action").Text,
			condition: onResource(item.Get("resource").Value()),
			setting:   item,
		})
	}
}

// knownList returns the list for a decision that has the name of one, or "".
func knownList(decision *hostfile.Node) string {
	if slices.Contains([]string{Allow, Ask, Deny}, decision.Value()) {
		return decision.Text
	}
	return ""
}

func onResource(glob string) string {
	if glob == "" || glob == "*" {
		return ""
	}
	return argumentRule
}
