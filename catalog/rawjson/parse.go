package rawjson

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
)

// Servers repeat names and cut surrogate pairs. A relay leaves that to their readers.
var tolerant = []jsontext.Options{jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)}

// A reader is a decoder with its input. From a bytes.Buffer, a decoder reads in place.
type reader struct {
	jsontext.Decoder
	input bytes.Buffer
}

var readers = sync.Pool{New: func() any { return new(reader) }}

func newReader(raw []byte) *reader {
	r := readers.Get().(*reader)
	r.input = *bytes.NewBuffer(raw)
	r.Reset(&r.input, tolerant...)
	return r
}

// release lets go of the input, and keeps the reader for another.
func (r *reader) release() {
	r.input = bytes.Buffer{}
	r.Reset(&r.input)
	readers.Put(r)
}

// ParseObject validates raw and opens it. The values point into it.
func ParseObject(raw []byte) (Object, error) {
	o := make(Object, 0, 4)
	err := scan(raw, '{', func(name string, value json.RawMessage) {
		o = append(o, Field(name, value))
	})
	if err != nil {
		return nil, err
	}
	return o, nil
}

// ParseArray validates a JSON array and splits it into its items, which point into raw.
func ParseArray(raw []byte) ([]json.RawMessage, error) {
	var items []json.RawMessage
	err := scan(raw, '[', func(_ string, value json.RawMessage) {
		items = append(items, value)
	})
	if err != nil {
		return nil, err
	}
	return items, nil
}

// scan validates and splits in one pass, without copying. It is several times
// faster than encoding/json, whose passes are most of a large result's cost.
func scan(raw []byte, open jsontext.Kind, add func(name string, value json.RawMessage)) error {
	in := newReader(raw)
	defer in.release()

	first, err := in.ReadToken()
	if err != nil {
		return err
	}
	if first.Kind() != open {
		return errors.New("found a JSON " + KindOf(raw))
	}
	for next := in.PeekKind(); next != '}' && next != ']'; next = in.PeekKind() {
		var name string
		if open == '{' {
			token, err := in.ReadToken()
			if err != nil {
				return err
			}
			name = token.String()
		}
		value, err := in.ReadValue()
		if err != nil {
			return err
		}
		end := int(in.InputOffset())
		add(name, raw[end-len(value):end:end])
	}
	if _, err := in.ReadToken(); err != nil {
		return err
	}
	if _, err := in.ReadToken(); !errors.Is(err, io.EOF) {
		return errors.New("text follows the JSON value")
	}
	return nil
}
