package jsonc

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tailscale/hujson"
)

// maxOneLine is the longest new value that is written on one line.
const maxOneLine = 72

const blanks = " \t\r\n"

// Set puts value at path, making the objects that lead to it. A new member
// goes last, indented like its neighbours.
func (d *Document) Set(value json.RawMessage, path ...string) error {
	if old := d.find(path); old != nil {
		formatted, err := d.format(value, d.indentAt(path))
		if err != nil {
			return err
		}
		old.Value = formatted.Value
		return nil
	}
	parent, name := splitLast(path)
	if err := d.ensure("{}", parent); err != nil {
		return err
	}
	return d.insert(parent, name, value)
}

// Append adds value to the array at path, making the array if need be.
func (d *Document) Append(value json.RawMessage, path ...string) error {
	if err := d.ensure("[]", path); err != nil {
		return err
	}
	return d.insert(path, "", value)
}

func splitLast(path []string) (parent []string, name string) {
	return path[:len(path)-1], path[len(path)-1]
}

// ensure sees to it that path holds a value of the same kind as empty.
func (d *Document) ensure(empty string, path []string) error {
	switch d.Kind(path...) {
	case empty[0]:
		return nil
	case 0, 'n':
		return d.Set([]byte(empty), path...)
	}
	return fmt.Errorf("%s should be a %s", strings.Join(path, "."), empty)
}

func (d *Document) insert(path []string, name string, value json.RawMessage) error {
	parent := d.find(path)
	count := childCount(parent)
	indent, gap := d.nextPlace(path)
	formatted, err := d.format(value, indent)
	if err != nil {
		return err
	}
	if count > 0 && childAt(parent, count-1).hasComma() {
		formatted.AfterExtra = hujson.Extra{} // the author ends lists with a comma
	}

	// Comments before the closing bracket belong to the child before the new one.
	end := beforeClose(parent)
	comments := string(bytes.TrimRight(*end, blanks))
	*end = (*end)[len(comments):]
	if count == 0 && !breaksLine(*end) {
		*end = hujson.Extra(d.newline + d.indentAt(path))
	}
	d.appendChild(parent, hujson.Extra(comments+gap), name, formatted)
	return nil
}

// nextPlace returns the indentation of a new last child of the value at path,
// and the blanks that go before it.
func (d *Document) nextPlace(path []string) (indent, gap string) {
	parent := d.find(path)
	indent = d.indentAt(path) + d.indentUnit()
	count := childCount(parent)
	if count == 0 {
		return indent, d.newline + indent
	}
	if before := *childAt(parent, count-1).before; breaksLine(before) {
		return lastIndent(before), d.newline + lastIndent(before)
	}
	if breaksLine(*beforeClose(parent)) {
		return indent, d.newline + indent
	}
	return indent, " "
}

// Delete removes the value at path and reports whether there was one. Comments
// around it stay, since they may speak of its neighbours.
func (d *Document) Delete(path ...string) bool {
	parentPath, name := splitLast(path)
	parent := d.find(parentPath)
	i, found := d.position(parent, name)
	if !found {
		return false
	}
	count := childCount(parent)
	deleted := childAt(parent, i)
	following := beforeClose(parent)
	if i+1 < count {
		following = childAt(parent, i+1).before
	} else if i > 0 {
		makeLast(childAt(parent, i-1), deleted.hasComma(), following)
	}

	around := slices.Concat(*deleted.before, deleted.value.AfterExtra)
	if comments := bytes.TrimRight(around, blanks); len(comments) > 0 {
		if bytes.HasPrefix(*following, []byte(d.newline)) {
			around = comments
		}
		*following = slices.Concat(around, *following)
	}
	if count == 1 && len(bytes.TrimSpace(*following)) == 0 {
		*following = nil
	}
	d.removeChild(parent, i)
	return true
}

// makeLast readies a child to stand before end, with or without a comma.
func makeLast(c child, withComma bool, end *hujson.Extra) {
	if !withComma {
		*end = slices.Concat(c.value.AfterExtra, *end)
		c.value.AfterExtra = nil
		return
	}
	if !c.hasComma() {
		c.value.AfterExtra = hujson.Extra{}
	}
}

// format lays out a new value: on one line if it is short, else a member a line.
func (d *Document) format(value json.RawMessage, indent string) (hujson.Value, error) {
	text, err := jsontext.AppendFormat(nil, value, jsontext.SpaceAfterColon(true), jsontext.SpaceAfterComma(true),
		jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return hujson.Value{}, err
	}
	formatted, err := hujson.Parse(text)
	if err != nil {
		return hujson.Value{}, err
	}
	breakLongLines(&formatted, d.newline+indent, d.indentUnit())
	return formatted, nil
}

func breakLongLines(value *hujson.Value, margin, unit string) {
	if childCount(value) == 0 || value.EndOffset-value.StartOffset <= maxOneLine {
		return
	}
	for _, c := range children(value) {
		*c.before = hujson.Extra(margin + unit)
		breakLongLines(c.value, margin+unit, unit)
	}
	*beforeClose(value) = hujson.Extra(margin)
}

// indentAt returns the indentation of the line on which the value at path starts.
func (d *Document) indentAt(path []string) string {
	indent := ""
	value := &d.root
	for _, name := range path {
		i, _ := d.position(value, name)
		c := childAt(value, i)
		if breaksLine(*c.before) {
			indent = lastIndent(*c.before)
		}
		value = c.value
	}
	return indent
}

// indentUnit returns the author's unit of indentation.
func (d *Document) indentUnit() string {
	if childCount(&d.root) > 0 {
		if unit := d.indentAt([]string{childAt(&d.root, 0).name}); unit != "" {
			return unit
		}
	}
	return "  "
}

func breaksLine(gap hujson.Extra) bool { return bytes.IndexByte(gap, '\n') >= 0 }

// lastIndent returns the indentation of a gap's last line.
func lastIndent(gap hujson.Extra) string {
	line := gap[bytes.LastIndexByte(gap, '\n')+1:]
	return string(line[:len(line)-len(bytes.TrimLeft(line, " \t"))])
}
