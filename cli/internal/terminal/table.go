package terminal

import (
	"slices"
	"strings"
)

const (
	gap = "  " // between columns

	// narrowestColumn is the width below which wrapping a column would make it unreadable.
	narrowestColumn = 8
	// shortCell is the width of a value such as "5 minutes ago", which reads badly on two lines.
	shortCell = 16
	// longestUnbroken is the width over which a word, such as a path, is broken as readily as a sentence.
	longestUnbroken = 24
)

// Table prints rows in columns. To fit the terminal it wraps the widest columns, and so loses no text.
func (o *Output) Table(rows []Row) { o.TableWithNotes(rows, func(int) {}) }

// TableWithNotes is Table, and calls after with each row's index, so that notes can be printed under that row.
func (o *Output) TableWithNotes(rows []Row, after func(row int)) {
	widths := measure(rows, Columns)
	if limit := o.Width(); limit > 0 {
		fit(rows, widths, limit)
	}
	for i, row := range rows {
		o.write(o.render(row, widths))
		after(i)
	}
}

// RoomBeside returns how wide one more column could be without wrapping the table, up to wanted.
func (o *Output) RoomBeside(rows []Row, wanted int) int {
	if o.Width() == 0 {
		return wanted
	}
	room := o.Width()
	for _, width := range measure(rows, Columns) {
		room -= width + len(gap)
	}
	return max(0, min(room, wanted))
}

// measure returns the greatest width in each column.
func measure(rows []Row, width func(text string) int) []int {
	var widths []int
	for _, row := range rows {
		for column, cell := range row {
			if column == len(widths) {
				widths = append(widths, 0)
			}
			widths[column] = max(widths[column], width(cell.printable()))
		}
	}
	return widths
}

// fit narrows columns until the table fits. It wraps long cells first, then short ones, and breaks words last.
func fit(rows []Row, widths []int, limit int) {
	wholeWords := func(text string) int { return min(longestWord(text), longestUnbroken) }
	wholeShortCells := func(text string) int { return max(wholeWords(text), min(Columns(text), shortCell)) }
	shrink(widths, measure(rows, wholeShortCells), limit)
	shrink(widths, measure(rows, wholeWords), limit)
	shrink(widths, slices.Repeat([]int{narrowestColumn}, len(widths)), limit)
}

func longestWord(text string) int {
	longest := 0
	indent := len(text) - len(strings.TrimLeft(text, " "))
	for word := range strings.FieldsSeq(text) {
		longest = max(longest, indent+Columns(word))
	}
	return longest
}

// shrink narrows the widest column that is over its floor, again and again, until the table fits.
func shrink(widths, floors []int, limit int) {
	total := -len(gap)
	for column := range widths {
		widths[column] = min(widths[column], limit)
		total += widths[column] + len(gap)
	}
	for ; total > limit; total-- {
		widest := -1
		for column, width := range widths {
			if width > floors[column] && (widest < 0 || width > widths[widest]) {
				widest = column
			}
		}
		if widest < 0 {
			return
		}
		widths[widest]--
	}
}

// render returns a row's lines: more than one if a cell is wrapped.
func (o *Output) render(row Row, widths []int) string {
	wrapped := make([][]string, len(row))
	height := 1
	for column, cell := range row {
		wrapped[column] = Wrap(cell.printable(), widths[column])
		height = max(height, len(wrapped[column]))
	}
	var text strings.Builder
	for i := range height {
		line := ""
		for column, cell := range row {
			piece := ""
			if i < len(wrapped[column]) {
				piece = wrapped[column][i]
			}
			padding := strings.Repeat(" ", max(0, widths[column]-Columns(piece)))
			line += o.paint(cell.Colour, piece) + padding + gap
		}
		text.WriteString(strings.TrimRight(line, " ") + "\n")
	}
	return text.String()
}
