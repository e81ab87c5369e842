package form

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/phi/phi/cli/internal/terminal"
	"github.com/phi/phi/testdata/fake"
)

// An exchange is what came of one question.
type exchange struct {
	result string
	screen string
	opened string
}

// answer puts a question to a person who types the given lines, and then Ctrl-D.
func answer(t *testing.T, params string, lines ...string) exchange {
	t.Helper()
	keyboard, typist, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer keyboard.Close()
	for _, line := range lines {
		_, _ = fmt.Fprintln(typist, line)
	}
	typist.Close()
	screen, err := os.Create(filepath.Join(t.TempDir(), "screen"))
	if err != nil {
		t.Fatal(err)
	}
	defer screen.Close()

	var e exchange
	dialog := Dialog{
		In:   terminal.NewInput(keyboard),
		Out:  terminal.NewOutput(screen),
		Open: func(address string) { e.opened = address },
	}
	e.result = string(dialog.Answer(t.Context(), "shop", []byte(params)))
	shown, _ := os.ReadFile(screen.Name())
	e.screen = string(shown)
	return e
}

func oneField(schema string) string {
	return `{"message": "Tell me.", "requestedSchema": {"required": ["f"], "properties": {"f": ` + schema + `}}}`
}

func TestAFieldIsAskedUntilTheAnswerFits(t *testing.T) {
	const titled = `[{"const": "s", "title": "Small"}, {"const": "l", "title": "Large"}]`
	for _, c := range []struct {
		schema string
		typed  string // its lines, with | between; only the last fits
		want   string
	}{
		{schema: `{"type": "string", "minLength": 3}`, typed: "|ab|007", want: `"007"`},
		{schema: `{"type": "string", "default": "Ann"}`, typed: "", want: `"Ann"`},
		{schema: `{"type": "string", "format": "email"}`, typed: "ann|ann@example.com", want: `"ann@example.com"`},
		{schema: `{"type": "string", "format": "date"}`, typed: "2026-02-30|2026-02-03", want: `"2026-02-03"`},
		{schema: `{"type": "integer", "maximum": 9}`, typed: "x|1.5|10|-3", want: `-3`},
		{schema: `{"type": "integer"}`, typed: "12345678901234567890", want: `12345678901234567890`},
		{schema: `{"anyOf": [{"type": "null"}, {"type": "number"}]}`, typed: "1,5|NaN|1.50", want: `1.50`},
		{schema: `{"type": "boolean", "default": true}`, typed: "perhaps|N", want: `false`},
		{schema: `{"type": "string", "enum": ["red", "green"]}`, typed: "blue|3|2", want: `"green"`},
		{schema: `{"type": "string", "enum": ["2", "1"]}`, typed: "1", want: `"1"`},
		{schema: `{"enum": ["s", "l"], "enumNames": ["Small", "Large"]}`, typed: "large", want: `"l"`},
		{schema: `{"type": "string", "oneOf": ` + titled + `}`, typed: "Large", want: `"l"`},
		{schema: `{"minItems": 2, "items": {"anyOf": ` + titled + `}}`, typed: "1,s|2, s", want: `["l","s"]`},
	} {
		typed := strings.Split(c.typed, "|")
		e := answer(t, oneField(c.schema), append(append([]string{"y"}, typed...), "y")...)
		if want := `{"action":"accept","content":{"f":` + c.want + `}}`; e.result != want {
			t.Errorf("%s: got %s, want %s\n%s", c.schema, e.result, want, e.screen)
		}
		if complaints := strings.Count(e.screen, "✗"); complaints != len(typed)-1 {
			t.Errorf("%s: %d complaints:\n%s", c.schema, complaints, e.screen)
		}
	}
}

func TestAnswersCanBeLeftOutAndEdited(t *testing.T) {
	const params = `{"message": "Who?", "requestedSchema": {"properties": {
		"name": {"type": "string", "title": "Your name", "description": "As on the card."},
		"age": {"type": "integer"},
		"news": {"type": "boolean", "default": true}}}}`
	e := answer(t, params, "", "An", "", "", "edit", "Ann", "", "-", "")
	if want := `{"action":"accept","content":{"name":"Ann"}}`; e.result != want {
		t.Errorf("got %s, want %s", e.result, want)
	}
	fake.Has(t, e.screen, `The server "shop" asks`, "Who?", "Your name", "As on the card.", "[An] >")
}

func TestAPersonCanDeclineOrCancel(t *testing.T) {
	const noFields = `{"message": "Delete all?", "requestedSchema": {"type": "object", "properties": {}}}`
	text := oneField(`{"type": "string"}`)
	for _, c := range []struct {
		params string
		typed  []string
		want   string
	}{
		{params: text, typed: []string{"n"}, want: `{"action":"decline"}`},
		{params: text, typed: []string{"y", "secret", "no"}, want: `{"action":"decline"}`},
		{params: text, typed: []string{"y"}, want: `{"action":"cancel"}`},
		{params: noFields, typed: []string{""}, want: `{"action":"decline"}`},
		{params: noFields, typed: []string{"what", "y"}, want: `{"action":"accept","content":{}}`},
	} {
		if e := answer(t, c.params, c.typed...); e.result != c.want {
			t.Errorf("%q: got %s, want %s", c.typed, e.result, c.want)
		}
	}
}

func page(address string) string {
	return `{"mode": "url", "message": "Pay here.", "url": "` + address + `"}`
}

func TestAPageIsOpenedOnlyWithConsent(t *testing.T) {
	const address = "https://pay.example/order?id=1"
	for typed, want := range map[string]exchange{
		"y": {result: `{"action":"accept"}`, opened: address},
		"m": {result: `{"action":"accept"}`},
		"":  {result: `{"action":"decline"}`},
	} {
		e := answer(t, page(address), typed, "")
		if e.result != want.result || e.opened != want.opened {
			t.Errorf("%q: %+v", typed, e)
		}
		fake.Has(t, e.screen, address, "Site:     pay.example\n", "!warning")
	}
}

func TestAMisleadingAddressGetsAWarning(t *testing.T) {
	for address, warning := range map[string]string{
		"https://bank.example@other.example/": "before the @",
		"https://xn--bnk-6cd.example/":        "only look like",
		"https://bаnk.example/":               "only look like",
		"http://bank.example/":                "not encrypted",
		"http://127.0.0.1:8080/":              "!warning",
	} {
		fake.Has(t, answer(t, page(address), "n").screen, warning)
	}
}

func TestOnlyPlainWebAddressesAreOffered(t *testing.T) {
	for _, address := range []string{
		"file:///etc/hosts", "javascript:alert(1)", "--flag", "https:///path", "",
		`https://a.example\\@b.example`, `https://a.example/\u202e`, `https://a.example/\u001b[2J`,
	} {
		e := answer(t, page(address), "y", "")
		if e.result != `{"action":"decline"}` || e.opened != "" || strings.ContainsAny(e.screen, "\x1b\u202e") {
			t.Errorf("%s: %+v", address, e)
		}
	}
}
