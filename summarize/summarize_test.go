package summarize_test

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/rogpeppe/go-internal/txtar"
	"pgregory.net/rapid"

	"github.com/phi/phi/summarize"
	"github.com/phi/phi/testdata/fake"
	"github.com/phi/phi/testdata/seeded"
)

var update = flag.Bool("update", false, "rewrite the golden summaries")

const goldens = "testdata/summaries.txtar"

func TestGoldenSummaries(t *testing.T) {
	archive, err := txtar.ParseFile(goldens)
	if err != nil {
		t.Fatal(err)
	}
	for i := 0; i < len(archive.Files); i += 2 {
		definition := archive.Files[i].Data
		want := &archive.Files[i+1]
		got := summary(t, definition, "") + "\n\n" + summarize.Line(definition) + "\n"
		if *update {
			want.Data = []byte(got)
		}
		if got != string(want.Data) {
			t.Errorf("%s:\n%s\nwant:\n%s", want.Name, got, want.Data)
		}
	}
	if *update {
		_ = os.WriteFile(goldens, txtar.Format(archive), 0o600)
	}
}

// repeat joins n copies of format, with #i as each one's number and #+ as the next.
func repeat(n int, format string) string {
	parts := make([]string, n)
	for i := range parts {
		parts[i] = strings.NewReplacer("#+", fmt.Sprint(i+1), "#i", fmt.Sprint(i)).Replace(format)
	}
	return strings.Join(parts, ",")
}

func TestEveryFoldCanBeOpened(t *testing.T) {
	prose := strings.Repeat("This sentence fills space. ", 60) + "It must be in metres. The last word."
	definition := fmt.Sprintf(`{"name": "large", "description": %q, "inputSchema": {"required": ["body"],
		"properties": {
			"body": {"properties": {"deep": {"properties": {"deeper": {"properties": {
				"kept": {"type": "string", "description": %[1]q}}}}}}},
			"country": {"enum": [%s]},
			"@odata.options": {"type": "array", "items": {"properties": {"inner": {"properties": {
				"hidden": {"type": "string"}, %s}}}}}}}}`,
		prose, repeat(100, `"c#i"`), repeat(150, `"field#i": {"type": "string"}`))
	fake.Has(t, summary(t, definition, ""),
		"fills space… It must be in metres…", "kept?: string", `"c19"|…80 more`, "inner?: {…}",
		"expand a parameter path", "!hidden")
	for expand, want := range map[string]string{
		"description":             "The last word.",
		"body.deep.deeper.kept":   "The last word.",
		"country":                 `"c99"`,
		"@odata.options[0].inner": "hidden?: string",
	} {
		fake.Has(t, summary(t, definition, expand), want, "!…")
	}
	if gaps := missing([]byte(definition), summary(t, definition, "*"), true); len(gaps) > 0 {
		t.Error("* leaves out", gaps)
	}
	_, err := summarize.Tool([]byte(definition), "body.shallow")
	fake.Has(t, fmt.Sprint(err), "body has: deep")
}

func TestTheResultCanBeExpanded(t *testing.T) {
	definition := `{"name": "t", "outputSchema": {"required": ["items"], "properties": {
		"items": {"type": "array", "items": {"properties": {
			"id": {"type": "integer", "description": "Its key."}, ` + repeat(30, `"f#i": {"type": "string"}`) + `}}}}}}`
	fake.Has(t, summary(t, definition, ""), `returns {items: {…}[]} (folded; expand "returns")`)
	fake.Has(t, summary(t, definition, "returns"), "returns: {", "id?: integer // Its key.", "f29?: string", "!…")
	fake.Has(t, summary(t, definition, "returns.items[].id"), "Its key.", "!f29")

	_, err := summarize.Tool([]byte(`{"name": "t"}`), "returns")
	fake.Has(t, fmt.Sprint(err), "does not say what it returns")
	const ownParameter = `{"name": "t", "inputSchema": {"properties": {"returns": {"type": "boolean"}}}}`
	fake.Has(t, summary(t, ownParameter, "returns"), "returns: boolean")
}

