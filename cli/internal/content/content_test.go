package content

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/phi/phi/cli/internal/terminal"
)

// printed returns what goes to standard output and to standard error.
func printed(t *testing.T, result string) (stdout, stderr string) {
	t.Helper()
	dir := t.TempDir()
	output := func(name string) *terminal.Output {
		file, err := os.Create(filepath.Join(dir, name))
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { file.Close() })
		return terminal.NewOutput(file)
	}
	printer := Printer{Out: output("out"), Err: output("err"), Dir: dir}
	if err := printer.Print([]byte(result)); err != nil {
		t.Error(err)
	}
	out, _ := os.ReadFile(filepath.Join(dir, "out"))
	errOut, _ := os.ReadFile(filepath.Join(dir, "err"))
	return string(out), string(errOut)
}

func TestStructuredContentIsPrintedOnlyIfItAddsSomething(t *testing.T) {
	for structured, want := range map[string]string{
		`{"b": 2, "a": 1}`:                 `{"a":1,"b":2}` + "\n",
		`{"result": {"a": 1, "b": 2}}`:     `{"a":1,"b":2}` + "\n",
		`{"content": "{\"a\":1,\"b\":2}"}`: `{"a":1,"b":2}` + "\n",
		`{"c": 3}`:                         `{"a":1,"b":2}` + "\n{\n  \"c\": 3\n}\n",
	} {
		const blocks = `[{"type": "text", "text": "{\"a\":1,\"b\":2}"}]`
		if got, _ := printed(t, `{"content": `+blocks+`, "structuredContent": `+structured+`}`); got != want {
			t.Errorf("%s: got %q, want %q", structured, got, want)
		}
	}
}

func TestAnErrorsTextGoesToStandardErrorAsItIs(t *testing.T) {
	stdout, stderr := printed(t, `{"isError": true, "content": [{"type": "text", "text": "  Use mcp_list {}."}]}`)
	if stdout != "" || stderr != "  Use mcp_list {}.\n" {
		t.Errorf("%q, %q", stdout, stderr)
	}
}

func TestResourcesAndLinksArePrinted(t *testing.T) {
	stdout, _ := printed(t, `{"content": [
		{"type": "resource", "resource": {"uri": "note://1", "text": "Hello"}},
		{"type": "resource_link", "uri": "note://2", "name": "Second"}]}`)
	if stdout != "Hello\nnote://2 Second\n" {
		t.Errorf("%q", stdout)
	}
}

func TestAServerCannotChooseAProgramsExtension(t *testing.T) {
	for mimeType, want := range map[string]string{
		"image/png":        "png",
		"IMAGE/JPEG; q=1":  "jpg",
		"audio/x-wav":      "wav",
		"application/x-sh": "bin",
		"image/../../exe":  "bin",
	} {
		if got := extension(mimeType); got != want {
			t.Errorf("%s: got %s, want %s", mimeType, got, want)
		}
	}
}
