package hosts

import (
	"cmp"
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"

	"github.com/phi/phi/catalog/config"
	"github.com/phi/phi/catalog/rawjson"
)

// permissions reads lists of rules in the form that phi shares with Claude Code.
func (r *reader) permissions(s source) {
	for _, list := range []string{allow, ask, deny} {
		for _, text := range s.words("permissions", list) {
			if inner, ok := strings.CutPrefix(text, "Tool("); ok {
				text = strings.TrimSuffix(inner, ")")
			}
			if pattern, condition, _ := strings.Cut(text, "("); condition == "" || condition == "*)" {
				r.rule(s, list, pattern)
			} else if list != allow {
				r.hold(s, pattern, "the rule on arguments "+text)
			}
		}
	}
}

func fredRules(r *reader) {
	for _, s := range append(r.own(), r.sources([]string{"~/.dsc/settings.local.json"}, ".dsc/settings.local.json")...) {
		r.permissions(s)
	}
}

func claudeRules(r *reader) {
	names := []string{".claude/settings.json", ".claude/settings.local.json"}
	user := []string{"{CLAUDE_CONFIG_DIR:~/.claude}/settings.json", "{CLAUDE_CONFIG_DIR:~/.claude}/settings.local.json"}
	managed := []string{"/etc/claude-code/managed-settings.json", "/Library/Application Support/ClaudeCode/managed-settings.json"}
	for _, s := range r.sources(slices.Concat(user, managed), names...) {
		r.permissions(s)
		r.disableShared(s.words("disabledMcpjsonServers"))
		for _, hook := range s.Members("hooks", "PreToolUse") {
			for matcher := range strings.SplitSeq(strings.Join(s.words("hooks", "PreToolUse", hook.Name, "matcher"), ""), "|") {
				if pattern := strings.ReplaceAll(strings.Trim(matcher, "^$()"), ".*", "*"); !r.coversPhi(pattern) {
					r.hold(s, pattern, "the hook on "+matcher)
				}
			}
		}
	}
	for _, s := range r.sources(r.Host.user) {
		for _, project := range s.Members("projects") {
			root, off := filepath.FromSlash(project.Name), s.words("projects", project.Name, "disabledMcpServers")
			if slices.Contains(r.at.ancestors(), root) {
				r.disable(root, among(off))
				r.disableShared(s.words("projects", project.Name, "disabledMcpjsonServers"))
				continue
			}
			// Carrying another project's denials would mean writing into it.
			elsewhere := reader{Plan: &Plan{Host: r.Host, at: r.at, Moves: slices.DeleteFunc(slices.Clone(r.Moves), func(m *Move) bool { return m.site.root != "" })}}
			for _, name := range off {
				elsewhere.hold(s, "mcp__"+name, "its being off in "+root)
			}
			for _, settings := range elsewhere.sources([]string{filepath.Join(root, names[0]), filepath.Join(root, names[1])}) {
				for _, text := range settings.words("permissions", deny) {
					pattern, _, _ := strings.Cut(text, "(")
					if root != r.at.Home {
						elsewhere.hold(settings, pattern, "another project's denial "+text)
					}
				}
			}
		}
	}
}

// disableShared turns off servers of a project's .mcp.json.
func (r *reader) disableShared(names []string) {
	for _, m := range r.Moves {
		if filepath.Base(m.site.path) == ".mcp.json" && slices.Contains(names, m.Name) {
			m.entry.Enabled = new(config.Switch(false))
		}
	}
}

