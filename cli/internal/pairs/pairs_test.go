package pairs

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/phi/phi/testdata/seeded"
)

const note = `{"inputSchema": {"type": "object", "required": ["title"], "properties": {
	"title": {"type": "string"},
	"count": {"type": "integer"},
	"tags": {"type": "array", "items": {"type": "string"}},
	"place": {"type": "object", "properties": {"line": {"type": "integer"}}},
	"a.b": {"type": "boolean"},
	"anything": {},
	"tree": {"$ref": "#/$defs/tree"}
}, "$defs": {"tree": {"type": "array", "items": {"$ref": "#/$defs/tree"}}}}}`

const move = `{"inputSchema": {"required": ["from", "to"], "properties": {"from": {}, "to": {}}}}`

// built returns the arguments as JSON, or the error's text.
func built(b *Builder) string {
	object, err := b.Object()
	if err != nil {
		return err.Error()
	}
	return string(object.JSON())
}

func fromWords(definition string, words ...string) string {
	b := New([]byte(definition))
	b.AddWords(words)
	return built(b)
}

func TestValuesAreTypedByTheSchema(t *testing.T) {
	for words, want := range map[string]string{
		`title=007 count=7`:     `{"title":"007","count":7}`,
		`title=a=b`:             `{"title":"a=b"}`,
		`title=[1]`:             `{"title":"[1]"}`,
		`count=many`:            `{"count":"many"}`,
		`tags=1`:                `{"tags":["1"]}`,
		`tags=a title=x tags=b`: `{"tags":["a","b"],"title":"x"}`,
		`tags=["a","b"]`:        `{"tags":["a","b"]}`,
		`place.line=3`:          `{"place":{"line":3}}`,
		`a.b=true`:              `{"a.b":true}`,
		`anything=12 other=x`:   `{"anything":12,"other":"x"}`,
		`tree=leaf`:             `{"tree":["leaf"]}`,
		`title=a title=b`:       `title is given more than once, and is no array`,
		`place=1 place.line=2`:  `place is given more than once, and is no array`,
	} {
		if got := fromWords(note, strings.Fields(words)...); got != want {
			t.Errorf("%s: got %s, want %s", words, got, want)
		}
	}
}

func TestABareValueGoesToTheOnlyParameterThatItCanMean(t *testing.T) {
	for _, c := range []struct {
		definition string
		words      []string
		want       string
	}{
		{definition: note, words: []string{"Hello"}, want: `{"title":"Hello"}`},
		{definition: note, words: []string{"Hello", "count=2"}, want: `{"title":"Hello","count":2}`},
		{definition: note, words: []string{"https://a.example/?q=1"}, want: `{"title":"https://a.example/?q=1"}`},
		{definition: note, words: []string{"select 1 where a=b"}, want: `{"title":"select 1 where a=b"}`},
		{definition: move, words: []string{"a", "to=b"}, want: `{"from":"a","to":"b"}`},
		{definition: move, words: []string{"a", "b"}, want: "name each value, as in from=… to=…"},
		{definition: move, words: []string{"from=my", "file"}, want: "name each value, as in to=…"},
		{definition: note, words: []string{"title=Hello", "world"}, want: "in single quotes"},
		{definition: `{}`, words: []string{"Hello"}, want: `"Hello" is no KEY=VALUE pair`},
	} {
		if got := fromWords(c.definition, c.words...); !strings.Contains(got, c.want) {
			t.Errorf("%q: got %s, want %s", c.words, got, c.want)
		}
	}
}

func TestAFileIsTextWhereverTextWillDo(t *testing.T) {
	b := New([]byte(note))
	b.AddFile("anything", "12\n")
	b.AddFile("title", `{"a": 1}`)
	b.AddFile("place", "{\"line\":1}\n")
	b.AddFile("tags", "one\n")
	want := `{"anything":"12\n","title":"{\"a\": 1}","place":{"line":1},"tags":["one\n"]}`
	if got := built(b); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestAKeyThatNestsTooDeeplyIsRefused(t *testing.T) {
	if got := fromWords(note, strings.Repeat("x.", 5000)+"x=1"); !strings.Contains(got, "more than 100 dots") {
		t.Errorf("%.100s", got)
	}
}

func TestAStringParameterGetsExactlyWhatWasTyped(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		text := rapid.String().Draw(t, "text")
		b := New([]byte(note))
		b.AddWords([]string{"title=" + text})
		object, err := b.Object()
		if err != nil || object.Text("title") != text {
			t.Fatalf("%s, %v", object.JSON(), err)
		}
	})
}
