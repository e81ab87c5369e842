package args_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/phi/phi/catalog/rawjson"
	"github.com/phi/phi/gateway/internal/args"
	"github.com/phi/phi/testdata/seeded"
)

func compile(schema string) *args.Schema {
	return args.Compile([]byte(`{"inputSchema": ` + schema + `}`))
}

const typed = `{"properties": {
	"s": {"type": "string"}, "n": {"type": "integer"}, "b": {"type": "boolean"}, "either": {"type": ["string", "number"]},
	"maybe": {"anyOf": [{"$ref": "#/properties/n"}, {"type": "null"}]}, "list": {"type": "array", "items": {"type": "number"}},
	"o": {"type": "object", "properties": {"n": {"type": "number"}}}}}`

func send(schema, envelope string) string {
	e, err := args.Open([]byte(envelope))
	var o rawjson.Object
	s := compile(schema)
	if err == nil {
		o, _, err = e.Arguments(s)
	}
	if err != nil {
		return "error: " + err.Error()
	}
	o, _ = s.Repair(o)
	return e.Server + "/" + e.Tool + string(o.JSON())
}

func TestEnvelopes(t *testing.T) {
	const own = `{"properties": {"args": {"type": "array"}, "arguments": {"type": "string"}, "server": {}, "tool": {}}}`
	const autos = `{"properties": {"v": {"items": {"anyOf": [{"type": "integer"}, {"enum": ["auto"]}]}}}}`
	for _, c := range []struct{ schema, rest, want string }{
		{typed, ``, `{}`},
		{typed, `, "args": null`, `{}`},
		{typed, `, "args": " "`, `{}`},
		{typed, `, "args": "{\"n\": 1}"`, `{"n":1}`},
		{typed, `, "args": {}, "arguments": {"n": 1}`, `{"n":1}`},
		{typed, `, "n": 1, "wait_for_previous": false`, `{"n":1}`},
		{typed, `, "args": {"s": "x"}, "n": 1, "host_key": 2`, `{"s":"x","n":1}`},
		{typed, `, "args": {"args": {"n": 1}}`, `{"n":1}`},
		{typed, `, "args": {"server": "a", "tool": "t", "args": {"n": 1}}`, `{"n":1}`},
		{typed, `, "args": {"n": "1234567890123456789", "b": "True", "maybe": "null", "list": "[\"1.50\"]", "o": "{\"n\": \"2\"}", "s": "3", "either": "4"}`,
			`{"n":1234567890123456789,"b":true,"maybe":null,"list":[1.50],"o":{"n":2},"s":"3","either":"4"}`},
		{typed, `, "args": {"n": "007", "b": "yes", "list": "1"}`, `{"n":"007","b":"yes","list":"1"}`},
		{`{"properties": {"v": {"anyOf": [{"type": "integer"}, {"enum": ["auto"]}]}}}`, `, "v": "5"`, `{"v":5}`},
		{`{"oneOf": [{"properties": {"k": {"const": "n"}, "v": {"type": "integer"}}}, {"properties": {"k": {"const": "s"}, "v": {"type": "string"}}}]}`,
			`, "k": "n", "v": "5"`, `{"k":"n","v":5}`},
		{`{"properties": {"v": {"type": "string", "minLength": 2}}}`, `, "v": "5"`, `{"v":"5"}`},
		{autos, `, "v": [` + strings.Repeat(`"5",`, 500) + `"auto"]`, `{"v":[` + strings.Repeat(`5,`, 500) + `"auto"]}`},
		{autos, `, "v": ["5", "true", "x"]`, `{"v":[5,"true","x"]}`},
		{own, `, "args": ["-l"]`, `{"args":["-l"]}`},
		{own, `, "arguments": "x"`, `{"arguments":"x"}`},
		{own, `, "args": {"server": "a", "tool": "t", "args": []}`, `{"server":"a","tool":"t","args":[]}`},
		{`{}`, `, "args": {"args": {"n": 1}}`, `{"args":{"n": 1}}`},
	} {
		if got := send(c.schema, `{"server": "a", "tool": "t"`+c.rest+`}`); got != "a/t"+c.want {
			t.Errorf("%s\n got %s\nwant a/t%s", c.rest, got, c.want)
		}
	}
	for envelope, want := range map[string]string{
		`{"args": {"server": "a", "tool": "t", "args": {"n": 1}}}`: `a/t{"n":1}`,
		`{"tool": "t", "args": {"n": 1}, "n": 2}`:                  "both in args and beside it",
		`{"tool": "t", "args": {"n": 1}, "arguments": {"n": 2}}`:   "both args and arguments",
		`{"tool": "t", "args": "{oops"}`:                           "args must be a JSON object",
		`{"tool": "t", "args": [1]}`:                               "args must be a JSON object",
		`{"tool": 5}`:                                              "tool must be a string",
	} {
		if got := send(typed, envelope); !strings.Contains(got, want) {
			t.Errorf("%s gives %s, want %s", envelope, got, want)
		}
	}
}

