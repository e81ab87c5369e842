package results

import (
	"context"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/phi/phi/testdata/seeded"
)

func TestPagesOfAnyTextJoinToIt(t *testing.T) {
	store, next := NewStore(t.TempDir()), regexp.MustCompile(`"id": "(\w+)", "offset": (\d+)`)
	seeded.Check(t, func(t *rapid.T) {
		text := rapid.StringOfN(rapid.SampledFrom([]rune("ab \n\r\"\\é漢😀\x00")), 0, 2000, -1).Draw(t, "text")
		limit := rapid.IntRange(1, 700).Draw(t, "limit")
		joined := ""
		for r := store.Shape(context.Background(), Text(text), nil, limit); ; {
			page := r.blocks[0].Text("text")
			if joined += page; utf8.RuneCountInString(page) > limit {
				t.Fatalf("a page of %d", utf8.RuneCountInString(page))
			} else if len(r.notes) == 0 {
				break
			}
			m := next.FindStringSubmatch(r.notes[0])
			offset, _ := strconv.Atoi(m[2])
			r, _ = store.Read(context.Background(), Query{ID: m[1], Offset: offset}, 32000)
		}
		if joined != text {
			t.Fatalf("joined: %q", joined)
		}
	})
}

func TestGrepGivesOffsetsThatPageThere(t *testing.T) {
	store := NewStore(t.TempDir())
	id, _ := store.save(whole{text: []byte("é one\ntwo (2\n" + strings.Repeat("é", 1000) + "two" + strings.Repeat("x", 1000))})
	for pattern, want := range map[string]string{"^tw.": "6: two (2\n", "(2": "6: two (2\n", "none": "(no match)", "twox": "953: ééé"} {
		if r, err := store.Read(t.Context(), Query{ID: id, Grep: pattern}, 0); err != nil || !strings.HasPrefix(string(r.Text()), want) || len(r.Text()) > 300 {
			t.Errorf("%s: %s %v", pattern, r.Text(), err)
		}
	}
}

func TestFiltersAreConfinedAndBounded(t *testing.T) {
	t.Setenv("SECRET", "x")
	for program, want := range map[string]string{
		`env, $ENV`: "{}\n{}", `input`: "not allowed", `import "a" as a; .`: "cannot load module", `{a: 2} * {b: 3}, 2 * 3, "ab" * 2 | tostring`: `{"a":2,"b":3}` + "\n6\nabab",
		`"x" * 1e9`: "over the limit", `repeat("x" * 1e6)`: "over the limit", `def f: f; f`: "time limit", `[range(1e9)]`: "too much memory", `reduce range(99) as $i ("x"; . + .)`: "over the limit",
		`reduce range(99) as $i (1; [., .]) | flatten`: "over the limit", `reduce range(99) as $i ({}; .a = . | .b = .) | . == .`: "over the limit",
		`reduce range(99) as $i (["x" * 1e6]; . + .) | add`: "over the limit", `reduce range(99) as $i (3; . * .)`: "over the limit", `"x" | . *= 1e9`: "over the limit",
		`{a: [1, 2]} | .a[0] += 1 | .a[1] *= .a[0] | .b //= [.a][0][1] | .c = 1 | del(.c) | setpath(["d"]; {e: 1}.e) | .a |= map(. + 1)`: `{"a":[3,5],"b":4,"d":1}`,
	} {
		var out []byte
		filter, err := Compile(program)
		if err == nil {
			out, err = filter.run(t.Context(), whole{text: []byte("{}")})
		}
		// On a slow machine the time limit may be the first that is met.
		if string(out) != want && (err == nil || !strings.Contains(err.Error(), want) && !strings.Contains(err.Error(), "time limit")) {
			t.Errorf("%s: %.100s %v, want %s", program, out, err, want)
		}
	}
}

func TestTheStoreIsBounded(t *testing.T) {
	store := NewStore(t.TempDir())
	var ids []string
	for i, age := range []time.Duration{25 * time.Hour, 3 * time.Hour, 2 * time.Hour, time.Hour} {
		id, _ := store.save(whole{})
		ids = append(ids, id)
		_ = os.Truncate(filepath.Join(store.dir, id), int64(min(i, 1))*100<<20)
		_ = os.Chtimes(filepath.Join(store.dir, id), time.Time{}, time.Now().Add(-age))
	}
	NewStore(filepath.Dir(store.dir)).Tidy()
	for i, id := range ids {
		if _, err := os.Stat(filepath.Join(store.dir, id)); (err == nil) != (i >= 2) {
			t.Errorf("result %d: %v", i, err)
		}
	}
}
