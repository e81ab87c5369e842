package jsonscan

import (
	"bytes"
	"encoding/json"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/phi/phi/catalog/rawjson"
	"github.com/phi/phi/testdata/seeded"
)

var awkwardText = rapid.StringOf(rapid.SampledFrom([]rune(`a"\/{}[],: é😀<` + "\n\t\x00")))

func anyValue(depth int) *rapid.Generator[any] {
	booleanOrNull := rapid.Ptr(rapid.Bool(), true)
	kinds := []*rapid.Generator[any]{awkwardText.AsAny(), rapid.Float64().AsAny(), booleanOrNull.AsAny()}
	if depth > 0 {
		inner := anyValue(depth - 1)
		kinds = append(kinds, rapid.SliceOfN(inner, 0, 4).AsAny(), rapid.MapOfN(awkwardText, inner, 0, 4).AsAny())
	}
	return rapid.OneOf(kinds...)
}

func TestChildrenAreThoseThatAParserFinds(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		raw, _ := json.MarshalIndent(anyValue(3).Draw(t, "value"), "", "\t")
		if rapid.Bool().Draw(t, "compact") {
			raw, _ = json.Marshal(json.RawMessage(raw))
		}
		want, _ := rawjson.ParseArray(raw)
		members, _ := rawjson.ParseObject(raw)
		for _, member := range members {
			want = append(want, member.Value)
		}
		same := func(got Child, want json.RawMessage) bool {
			return bytes.Equal(got.Value, want) && bytes.HasPrefix(raw[got.ValueStart:], want)
		}
		if got := slices.Collect(Children(raw)); !slices.EqualFunc(got, want, same) {
			t.Fatalf("%s has %d children, or the wrong ones", raw, len(got))
		}
	})
}

func TestInvalidJSONIsWalkedToItsEnd(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		raw := []byte("{" + awkwardText.Draw(t, "text"))
		if children := slices.Collect(Children(raw)); len(children) > len(raw) {
			t.Fatalf("%d children", len(children))
		}
		if got := ReplaceStrings(raw, bytes.Clone); !bytes.Equal(got, raw) {
			t.Fatalf("it became %s", got)
		}
	})
}
