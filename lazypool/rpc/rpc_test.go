package rpc_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/phi/phi/catalog/rawjson"
	"github.com/phi/phi/lazypool/rpc"
	"github.com/phi/phi/testdata/fake"
	"github.com/phi/phi/testdata/seeded"
)

var has = fake.Has

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestAMessageKeepsItsValuesOnOneLine(t *testing.T) {
	values := rapid.SampledFrom([]string{
		`1234567890123456789012`, `1.0E+400`, `"\ud83d"`, `"<\n>"`, "[1,\r\n2]", `{"b":1,"a":2,"a":3}`, `null`,
	})
	seeded.Check(t, func(t *rapid.T) {
		var params rawjson.Object
		for _, name := range rapid.SliceOfN(rapid.String(), 0, 5).Draw(t, "names") {
			params = append(params, rawjson.Field(name, []byte(values.Draw(t, "value"))))
		}
		var want bytes.Buffer
		if err := json.Compact(&want, params.JSON()); err != nil {
			t.Fatal(err)
		}

		line := rpc.Message{ID: []byte(`"x"`), Method: "m", Params: params.JSON()}.Line()
		if bytes.IndexAny(line, "\r\n") != len(line)-1 {
			t.Fatalf("%q is not one line", line)
		}
		m, err := rpc.Parse(line)
		if err != nil || !bytes.Equal(m.Params, want.Bytes()) {
			t.Fatalf("%s: %v", line, err)
		}
	})
}

func TestALineIsAlwaysUTF8(t *testing.T) {
	m := rpc.Message{ID: []byte("1"), Result: []byte("\"caf\xe9\"")}
	has(t, string(m.Line()), "caf\uFFFD")
}

func TestAnErrorOfAnyShapeTellsItsCause(t *testing.T) {
	for failure, want := range map[string]string{
		`{"code":7,"message":"no","data":[1.10]}`: "error 7: no [1.10]",
		`"out of cheese"`:                         `error 0: "out of cheese"`,
		`{"code":"E1"}`:                           `error 0: {"code":"E1"}`,
	} {
		m, err := rpc.Parse([]byte(`{"id":null,"error":` + failure + `}`))
		must(t, err)
		has(t, m.Error.Error(), want)
	}
}

func TestWhatIsNoMessageIsRefused(t *testing.T) {
	for _, raw := range []string{`{}`, `{"id":1}`, `{"result":{}}`, `{"method":3}`, `[]`, `{"id":1,"result":NaN}`} {
		if _, err := rpc.Parse([]byte(raw)); err == nil {
			t.Errorf("%s was taken for a message", raw)
		}
	}
}

func TestLinesOfAnyLengthComeBackWhole(t *testing.T) {
	lengths := rapid.SampledFrom([]int{1, 100, 1<<16 - 2, 1<<16 - 1, 1 << 16, 1<<16 + 1, 1 << 17, 200_000})
	seeded.Check(t, func(t *rapid.T) {
		var want []string
		for i, length := range rapid.SliceOfN(lengths, 1, 4).Draw(t, "lengths") {
			want = append(want, strings.Repeat(string(rune('a'+i)), length))
		}
		ending := rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(t, "ending")
		last := rapid.SampledFrom([]string{"", ending}).Draw(t, "last ending")

		lines := rpc.NewLines(strings.NewReader(strings.Join(want, ending) + last))
		var got [][]byte // kept until the end, to show that a later line overwrites none
		for range want {
			line, _ := lines.Next()
			got = append(got, line)
		}
		for i := range want {
			if string(got[i]) != want[i] {
				t.Fatalf("line %d has %d bytes, %.9q…; want %d", i, len(got[i]), got[i], len(want[i]))
			}
		}
		if _, err := lines.Next(); !errors.Is(err, io.EOF) {
			t.Fatal("after the last line:", err)
		}
	})
}

func TestLinesResumeAfterAnOversizedOne(t *testing.T) {
	lines := rpc.NewLines(strings.NewReader(strings.Repeat("x", rpc.MaxMessage+1<<20) + "\nnext"))
	start, err := lines.Next()
	if !errors.Is(err, rpc.ErrTooLarge) || len(start) > 1<<16 || start[0] != 'x' {
		t.Errorf("got %d bytes and %v", len(start), err)
	}
	line, err := lines.Next()
	if err != nil || string(line) != "next" {
		t.Errorf("got %.20q and %v", line, err)
	}
}
