package summarize

import (
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/phi/phi/summarize/schema"
)

const (
	// worthNaming is the length from which a repeated type is cheaper by name.
	worthNaming = 48
	// maxIndent is the depth at which a type is moved out and named.
	maxIndent = 24
	// placeholderName stands for a type's name in the first pass, where only lengths count.
	placeholderName = "Named"
)

// A writer writes one schema in one style.
type writer struct {
	style
	root      *schema.Node
	reaches   map[uint64]reach // needed only by a style that folds
	expanding string           // the path being expanded, if any

	// A first pass finds the types that repeat or recur; the second names them.
	firstPass bool
	uses      map[uint64]*use // by shape
	named     []*use
	typeNames map[string]bool // those that are taken

	depth           int
	field           string            // the innermost one being written
	firstWithProse  map[string]string // which field first had a piece of prose
	folded          bool
	droppedComments bool // nested prose was left out, with no mark of its own
}

// A use is what is known of one type in the schema.
type use struct {
	node      *schema.Node
	firstText string // from the first pass; "" while it is being written
	finalText string // from the second
	byName    bool
	name      string
}

func newWriter(root *schema.Node, s style) *writer {
	return &writer{style: s, root: root, typeNames: map[string]bool{}}
}

// parameters writes the root's fields, a line each, and then the named types.
func (w *writer) parameters() []string {
	return w.inTwoPasses(func() []string {
		lines := w.members(w.root, true)
		switch {
		case w.root.Never || w.root.Unresolved != "":
			return append(lines, "parameters: "+w.writeOut(w.root))
		case len(lines) == 0 && w.root.Open():
			return []string{"(any parameters)"}
		case len(lines) == 0:
			return []string{"(no parameters)"}
		}
		return lines
	})
}

// result writes the root as what a tool returns.
func (w *writer) result() []string {
	return w.inTwoPasses(func() []string { return []string{resultName + " " + w.typeOf(w.root)} })
}

func (w *writer) inTwoPasses(write func() []string) []string {
	w.uses = map[uint64]*use{}
	w.firstPass = true
	w.pass(write)
	w.firstPass = false
	return w.pass(write)
}

// pass returns the lines of write, and then one for each type that they use by name.
func (w *writer) pass(write func() []string) []string {
	w.firstWithProse = map[string]string{}
	w.named = nil
	lines := write()
	for i := 0; i < len(w.named); i++ { // writing one may name more
		u := w.named[i]
		w.field = u.name
		lines = append(lines, "type "+u.name+" = "+w.writeNested(u.node))
	}
	return lines
}

// typeOf writes a node's type, or its name.
func (w *writer) typeOf(n *schema.Node) string {
	u := w.uses[n.Shape]
	switch {
	case u == nil:
		return w.firstUse(n)
	case w.firstPass && u.firstText != "" && len(u.firstText) < worthNaming:
		return u.firstText
	case w.firstPass:
		u.byName = true
		return placeholderName
	case !u.byName:
		if u.finalText == "" {
			u.finalText = w.writeNested(n)
		}
		return u.finalText
	case u.name == "":
		u.name = w.chooseName(n)
		w.named = append(w.named, u)
	}
	return u.name
}

func (w *writer) firstUse(n *schema.Node) string {
	u := &use{node: n, byName: w.depth >= maxIndent}
	w.uses[n.Shape] = u
	if !u.byName {
		u.firstText = w.writeNested(n)
		return u.firstText
	}
	w.named = append(w.named, u)
	if w.firstPass {
		return placeholderName
	}
	u.name = w.chooseName(n)
	return u.name
}

func (w *writer) writeNested(n *schema.Node) string {
	w.depth++
	defer func() { w.depth-- }()
	return w.writeOut(n)
}

// chooseName names a type after its definition, or else the field that first uses it.
func (w *writer) chooseName(n *schema.Node) string {
	source := n.Name[strings.LastIndexByte(n.Name, '.')+1:]
	isSerialNumber := strings.TrimRight(source, "0123456789") != source // a generator's, which says nothing
	if source == "" || isSerialNumber {
		source = w.field + " type"
		if i := slices.IndexFunc(n.Properties, func(p schema.Property) bool { return len(p.Enum) == 1 }); i >= 0 {
			source = string(n.Properties[i].Enum[0]) + " " + w.field // a variant's tag tells it from the others
		}
	}
	chosen := typeName(source)
	if w.typeNames[chosen] {
		chosen += strconv.Itoa(len(w.typeNames) + 1)
	}
	for w.typeNames[chosen] {
		chosen += "_"
	}
	w.typeNames[chosen] = true
	return chosen
}

// typeName joins words in PascalCase, unless that would give a name that TypeScript reads otherwise.
func typeName(words string) string {
	isSeparator := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	var name string
	for _, word := range strings.FieldsFunc(words, isSeparator) {
		letters := []rune(word)
		name += string(unicode.ToUpper(letters[0])) + string(letters[1:])
	}
	isBuiltIn := name == "Record" || name == "Array" || name == "Object"
	if name == "" || len(name) > 60 || unicode.IsDigit(rune(name[0])) || isBuiltIn {
		return "Type"
	}
	return name
}
