package hosts

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/phi/phi/catalog/config"
	"github.com/phi/phi/catalog/rawjson"
)

// byName is the forward of a host that takes a list of variables' names.
const byName = "env_vars"

// phiEntry returns phi's entry as the host wants it. Of an old one it keeps
// what the user may have added.
func (p *Plan) phiEntry(s site, old rawjson.Object, executable string) json.RawMessage {
	h, entry := p.Host, old
	if old == nil {
		entry = p.newEntry(s)
	}
	entry = p.match(entry, p.moved(s), old == nil)
	envKey := "env"
	if command, _ := rawjson.ParseArray(entry.Get("command")); len(command) > 0 {
		envKey, command[0] = "environment", rawjson.Quote(executable)
		entry = entry.With("command", rawjson.Array(command...))
	} else {
		entry = entry.With("command", rawjson.Quote(executable))
	}
	env := entry.Object(envKey)
	if h.desktop && env.Get("PATH") == nil {
		env = env.With("PATH", rawjson.Quote(os.Getenv("PATH")))
	}
	if withheld := p.withheld(s); withheld != "" && env.Get("PHI_MCP_SERVERS") == nil {
		env = env.With("PHI_MCP_SERVERS", rawjson.Quote(withheld))
	}
	var names config.Words
	_ = json.Unmarshal(entry.Get(byName), &names) // there may be none
	for _, name := range p.variables() {
		if h.forward == byName && !slices.Contains(names, name) {
			names = append(names, name)
			entry = entry.With(byName, list(names))
		} else if h.forward != "" && h.forward != byName && env.Get(name) == nil {
			env = env.With(name, rawjson.Quote(fmt.Sprintf(h.forward, name)))
		}
	}
	if len(env) > 0 {
		entry = entry.With(envKey, env.JSON())
	}
	return entry.JSON()
}

func list(words []string) json.RawMessage {
	items := make([]json.RawMessage, len(words))
	for i, word := range words {
		items[i] = rawjson.Quote(word)
	}
	return rawjson.Array(items...)
}

func (p *Plan) newEntry(s site) rawjson.Object {
	h, args := p.Host, []string{"mcp", "serve"}
	if h.maxResult != 0 {
		args = append(args, "--max-result-chars", strconv.Itoa(h.maxResult))
	}
	if p.source.File != "" {
		args = append(args, "--config", p.source.File)
	}
	if h.desktop && s.root != "" {
		args = append(args, "--dir", s.root)
	}
	entry, _ := rawjson.ParseObject([]byte(cmp.Or(h.entry, "{}")))
	if entry.Get("command") != nil {
		entry = entry.With("command", list(append([]string{"phi"}, args...)))
	} else {
		entry = entry.With("command", rawjson.Quote("phi")).With("args", list(args))
	}
	return entry
}

// match has the host wait as long as it did for the slowest server, and ask
// before calls if it did for any.
func (p *Plan) match(entry rawjson.Object, moved []*Move, isNew bool) rawjson.Object {
	h, key := p.Host, cmp.Or(p.Host.timeoutKey, "timeout")
	for _, m := range moved {
		var now config.Amount
		_ = json.Unmarshal(entry.Get(key), &now) // there may be none
		if needed := m.Server().RequestTimeout; h.timeoutUnit != 0 && needed > max(time.Minute, now.Duration(h.timeoutUnit, 0)) {
			entry = entry.With(key, rawjson.Number(int64(needed/h.timeoutUnit)))
		}
	}
	trusted := func(name string) bool {
		return slices.ContainsFunc(p.Moves, func(m *Move) bool { return m.Name == name && m.trusted })
	}
	unasked, _ := rawjson.ParseObject([]byte(h.unasked))
	for _, leave := range unasked {
		if slices.ContainsFunc(moved, func(m *Move) bool { return !m.trusted }) {
			entry = entry.With(leave.Name, nil)
		} else if isNew && len(moved) > 0 && !slices.ContainsFunc(p.source.Load().Servers, func(s *config.Server) bool { return !trusted(s.Name) }) {
			entry = entry.With(leave.Name, leave.Value)
		}
	}
	return entry
}

// withheld returns the servers that the host must not reach through phi, as
// PHI_MCP_SERVERS takes them: those whose namesakes stay under the host's own
// rules, and the user's where a project's replace them.
func (p *Plan) withheld(s site) string {
	var names []string
	known := p.source.Load()
	for _, m := range p.Moves {
		replaced := p.Host.replaces && s.root != "" && !m.Project && !slices.ContainsFunc(p.moved(s), func(own *Move) bool { return own.Name == m.Name })
		if replaced && m.Outcome != Stays || m.Outcome == Stays && known.Server(m.Name) != nil {
			names = append(names, "!"+m.Name)
		}
	}
	return strings.Join(slices.Compact(names), ",")
}

// variables returns those that phi's servers, old and new, need from the host's environment.
func (p *Plan) variables() []string {
	var names []string
	for _, s := range p.source.Load().Servers {
		if !s.Untrusted {
			names = append(names, s.Variables()...)
		}
	}
	for _, m := range p.Moves {
		if m.Outcome != Stays {
			names = slices.Concat(names, m.forward, m.Server().Variables())
		}
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return name == "HOME" || name == "PATH" })
}
