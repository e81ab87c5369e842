package catalog

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/phi/phi/catalog/config"
	"github.com/phi/phi/catalog/statefile"
)

// Identify digests what decides which tools a server has. Variables in env and
// headers stay unexpanded, so that a new token does not cost the stored list.
//
// The digest names a stored file, so it must not change for an existing entry.
func Identify(p config.Process) string {
	launch, _ := p.Expand() // an unset variable fails the start, not the look-up
	parts := slices.Concat([]string{p.Transport, launch.URL}, launch.Command)
	for _, values := range []map[string]config.Text{p.Env, p.Headers} {
		for _, name := range slices.Sorted(maps.Keys(values)) {
			parts = append(parts, name+"="+string(values[name]))
		}
	}
	folderWasChosen := p.Rooted || p.Cwd != ""
	if p.Transport == config.Stdio && (folderWasChosen || dependsOnFolder(launch)) {
		parts = append(parts, launch.Dir)
	}
	parts = append(parts, p.CredentialSources()...)
	return statefile.Key(parts...)
}

// dependsOnFolder guesses whether the working folder decides what a command
// does. If it always counted, each new folder would have to start every server.
func dependsOnFolder(launch config.Launch) bool {
	words := slices.AppendSeq(slices.Clone(launch.Command), maps.Values(launch.Env))
	return slices.ContainsFunc(words, func(word string) bool {
		value := word[strings.LastIndexByte(word, '=')+1:]
		return refersToFolder(value, launch.Dir)
	})
}

func refersToFolder(word, dir string) bool {
	if word == "" || filepath.IsAbs(word) {
		return false
	}
	// "npm run", "uv run" and "python -m" find their program in the folder.
	if word == "run" || word == "start" || word == "-m" || word[0] == '.' {
		return true
	}
	_, err := os.Lstat(filepath.Join(dir, word))
	return err == nil
}
