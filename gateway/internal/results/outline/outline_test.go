package outline

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/phi/phi/testdata/seeded"
)

// repeated joins n copies of a format with commas, each with its number in place of #.
func repeated(n int, format string) string {
	parts := make([]string, n)
	for i := range parts {
		parts[i] = strings.ReplaceAll(format, "#", fmt.Sprint(i))
	}
	return strings.Join(parts, ",")
}

func TestOutlines(t *testing.T) {
	states := repeated(3, `{"s":"open"},{"s":"closed"}`)
	cases := []struct{ raw, want string }{
		{raw: `[{"a":1},{"a":null,"b":{}}]`, want: `[2 × {a: number|null, b?: {}}]`},
		{raw: `[[],["x","y"]]`, want: `[2 × [0-2 × string]]`},
		{raw: `{"a":{"b":{"c":{"d":{"e":[{"f":true}]}}}}}`, want: `{a: {b: {c: {d: {e: [1 × {f: boolean}]}}}}}`},
		{raw: `[1,"a",[2],{"k":1}]`, want: `[4 × {k: number}|[1 × number]|string|number]`},
		{raw: `{"a-b":[],"1":0,"é\n":0}`, want: `{"a-b": [], "1": number, "é\n": number}`},
		{raw: `[` + states + `]`, want: `[6 × {s: "open"|"closed"}]`},
		{raw: `{"body":"` + strings.Repeat("é", 500) + `"}`, want: `{body: string(500 chars)}`},
		{raw: `{"j":"{\"n\":[1]}","s":"[x"}`, want: `{j: string that fromjson makes {n: [1 × number]}, s: string}`},
		{raw: `{` + repeated(12, `"u#":{"age":#}`) + `}`, want: `{… 12 keys like u6: {age: number}}`},
		{raw: `{` + repeated(5000, `"#":#`) + `}`, want: `{… 5000 keys like "100": number}`},
		{raw: `[` + repeated(40, `{"p#":"v 1"}`) + `]`, want: `[40 × {… up to 1 key like p20: string}]`},
		{raw: `"text"`},
		{raw: `[2024-01-01] started`},
		{raw: `{"a":1} {"a":2}`},
		{raw: `{"a":[1,`},
	}
	for _, c := range cases {
		if got := Of([]byte(c.raw), 500); got != c.want {
			t.Errorf("%.60s\ngot  %s\nwant %s", c.raw, got, c.want)
		}
	}
}

func TestAnOutlineGivesUpDetailStepByStep(t *testing.T) {
	user := `{` + repeated(8, `"user_field#":"x"`) + `}`
	raw := `{"user":` + user + `,"assignee":` + user + `,` + repeated(8, `"field#":"x"`) + `,"page":{"next":1}}`
	for room, want := range map[int]string{
		600: `assignee: {user_field0: string,`,
		400: `user_field7: string}, assignee: {… same keys as user}, field0: string`,
		280: `user_field7}, assignee: {… same keys as user}, field0, field1`,
		190: `{user: {… 8 keys}, assignee: {… same keys as user}, field0,`,
		130: `page: {next: number}`,
		100: `more keys}`,
	} {
		if got := Of([]byte(raw), room); !strings.Contains(got, want) {
			t.Errorf("in %d: %s", room, got)
		}
	}
}

func TestVastStructuresAreMarkedAsFolded(t *testing.T) {
	deep := strings.Repeat("[", 100) + strings.Repeat("]", 100)
	wide := `{` + repeated(199, `"a#":{`+repeated(199, `"b#_@":1`)+`}`) + `}`
	for i := 0; strings.Contains(wide, "@"); i++ {
		wide = strings.Replace(wide, "@", fmt.Sprint(i), 199)
	}
	for _, raw := range []string{deep, wide} {
		if got := Of([]byte(raw), 1000); !strings.Contains(got, "…") || strings.HasSuffix(got, "…") {
			t.Errorf("%.20s: %s", raw, got)
		}
	}
}

func anyValue(depth int) *rapid.Generator[any] {
	kinds := []*rapid.Generator[any]{rapid.StringN(0, 4, -1).AsAny(), rapid.Ptr(rapid.Int(), true).AsAny()}
	if depth > 0 {
		inner := anyValue(depth - 1)
		keys := rapid.StringMatching(`key[a-l]`)
		kinds = append(kinds, rapid.SliceOfN(inner, 0, 5).AsAny(), rapid.MapOfN(keys, inner, 0, 9).AsAny())
	}
	return rapid.OneOf(kinds...)
}

func TestAnOutlineFitsAndHasEachKeyOrAMark(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		raw, _ := json.Marshal([]any{anyValue(4).Draw(t, "value")})
		room := rapid.IntRange(1, 600).Draw(t, "room")
		got := Of(raw, room)
		if got == "" || utf8.RuneCountInString(got) > room {
			t.Fatalf("got %s", got)
		}
		for letter := 'a'; letter <= 'l'; letter++ {
			key := "key" + string(letter)
			isLeftOut := strings.Contains(string(raw), key) && !strings.Contains(got, key)
			if isLeftOut && !strings.Contains(got, "…") {
				t.Fatalf("%s is missing from %s", key, got)
			}
		}
	})
}

func BenchmarkTenMegabytesOfNumbers(b *testing.B) {
	raw := []byte("[" + strings.Repeat("1,", 5_000_000) + "1]")
	b.ReportAllocs()
	for b.Loop() {
		Of(raw, 2000)
	}
}
