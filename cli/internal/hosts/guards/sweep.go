package guards

import (
	"net/url"
	"slices"
	"strings"
	"unicode"

	"github.com/phi/phi/catalog/config"
	"github.com/phi/phi/cli/internal/hosts/hostfile"
)

// Why the sweep holds a server back.
const (
	namesIt    = "a setting that phi cannot carry over names it"
	couldApply = "a setting that phi does not know could apply to it"
	allowList  = "the host runs only the servers on a list, which phi cannot carry over"
)

// A topic is what the names around a value say about it.
type topic struct {
	restricts bool // it forbids, or allows only some
	servers   bool
	tools     bool
	rules     bool // permissions or policies, which may be on tools
	unrelated bool // it is known to be about something else, so only an outright name counts
}

// within returns the topic of what stands under a key.
func (t topic) within(key string) topic {
	key = strings.ToLower(key)
	t.restricts = t.restricts || soundsRestrictive(key)
	t.servers = t.servers || containsAny(key, "mcp", "server")
	t.tools = t.tools || strings.Contains(key, "tool")
	t.rules = t.rules || containsAny(key, "permission", "polic", "guard")
	return t
}

func soundsRestrictive(word string) bool {
	word = strings.ToLower(word)
	return word == "ask" || containsAny(word,
		"deny", "denied", "block", "blacklist", "disab", "exclu", "forbid", "restrict", "reject", "hidden", "confirm",
		"approv", "allow", "whitelist", "enable", "only", "permi", "polic", "guard", "access", "trust", "requir")
}

// soundsLenient reports whether a key names what may run, rather than what may not.
func soundsLenient(key string) bool {
	key = strings.ToLower(key)
	return containsAny(key, "allow", "whitelist", "enable", "permitted") && !containsAny(key, "disallow", "only")
}

// sweep holds back the servers that anything left in a file could refer to.
func (r *reader) sweep(s source) { r.sweepValue(s, s.Root, topic{}) }

func (r *reader) sweepValue(s source, n *hostfile.Node, about topic) {
	if r.understood[n] || r.isHarmless(n) {
		return
	}
	definesServer := about.servers && (n.Get("command") != nil || n.Get("url") != nil)
	isForOwnTool := about.tools && slices.Contains(r.dialect.ownTools, n.Key)
	if n.Parent.Is(hostfile.Object) {
		r.sweepKey(s, n, about)
		about = about.within(n.Key)
	}
	about.unrelated = about.unrelated || r.unrelated[n] || definesServer || isForOwnTool
	if n.Is(hostfile.Text) {
		r.holdEach(s, r.namedIn(n.Text, true), Hold{Why: namesIt, Setting: n})
	}
	if !about.unrelated && n.Parent != nil {
		r.sweepUnknown(s, n, about)
	}
	if n.Is(hostfile.Object) && n.Parent != nil {
		for _, member := range n.Children { // one such as "effect": "deny" says what the object is
			about.restricts = about.restricts || isVerdict(member.Text)
		}
	}
	for _, child := range n.Children {
		r.sweepValue(s, child, about)
	}
}

// labels are the members whose text is for people or for the model, in whichever host.
var labels = []string{
	"description", "model", "color", "theme", "statusMessage", "roleDefinition", "customInstructions", "whenToUse",
}

// isHarmless reports whether a member is one that is known to restrict no server.
func (r *reader) isHarmless(n *hostfile.Node) bool {
	if !n.Parent.Is(hostfile.Object) {
		return false
	}
	if config.IsComment(n.Key) || slices.Contains(labels, n.Key) && n.Is(hostfile.Text) {
		return true
	}
	path := strings.Join(n.Keys(), ".")
	isHeading := slices.Contains([]string{"name", "tags", "keywords", "category"}, path)
	return isHeading || slices.ContainsFunc(r.dialect.harmless, func(glob string) bool { return matches(glob, path) })
}