func TestAResultIsShownWithoutALibrarysWrapper(t *testing.T) {
	const item = `{"properties": {"id": {"type": "integer"}}}`
	for properties, want := range map[string]string{
		`"content": {"type": "string"}`:                      "",
		`"result": {"type": "object"}`:                       "",
		`"result": {"type": "array", "items": ` + item + `}`: "\nreturns {id?: integer}[]",
		`"result": ` + item:                                  "\nreturns {result?: {id?: integer}}",
		`"diff": {"type": "string"}`:                         "\nreturns {diff?: string}",
	} {
		got := summary(t, `{"name": "t", "outputSchema": {"properties": {`+properties+`}}}`, "")
		if got != "t\n(no parameters)"+want {
			t.Errorf("%s gives\n%s", properties, got)
		}
	}
}

func TestAnOutlineOpensMapsAndNullableObjects(t *testing.T) {
	const item = `{"required": ["id"], "properties": {"id": {"type": "integer"}}}`
	const byKey = `{"additionalProperties": ` + item + `}`
	const orNull = `{"anyOf": [` + item + `, {"type": "null"}]}`
	for schema, want := range map[string]string{
		byKey:                                  "returns {[key]: {id: integer}}",
		`{"properties": {"m": ` + byKey + `}}`: "returns {m?: {[key]: {id: integer}}}",
		`{"properties": {"result": ` + orNull + `}}`: "returns {id: integer}",
	} {
		fake.Has(t, summary(t, `{"name": "t", "outputSchema": `+schema+`}`, ""), want)
	}
}

func TestALineMarksParametersThatHaveNoNames(t *testing.T) {
	for schema, want := range map[string]string{
		`{"additionalProperties": {"type": "string"}}`: "t {…}",
		`{"$ref": "other.json"}`:                       "t {…}",
		`{"additionalProperties": {"not": {}}}`:        "t {}",
		`{"type": "object"}`:                           "t {}",
	} {
		if got := summarize.Line([]byte(`{"name": "t", "inputSchema": ` + schema + `}`)); got != want {
			t.Errorf("%s gives %s", schema, got)
		}
	}
}

func TestALineCountsTheParametersThatItLeavesOut(t *testing.T) {
	definition := `{"name": "t", "inputSchema": {"required": ["last"], "properties": {` +
		repeat(100, `"name#i": {"type": "string"}`) + `, "last": {}}}}`
	line := summarize.Line([]byte(definition))
	fake.Has(t, line, "t {last, name0?, ", fmt.Sprintf(", …%d more}", 100-strings.Count(line, "?")))
}

func TestWithinGivesUpProseBeforeParameters(t *testing.T) {
	prose := "It counts. " + strings.Repeat("This sentence fills space. ", 10)
	definition := fmt.Appendf(nil, `{"name": "t", "description": %q, "inputSchema": {"properties": {%s}}}`,
		prose, repeat(4, `"p#i": {"enum": ["a#i", "b"], "default": "b", "description": "#i `+prose+`"}`))
	for limit, want := range map[int]string{
		2000: summary(t, definition, "*"),
		600:  `p3?: "a3"|"b" = "b" // 3 It counts`,
		330:  "p3?: \"a3\"|\"b\" = \"b\" // …",
		120:  `p3?: "a3"|"b"} — It counts`,
	} {
		text := summarize.Within(definition, limit)
		if len(text) > limit || !strings.Contains(text, want) {
			t.Errorf("within %d, %d bytes:\n%s", limit, len(text), text)
		}
	}
	if got := summarize.Within(definition, 0); got != summarize.Line(definition) {
		t.Errorf("with no room: %s", got)
	}
}

// chain returns a schema of n definitions, in each of which NEXT refers to the next.
func chain(n int, link string) string {
	link = strings.ReplaceAll(link, "NEXT", `{"$ref": "#/$defs/d#+"}`)
	return `{"required": ["a"], "properties": {"a": {"$ref": "#/$defs/d0"}}, "$defs": {` +
		repeat(n, `"d#i": `+link) + `}}`
}

