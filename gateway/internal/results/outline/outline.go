// Package outline describes the structure of a JSON value in few characters, so
// that a model can write a filter for it without reading it. Start with [Of].
//
//	{total: number, items: [201 × {id: number, state: "open"|"closed", tags?: [0-3 × string]}]}
//
// The items of an array are merged, and ? marks a key that some of them lack.
// Each place where something is left out has a "…".
package outline

import (
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/phi/phi/catalog/rawjson"
)

// maxOpened bounds the work of fitting a vast structure into the room.
const maxOpened = 400

// Of outlines an object or array in at most maxChars characters. It gives "" for any other text.
func Of(raw []byte, maxChars int) string {
	if kind := rawjson.KindOf(raw); kind != "object" && kind != "array" {
		return ""
	}
	root, err := scan(raw)
	if err != nil || maxChars <= 0 {
		return ""
	}
	root.findTables()

	// Each step gives up a little more, until the outline fits.
	f := fitting{root: root, room: maxChars}
	for _, shorten := range []func(){f.referToTwins, f.leaveOutStringTypes, f.fold} {
		if f.spare() >= 0 {
			break
		}
		shorten()
	}
	text := f.text()
	if utf8.RuneCountInString(text) > maxChars {
		return fmt.Sprintf("%.*s…", maxChars-1, text)
	}
	return text
}

// A fitting shortens an outline to fit its room.
type fitting struct {
	root  *shape
	room  int
	terse bool
}

func (f *fitting) text() string {
	w := writer{terse: f.terse}
	w.writeShape(f.root)
	if w.leftOutType {
		w.WriteString(" (a key with no type is a string)")
	}
	return w.String()
}

func (f *fitting) spare() int { return f.room - utf8.RuneCountInString(f.text()) }

func (f *fitting) leaveOutStringTypes() { f.terse = true }

// referToTwins names an object's twin in place of its keys, as an issue's assignee has those of its user.
func (f *fitting) referToTwins() {
	const worthAReference = 60 // characters of keys
	firstWithKeys := map[string]string{}
	for level := f.root.objects(""); len(level) > 0; level = nextLevel(level) {
		for _, found := range level {
			keys := found.allKeys()
			if len(keys) < worthAReference || found.path == "" {
				continue
			}
			if twin, seen := firstWithKeys[keys]; seen {
				found.twin = twin
			} else {
				firstWithKeys[keys] = found.path
			}
		}
	}
}

// fold closes every object, then opens those that fit: the upper ones first, and the small before the large.
func (f *fitting) fold() {
	for level := f.root.objects(""); len(level) > 0; {
		below := nextLevel(level)
		for _, found := range level {
			found.hidden = len(found.fields)
		}
		level = below
	}

	tries := maxOpened
	for level := f.root.objects(""); len(level) > 0 && tries > 0; level = nextLevel(level) {
		slices.SortStableFunc(level, func(a, b placedObject) int { return len(a.fields) - len(b.fields) })
		level = level[:min(len(level), tries)]
		tries -= len(level)
		for _, found := range level {
			f.open(found.object)
		}
	}
}

// open shows all of an object's keys or, if they do not fit, as many as leave some room for the objects below.
func (f *fitting) open(o *object) {
	spare := f.spare()
	o.hidden = 0
	if f.spare() >= 0 {
		return
	}
	// A key that leads further tells more than one more string does.
	slices.SortStableFunc(o.fields, func(a, b *field) int { return b.containers() - a.containers() })
	o.hidden = len(o.fields)
	for o.hidden > 0 {
		o.hidden--
		if f.spare() < max(spare/3, 0) {
			o.hidden++
			return
		}
	}
}

// A placedObject is an object and the keys that lead to it.
type placedObject struct {
	*object
	path string
}

// objects returns the uppermost objects in a shape.
func (s *shape) objects(path string) []placedObject {
	var found []placedObject
	if s.object != nil {
		found = append(found, placedObject{object: s.object, path: path})
	}
	if s.array != nil {
		found = append(found, s.array.items.objects(path)...)
	}
	if s.embedded != nil {
		found = append(found, s.embedded.objects(path)...)
	}
	return found
}

// nextLevel returns the objects directly under the keys that are shown.
func nextLevel(level []placedObject) []placedObject {
	var below []placedObject
	for _, parent := range level {
		for _, f := range parent.shownFields() {
			path := Key(f.name)
			if parent.path != "" {
				path = parent.path + "." + path
			}
			below = append(below, f.objects(path)...)
		}
	}
	return below
}

// allKeys spells out the keys of an object and of all objects below it.
func (o *object) allKeys() string {
	var keys []byte
	for _, f := range o.fields {
		keys = append(keys, Key(f.name)...)
		for _, inner := range f.objects("") {
			keys = fmt.Appendf(keys, "{%s}", inner.allKeys())
		}
		keys = append(keys, ',')
	}
	return string(keys)
}