func TestOnlyWhatIsCertainlyWrongIsRefused(t *testing.T) {
	const tagged = `{"properties": {"a": {"oneOf": [
		{"properties": {"kind": {"const": "wait"}, "ms": {"type": "integer"}}, "required": ["kind", "ms"]},
		{"properties": {"kind": {"const": "stop"}}, "required": ["kind"]}]}}}`
	doubling := `{"$ref": "#/$defs/d0", "$defs": {"d60": {"type": "string"}`
	for i := range 60 {
		doubling += fmt.Sprintf(`, "d%d": {"anyOf": [{"$ref": "#/$defs/d%d"}, {"$ref": "#/$defs/d%[2]d"}]}`, i, i+1)
	}
	for _, c := range []struct{ schema, arguments, want string }{
		{`{"$schema": "http://json-schema.org/draft-07/schema#", "properties": {"a": {"format": "email"}}}`, `{"a": "x"}`, ``},
		{`{"properties": {"a": {"pattern": "^(?!x)"}, "b": {"type": "string"}}}`, `{"a": "x", "b": 1}`, `b: must be string, not number`},
		{`{"properties": {"a": {"pattern": "^\\w+$"}}}`, `{"a": "é"}`, ``},
		{`{"properties": {"a": {"pattern": "^\\w+$"}}}`, `{"a": "-"}`, `a: must match /^\w+$/`},
		{`{"patternProperties": {"^(?!x)": {}}, "additionalProperties": false}`, `{"a": 1}`, ``},
		{`{"properties": {"a": {"default": 1}}, "required": ["a", "b"]}`, `{}`, `b: required, but missing`},
		{`{"properties": {"a": {"type": "string", "nullable": true}}}`, `{"a": null}`, ``},
		{`{"properties": {"a": {"type": "text"}}, "required": ["a"]}`, `{}`, ``},
		{`{"properties": {"a": {"$ref": "file:///etc/passwd"}}, "required": ["a"]}`, `{}`, ``},
		{`{"properties": {"a": {"maximum": 1}}}`, `{"a": 1e999999999}`, ``},
		{`{"properties": {"a": {"maximum": 1}}}`, `{"a": ` + strings.Repeat("7", 1001) + `}`, ``},
		{`{"properties": {"a": {"maximum": 1}}}`, `{"a": 1.5E+308}`, `a: must be at most 1`},
		{`{"required": ["a"], "examples": [` + strings.Repeat(`{},`, 5000) + `{}]}`, `{}`, ``},
		{doubling + `}}`, `{}`, ``},
		{`{"properties": {"a": {"items": [{"type": "string"}]}}}`, `{"a": [1]}`, `a[0]: must be string, not number`},
		{`{"properties": {"a": {"maximum": 1234567890123456788}}}`, `{"a": 1234567890123456789}`, `a: must be at most 1234567890123456788`},
		{`{"properties": {"a": {"anyOf": [{"type": "string"}, {"type": "null"}]}}}`, `{"a": 1}`, `a: must be string or null`},
		{`{"$schema": "http://json-schema.org/draft-07/schema#", "properties": {"a": {"prefixItems": [{}], "items": false}}}`, `{"a": [1]}`, ``},
		{`{"anyOf": [{"required": ["a"]}, {"required": ["b"]}]}`, `{}`,
			`args: fits none of its forms; correct one of (a: required, but missing) or (b: required, but missing)`},
		{tagged, `{"a": {"kind": "wait"}}`, `a.ms: required, but missing`},
		{tagged, `{"a": {"kind": "go"}}`, `a.kind: must be "wait" or "stop"`},
	} {
		o, _ := rawjson.ParseObject([]byte(c.arguments))
		if got := strings.Trim(fmt.Sprint(compile(c.schema).Check(o)), "[]"); got != c.want {
			t.Errorf("%.100s with %s\n got %s\nwant %s", c.schema, c.arguments, got, c.want)
		}
	}
	o, _ := rawjson.ParseObject([]byte(`{"dry_run": true, "unrelated": 1, "run": 1}`))
	if got := fmt.Sprint(compile(`{"properties": {"dryRun": {}}}`).Slips(o)); got != "[dry_run: unknown parameter. Did you mean dryRun?]" {
		t.Error(got)
	}
}