func geminiRules(r *reader) {
	for _, s := range append(r.own(), r.sources([]string{"/etc/gemini-cli/settings.json", "/Library/Application Support/GeminiCli/settings.json"})...) {
		r.disable(s.root, among(s.words("mcp", "excluded")))
		if allowed := s.words("mcp", "allowed"); len(allowed) > 0 {
			r.disable(s.root, func(name string) bool { return !slices.Contains(allowed, name) })
		}
		for _, name := range slices.Concat(s.words("tools", "exclude"), s.words("excludeTools")) {
			if server, tool, joined := strings.Cut(name, "__"); joined { // the older form
				name = "mcp_" + server + "_" + tool
			} else if !strings.HasPrefix(name, "mcp_") && !strings.Contains(name, "(") {
				name = "mcp_*_" + name // a bare name is any server's
			}
			r.rule(s, deny, name)
		}
	}
	for _, s := range r.sources([]string{"~/.gemini/mcp-server-enablement.json"}) {
		r.disable("", func(name string) bool {
			return string(s.Get(name, "enabled")) == "false" || string(s.Get(strings.ToLower(name), "enabled")) == "false"
		})
	}
	for _, s := range r.sources([]string{"~/.gemini/policies/*.toml", "/etc/gemini-cli/policies/*.toml"}) {
		for _, m := range s.Members("rule") {
			policy, _ := rawjson.ParseObject(m.Value)
			tools := s.words("rule", m.Name, "toolName")
			if len(tools) == 0 {
				tools = config.Words{"*"}
			}
			for _, pattern := range tools {
				if server := policy.Text("mcpName"); server != "" {
					pattern = "mcp_" + server + "_" + pattern
				}
				switch decision := policy.Text("decision"); {
				case decision == deny && (policy.Get("argsPattern") != nil || policy.Get("toolAnnotations") != nil):
					r.hold(s, pattern, "a policy on arguments or annotations")
				case decision == deny:
					r.rule(s, deny, pattern)
				case decision == "ask_user": // the host is to go on asking, before mcp_call
					r.matching(pattern, func(m *Move, _ []string, _ bool) { m.trusted = false })
				}
			}
		}
	}
}

func opencodeRules(r *reader) {
	for _, s := range r.own() {
		for _, m := range s.Members("tools") {
			if string(m.Value) == "false" {
				r.rule(s, deny, m.Name)
			} else {
				r.matching(m.Name, func(m *Move, globs []string, named bool) {
					if named {
						m.exceptions = append(m.exceptions, globs...)
					}
				})
			}
		}
		if string(s.Get("permission")) == `"deny"` {
			r.rule(s, deny, "*")
		}
		for _, m := range s.Members("permission") {
			list, _ := rawjson.Unquote(m.Value)
			if slices.Contains([]string{allow, ask, deny}, string(list)) {
				r.rule(s, string(list), m.Name)
			} else {
				r.hold(s, m.Name, "the rules by pattern for "+m.Name)
			}
		}
		for _, agent := range s.Members("agent") {
			for _, m := range append(s.Members("agent", agent.Name, "tools"), s.Members("agent", agent.Name, "permission")...) {
				if m.Name != "*" { // that one reaches phi's tools too
					r.hold(s, m.Name, "the agent "+agent.Name+"'s own rules")
				}
			}
		}
	}
}

func zedRules(r *reader) {
	for _, s := range r.own() {
		var seconds config.Amount
		for _, m := range r.Moves {
			if json.Unmarshal(s.Get("context_server_timeout"), &seconds) == nil {
				m.entry.RequestTimeoutMs = cmp.Or(m.entry.RequestTimeoutMs, new(seconds*1000))
			}
		}
		if string(s.Get("agent", "tool_permissions", "default")) == `"deny"` {
			r.rule(s, deny, "*")
		}
		for _, m := range s.Members("agent", "tool_permissions", "tools") {
			settings, _ := rawjson.ParseObject(m.Value)
			if list := map[string]string{"allow": allow, "deny": deny}[settings.Text("default")]; list != "" {
				r.rule(s, list, m.Name)
			}
			if settings.Get("always_deny") != nil {
				r.hold(s, m.Name, "the always_deny patterns of "+m.Name)
			}
		}
		for _, profile := range s.Members("agent", "profiles") {
			for _, server := range s.Members("agent", "profiles", profile.Name, "context_servers") {
				for _, tool := range s.Members("agent", "profiles", profile.Name, "context_servers", server.Name, "tools") {
					if string(tool.Value) == "false" {
						r.rule(s, deny, "mcp:"+server.Name+":"+tool.Name)
					}
				}
			}
		}
	}
}

// wrongstackRules takes the trust rules of every project as the user's own.
func wrongstackRules(r *reader) {
	for _, s := range append(r.own(), r.sources([]string{"~/.wrongstack/trust.json", "~/.wrongstack/projects/*/trust.json"})...) {
		for _, m := range append(s.Members(), s.Members("trust")...) {
			trust, _ := rawjson.ParseObject(m.Value)
			switch denial := string(trust.Get("deny")); {
			case denial == "true" || strings.Contains(denial, `"*"`):
				r.rule(s, deny, m.Name)
			case denial != "" && denial != "[]" && denial != "false":
				r.hold(s, m.Name, "the denial by arguments of "+m.Name)
			case string(trust.Get("auto")) == "true":
				r.rule(s, allow, m.Name)
			}
		}
	}
}