func TestHostileSchemasGiveBoundedSummaries(t *testing.T) {
	longWord := strings.Repeat("é", 1e5)
	for name, c := range map[string]struct{ schema, want string }{
		"doubling objects": {
			schema: chain(200, `{"properties": {"l": NEXT, "r": NEXT}, "required": ["l", "r"]}`),
			want:   "type ",
		},
		"doubling unions": {
			schema: chain(200, `{"anyOf": [NEXT, {"type": "array", "items": NEXT}]}`),
			want:   "type ",
		},
		"doubling, and short": {
			schema: strings.Replace(chain(200, `{"anyOf": [NEXT, NEXT]}`),
				`"d0":`, `"d200": {"type": "integer"}, "d0":`, 1),
			want: "integer",
		},
		"doubling allOf": {
			schema: chain(2000, `{"allOf": [NEXT, NEXT], "anyOf": [{"type": "string"}]}`),
			want:   "past the limit",
		},
		"a long chain": {
			schema: chain(5000, `{"properties": {"next#i": NEXT}, "required": ["next#i"]}`),
			want:   "does not fit",
		},
		"deep": {
			schema: strings.Repeat(`{"items":`, 1000) + `{}` + strings.Repeat(`}`, 1000),
			want:   "nests deeper",
		},
		"wide": {
			schema: `{"required": ["z"], "properties": {` + repeat(20_000, `"p#i": {"type": "string"}`) + `, "z": {}}}`,
			want:   "z: any",
		},
		"one long word": {
			schema: `{"properties": {"a": {"description": "` + longWord + `", "default": "` + longWord + `"}}}`,
			want:   "…",
		},
		"no object": {schema: `"text"`, want: "broken"},
	} {
		t.Run(name, func(t *testing.T) {
			definition := []byte(`{"name": "t", "inputSchema": ` + c.schema + `}`)
			text := summary(t, definition, "")
			fake.Has(t, text, c.want)
			if len(text) > 8000 || !utf8.ValidString(text) {
				t.Errorf("%d bytes", len(text))
			}
			if line := summarize.Line(definition); len(line) > 400 || len(summarize.Within(definition, 900)) > 900 {
				t.Errorf("a line of %d bytes, or more than was allowed", len(line))
			}
			if whole := summary(t, definition, "*"); len(whole) > 4*len(definition)+200 {
				t.Errorf("* gives %d bytes for %d", len(whole), len(definition))
			}
		})
	}
}

// The keywords of random schemas. % is a serial number, and @ another schema.
var (
	leafForms = []string{
		`"type": "string", "pattern": "^p%$"`, `"type": "integer", "minimum": %, "default": %`,
		`"enum": ["e%", %]`, `"const": "c%"`, `"$ref": "#/$defs/a"`, `"$ref": "#/$defs/b"`, `"$ref": "#"`,
	}
	nestingForms = []string{
		`"type": "object", "properties": {"f%": @, "g%": @}, "required": ["f%"]`,
		`"type": "array", "items": @, "maxItems": %`,
		`"prefixItems": [@, @]`, `"anyOf": [@, {"type": "null"}]`, `"oneOf": [@, @]`, `"additionalProperties": @`,
		`"allOf": [{"properties": {"h%": @}}, {"properties": {"i%": @}, "required": ["i%"]}]`,
	}
)

func drawSchema(t *rapid.T, serial *int, depth int) string {
	forms := leafForms
	if depth > 0 {
		forms = slices.Concat(leafForms, nestingForms)
	}
	*serial++
	text := `{"description": "word%", ` + rapid.SampledFrom(forms).Draw(t, "form") + "}"
	parts := strings.Split(strings.ReplaceAll(text, "%", fmt.Sprint(*serial)), "@")
	for i := range parts[1:] {
		parts[i] += drawSchema(t, serial, depth-1)
	}
	return strings.Join(parts, "")
}

func TestRandomSchemasAreComplete(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		serial := new(int)
		definition := fmt.Appendf(nil, `{"name": "t", "inputSchema": {
			"properties": {"x": %s, "y": %s}, "required": ["x"],
			"$defs": {"a": {"properties": {"ra": %s}}, "b": {"properties": {"rb": %s}}}}}`,
			drawSchema(t, serial, 3), drawSchema(t, serial, 3), drawSchema(t, serial, 2), drawSchema(t, serial, 2))
		for _, expand := range []string{"", "*"} {
			text, _ := summarize.Tool(definition, expand)
			if gaps := missing(definition, text, expand == "*"); len(gaps) > 0 {
				t.Fatalf("%s\n%s\nlacks %q", definition, text, gaps)
			}
		}
	})
}

func FuzzTool(f *testing.F) {
	archive, _ := txtar.ParseFile(goldens)
	for i := 0; i < len(archive.Files); i += 2 {
		f.Add(archive.Files[i].Data, "tree.children")
	}
	f.Fuzz(func(t *testing.T, definition []byte, expand string) {
		_, _ = summarize.Tool(definition, expand)
		summarize.Within(definition, 300)
		text, _ := summarize.Tool(definition, "")
		if len(text) > 8000 || strings.Contains(summarize.Line(definition), "\n") {
			t.Errorf("a summary of %d bytes, or a line of several", len(text))
		}
	})
}
