package logs_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/phi/phi/logs"
	"github.com/phi/phi/testdata/seeded"
)

func TestMask(t *testing.T) {
	mask := logs.NewMask(
		[]string{
			"server", "--api-key", "flag-value", "--token=joined-value",
			"postgres://me:pa%2Fss@db/x", "host:80/mcp?token=no-scheme", "http://u:bad pw@h:bad/",
		},
		"https://example.com/0123456789abcdefghij/mcp?key=in-the-query",
		map[string]string{"Authorization": "Bearer header-value", "PEM": "first line\nsecond line", "DEBUG": "true"})
	for text, want := range map[string]string{
		"flag-value joined-value in-the-query header-value": "*** *** *** ***",
		"pa/ss pa%2Fss /0123456789abcdefghij/":              "*** *** /***/",
		`second line "first line\nsecond line"`:             `*** "***"`,
		"no-scheme, bad pw, Basic bWU6cGEvc3M=":             "***, ***, Basic ***",
		"true server example.com":                           "true server example.com",
	} {
		if got := mask.Apply(text); got != want {
			t.Errorf("%q, want %q", got, want)
		}
	}
}

func TestNoNameLeavesTheLogFolder(t *testing.T) {
	t.Setenv("PHI_MCP_LOG_DIR", "logs")
	name := rapid.StringOf(rapid.SampledFrom([]rune(`./\:%a2F é`)))
	seeded.Check(t, func(t *rapid.T) {
		one := name.Draw(t, "one")
		other := name.Draw(t, "other")
		path := logs.Path("", one)
		collides := one != other && path == logs.Path("", other)
		if filepath.Dir(path) != "logs" || len(path) > 200 || collides {
			t.Fatal(path)
		}
	})
}

func TestALogIsCappedAndKeepsItsEnd(t *testing.T) {
	t.Setenv("PHI_MCP_LOG_DIR", t.TempDir())
	log := logs.Open(logs.Path("", "s"), logs.Mask{})
	for range 5000 {
		log.Event(strings.Repeat("x", 1000))
	}
	log.Capture(strings.NewReader(strings.Repeat("noise\n", 50_000) + "the cause"))
	log.Close()
	lines, err := logs.Read("", "s")
	if err != nil || lines[len(lines)-1].Message != "the cause" {
		t.Error(err, lines[len(lines)-1])
	}
	if info, _ := os.Stat(logs.Path("", "s")); info.Size() > 1100<<10 {
		t.Error(info.Size())
	}
}

func TestPrintable(t *testing.T) {
	const want = `a\u001b[2J\u000d\u009b\u202e` + "\tb\n"
	if got := logs.Printable("a\x1b[2J\r\u009b\u202e\tb\r\n"); got != want {
		t.Errorf("%q, want %q", got, want)
	}
}
