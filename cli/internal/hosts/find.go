package hosts

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/phi/phi/catalog/config"
	"github.com/phi/phi/cli/internal/hosts/guards"
	"github.com/phi/phi/cli/internal/hosts/hostfile"
)

// A location is a file that may hold servers.
type location struct {
	path   string
	scope  guards.Scope
	layout *layout
}

// findTables reads the tables of the host's files: the user's first, and those that a project shares last.
func (p *Plan) findTables() error {
	users, projects := p.Host.locations(p.at)
	isUsers := slices.ContainsFunc(users, func(l location) bool { return l.path == p.File })
	if p.File != "" && !isUsers {
		only, _ := p.Host.locate(p.at, p.File)
		return p.addTables(only)
	}
	for _, l := range users {
		if err := p.addTables(l); err != nil {
			return err
		}
	}
	if err := p.addExtraTable(); err != nil {
		return err
	}
	for _, l := range projects {
		if err := p.addTables(l); err != nil {
			return err
		}
	}
	return nil
}

func (p *Plan) addExtraTable() error {
	if p.Host.extraTable == nil {
		return nil
	}
	t, err := p.Host.extraTable(p)
	if t != nil && (p.File == "" || t.file.Path == p.File) {
		p.tables = append(p.tables, t)
	}
	return err
}

// locations returns those of the host's files that exist.
func (h *Host) locations(at hostfile.Places) (users, projects []location) {
	seen := map[string]bool{}
	for i := range h.layouts {
		layout := &h.layouts[i]
		for _, template := range layout.user {
			for _, path := range at.Find(template) {
				if !seen[path] {
					seen[path] = true
					users = append(users, location{path: path, layout: layout})
				}
			}
		}
		for _, pattern := range layout.project {
			root, paths := at.Nearest(pattern)
			for _, path := range paths {
				if !seen[path] {
					projects = append(projects, location{path: path, scope: guards.Scope{Root: root}, layout: layout})
				}
			}
		}
	}
	return users, projects
}

// addTables reads a file's tables: the host's own, and any that stand where the host does not look.
func (p *Plan) addTables(l location) error {
	if p.File != "" && l.path != p.File {
		return nil
	}
	file, err := p.open(l.path)
	if err != nil {
		return err
	}
	for _, key := range serverKeysOf(file) {
		if other := p.otherTable(l, file, key); other != nil {
			p.tables = append(p.tables, other)
		}
	}
	p.tables = append(p.tables, &table{file: file, key: []string{l.layout.key}, scope: l.scope, layout: l.layout})
	return nil
}

// otherTable returns the servers under a key that is not the host's usual one, or nil.
func (p *Plan) otherTable(l location, file *hostfile.File, key []string) *table {
	t := &table{file: file, key: key, scope: l.scope, layout: l.layout, stray: true}
	node := file.Root.Get(key...)
	switch {
	case slices.Equal(key, []string{l.layout.key}):
		return nil
	case l.layout.nested && len(key) == 2 && node.Is(hostfile.Object) && !looksLikeServer(node):
		t.stray = false
		t.preferred = true
		return t
	case len(t.entries()) == 0:
		return nil
	case len(key) > 0:
		return t
	}
	// At the top level of a file of general settings, much looks like a server that is none.
	name := filepath.Base(filepath.Dir(l.path)) + "/" + filepath.Base(l.path)
	isForServers := p.File != "" || strings.Contains(name, "mcp")
	if !isForServers || file.Root.Get(l.layout.key) != nil {
		return nil
	}
	return t
}

// locate says what a file is to the host, and whether it lies where the host's do.
func (h *Host) locate(at hostfile.Places, file string) (l location, found bool) {
	users, _ := h.locations(at)
	for _, l := range users {
		if l.path == file {
			return l, true
		}
	}
	for i := range h.layouts {
		for _, pattern := range h.layouts[i].project {
			if root := rootOf(file, pattern); root != "" && root != at.Home {
				return location{path: file, scope: guards.Scope{Root: root}, layout: &h.layouts[i]}, true
			}
		}
	}
	l = location{path: file, layout: &h.layouts[0]}
	for _, dir := range at.Projects() {
		if strings.HasPrefix(file, dir+string(filepath.Separator)+".") { // in one of the project's dot-folders
			l.scope.Root = dir
			break
		}
	}
	return l, false
}

// rootOf returns the folder under which a file matches a pattern, or "".
func rootOf(file, pattern string) string {
	root := file
	for range strings.Count(pattern, "/") + 1 {
		root = filepath.Dir(root)
	}
	relative, _ := filepath.Rel(root, file)
	if matched, _ := path.Match(pattern, filepath.ToSlash(relative)); matched {
		return root
	}
	return ""
}

// Recognize returns the host whose file this is: by where it lies or, failing
// that, by a key that only one host uses.
func Recognize(source config.Source, path string) (*Host, error) {
	if _, err := os.Stat(path); err != nil {
		return nil, err
	}
	at := placesOf(source)
	for _, h := range All {
		if _, found := h.locate(at, path); found {
			return h, nil
		}
	}
	file, err := hostfile.Open(path)
	if err != nil {
		return nil, err
	}
	switch root := file.Root; {
	case rootOf(path, "profiles/*/config.json") == at.Expand(wrongstackHome):
		return Find("wrongstack"), nil
	case root.Get("mcp_servers") != nil && file.Format == hostfile.TOML:
		return Find("codex"), nil
	case root.Get("context_servers") != nil:
		return Find("zed"), nil
	case root.Get("mcpServers").Is(hostfile.List) && file.Format == hostfile.YAML:
		return Find("continue"), nil
	case root.Get("mcp").Is(hostfile.List):
		return Find("fred"), nil
	case isOpenCode(root.Get("mcp")) || isOpenCode(root.Get("mcp", "servers")):
		return Find("opencode"), nil
	}
	for _, key := range serverKeysOf(file) {
		candidate := table{file: file, key: key, layout: &unknown.layouts[0]}
		if len(candidate.entries()) > 0 || len(key) > 0 && file.Root.Get(key...) != nil {
			return unknown, nil
		}
	}
	return nil, fmt.Errorf("%s was read as %s, and holds no servers in a form that phi knows", path, file.Format)
}

func isOpenCode(servers *hostfile.Node) bool {
	return slices.ContainsFunc(servers.Items(), func(entry *hostfile.Node) bool {
		kind := entry.Get("type").Value()
		return kind == "local" || kind == "remote"
	})
}
