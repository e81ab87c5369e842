package guards

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/phi/phi/cli/internal/hosts/hostfile"
)

// A source is one of a host's settings files.
type source struct {
	*hostfile.File
	scope Scope

	// foreign, if set, says why a rule in this file cannot go into the user's own config.
	foreign string
}

// Why a rule is not carried over.
const (
	managedRule  = "an administrator's rule applies to it"
	otherRule    = "another project restricts it"
	agentRule    = "an agent has its own rule for it"
	argumentRule = "phi has no rules on arguments"
)

// gather opens the files in rising order of precedence: the user's, the project's, the administrator's.
func (r *reader) gather(tables []Table) {
	for _, table := range tables {
		r.opened[table.File.Path] = table.File
		r.setAside(table.Entries...)
	}
	addTables := func(shared bool) {
		for _, table := range tables {
			if table.Scope.Shared() == shared && !table.Scope.Private {
				r.add(table.File.Path, source{scope: table.Scope})
			}
		}
	}
	for _, path := range r.findAll(r.dialect.user) {
		r.add(path, source{})
	}
	addTables(false)
	for _, root := range slices.Backward(r.at.Projects()) {
		r.addProject(root, "")
	}
	addTables(true)
	for _, path := range r.findAll(r.dialect.managed) {
		r.add(path, source{foreign: managedRule})
	}
	r.addRegistry()
}

// folders is a set of files: those that match any of the patterns in any of the folders.
type folders struct {
	templates []string // see hostfile.Places
	patterns  []string
}

func (r *reader) findAll(sets []folders) []string {
	var paths []string
	for _, set := range sets {
		for _, template := range set.templates {
			for _, pattern := range set.patterns {
				paths = append(paths, r.at.Find(template+"/"+pattern)...)
			}
		}
	}
	return paths
}

func (r *reader) addProject(root, foreign string) {
	for _, pattern := range r.dialect.project {
		for _, path := range hostfile.FindIn(root, pattern) {
			scope := Scope{Root: root, Private: strings.Contains(filepath.Base(path), ".local.")}
			r.add(path, source{scope: scope, foreign: foreign})
		}
	}
}

// addOtherProject reads a project that the host knows of, since the user's servers serve there too.
func (r *reader) addOtherProject(root string) {
	if filepath.IsAbs(root) && r.at.ProjectNamed(root) == "" {
		r.addProject(filepath.Clean(root), otherRule)
	}
}

// resolve returns where a path in a setting leads, from a folder.
func (r *reader) resolve(path, from string) string {
	if strings.HasPrefix(path, "~") || filepath.IsAbs(path) {
		return r.at.Expand(path)
	}
	return filepath.Join(from, path)
}

// add opens a file, unless it is a source already.
func (r *reader) add(path string, s source) {
	if r.added[path] {
		return
	}
	r.added[path] = true
	var err error
	s.File, err = r.open(path)
	switch {
	case err == nil:
		r.sources = append(r.sources, s)
	case s.foreign == "" && !r.reading:
		r.err = errors.Join(r.err, err)
	default:
		r.holdEach(s, r.servers, Hold{Why: "a file that may restrict it is unreadable: " + err.Error()})
	}
}

func (r *reader) open(path string) (*hostfile.File, error) {
	switch {
	case r.opened[path] != nil:
		return r.opened[path], nil
	case isHookProgram(path): // which may be a binary; only its name counts
		return hostfile.ParseAs(hostfile.Script, path, nil)
	}
	return hostfile.Open(path)
}

// addRegistry reads the settings that an administrator has put in the Windows registry.
func (r *reader) addRegistry() {
	for name, text := range registrySettings(r.dialect.registry) {
		s := source{foreign: managedRule}
		var err error
		s.File, err = hostfile.ParseAs(hostfile.JSON, name, []byte(text))
		if err != nil {
			r.holdEach(s, r.servers, Hold{Why: "a policy that may restrict it is unreadable: " + err.Error()})
			continue
		}
		r.sources = append(r.sources, s)
	}
}
