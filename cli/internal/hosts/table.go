package hosts

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/phi/phi/catalog/config"
	"github.com/phi/phi/cli/internal/hosts/guards"
	"github.com/phi/phi/cli/internal/hosts/hostfile"
)

// A table is one set of servers in one of a host's files.
type table struct {
	file   *hostfile.File
	key    []string // empty for the file's top level
	scope  guards.Scope
	layout *layout

	stray     bool // the host looks for no servers there
	preferred bool // phi's entry goes here if no server moves
}

// serverKeys are where any host keeps servers in a file.
var serverKeys = [][]string{
	{"mcpServers"}, {"servers"}, {"mcp_servers"}, {"context_servers"}, {"mcp", "servers"}, {"mcp"}, {},
}

// misspeltKeys are near "mcpServers", in lower case.
var misspeltKeys = []string{"mcpservers", "mcp-servers", "mcp servers", "mcpserver"}

// serverKeysOf returns the serverKeys, and those in a file that are meant as one.
func serverKeysOf(file *hostfile.File) [][]string {
	keys := slices.Clone(serverKeys)
	for _, member := range file.Root.Items() {
		if member.Key != "mcpServers" && slices.Contains(misspeltKeys, strings.ToLower(member.Key)) {
			keys = append(keys, []string{member.Key})
		}
	}
	return keys
}

func looksLikeServer(n *hostfile.Node) bool {
	for _, key := range []string{"command", "url", "serverUrl", "httpUrl", "transport", "type"} {
		if value := n.Get(key); value.Is(hostfile.Text) || value.Is(hostfile.List) {
			return true
		}
	}
	return n.Get("transport", "type") != nil || n.Get("command", "path") != nil
}

// entries returns the table's servers, without the comments and settings among them.
func (t *table) entries() []*hostfile.Node {
	all := t.file.Root.Get(t.key...)
	if len(t.key) == 0 && looksLikeServer(all) { // the whole file is one server
		return []*hostfile.Node{all}
	}
	var entries []*hostfile.Node
	for _, entry := range all.Items() {
		isComment := config.IsComment(entry.Key) && !looksLikeServer(entry)
		mayBeSetting := t.stray || len(t.key) == 0 ||
			t.layout.nested && len(t.key) == 1 && (entry.Key == "servers" || entry.Key == "timeout")
		if !isComment && (!mayBeSetting || looksLikeServer(entry)) {
			entries = append(entries, entry)
		}
	}
	return entries
}

// nameOf returns the name of one of the table's servers.
func (t *table) nameOf(entry *hostfile.Node) string {
	if entry.Parent != nil {
		return entry.Name()
	}
	if name := entry.Get("name").Value(); name != "" {
		return name
	}
	return strings.TrimSuffix(filepath.Base(t.file.Path), filepath.Ext(t.file.Path))
}

// check refuses a table of which the host and phi could read different parts.
func (t *table) check() error {
	n := t.file.Root
	for _, key := range t.key {
		if err := checkUnique(n, key); err != nil {
			return err
		}
		n = n.Get(key)
	}
	if n.Is(hostfile.Text) || n.Is(hostfile.Literal) {
		return fmt.Errorf("%s: %q should hold the servers, but is a single value", n.Place(), n.Key)
	}
	return checkUnique(n, "")
}

// checkUnique refuses an object that has a key twice. With key "" it looks at all of them.
func checkUnique(object *hostfile.Node, key string) error {
	seen := map[string]bool{}
	for _, member := range object.Items() {
		if key != "" && member.Key != key || config.IsComment(member.Key) && !member.Is(hostfile.Object) {
			continue
		}
		if seen[member.Key] {
			return fmt.Errorf("%s: duplicate key %q; keep one", member.Place(), member.Key)
		}
		seen[member.Key] = true
	}
	return nil
}

// open reads a file once for the whole plan.
func (p *Plan) open(path string) (*hostfile.File, error) {
	if p.files[path] == nil {
		file, err := hostfile.Open(path)
		if err != nil {
			return nil, err
		}
		p.files[path] = file
	}
	return p.files[path], nil
}
