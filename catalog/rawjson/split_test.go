package rawjson_test

import (
	"bytes"
	"reflect"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"pgregory.net/rapid"

	"github.com/phi/phi/catalog/rawjson"
	"github.com/phi/phi/testdata/seeded"
)

// drawString draws a JSON string from the pieces that could be taken for its end, or be decoded wrongly.
func drawString(t *rapid.T) string {
	piece := rapid.SampledFrom([]string{
		`a`, `é`, `\"`, `\\`, `\/`, `\n`, `\t`, `\u00e9`, `\ud83d`, `\ude00`, "\xff", "\xc3",
		`}`, `]`, `{`, `,`, `:`, ` `,
	})
	return `"` + strings.Join(rapid.SliceOfN(piece, 0, 6).Draw(t, "pieces"), "") + `"`
}

func drawValue(t *rapid.T, depth int) string {
	space := rapid.SampledFrom([]string{"", " ", "\r\n\t"}).Draw(t, "space")
	kind := rapid.SampledFrom([]string{"object", "array", "string", "literal"}).Draw(t, "kind")
	if kind == "string" {
		return space + drawString(t) + space
	}
	if kind == "literal" || depth == 0 {
		return space + rapid.SampledFrom([]string{"0", "-1.5E+3", "true", "null"}).Draw(t, "literal") + space
	}
	items := make([]string, rapid.IntRange(0, 4).Draw(t, "items"))
	for i := range items {
		items[i] = drawValue(t, depth-1)
		if kind == "object" {
			items[i] = space + drawString(t) + space + ":" + items[i]
		}
	}
	if kind == "object" {
		return space + "{" + strings.Join(items, ",") + space + "}" + space
	}
	return space + "[" + strings.Join(items, ",") + space + "]" + space
}

func TestSplittingValidJSONAgreesWithParsing(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		raw := []byte(drawValue(t, 3))
		object, _ := rawjson.ParseObject(raw)
		if got := rawjson.SplitObject(raw); !reflect.DeepEqual(got, object) {
			t.Fatalf("%q was split into %q, want %q", raw, got, object)
		}
		items, _ := rawjson.ParseArray(raw)
		if got := rawjson.SplitArray(raw); !reflect.DeepEqual(got, items) {
			t.Fatalf("%q was split into %q, want %q", raw, got, items)
		}
	})
}

func TestSplittingInvalidJSONStaysWithinIt(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		raw := []byte(rapid.StringOf(rapid.RuneFrom([]rune(`{}[]":,\ a`))).Draw(t, "text"))
		values := rawjson.SplitArray(append([]byte("["), raw...))
		for _, member := range rawjson.SplitObject(append([]byte("{"), raw...)) {
			values = append(values, member.Value)
		}
		for _, value := range values {
			if !bytes.Contains(raw, value) {
				t.Fatalf("%q is no part of %q", value, raw)
			}
		}
	})
}

func TestUnquoteAgreesWithTheLibrary(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		raw := []byte(drawString(t))
		want, _ := jsontext.AppendUnquote(nil, raw)
		if got, ok := rawjson.Unquote(raw); !ok || !bytes.Equal(got, want) {
			t.Fatalf("%q gave %q, want %q", raw, got, want)
		}
	})
}
