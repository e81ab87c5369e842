package summarize

import (
	"math"
	"slices"
	"strings"

	"github.com/phi/phi/summarize/schema"
)

const (
	unlimited = math.MaxInt / 4

	// smallChars is the size up to which a summary is never folded.
	smallChars = 1_200
	// longEnum is the number of values past which an enum may be folded.
	longEnum = 30
)

const (
	foldNote       = "(… marks a fold; expand a parameter path, or *)"
	noCommentsNote = "(Nested comments and each … are folded; expand a parameter path, or *)"
	cutNote        = "… (The rest does not fit; expand a parameter path, or *)"
)

// A style says how much of a tool is shown.
type style struct {
	// Characters of prose: the tool's own, and for each kind of field.
	toolProse, requiredProse, optionalProse, nestedProse int
	// How many optional fields deep objects are opened: under a required parameter, and elsewhere.
	requiredDepth, optionalDepth int

	wholeEnums    bool
	requiredFirst bool
}

var unfolded = style{
	toolProse: unlimited, requiredProse: unlimited, optionalProse: unlimited, nestedProse: unlimited,
	requiredDepth: unlimited, optionalDepth: unlimited, wholeEnums: true,
}

// gentleStyles are the steps by which a large tool is made compact.
var gentleStyles = []style{
	{
		toolProse: 900, requiredProse: 800, optionalProse: 300, nestedProse: 200,
		requiredDepth: unlimited, optionalDepth: unlimited,
	},
	{
		toolProse: 600, requiredProse: 700, optionalProse: 160, nestedProse: 100,
		requiredDepth: unlimited, optionalDepth: 2,
	},
	{
		toolProse: 400, requiredProse: 600, optionalProse: 110, nestedProse: 70,
		requiredDepth: unlimited, optionalDepth: 1,
	},
	{toolProse: 340, requiredProse: 600, optionalProse: 90, requiredDepth: unlimited, optionalDepth: 1},
}

// forcedStyles are the steps for a tool that would otherwise not fit at all.
var forcedStyles = []style{
	{toolProse: 300, requiredProse: 160, optionalProse: 60, requiredDepth: unlimited},
	{toolProse: 200, requiredProse: 60, requiredDepth: unlimited},
	{toolProse: 200, requiredProse: 60, requiredDepth: 2},
	{toolProse: 200, requiredProse: 60, requiredDepth: 1},
	{toolProse: 200, requiredFirst: true},
}

// tightStyles give up prose before any field or value, for a summary that has little room.
var tightStyles = []style{
	unfolded,
	{
		toolProse: 300, requiredProse: 200, optionalProse: 160, nestedProse: 100,
		requiredDepth: unlimited, optionalDepth: 2,
	},
	{
		toolProse: 160, requiredProse: 100, optionalProse: 80, nestedProse: 60,
		requiredDepth: unlimited, optionalDepth: 2,
	},
	{
		toolProse: 100, requiredProse: 60, optionalProse: 40, nestedProse: 30,
		requiredDepth: unlimited, optionalDepth: 2,
	},
	{toolProse: 100, requiredProse: 100, requiredDepth: unlimited, optionalDepth: 1},
}

// fit writes a summary in the fullest style that is compact for its size.
func fit(root *schema.Node, write func(*writer) string) string {
	text := write(newWriter(root, unfolded))
	// The allowance grows with the tool, but more slowly.
	compact := min(smallChars+len(text)/8, maxChars)
	if len(text) <= compact {
		return text
	}
	return fold(root, write, compact)
}

// fold tries the gentle styles to come within compact, and the forced ones only to come within maxChars.
func fold(root *schema.Node, write func(*writer) string, compact int) string {
	var text string
	reaches := measure(root)
	for i, s := range slices.Concat(gentleStyles, forcedStyles) {
		w := newWriter(root, s)
		w.reaches = reaches
		text = write(w)
		text += w.noteOnFolds()

		noGentlerStyleLeft := i >= len(gentleStyles)-1
		if len(text) <= compact || noGentlerStyleLeft && len(text) <= maxChars {
			return text
		}
	}
	text = text[:maxChars-len("\n"+cutNote)]
	if end := strings.LastIndexAny(text, "\n,|"); end > 0 {
		text = text[:end]
	}
	return strings.ToValidUTF8(text, "") + "\n" + cutNote
}

// squeeze writes a summary in the fullest of the tight styles that fits limit, if any does.
func squeeze(root *schema.Node, write func(*writer) string, limit int) (text string, fits bool) {
	reaches := measure(root)
	inStyle := func(s style) string {
		w := newWriter(root, s)
		w.reaches = reaches
		return write(w)
	}
	last := len(tightStyles) - 1
	tightest := inStyle(tightStyles[last]) // first, since a huge tool is slow to write in the others
	if len(tightest) > limit {
		return "", false
	}
	for _, s := range tightStyles[:last] {
		if text := inStyle(s); len(text) <= limit {
			return text, true
		}
	}
	return tightest, true
}

func (w *writer) noteOnFolds() string {
	switch {
	case w.droppedComments:
		return "\n" + noCommentsNote
	case w.folded:
		return "\n" + foldNote
	}
	return ""
}

// A reach says how a shape is best reached from the root.
type reach struct {
	optional      int  // the fewest optional fields on the way
	underRequired bool // some way begins with a required parameter
}

// measure finds each shape's reach. Folding by that, rather than by the place
// of each use, lets a repeated type be written once for all its uses.
func measure(root *schema.Node) map[uint64]reach {
	reaches := map[uint64]reach{}
	level := []*schema.Node{root}
	for depth := 0; len(level) > 0; depth++ {
		var deeper []*schema.Node
		for i := 0; i < len(level); i++ {
			if _, seen := reaches[level[i].Shape]; seen {
				continue
			}
			reaches[level[i].Shape] = reach{optional: depth}
			required, optional := children(level[i])
			level = append(level, required...)
			deeper = append(deeper, optional...)
		}
		level = deeper
	}
	markUnderRequired(root, reaches)
	return reaches
}

func markUnderRequired(root *schema.Node, reaches map[uint64]reach) {
	var queue []*schema.Node
	for _, form := range root.Forms() {
		for _, f := range fields(form) {
			if f.required {
				queue = append(queue, f.Node)
			}
		}
	}
	for i := 0; i < len(queue); i++ {
		r := reaches[queue[i].Shape]
		if r.underRequired {
			continue
		}
		r.underRequired = true
		reaches[queue[i].Shape] = r
		required, optional := children(queue[i])
		queue = append(queue, required...)
		queue = append(queue, optional...)
	}
}

func children(n *schema.Node) (required, optional []*schema.Node) {
	required = append(n.Branches(), n.Elements()...)
	for _, f := range fields(n) {
		if f.required {
			required = append(required, f.Node)
		} else {
			optional = append(optional, f.Node)
		}
	}
	return required, optional
}

// folds reports whether an object lies too deep for w's style.
func (w *writer) folds(n *schema.Node) bool {
	r := w.reaches[n.Shape]
	if r.underRequired {
		return r.optional > w.requiredDepth
	}
	return r.optional > w.optionalDepth
}
