package hostfile

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/phi/phi/catalog/rawjson"
	"github.com/phi/phi/testdata/seeded"
)

func TestEachFormatKnowsItsLines(t *testing.T) {
	for name, text := range map[string]string{
		"a.json": "// first\n{\"rule\": [\n{\"a\": 1},\n{\n\n\"b\": \"x\"},\n]}",
		"a.toml": "# first\n[[rule]]\na = 1\n[[rule]]\n\nb = 'x'\n",
		"a.yaml": "# first\nrule:\n- a: 1\n-\n\n  b: x\n",
		"a.md":   "---\nabout: not: YAML\nrule:\n- a: 1\n-\n  b: x\n---\nb: y\n",
	} {
		f, err := Parse(name, []byte(text))
		if err != nil {
			t.Fatal(err)
		}
		n := f.Root.Get("rule", "1", "b")
		if string(f.Root.Get("rule").JSON()) != `[{"a":1},{"b":"x"}]` || n.Place() != name+":6" {
			t.Errorf("%s at %s", f.Root.JSON(), n.Place())
		}
	}
}

func TestAQuoteShowsNothingElseOfItsLine(t *testing.T) {
	f, _ := Parse("a.json", []byte(`{"other": "private", "deny": ["x"]}`))
	if got := f.Root.Get("deny", "0").Quote(); got != `a.json:1: "deny": "x"` {
		t.Error(got)
	}
}

func TestYAMLAliasesAreFollowedWithinALimit(t *testing.T) {
	f, err := Parse("a.yaml", []byte("base: &b {a: 1, c: 2}\nuse: {<<: *b, c: 3}\n"))
	if err != nil || string(f.Root.Get("use").JSON()) != `{"c":3,"a":1}` {
		t.Fatal(f, err)
	}
	text := "a0: &a0 [x, x]\n"
	for i := 1; i < 40; i++ {
		text += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i, i-1)
	}
	if _, err := Parse("a.yaml", []byte(text)); err == nil || !strings.Contains(err.Error(), "aliases") {
		t.Error(err)
	}
}

func TestDeepNestingIsRefused(t *testing.T) {
	deep := strings.Repeat("[", 100_000) + strings.Repeat("]", 100_000)
	texts := map[string]string{"a.json": `{"a": ` + deep + "}", "a.toml": "a = " + deep, "a.yaml": "a: " + deep}
	for name, text := range texts {
		if _, err := Parse(name, []byte(text)); err == nil {
			t.Errorf("%s was read", name)
		}
	}
}

func TestAnEditThatCannotBeMadeIsRefused(t *testing.T) {
	f, _ := Parse("a.toml", []byte("servers = { a = { command = 'a' } }\n"))
	if _, err := f.With(Change{Table: []string{"servers"}, Remove: []string{"a"}}); err == nil {
		t.Error("an inline table was edited")
	}
}

func TestEditsChangeOnlyTheirEntries(t *testing.T) {
	texts := map[string]string{
		"a.json":    "{\n  // kept\n  \"s\": [{\"name\": \"a\"},\n {\"name\": \"b\"}],\n  \"z\": 1\n}",
		"a.toml":    "z = 1 # kept\r\n[s.a]\r\nname = 'a'\r\n[s.b]\r\nname = '''\r\nb'''",
		"a.yaml":    "s:\n- name: a\n  args:\n  - x\n- {name: b}\n\n# kept\nz: 1",
		"cr.yaml":   "z: 1 # kept\rs:\r  - name: a\r  - name: b\r",
		"flow.yaml": "z: 1 # kept\ns: [{name: a},\n  {name: b}]",
	}
	for name, text := range texts {
		seeded.Check(t, func(t *rapid.T) {
			f, _ := Parse(name, []byte(text))
			want := map[string]bool{"a": true, "b": true}
			for range 4 {
				entry := rapid.SampledFrom([]string{"a", "b", "c", "d: #.\"e"}).Draw(t, "entry")
				change := Change{Table: []string{"s"}, Remove: []string{entry}}
				want[entry] = rapid.Bool().Draw(t, "put")
				if want[entry] {
					object := rawjson.Object{rawjson.TextField("name", entry)}
					change = Change{Table: change.Table, Put: []Entry{{Name: entry, JSON: object.JSON()}}}
				}
				var err error
				f, err = f.With(change)
				if err != nil {
					t.Fatal(err)
				}
			}
			for entry, present := range want {
				if (f.Root.Get("s").Entry(entry) != nil) != present {
					t.Fatalf("%s in\n%s", entry, f.Raw)
				}
			}
			if f.Root.Get("z").Value() != "1" || !strings.Contains(string(f.Raw), " kept") {
				t.Fatalf("%s", f.Raw)
			}
		})
	}
}