func isVerdict(value string) bool {
	return slices.Contains([]string{"deny", "block", "ask", "confirm", "prompt", "forbid"}, strings.ToLower(value))
}

// sweepKey looks at a member's name, which may be that of a server or a tool.
func (r *reader) sweepKey(s source, n *hostfile.Node, about topic) {
	isSettingName := n.Parent.Parent == nil // such as "memory", which is also a well-known server
	r.holdEach(s, r.namedIn(n.Key, !isSettingName), Hold{Why: namesIt, Setting: n})

	// In {"delete_repo": "deny"} the key is a tool's name; in {"action": "deny"} it is not.
	isDecision := n.Text == "false" || isVerdict(n.Text)
	isFieldName := soundsRestrictive(n.Key) || containsAny(n.Key, "action", "effect", "decision", "default", "mode")
	amongToolRules := about.restricts && about.tools && !about.unrelated
	if amongToolRules && isDecision && !isFieldName {
		r.holdEach(s, r.mayHaveTool(n.Key), Hold{Why: couldApply, Setting: n})
	}
}

// sweepUnknown looks at a value that names no server outright.
func (r *reader) sweepUnknown(s source, n *hostfile.Node, about topic) {
	key := strings.ToLower(n.Key)
	isMember := n.Parent.Is(hostfile.Object)
	namesSome := n.Is(hostfile.Text) && containsAny(key, "tools", "server")      // rather than a mode for all
	isAboutMCP := strings.Contains(key+" "+strings.ToLower(n.Parent.Key), "mcp") // as a whole, not one server
	isSwitch := isMember && isAboutMCP && soundsRestrictive(key) && !namesSome
	listsServers := n.Is(hostfile.List) && (isAboutMCP || strings.Contains(key, "server"))
	hold := Hold{Why: couldApply, Setting: n}
	for _, text := range []string{n.Key, n.Text} {
		if about.restricts || looksLikeTool(text) {
			r.holdEach(s, r.where(func(t *server) bool { return t.qualifies(text) }), hold)
		}
	}
	switch {
	case key == "serverurl", key == "servercommand" && n.Is(hostfile.List):
		r.holdEach(s, r.where(func(t *server) bool { return t.mayBe(n) }), hold)
	case listsServers && soundsLenient(key):
		r.holdEach(s, r.servers, Hold{Why: allowList, Setting: n})
	case isSwitch && switchesOn(n):
		r.holdEach(s, r.servers, hold)
	case n.Is(hostfile.Text):
		mayBeTool := !isMember || containsAny(key, "tool", "matcher", "pattern")
		items := listItems(n.Text)
		if strings.HasSuffix(key, "tools") && !strings.Contains(n.Text, "(") { // spaces may separate them too
			items = strings.Fields(strings.Join(items, " "))
		}
		for _, item := range items {
			r.holdEach(s, r.mayMean(item, about, mayBeTool), hold)
		}
	}
}

// switchesOn reports whether a switch with a restrictive name is set to restrict.
func switchesOn(n *hostfile.Node) bool {
	switch {
	case n.Text == "true" || n.Text == "false":
		return (n.Text == "true") != soundsLenient(n.Key)
	case n.Is(hostfile.Text):
		return !slices.Contains([]string{"", "all", "allow", "approve", "auto", "default"}, n.Text)
	}
	return false
}

// mayMean returns the servers that a word could stand for, or stand for tools of.
func (r *reader) mayMean(word string, about topic, mayBeTool bool) []*server {
	switch {
	case strings.HasPrefix(word, "mcp_") || strings.HasPrefix(word, "^mcp_"):
		return r.mayHaveTool(word)
	case !about.restricts:
		return nil
	case strings.EqualFold(word, "mcp"):
		return r.servers
	case mayBeTool && (about.tools || about.rules && !about.servers):
		return r.mayHaveTool(word)
	case about.servers && !isLiteral(word):
		glob := strings.ReplaceAll(word, ".*", "*")
		return r.where(func(s *server) bool { return matches(glob, s.Name) || matches(glob, s.URL) })
	}
	return nil
}