func TestManyFaultsDoNotChangeTheVariantThatWasMeant(t *testing.T) {
	const n, list = 10_001, `{"type": "array", "items": {"type": "string"}}`
	for _, schema := range []string{
		`{"properties": {"a": {"anyOf": [{"type": "null"}, ` + list + `]}}}`,
		`{"oneOf": [{"properties": {"kind": {"const": "none"}}}, {"properties": {"kind": {"const": "some"}, "a": ` + list + `}}]}`,
	} {
		o, _ := rawjson.ParseObject([]byte(`{"kind": "some", "a": [` + strings.Repeat("1,", n-1) + `1]}`))
		if faults := compile(schema).Check(o); len(faults) != n || faults[0].String() != "a[0]: must be string, not number" {
			t.Errorf("%s finds %.100s", schema, fmt.Sprint(faults))
		}
	}
}

func TestQuotingAnyValueIsUndone(t *testing.T) {
	schema := compile(typed)
	values := map[string]*rapid.Generator[any]{
		"s": rapid.SampledFrom([]any{"1", "true", "{}", "x"}), "either": rapid.SampledFrom([]any{"1", 2}), "n": rapid.Int64().AsAny(), "b": rapid.Bool().AsAny(),
		"list": rapid.SliceOfN(rapid.Int(), 1, 3).AsAny(), "o": rapid.MapOfN(rapid.Just("n"), rapid.Int(), 1, 1).AsAny(),
	}
	seeded.Check(t, func(t *rapid.T) {
		var valid, quoted rawjson.Object
		for _, name := range rapid.SliceOfDistinct(rapid.SampledFrom([]string{"s", "either", "n", "b", "list", "o"}), rapid.ID).Draw(t, "names") {
			raw, _ := json.Marshal(values[name].Draw(t, name))
			if valid, quoted = valid.With(name, raw), quoted.With(name, raw); name != "s" && name != "either" && rapid.Bool().Draw(t, "quote") {
				quoted = quoted.With(name, rawjson.Quote(raw))
			}
		}
		if got, faults := schema.Repair(quoted); string(got.JSON()) != string(valid.JSON()) || faults != nil {
			t.Fatalf("%s became %s %v, want %s", quoted.JSON(), got.JSON(), faults, valid.JSON())
		}
	})
}

func FuzzRepair(f *testing.F) {
	f.Add(typed, `{"tool": "t", "args": {"n": "1", "o": "{\"n\": \"2\"}", "list": ["3"]}}`)
	f.Add(`{"oneOf": [{"required": ["a"]}, {"$ref": "#"}], "additionalProperties": {"enum": [1, "x"]}}`, `{"arguments": "{\"a\": \"1\"}", "b": 2}`)
	f.Fuzz(func(t *testing.T, schema, envelope string) {
		s := compile(schema)
		e, _ := args.Open([]byte(envelope))
		o, _, err := e.Arguments(s)
		mended, faults := s.Repair(o)
		if _, parseErr := rawjson.ParseObject(mended.JSON()); err == nil && parseErr != nil {
			t.Fatalf("%s is no object", mended.JSON())
		}
		if s.Slips(o); len(s.Check(o)) == 0 && len(faults) > 0 {
			t.Fatalf("repair spoils %s", o.JSON())
		}
	})
}
