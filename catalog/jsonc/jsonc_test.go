package jsonc_test

import (
	"bytes"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/phi/phi/catalog/jsonc"
	"github.com/phi/phi/testdata/seeded"
)

// drawObject returns an object of these names, laid out in any way.
func drawObject(t *rapid.T, names []string) string {
	gap := func() string {
		return rapid.SampledFrom([]string{"", " ", "\n  ", "\r\n\t", " /* note */ ", " // note\n"}).Draw(t, "gap")
	}
	text := gap() + "{"
	for i, name := range names {
		text += gap() + `"` + name + `": 1` + gap()
		if i < len(names)-1 || rapid.Bool().Draw(t, "comma") {
			text += ","
		}
	}
	return text + gap() + "}"
}

func TestEditsDisturbNothingElse(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		name := rapid.SampledFrom([]string{"a", "b", "c", "d"})
		names := rapid.SliceOfNDistinct(name, 1, 4, rapid.ID).Draw(t, "names")
		text := drawObject(t, names)
		mark := rapid.SampledFrom([]string{"", "\xEF\xBB\xBF", "\xFF\xFE", "\xFE\xFF"}).Draw(t, "mark")
		raw := jsonc.EncodeLike([]byte(mark), []byte(text))
		doc, err := jsonc.Parse(raw)
		if err != nil || !bytes.Equal(doc.Bytes(), raw) {
			t.Fatalf("%q does not come back: %v", text, err)
		}

		gone := rapid.SampledFrom(names).Draw(t, "gone")
		if err := doc.Set([]byte(`[true]`), "new", "inner"); err != nil {
			t.Fatal(err)
		}
		if !doc.Delete(gone) {
			t.Fatalf("%q has no %s", text, gone)
		}
		edited, _ := jsonc.Decode(doc.Bytes())
		again, err := jsonc.Parse(doc.Bytes())
		if err != nil {
			t.Fatalf("%q became %q: %v", text, edited, err)
		}
		for _, d := range []*jsonc.Document{doc, again} {
			isEdited := d.Get(gone) == nil && string(d.Get("new")) == `{"inner":[true]}`
			keptTheRest := d.Len() == len(names) && bytes.Count(edited, []byte("note")) == strings.Count(text, "note")
			if !isEdited || !keptTheRest {
				t.Fatalf("%q became %q", text, edited)
			}
		}
	})
}

func TestOtherEncodingsAreRefusedByName(t *testing.T) {
	for name, raw := range map[string]string{
		"Windows-1252":        "{\"a\": \"Jos\xe9\"}",
		"UTF-16 with no mark": "{\x00}\x00",
		"UTF-32":              "\xFF\xFE\x00\x00{\x00\x00\x00}\x00\x00\x00",
	} {
		if _, err := jsonc.Parse([]byte(raw)); err == nil || !strings.Contains(err.Error(), "not UTF-8") {
			t.Errorf("%s: %v", name, err)
		}
	}
}
