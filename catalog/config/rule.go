package config

import (
	"slices"
	"strings"
)

const (
	rulePrefix = "mcp__"
	separator  = "__"
)

// A Rule is a glob over mcp__<server>__<tool>: * is any text, ? one character,
// and \ takes the next character as it is. mcp__<server> is a whole server.
type Rule struct {
	Text string // as written
	File string

	glob string
	core string // the longest run of letters and digits that any match must hold
}

// ParseRule reads a rule: bare, as Tool(…), or as server/tool.
func ParseRule(text string) Rule {
	glob := strings.TrimSpace(text)
	if inner, ok := strings.CutPrefix(glob, "Tool("); ok && strings.HasSuffix(inner, ")") {
		glob = strings.TrimSpace(strings.TrimSuffix(inner, ")"))
	}
	slash := strings.LastIndexByte(glob, '/')
	if slash > 0 && !strings.HasPrefix(glob, rulePrefix) && !strings.Contains(glob, "(") {
		glob = rulePrefix + glob[:slash] + separator + glob[slash+1:]
	}
	glob = strings.TrimSuffix(glob, "(*)")
	return Rule{Text: text, glob: glob, core: coreOf(glob)}
}

// coreOf returns a part of a glob that lies whole in the server's or the
// tool's name of any match, or "". It rules most tools out at a glance.
func coreOf(glob string) string {
	core := ""
	for word := range strings.FieldsFuncSeq(glob, func(r rune) bool { return plainRune(r) == '_' }) {
		if len(word) >= len(core) && !strings.Contains(rulePrefix, word) {
			core = word
		}
	}
	return core
}

func parseRules(texts []string, file string) []Rule {
	rules := make([]Rule, len(texts))
	for i, text := range texts {
		rules[i] = ParseRule(text)
		rules[i].File = file
	}
	return rules
}

// nameBuffer has room for nearly any tool's full name, which then stays on the stack.
type nameBuffer [160]byte

func (b *nameBuffer) fullName(server, tool string) []byte {
	name := b[:0]
	name = append(name, rulePrefix...)
	name = append(name, server...)
	name = append(name, separator...)
	return append(name, tool...)
}

// Plausible reports whether the rule is of a form that can name a tool.
func (r Rule) Plausible() bool {
	toolPart := r.glob[strings.LastIndex(r.glob, separator)+1:]
	isOnArguments := strings.Contains(toolPart, "(") && strings.Contains(r.glob, ":")
	namesServer := strings.HasPrefix(r.glob, rulePrefix) && r.glob != rulePrefix
	return (namesServer || strings.HasPrefix(r.glob, "*")) && !isOnArguments
}

// isWholeServer reports whether the rule is mcp__<server>.
func (r Rule) isWholeServer(server string) bool {
	rest, ok := strings.CutPrefix(r.glob, rulePrefix)
	return ok && rest == server
}

// Catches reports whether any reading of the rule names the tool. Rules that
// restrict are read so, since a name may itself contain "__", and hosts write
// "_" for a name's other punctuation.
func (r Rule) Catches(server, tool string) bool {
	if !strings.Contains(tool, r.core) && !strings.Contains(server, r.core) {
		return false
	}
	var buffer nameBuffer
	name := buffer.fullName(server, tool)
	return r.isWholeServer(server) || matches(r.glob, name, asWritten) || matches(r.glob, name, asPlain)
}

// CatchesAll reports whether the rule names every tool that the server could have.
func (r Rule) CatchesAll(server string) bool {
	return r.isWholeServer(server) || strings.HasSuffix(r.glob, "*") && r.Catches(server, "")
}

// MayCatch reports whether the rule could name some tool of the server.
func (r Rule) MayCatch(server string) bool {
	var buffer nameBuffer
	prefix := buffer.fullName(server, "")
	return r.isWholeServer(server) || mayMatch(r.glob, prefix, asWritten) || mayMatch(r.glob, prefix, asPlain)
}

// Grants reports whether the one best reading of an allow rule names the
// tool, and whether it does so exactly, with no wildcard.
func (c *Config) Grants(r Rule, server, tool string) (grants, exactly bool) {
	if !r.Catches(server, tool) {
		return false, false
	}
	rest, hasPrefix := strings.CutPrefix(r.glob, rulePrefix)
	if !hasPrefix {
		var buffer nameBuffer
		return matches(r.glob, buffer.fullName(server, tool), asWritten), false
	}
	serverGlob, toolGlob, namesTool := c.splitGlob(rest)
	grants = matches(serverGlob, []byte(server), asWritten)
	if !namesTool {
		return grants, false
	}
	grants = grants && matches(toolGlob, []byte(tool), asWritten)
	return grants, grants && !hasWildcard(rest)
}

// splitGlob cuts <server>__<tool> after the longest configured name that fits,
// or else at the first "__".
func (c *Config) splitGlob(glob string) (serverGlob, toolGlob string, namesTool bool) {
	for _, s := range slices.Backward(c.Servers) { // a name sorts after its own prefixes
		name := EscapeGlob(s.Name)
		if glob == name {
			return name, "", false
		}
		if after, ok := strings.CutPrefix(glob, name); ok && strings.HasPrefix(after, separator) {
			return name, after[len(separator):], true
		}
	}
	return strings.Cut(glob, separator)
}

// RuleFor returns the rule that names this tool and no other.
func (c *Config) RuleFor(server, tool string) string {
	prefix := rulePrefix + EscapeGlob(server) + separator
	rule := prefix + EscapeGlob(tool)
	if _, exactly := c.Grants(ParseRule(rule), server, tool); exactly {
		return rule
	}
	// It would read as naming a server with a longer name, which an escape rules out.
	return prefix + `\` + strings.TrimPrefix(EscapeGlob(tool), `\`)
}

// Offers reports whether allowedTools lets the tool through.
func (s *Server) Offers(tool string) bool {
	matchesTool := func(glob string) bool { return matches(glob, []byte(tool), asWritten) }
	for _, globs := range s.ToolFilters {
		if !slices.ContainsFunc(globs, matchesTool) {
			return false
		}
	}
	return true
}
