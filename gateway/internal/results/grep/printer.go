package grep

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

// These sizes are in bytes.
const (
	longLine       = 1000 // of a longer line, only the text around each match is shown
	aroundMatch    = 120
	maxMatchShown  = 240
	maxContextLine = 400
	maxPath        = 200
)

const maxMatchesInLine = 200_000

// A printer counts matches, and prints as many as fit, each with its context.
type printer struct {
	request Request
	report  Report

	printed []string
	used    int // characters in printed, with their line ends
	full    bool

	before    []line // the last lines that were not printed, as many as the context
	gap       bool   // whether more lie between the printed lines and those
	afterLeft int    // lines of context still to print

	// Where the last match began, to take it back if its context does not fit.
	last struct{ printed, offset, matches int }
}

func (p *printer) addMatch(l line) {
	if p.count(l.offset, 1) {
		p.printMatch(format(l, ':', shownText(l)), l.offset, 1)
	}
}

// addLongLine shows the text around each match, given as indexes into the line.
func (p *printer) addLongLine(l line, matches [][]int) {
	if len(matches) == 0 {
		p.addOtherLine(l)
		return
	}
	if len(matches) == maxMatchesInLine {
		p.report.AtLeast = true
	}
	offset := l.offset
	counted := 0
	for len(matches) > 0 {
		first := matches[0]
		offset += utf8.RuneCount(l.text[counted:first[0]])
		counted = first[0]

		from := characterStart(l.text, first[0]-aroundMatch)
		to := characterStart(l.text, min(first[1], first[0]+maxMatchShown)+aroundMatch)
		within := 1
		for within < len(matches) && matches[within][1] <= to {
			within++
		}
		matches = matches[within:]
		if p.count(offset, within) {
			text := fmt.Sprintf("(offset %d) %s", offset, excerpt(l.text, from, to))
			p.printMatch(format(l, ':', text), offset, within)
		}
	}
}

// count counts matches, and reports whether they are to be printed.
func (p *printer) count(offset, matches int) bool {
	p.report.Total += matches
	switch {
	case offset < p.request.Offset:
		p.report.Skipped += matches
		p.before = nil
		return false
	case p.full && p.report.NextOffset == 0:
		p.report.NextOffset = offset
	}
	return !p.full
}

func (p *printer) printMatch(text string, offset, matches int) {
	group := p.takeContextBefore()
	if p.report.Shown == 0 { // the first match is shown, whatever else must go
		text = fmt.Sprintf("%.*s", max(p.request.Room-1, 1), text)
		group = lastWithin(group, (p.request.Room-size(text))/2)
	}
	group = append(group, text)
	if p.report.Shown > 0 && p.used+size(group...) > p.request.Room {
		p.full = true
		p.report.NextOffset = offset
		return
	}
	p.last.printed = len(p.printed)
	p.last.offset = offset
	p.last.matches = matches
	p.print(group...)
	p.report.Shown += matches
	p.afterLeft = p.request.Context
}

func (p *printer) takeContextBefore() []string {
	var group []string
	if p.gap && len(p.printed) > 0 {
		group = append(group, "--")
	}
	for _, l := range p.before {
		group = append(group, formatContext(l))
	}
	p.before = nil
	p.gap = false
	return group
}

func (p *printer) addOtherLine(l line) {
	if p.full || p.request.Context <= 0 {
		return
	}
	if p.afterLeft > 0 {
		p.afterLeft--
		p.printContextAfter(l)
		return
	}
	l.path = slices.Clone(l.path)
	p.before = append(p.before, l)
	if len(p.before) > min(p.request.Context, p.request.Room) {
		p.before = p.before[1:]
		p.gap = true
	}
}

func (p *printer) printContextAfter(l line) {
	text := formatContext(l)
	if p.used+size(text) <= p.request.Room {
		p.print(text)
		return
	}
	p.full = true
	if p.report.Shown == p.last.matches {
		p.report.ContextOffset = l.offset
		return
	}
	// The match starts the next answer, where its context has room.
	p.printed = p.printed[:p.last.printed]
	p.report.Shown -= p.last.matches
	p.report.NextOffset = p.last.offset
}

func (p *printer) print(texts ...string) {
	p.printed = append(p.printed, texts...)
	p.used += size(texts...)
}

func (p *printer) finish() Report {
	p.report.Lines = strings.Join(p.printed, "\n")
	return p.report
}

// format writes a line after its number and a mark: ':' for a match, '-' for context.
func format(l line, mark rune, text string) string {
	if len(l.path) == 0 {
		return fmt.Sprintf("%d%c %s", l.number, mark, text)
	}
	path := excerpt(l.path, characterStart(l.path, len(l.path)-maxPath), len(l.path))
	return fmt.Sprintf("%d%c %s: %s", l.number, mark, path, text)
}

func formatContext(l line) string {
	if len(l.text) > longLine {
		return format(l, '-', excerpt(l.text, 0, characterStart(l.text, maxContextLine)))
	}
	return format(l, '-', shownText(l))
}

func shownText(l line) string {
	switch {
	case l.value == nil:
		return string(l.text)
	case len(l.path) == 0:
		return string(readableJSON(l.text))
	case l.isHeading:
		return string(l.value) + "…"
	}
	return string(readableJSON(l.value))
}

// excerpt returns text[from:to], with a mark at each end that is cut.
func excerpt(text []byte, from, to int) string {
	part := string(text[from:to])
	if from > 0 {
		part = "…" + part
	}
	if to < len(text) {
		part += "…"
	}
	return part
}

// characterStart returns the index of the character that holds text[at], kept within the text.
func characterStart(text []byte, at int) int {
	at = max(0, min(at, len(text)))
	for at > 0 && at < len(text) && !utf8.RuneStart(text[at]) {
		at--
	}
	return at
}

// size counts the characters of lines, with their ends.
func size(texts ...string) (characters int) {
	for _, text := range texts {
		characters += utf8.RuneCountInString(text) + 1
	}
	return characters
}

// lastWithin returns as many of the last lines as fit in room.
func lastWithin(texts []string, room int) []string {
	for i, text := range slices.Backward(texts) {
		room -= size(text)
		if room < 0 {
			return texts[i+1:]
		}
	}
	return texts
}
