package outline

import "slices"

const (
	maxWords = 5 // a string with more values than this is no enumeration
	// An object with more keys than this is a table: its keys are data, such as ids or paths.
	maxKeys = 200
	// So is one with this many, if its values are objects that are alike.
	minTableKeys = 10
	// And so are merged objects with this many, if each has few of them and all values are plain and of one type.
	minRareKeys = 30
)

// A shape merges all the values that were seen in one place.
type shape struct {
	hasNull, hasBoolean, hasNumber bool
	tooDeep                        bool // it has an object or array that was not read

	strings   int      // how many were seen
	longest   int      // in characters; known only if it is long
	words     []string // the different strings, in quotes, while they are few and short
	manyWords bool
	embedded  *shape // of the JSON inside its strings

	array  *array
	object *object
}

type array struct {
	shortest, longest int
	items             shape
}

type object struct {
	count    int // how many were seen
	mostKeys int // in one of them
	fields   []*field
	byName   map[string]*field
	// A table has one field, which merges all its values and is named after one of its keys.
	isTable    bool
	incomplete bool // keys were dropped to bound memory

	// Set when the outline must be shortened.
	hidden int    // how many of the last fields are left out
	twin   string // the path of an object with the same keys
}

type field struct {
	shape
	name  string
	count int // how many of the objects had it
}

func (o *object) shownFields() []*field {
	if o.twin != "" {
		return nil
	}
	return o.fields[:len(o.fields)-o.hidden]
}

// containers counts the kinds of value in s that hold others.
func (s *shape) containers() (n int) {
	for _, present := range []bool{s.object != nil, s.array != nil, s.embedded != nil} {
		if present {
			n++
		}
	}
	return n
}

// find returns the field that a key's values belong to, or nil.
func (o *object) find(name string) *field {
	if o.isTable {
		return o.fields[0]
	}
	return o.byName[name]
}

func (o *object) add(f *field) {
	if o.byName == nil {
		o.byName = map[string]*field{}
	}
	o.byName[f.name] = f
	o.fields = append(o.fields, f)
	if len(o.fields) > maxKeys {
		o.makeTable()
	}
}

func (o *object) makeTable() {
	if len(o.fields) == 0 {
		return
	}
	all := &field{name: o.fields[len(o.fields)/2].name} // the first key is often unlike the rest
	for _, f := range o.fields {
		all.merge(&f.shape)
	}
	o.fields = []*field{all}
	o.byName = nil
	o.isTable = true
}

// findTables makes a table of each object whose values are alike.
func (s *shape) findTables() {
	for _, found := range s.objects("") {
		if found.valuesAreAlike() || found.keysAreRare() {
			found.makeTable()
		}
		for _, f := range found.fields {
			f.findTables()
		}
	}
}

// valuesAreAlike reports whether o has many values that are all objects, with much the same keys.
func (o *object) valuesAreAlike() bool {
	if len(o.fields) < minTableKeys {
		return false
	}
	total := 0
	distinct := map[string]bool{}
	for _, f := range o.fields {
		if f.object == nil {
			return false
		}
		total += len(f.object.fields)
		for _, inner := range f.object.fields {
			distinct[inner.name] = true
		}
	}
	return total >= 3*len(distinct)
}

// keysAreRare reports whether o merges objects that each name a few of many things, as lists of dependencies do.
func (o *object) keysAreRare() bool {
	if len(o.fields) < minRareKeys {
		return false
	}
	uses := 0
	for _, f := range o.fields {
		sameType := f.hasNumber == o.fields[0].hasNumber && f.hasBoolean == o.fields[0].hasBoolean
		isCommon := 2*f.count > o.count
		if f.containers() > 0 || !sameType || isCommon {
			return false
		}
		uses += f.count
	}
	return 10*uses < o.count*len(o.fields)
}

func (s *shape) addWord(quoted string) {
	switch {
	case s.manyWords || slices.Contains(s.words, quoted):
	case len(s.words) == maxWords:
		s.manyWords = true
	default:
		s.words = append(s.words, quoted)
	}
}

// merge moves all of other into s.
func (s *shape) merge(other *shape) {
	s.hasNull = s.hasNull || other.hasNull
	s.hasBoolean = s.hasBoolean || other.hasBoolean
	s.hasNumber = s.hasNumber || other.hasNumber
	s.tooDeep = s.tooDeep || other.tooDeep

	s.strings += other.strings
	s.longest = max(s.longest, other.longest)
	s.manyWords = s.manyWords || other.manyWords
	for _, word := range other.words {
		s.addWord(word)
	}

	s.embedded = merged(s.embedded, other.embedded, (*shape).merge)
	s.array = merged(s.array, other.array, (*array).merge)
	s.object = merged(s.object, other.object, (*object).merge)
}

// merged joins two parts, of which either may be missing.
func merged[T any](own, other *T, merge func(own, other *T)) *T {
	if own == nil {
		return other
	}
	if other != nil {
		merge(own, other)
	}
	return own
}

func (a *array) merge(other *array) {
	a.shortest = min(a.shortest, other.shortest)
	a.longest = max(a.longest, other.longest)
	a.items.merge(&other.items)
}

func (o *object) merge(other *object) {
	o.count += other.count
	o.mostKeys = max(o.mostKeys, other.mostKeys)
	o.incomplete = o.incomplete || other.incomplete
	for _, f := range other.fields {
		own := o.find(f.name)
		if own == nil {
			o.add(f)
			continue
		}
		own.count += f.count
		own.merge(&f.shape)
	}
	if other.isTable {
		o.makeTable()
	}
}
