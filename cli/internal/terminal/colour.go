package terminal

import (
	"strings"

	"github.com/phi/phi/logs"
)

// A Colour is a style of text, as a terminal numbers it.
type Colour string

// The colours.
const (
	Plain  Colour = ""
	Bold   Colour = "1"
	Faint  Colour = "2"
	Red    Colour = "31"
	Green  Colour = "32"
	Yellow Colour = "33"
)

// A Cell is one line of text in a colour.
type Cell struct {
	Text   string
	Colour Colour
}

// A Row is one row of a table.
type Row []Cell

// Cell returns text in this colour.
func (c Colour) Cell(text string) Cell { return Cell{Text: text, Colour: c} }

// Row returns texts in this colour.
func (c Colour) Row(texts ...string) Row {
	row := make(Row, len(texts))
	for i, text := range texts {
		row[i] = c.Cell(text)
	}
	return row
}

func (c Cell) printable() string {
	oneLine := strings.ReplaceAll(c.Text, "\n", " ")
	return logs.Printable(strings.ReplaceAll(oneLine, "\t", " "))
}

func (o *Output) paint(colour Colour, text string) string {
	if !o.colour || colour == Plain || text == "" {
		return text
	}
	return "\x1b[" + string(colour) + "m" + text + "\x1b[0m"
}
