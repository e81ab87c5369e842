package outline

import (
	"bytes"
	"errors"
	"io"
	"math"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/phi/phi/catalog/rawjson"
	"github.com/phi/phi/gateway/internal/results/jsonscan"
)

const (
	maxDepth   = 32
	maxShapes  = 30_000 // it bounds the memory, whatever the input's size
	maxWordLen = 24
	longString = 200
)

// A scanner reads JSON in one pass, and keeps only its shape.
type scanner struct {
	in     *jsontext.Decoder
	shapes int
}

func scan(raw []byte) (*shape, error) {
	root := new(shape)
	return root, new(scanner).readDocument(raw, root, 0)
}

// mayGrow counts one more shape, and reports whether there is room for it.
func (sc *scanner) mayGrow() bool {
	sc.shapes++
	return sc.shapes <= maxShapes
}

// readDocument may be called while another is being read, for the JSON in a string.
func (sc *scanner) readDocument(raw []byte, into *shape, depth int) error {
	outer := sc.in
	defer func() { sc.in = outer }()
	// A decoder reads a bytes.Buffer in place.
	sc.in = jsontext.NewDecoder(bytes.NewBuffer(raw),
		jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	if err := sc.readValue(into, depth); err != nil {
		return err
	}
	if _, err := sc.in.ReadToken(); !errors.Is(err, io.EOF) {
		return errors.New("text follows the JSON value")
	}
	return nil
}

func (sc *scanner) readValue(s *shape, depth int) error {
	kind := sc.in.PeekKind()
	if kind == '{' && depth < maxDepth {
		return sc.readObject(s, depth)
	}
	if kind == '[' && depth < maxDepth && (s.array != nil || sc.mayGrow()) {
		return sc.readArray(s, depth)
	}
	value, err := sc.in.ReadValue()
	if err != nil {
		return err
	}
	switch kind {
	case 'n':
		s.hasNull = true
	case 't', 'f':
		s.hasBoolean = true
	case '0':
		s.hasNumber = true
	case '"':
		return sc.readString(s, value, depth)
	default:
		s.tooDeep = true
	}
	return nil
}

func (sc *scanner) readString(s *shape, quoted []byte, depth int) error {
	s.strings++
	switch {
	case s.manyWords:
	case len(quoted) > maxWordLen || bytes.ContainsAny(quoted, ` \`):
		s.manyWords = true
	default:
		s.addWord(string(quoted))
	}

	mayBeLongest := len(quoted) > max(s.longest, longString)
	mayBeJSON := quoted[1] == '{' || quoted[1] == '['
	if !mayBeLongest && !mayBeJSON {
		return nil
	}
	text, _ := rawjson.Unquote(quoted)
	s.longest = max(s.longest, utf8.RuneCount(text))
	if !mayBeJSON || !jsonscan.Valid(text) {
		return nil
	}
	if s.embedded == nil {
		s.embedded = new(shape)
	}
	return sc.readDocument(text, s.embedded, depth+1)
}

func (sc *scanner) readArray(s *shape, depth int) error {
	if _, err := sc.in.ReadToken(); err != nil {
		return err
	}
	if s.array == nil {
		s.array = &array{shortest: math.MaxInt}
	}
	length := 0
	for ; sc.in.PeekKind() != ']'; length++ {
		if err := sc.readValue(&s.array.items, depth+1); err != nil {
			return err
		}
	}
	s.array.shortest = min(s.array.shortest, length)
	s.array.longest = max(s.array.longest, length)
	_, err := sc.in.ReadToken()
	return err
}

func (sc *scanner) readObject(s *shape, depth int) error {
	if _, err := sc.in.ReadToken(); err != nil {
		return err
	}
	if s.object == nil {
		s.object = new(object)
	}
	keys := 0
	for ; sc.in.PeekKind() != '}'; keys++ {
		if err := sc.readMember(s.object, depth); err != nil {
			return err
		}
	}
	s.object.count++
	s.object.mostKeys = max(s.object.mostKeys, keys)
	_, err := sc.in.ReadToken()
	return err
}

func (sc *scanner) readMember(o *object, depth int) error {
	quotedName, err := sc.in.ReadValue()
	if err != nil {
		return err
	}
	name, _ := rawjson.Unquote(quotedName)
	f := o.find(string(name))
	if f == nil && sc.mayGrow() {
		o.add(&field{name: string(name)})
		f = o.find(string(name)) // adding it may have made a table
	}
	if f == nil {
		o.incomplete = true
		return sc.in.SkipValue()
	}
	f.count++
	return sc.readValue(&f.shape, depth+1)
}
