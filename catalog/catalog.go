// Package catalog remembers what each server offers, so that lists, summaries
// and searches start nothing. Its main type is [Shelf].
//
// It is not part of phi's promised Go API.
package catalog

import (
	"bytes"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/phi/phi/catalog/config"
	"github.com/phi/phi/catalog/statefile"
)

// A Tool is one entry of a server's tools/list.
type Tool struct {
	Name       string          `json:"name"`
	ReadOnly   bool            `json:"readOnly,omitzero"`
	Definition json.RawMessage `json:"definition"`
}

// A Listing is what a server said it offers. It is never changed once made.
type Listing struct {
	Tools        []Tool `json:"tools"`
	Instructions string `json:"instructions,omitzero"`
	Resources    bool   `json:"resources,omitzero"`
	Prompts      bool   `json:"prompts,omitzero"`
	Completions  bool   `json:"completions,omitzero"`

	// PromptList holds the entries of prompts/list as they came. It can be empty
	// though Prompts is true, as in a list that was stored without them.
	PromptList []json.RawMessage `json:"promptList,omitzero"`
}

// Tool returns the tool of that name, or nil. A nil Listing has no tools.
func (l *Listing) Tool(name string) *Tool {
	if l == nil {
		return nil
	}
	for i := range l.Tools {
		if l.Tools[i].Name == name {
			return &l.Tools[i]
		}
	}
	return nil
}

// Equal reports whether two listings say the same.
func (l *Listing) Equal(other *Listing) bool {
	if l == nil || other == nil {
		return l == other
	}
	sameTool := func(a, b Tool) bool { return bytes.Equal(a.Definition, b.Definition) }
	samePrompt := func(a, b json.RawMessage) bool { return bytes.Equal(a, b) }
	return l.Instructions == other.Instructions &&
		l.Resources == other.Resources &&
		l.Prompts == other.Prompts &&
		l.Completions == other.Completions &&
		slices.EqualFunc(l.Tools, other.Tools, sameTool) &&
		slices.EqualFunc(l.PromptList, other.PromptList, samePrompt)
}

// A Record is what is known of a server from its last start.
type Record struct {
	Listing *Listing  `json:"listing,omitzero"` // from the last start that got that far
	Legacy  bool      `json:"legacy,omitzero"`  // it speaks only the era of initialize
	At      time.Time `json:"at"`
	Status  string    `json:"status"`
	Reason  string    `json:"reason,omitzero"`
}

// A Shelf holds one server's Record, on disk.
type Shelf struct {
	file statefile.Cache[Record]
}

// Open returns the shelf of the server that p starts, in the state folder home.
func Open(home string, p config.Process) *Shelf { return OpenShared(home, identify(p)) }

// OpenShared returns the shelf of a shared process, which has its own identity.
func OpenShared(home, identity string) *Shelf {
	s := new(Shelf)
	s.file.File = statefile.File[Record]{Path: filepath.Join(home, "catalog", identity+".json"), Version: 1}
	return s
}

// ChangedSince reports whether any shelf in the state folder home may have been
// saved since t, at the cost of one stat.
func ChangedSince(home string, t time.Time) bool {
	const tick = 2 * time.Second // the coarsest of file systems' clocks
	info, err := os.Stat(filepath.Join(home, "catalog"))
	return err != nil || info.ModTime().Add(tick).After(t)
}

// Load returns the record. A damaged one reads as none, and the next start rebuilds it.
func (s *Shelf) Load() Record {
	record, _ := s.file.Load()
	return record
}

// Save replaces the record, unless that would only move its time a little.
func (s *Shelf) Save(r Record) error {
	old := s.Load()
	if r.Listing.Equal(old.Listing) && r.Legacy == old.Legacy && r.Status == old.Status && r.Reason == old.Reason &&
		r.At.Sub(old.At).Abs() < time.Minute {
		return nil
	}
	return s.file.Save(r)
}

// identify digests what decides which tools a server has. Variables in env and
// headers stay unexpanded, so that a new token does not cost the stored list.
func identify(p config.Process) string {
	launch, _ := p.Expand() // an unset variable fails the start, not the look-up
	parts := slices.Concat([]string{p.Transport, launch.URL}, launch.Command)
	for _, values := range []map[string]config.Text{p.Env, p.Headers} {
		for _, name := range slices.Sorted(maps.Keys(values)) {
			parts = append(parts, name+"="+string(values[name]))
		}
	}
	if p.Transport == config.Stdio && (p.Rooted || p.Cwd != "" || readsFolder(launch)) {
		parts = append(parts, launch.Dir)
	}
	return statefile.Key(parts...)
}

// readsFolder guesses whether the working folder decides what a command does.
// If it always counted, each new folder would have to start every server.
func readsFolder(l config.Launch) bool {
	return slices.ContainsFunc(slices.Concat(l.Command, slices.Collect(maps.Values(l.Env))), func(word string) bool {
		word = word[strings.LastIndexByte(word, '=')+1:]
		if word == "" || filepath.IsAbs(word) {
			return false
		}
		// "npm run", "uv run" and "python -m" find their program in the folder.
		if word == "run" || word == "start" || word == "-m" || word[0] == '.' {
			return true
		}
		_, err := os.Lstat(filepath.Join(l.Dir, word))
		return err == nil
	})
}
