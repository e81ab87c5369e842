package rawjson_test

import (
	"testing"

	"pgregory.net/rapid"

	"github.com/phi/phi/catalog/rawjson"
	"github.com/phi/phi/testdata/seeded"
)

func TestAnObjectComesBackByteForByte(t *testing.T) {
	values := rapid.SampledFrom([]string{`12345678901234567890123`, `1.10`, `"\u00e9"`, `{"b":1,"a":[]}`, `null`})
	seeded.Check(t, func(t *rapid.T) {
		var written rawjson.Object
		for _, name := range rapid.SliceOf(rapid.String()).Draw(t, "names") {
			written = append(written, rawjson.Field(name, []byte(values.Draw(t, "value"))))
		}
		read, err := rawjson.ParseObject(written.JSON())
		if err != nil || string(read.JSON()) != string(written.JSON()) {
			t.Fatalf("%s came back as %s, %v", written.JSON(), read.JSON(), err)
		}
	})
}

func TestChangesKeepTheOrderOfMembers(t *testing.T) {
	o, err := rawjson.ParseObject([]byte(`{"b":1,"a":2,"b":3}`))
	if err != nil {
		t.Fatal(err)
	}
	for want, got := range map[string][]byte{
		`3`:                         o.Get("b"),
		`{"b":9,"a":2}`:             o.With("b", rawjson.Number(9)).JSON(),
		`{"b":1,"a":2,"b":3,"c":4}`: o.With("c", rawjson.Number(4)).JSON(),
		`{"a":2}`:                   o.Without("b").JSON(),
	} {
		if string(got) != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestWhatIsNoObjectIsRefused(t *testing.T) {
	for _, raw := range []string{``, `[]`, `{"a":}`, `{} {}`, `{"a":NaN}`} {
		if _, err := rawjson.ParseObject([]byte(raw)); err == nil {
			t.Errorf("%q was taken for an object", raw)
		}
	}
}