// mayHaveTool returns the servers that could have a tool which a name, a glob or a regular expression selects.
func (r *reader) mayHaveTool(text string) []*server {
	text = unwrap(text)
	marker := r.dialect.marker()
	isQualified := strings.ContainsAny(text, "/:@") || marker != "" && strings.HasPrefix(text, marker)
	if isQualified && !strings.ContainsAny(text, `^$.|[(\`) {
		return r.reachedBy(text)
	}
	return r.matchedBy(text)
}

// listItems splits a text such as "Read, Grep".
func listItems(text string) []string {
	var items []string
	for item := range strings.FieldsFuncSeq(text, func(c rune) bool { return c == ',' || c == '\n' }) {
		item = strings.Trim(item, ` "'[]`)
		if item != "" {
			items = append(items, item)
		}
	}
	return items
}

// namedIn returns the servers that a text names. A tool's full name counts
// wherever it stands. With bare set, so does a server's name that is the whole
// text or an item of it; a word in a sentence or a command does not.
func (r *reader) namedIn(text string, bare bool) []*server {
	var items []string
	if bare {
		items = listItems(text)
	}
	words := strings.FieldsFunc(text, func(c rune) bool {
		return unicode.IsSpace(c) || strings.ContainsRune("\"'`,;|&=()[]{}<>^$#", c)
	})
	words = slices.DeleteFunc(words, func(word string) bool { return !strings.ContainsAny(word, "_:/@") })
	return r.where(func(s *server) bool {
		return slices.ContainsFunc(items, s.hasName) || slices.ContainsFunc(words, s.hasTool)
	})
}

func (s *server) hasName(text string) bool {
	isName := func(name string) bool { return strings.EqualFold(name, text) }
	return slices.ContainsFunc(s.names, isName) || s.URL != "" && text == s.URL
}

// hasTool reports whether a word is the full name of one of the server's tools, or of all of them.
func (s *server) hasTool(word string) bool {
	if s.isNamedBy(word) {
		return true
	}
	_, rest, found := strings.Cut(word, "mcp__") // a form that several hosts accept beside their own
	return found && slices.ContainsFunc(s.names, func(name string) bool {
		after, ok := strings.CutPrefix(rest, name)
		return ok && (after == "" || strings.HasPrefix(after, "__") || strings.ContainsAny(after[:1], ".*"))
	})
}

// looksLikeTool tells "github/delete_repo" and "github.*" from a repository or a domain.
func looksLikeTool(text string) bool { return strings.ContainsAny(text, "_*") }

// qualifies reports whether a text is a tool's name after the server's, in a form that is not the host's usual one.
func (s *server) qualifies(text string) bool {
	separators := []string{"__", "/", ":"}
	if looksLikeTool(text) {
		separators = append(separators, ".")
	}
	for _, name := range s.names {
		rest, hasName := strings.CutPrefix(text, name)
		if hasName && slices.ContainsFunc(separators, func(mark string) bool { return strings.HasPrefix(rest, mark) }) {
			return true
		}
	}
	return false
}

// mayBe reports whether an address pattern or a command line, from a list of servers, could be the server's.
func (s *server) mayBe(n *hostfile.Node) bool {
	hasVariables := strings.Contains(s.URL+strings.Join(s.Command, ""), "$")
	if n.Is(hostfile.List) {
		return len(s.Command) > 0 && (hasVariables || slices.Equal(n.Words(), s.Command))
	}
	address, err := url.Parse(s.URL)
	if s.URL == "" || hasVariables || err != nil {
		return s.URL != ""
	}
	_, rest, hasScheme := strings.Cut(strings.ToLower(n.Text), "://")
	host, _, _ := strings.Cut(rest, "/")
	host, _, _ = strings.Cut(host, ":")
	return !hasScheme || matches(host, strings.ToLower(address.Hostname()))
}
