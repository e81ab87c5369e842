package terminal

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/phi/phi/testdata/seeded"
)

// printed returns what write puts on an output of the given width.
func printed(t *testing.T, width int, write func(*Output)) string {
	t.Helper()
	t.Setenv("COLUMNS", "")
	path := filepath.Join(t.TempDir(), "screen")
	file, err := os.Create(path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	out := NewOutput(file)
	out.LimitWidth(width)
	write(out)
	screen, _ := os.ReadFile(path)
	return string(screen)
}

func TestATableWrapsItsWidestColumn(t *testing.T) {
	rows := []Row{Plain.Row("files", "read and write the files in a folder"), Plain.Row("日本語", "wide")}
	for width, want := range map[int]string{
		0:  "files   read and write the files in a folder\n日本語  wide\n",
		30: "files   read and write the\n        files in a folder\n日本語  wide\n",
	} {
		if got := printed(t, width, func(out *Output) { out.Table(rows) }); got != want {
			t.Errorf("at width %d:\n%s\nwant:\n%s", width, got, want)
		}
	}
}

func TestAParagraphHangsFromItsPrefix(t *testing.T) {
	got := printed(t, 24, func(out *Output) { out.Paragraph(Red.Cell("error: "), "one two three four five\nsix") })
	if want := "error: one two three\n       four five\n       six\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestControlCharactersAreSpelledOut(t *testing.T) {
	const attack = "\x1b]0;title\a"
	got := printed(t, 40, func(out *Output) {
		out.Line("%s", attack)
		out.Cells(Plain.Cell(attack))
		out.Table([]Row{Plain.Row(attack)})
		out.Paragraph(Plain.Cell(attack), attack)
		out.JSON(attack)
	})
	if strings.ContainsAny(got, "\x1b\a") {
		t.Errorf("%q", got)
	}
}

func TestWrappingKeepsToTheLimitAndLosesNothing(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		text := rapid.StringOf(rapid.RuneFrom([]rune("ab  é語\u0301-"))).Draw(t, "text")
		limit := rapid.IntRange(2, 20).Draw(t, "limit")
		lines := Wrap(text, limit)
		if slices.ContainsFunc(lines, func(line string) bool { return Columns(line) > limit }) {
			t.Fatalf("%q is wider than %d", lines, limit)
		}
		if strings.ReplaceAll(strings.Join(lines, ""), " ", "") != strings.ReplaceAll(text, " ", "") {
			t.Fatalf("%q became %q", text, lines)
		}
	})
}

func TestALineThatWasGivenUpOnGoesToTheNextReader(t *testing.T) {
	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer reader.Close()
	in := NewInput(reader)
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if line, ok := in.ReadLine(cancelled); ok {
		t.Errorf("read %q from an empty pipe", line)
	}

	_, _ = writer.WriteString("first\r\nlast")
	writer.Close()
	var lines []string
	for line := range in.Lines() {
		lines = append(lines, line)
	}
	if !slices.Equal(lines, []string{"first", "last"}) {
		t.Errorf("got %q", lines)
	}
}
