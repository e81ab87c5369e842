package hosts

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"

	"github.com/phi/phi/catalog/config"
	"github.com/phi/phi/catalog/rawjson"
	"github.com/phi/phi/catalog/statefile"
)

// An Edit is a change to one of the host's files.
type Edit struct {
	File   string `json:"file"`
	Backup string `json:"backup,omitzero"`

	step  step
	file  *file
	after []byte
}

// Edits returns the changes that would put the moved servers behind the phi at executable.
func (p *Plan) Edits(executable string) ([]*Edit, error) {
	edits, homes := []*Edit{}, p.homes()
	byPath := map[string]*Edit{}
	for _, s := range slices.Concat(homes, p.sites) {
		if byPath[s.path] != nil {
			continue
		}
		f, err := parse(s.path, cmp.Or(p.files[s.path], new(file)).raw)
		if err != nil {
			return nil, err
		}
		byPath[s.path] = &Edit{File: s.path, file: f}
		edits = append(edits, byPath[s.path])
	}
	for _, s := range homes {
		if err := p.replace(byPath[s.path], s, executable); err != nil {
			return nil, err
		}
	}
	for _, e := range edits {
		err := e.admit()
		if err == nil {
			e.after, err = e.file.bytes()
		}
		if err != nil {
			return nil, err
		}
	}
	return slices.DeleteFunc(edits, func(e *Edit) bool {
		return bytes.Equal(e.after, e.file.raw) || len(e.step.Tables) == 0 && !e.step.Admitted
	}), nil
}

// homes returns the tables that get phi's entry: those that lose a server or
// have the entry already or, if there are none, the user's.
func (p *Plan) homes() []site {
	homes := slices.DeleteFunc(slices.Clone(p.sites), func(s site) bool {
		return len(p.moved(s)) == 0 && !slices.ContainsFunc(p.files[s.path].entries(s.key), isPhi)
	})
	if len(homes) > 0 {
		return homes
	} else if len(p.sites) > 0 && p.sites[0].root == "" {
		return p.sites[:1]
	}
	return []site{{path: p.at.expand(p.Host.user[0]), key: []string{p.Host.key}}}
}

func (p *Plan) moved(s site) []*Move {
	return slices.DeleteFunc(slices.Clone(p.Moves), func(m *Move) bool {
		return m.Outcome == Stays || m.site.path != s.path || !slices.Equal(m.site.key, s.key)
	})
}

func (p *Plan) replace(e *Edit, s site, executable string) error {
	change := tableChange{Key: s.key, Entry: config.Reserved}
	var old rawjson.Object
	entries := e.file.entries(s.key)
	if i := slices.IndexFunc(entries, isPhi); i >= 0 {
		change.Entry = entries[i].name
		old, _ = rawjson.ParseObject(entries[i].raw)
	} else if _, taken := e.file.entry(s.key, config.Reserved); taken {
		return fmt.Errorf("%s has another server named phi; rename it first", s.path)
	}
	change.Added = old == nil
	if entry := p.phiEntry(s, old, executable); !sameJSON(entry, old.JSON()) {
		if err := e.file.put(s.key, change.Entry, entry, p.Host.listed); err != nil {
			return fmt.Errorf("%s: %w", s.path, err)
		}
	}
	for _, m := range p.moved(s) {
		e.file.remove(s.key, m.Name)
		change.Moved = append(change.Moved, m.Name)
	}
	e.step.Tables = append(e.step.Tables, change)
	return nil
}

// admit puts phi on the list of the only servers that Gemini CLI may run, if the file has one.
func (e *Edit) admit() error {
	allowed := source{Document: e.file.view}.words("mcp", "allowed")
	if e.step.Admitted = len(allowed) > 0 && !slices.Contains(allowed, config.Reserved); e.step.Admitted {
		return e.file.view.Append(rawjson.Quote(config.Reserved), "mcp", "allowed")
	}
	return nil
}

func sameJSON(a, b json.RawMessage) bool {
	var x, y any
	return json.Unmarshal(a, &x) == nil && json.Unmarshal(b, &y) == nil && reflect.DeepEqual(x, y)
}

// Install imports the servers and then edits the host's files. Each step leaves
// every server in at least one place, so it may be interrupted anywhere.
func (p *Plan) Install(ctx context.Context, executable string) ([]*Edit, error) {
	unlock, err := statefile.Lock(ctx, receipts(p.source, p.Host).Path+".work")
	if err != nil {
		return nil, err
	}
	defer unlock()
	if err := p.Import(ctx); err != nil {
		return nil, err
	}
	edits, err := p.Edits(executable) // anew, in case a name was taken meanwhile
	if err != nil {
		return nil, err
	}
	for _, e := range edits {
		if err := p.record(ctx, e); err != nil {
			return nil, err
		}
		if now, err := config.ReadFile(e.File); err != nil || !bytes.Equal(now, e.file.raw) {
			return nil, fmt.Errorf("%s changed meanwhile and was left alone; close the host and install again", e.File)
		}
		if err := statefile.Write(e.File, e.after); err != nil {
			return nil, err
		}
	}
	return edits, nil
}
