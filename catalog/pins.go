package catalog

import (
	"bytes"
	"context"
	"encoding/json"
	"path/filepath"
	"sync"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/phi/phi/catalog/config"
	"github.com/phi/phi/catalog/statefile"
)

// Pins are the definitions of a server's tools that the user has accepted.
type Pins struct {
	file statefile.Cache[Accepted]
}

// unsavedPins holds, by path, the first pins that the disk refused. It belongs
// to the process, so that opening them again does not accept a changed tool.
var unsavedPins sync.Map // string to *unsaved

type unsaved struct {
	accepted Accepted
	err      error
	triedAt  time.Time
}

// retrySaveAfter keeps a full disk from slowing every call.
const retrySaveAfter = 10 * time.Second

// OpenPins returns a server's pins. They follow its name and config file, not
// its command, so that upgrading the server does not shed them.
func OpenPins(home string, s *config.Server) *Pins {
	p := new(Pins)
	p.file.Path = filepath.Join(home, "pins", statefile.Key(s.File, s.Name)+".json")
	p.file.Version = 1
	return p
}

// Load returns the accepted definitions by name. The first listing that a
// server shows is accepted as it is. If the disk refuses to store that, it
// holds in memory; pins that are stored but cannot be read are an error.
func (p *Pins) Load(ctx context.Context, l *Listing) (Accepted, error) {
	stored, err := p.file.Load()
	if stored != nil || err != nil {
		return stored, err
	}
	first := definitions(l)
	if earlier := p.unsaved(); earlier != nil {
		if time.Since(earlier.triedAt) < retrySaveAfter {
			return earlier.accepted, nil
		}
		first = earlier.accepted
	}
	return p.saveFirst(ctx, first)
}

// saveFirst stores the first pins, unless another process has just done so.
func (p *Pins) saveFirst(ctx context.Context, accepted Accepted) (Accepted, error) {
	err := p.file.Update(ctx, func(stored *Accepted) error {
		if *stored == nil {
			*stored = accepted
		}
		accepted = *stored
		return nil
	})
	switch {
	case err == nil:
		unsavedPins.Delete(p.file.Path)
	case ctx.Err() != nil:
		return nil, err
	default:
		unsavedPins.Store(p.file.Path, &unsaved{accepted: accepted, err: err, triedAt: time.Now()})
	}
	return accepted, nil
}

func (p *Pins) unsaved() *unsaved {
	value, _ := unsavedPins.Load(p.file.Path)
	found, _ := value.(*unsaved)
	return found
}

// StoreError returns why the pins are held in memory only, and so end with this
// process, or nil.
func (p *Pins) StoreError() error {
	if u := p.unsaved(); u != nil {
		return u.err
	}
	return nil
}

// Approve accepts the listing in place of the old one.
func (p *Pins) Approve(l *Listing) error {
	if err := p.file.Save(definitions(l)); err != nil {
		return err
	}
	unsavedPins.Delete(p.file.Path)
	return nil
}

func definitions(l *Listing) Accepted {
	all := make(Accepted, len(l.Tools))
	for _, tool := range l.Tools {
		all[tool.Name] = tool.Definition
	}
	return all
}

// Accepted maps tools' names to their pinned definitions.
type Accepted map[string]json.RawMessage

// Covers reports whether the tool is as it was pinned, the order of keys aside.
func (a Accepted) Covers(tool *Tool) bool {
	pinned := a[tool.Name]
	if pinned == nil {
		return false
	}
	return bytes.Equal(pinned, tool.Definition) || Spell(pinned) == Spell(tool.Definition)
}

// Spell writes a definition in one fixed way, a value a line, for comparing.
func Spell(definition json.RawMessage) string {
	text, err := jsontext.AppendFormat(nil, definition, jsontext.ReorderRawObjects(true), jsontext.WithIndent("  "))
	if err != nil {
		return string(definition)
	}
	return string(text) + "\n"
}
