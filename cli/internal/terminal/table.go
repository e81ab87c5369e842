package terminal

import (
	"slices"
	"strings"
)

const (
	gap = "  " // between columns

	// narrowestColumn is the width below which wrapping a column would make it unreadable.
	narrowestColumn = 8
)

// Table prints rows in columns. To fit the terminal it wraps the widest columns, and so loses no text.
func (o *Output) Table(rows []Row) { o.TableWithNotes(rows, func(int) {}) }

// TableWithNotes is Table, and calls after with each row's index, so that notes can be printed under that row.
func (o *Output) TableWithNotes(rows []Row, after func(row int)) {
	widths := naturalWidths(rows)
	if limit := o.Width(); limit > 0 {
		shrink(widths, limit)
	}
	for i, row := range rows {
		o.write(o.render(row, widths))
		after(i)
	}
}

func naturalWidths(rows []Row) []int {
	var widths []int
	for _, row := range rows {
		for column, cell := range row {
			if column == len(widths) {
				widths = append(widths, 0)
			}
			widths[column] = max(widths[column], Columns(cell.printable()))
		}
	}
	return widths
}

// shrink narrows the widest column until the table fits.
func shrink(widths []int, limit int) {
	total := -len(gap)
	for column := range widths {
		widths[column] = min(widths[column], limit)
		total += widths[column] + len(gap)
	}
	for ; total > limit; total-- {
		widest := slices.Max(widths)
		if widest <= narrowestColumn {
			return
		}
		widths[slices.Index(widths, widest)]--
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
