package config

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/phi/phi/catalog/jsonc"
	"github.com/phi/phi/catalog/statefile"
)

// ErrExists reports a server name that is taken.
var ErrExists = errors.New("a server of that name exists")

// An Editor changes one config file and leaves the rest of its text alone.
// Adding many servers and rules with one Editor takes linear time.
type Editor struct {
	// KeepTrust starts true for a project's file that is trusted or new.
	// Clear it to add what the user has not seen.
	KeepTrust bool

	doc     *jsonc.Document
	entries map[string][]string        // each server's path in doc; nil until it is needed
	rules   map[string]map[string]bool // the globs in each list that has been looked at
}

func newEditor(doc *jsonc.Document) *Editor {
	return &Editor{doc: doc, rules: map[string]map[string]bool{}}
}

// Preview returns an editor of the file at path whose changes go nowhere.
func Preview(path string) (*Editor, error) {
	_, doc, err := ReadDocument(path)
	return newEditor(doc), err
}

// Edit applies change to the config file at path, under a lock. A file that
// cannot be read is never overwritten, and nothing is written if change fails.
func (src Source) Edit(ctx context.Context, path string, change func(*Editor) error) error {
	unlock, err := src.lock(ctx, path)
	if err != nil {
		return err
	}
	defer unlock()
	old, doc, err := ReadDocument(path)
	if err != nil {
		return err
	}
	isProject := src.isProjectFile(path)
	e := newEditor(doc)
	e.KeepTrust = isProject && (old == nil || src.trusts(projectRoot(path), digest(old)))

	before := doc.Bytes()
	if err := change(e); err != nil {
		return err
	}
	text := doc.Bytes()
	if bytes.Equal(text, before) {
		return nil
	}
	if isProject && e.KeepTrust {
		return src.writeTrusted(ctx, path, old, text)
	}
	if src.isPrivateFile(path) {
		if err := makePrivate(path); err != nil {
			return err
		}
	}
	return statefile.Write(path, text)
}

func (src Source) lock(ctx context.Context, path string) (unlock func(), err error) {
	return statefile.Lock(ctx, filepath.Join(src.Home, "locks", statefile.Key(statefile.Resolve(path))))
}

// makePrivate closes a file to other users, before a secret is written to it.
func makePrivate(path string) error {
	const others = 0o077
	info, err := os.Stat(path)
	if errors.Is(err, os.ErrNotExist) {
		return nil // a new file is private
	}
	if err != nil || info.Mode().Perm()&others == 0 {
		return err
	}
	return os.Chmod(path, info.Mode().Perm()&^others)
}

// locate returns the path of a server's entry in the document.
func (e *Editor) locate(name string) (path []string, found bool) {
	if e.entries == nil {
		var l layer
		l.decode(e.doc)
		e.entries = map[string][]string{}
		for _, entry := range slices.Backward(l.entries) {
			e.entries[entry.Name] = entry.at
		}
	}
	path, found = e.entries[name]
	return slices.Clip(path), found
}

// EntryJSON returns the JSON of the server of that name, or nil.
func (e *Editor) EntryJSON(name string) json.RawMessage {
	path, found := e.locate(name)
	if !found {
		return nil
	}
	return e.doc.Get(path...)
}

// Entry returns the server of that name as it is written.
func (e *Editor) Entry(name string) (Entry, bool) {
	raw := e.EntryJSON(name)
	if raw == nil {
		return Entry{}, false
	}
	entry, _, _ := ParseEntry(raw) // a faulty entry is read as far as it can be
	entry.Name = ""
	return entry, true
}

// Add writes a new server, under the key that the file already uses.
func (e *Editor) Add(name string, entry Entry) error {
	if err := entry.Check(name); err != nil {
		return err
	}
	if _, taken := e.locate(name); taken {
		return ErrExists
	}
	key := e.serversKey()
	if e.doc.Kind(key) == '[' {
		entry.Name = name
		e.entries[name] = []string{key, strconv.Itoa(e.doc.Len(key))}
		return e.doc.Append(entry.written(), key)
	}
	if err := e.doc.Set(entry.written(), key, name); err != nil {
		return err
	}
	e.entries[name] = []string{key, name}
	return nil
}

