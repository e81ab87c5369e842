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
	"github.com/phi/phi/testdata/seeded"
)

func TestAMessageKeepsItsValuesOnOneLine(t *testing.T) {
	value := rapid.SampledFrom([]string{`1234567890123456789012`, `1.0E+400`, `"\ud83d"`, `"<\n>"`, "[1,\r\n2]", `{"b":1,"a":2,"a":3}`, `null`})
	seeded.Check(t, func(t *rapid.T) {
		var params rawjson.Object
		for range rapid.IntRange(0, 5).Draw(t, "members") {
			params = append(params, rawjson.Member{Name: rapid.String().Draw(t, "name"), Value: []byte(value.Draw(t, "value"))})
		}
		line := rpc.Message{ID: []byte(`"x"`), Method: "m", Params: params.JSON()}.Line()
		var want bytes.Buffer
		m, err := rpc.Parse(line)
		if err != nil || json.Compact(&want, params.JSON()) != nil || !bytes.Equal(m.Params, want.Bytes()) || bytes.IndexAny(line, "\r\n") != len(line)-1 {
			t.Fatalf("%s: %v", line, err)
		}
	})
}

func TestALineIsAlwaysUTF8(t *testing.T) {
	if line := (rpc.Message{ID: []byte("1"), Result: []byte("\"caf\xe9\"")}).Line(); !strings.Contains(string(line), "caf\uFFFD") {
		t.Errorf("%q", line)
	}
}

func TestLinesResumeAfterAnOversizedOne(t *testing.T) {
	lines := rpc.NewLines(strings.NewReader("a\r\n" + strings.Repeat("x", rpc.MaxMessage+1<<20) + "\nb"))
	for _, want := range []struct {
		start string
		err   error
	}{{"a", nil}, {"x", rpc.ErrTooLarge}, {"b", nil}, {"", io.EOF}} {
		if line, err := lines.Next(); !errors.Is(err, want.err) || string(line[:min(len(line), 1)]) != want.start || len(line) > 1<<16 {
			t.Errorf("%.10q, %v; want %v", line, err, want)
		}
	}
}