func (e *Editor) serversKey() string {
	for _, key := range serverKeys {
		if e.doc.Kind(key) != 0 {
			return key
		}
	}
	return serverKeys[0]
}

// written gives a lone command as a string, as people and other hosts write it.
func (e Entry) written() json.RawMessage {
	text := encode(e)
	if len(e.Command) != 1 {
		return text
	}
	program := string(encode(e.Command[0]))
	return bytes.Replace(text, []byte(`"command":[`+program+`]`), []byte(`"command":`+program), 1)
}

// Remove deletes a server and reports whether the file had it.
func (e *Editor) Remove(name string) bool {
	removed := false
	for {
		path, found := e.locate(name) // a faulty file may have it twice
		if !found || !e.doc.Delete(path...) {
			return removed
		}
		e.entries = nil
		removed = true
	}
}

// SetEnabled turns a server on or off, by the key that its entry already uses.
func (e *Editor) SetEnabled(name string, on bool) error {
	entry, found := e.Entry(name)
	if !found {
		return noSuchServer(name)
	}
	if entry.Disabled != nil {
		if err := e.setKey(name, []string{"disabled"}, encode(!on)); err != nil {
			return err
		}
		if entry.Enabled == nil {
			return nil
		}
	}
	return e.setKey(name, []string{"enabled"}, encode(on))
}

// SetPermission sets a server's level.
func (e *Editor) SetPermission(name string, level Level) error {
	return e.setKey(name, []string{"permission"}, encode(string(level)))
}

func noSuchServer(name string) error { return fmt.Errorf("no server %q", name) }

// HasRule reports whether a list holds a rule.
func (e *Editor) HasRule(list, rule string) bool { return e.globsIn(list)[ParseRule(rule).glob] }

// AddRule puts a rule in the list "allow", "ask" or "deny", unless it is there.
func (e *Editor) AddRule(list, rule string) error {
	if e.HasRule(list, rule) {
		return nil
	}
	if err := e.doc.Append(encode(rule), "permissions", list); err != nil {
		return err
	}
	e.rules[list][ParseRule(rule).glob] = true
	return nil
}

// RemoveRule takes a rule out of a list and reports whether it was there.
func (e *Editor) RemoveRule(list, rule string) bool {
	if !e.HasRule(list, rule) {
		return false
	}
	glob := ParseRule(rule).glob
	for _, m := range slices.Backward(e.doc.Members("permissions", list)) {
		if globOf(m) == glob {
			e.doc.Delete("permissions", list, m.Name)
		}
	}
	delete(e.rules[list], glob)
	return true
}

// globsIn returns the set of a list's rules. A lone rule becomes a list of one.
func (e *Editor) globsIn(list string) map[string]bool {
	if globs := e.rules[list]; globs != nil {
		return globs
	}
	if e.doc.Kind("permissions", list) == '"' {
		asList := "[" + string(e.doc.Get("permissions", list)) + "]"
		_ = e.doc.Set([]byte(asList), "permissions", list) // valid JSON at a path that exists
	}
	globs := map[string]bool{}
	for _, m := range e.doc.Members("permissions", list) {
		globs[globOf(m)] = true
	}
	e.rules[list] = globs
	return globs
}

func globOf(rule jsonc.Member) string {
	var text string
	_ = json.Unmarshal(rule.Value, &text) // what is no text names nothing
	return ParseRule(text).glob
}

func encode[T Entry | bool | string](value T) json.RawMessage {
	var text bytes.Buffer
	out := json.NewEncoder(&text)
	out.SetEscapeHTML(false)
	_ = out.Encode(value) // these types always encode
	return bytes.TrimSpace(text.Bytes())
}
