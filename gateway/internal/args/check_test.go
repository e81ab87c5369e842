package args_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/phi/phi/catalog/rawjson"
	"github.com/phi/phi/gateway/internal/args"
)

func prepare(tb testing.TB, s *args.Schema, arguments string) args.Prepared {
	tb.Helper()
	o, err := rawjson.ParseObject([]byte(arguments))
	if err != nil {
		tb.Fatal(err)
	}
	return s.Prepare(o)
}

// verdict words the findings on one line, with "?" before each doubt.
func verdict(p args.Prepared) string {
	var texts []string
	for _, fault := range p.Faults {
		texts = append(texts, fault.String())
	}
	for _, doubt := range p.Doubts {
		texts = append(texts, "?"+doubt.String())
	}
	return strings.Join(texts, " / ")
}

// A table holds, for each schema, some values and what comes of each.
type table map[string]map[string]string

// each prepares each value as the required parameter a.
func (cases table) each(t *testing.T, outcome func(args.Prepared) string) {
	t.Helper()
	for schema, values := range cases {
		s := compile(`{"required": ["a"], "properties": {"a": ` + schema + `}}`)
		for value, want := range values {
			if got := outcome(prepare(t, s, `{"a": `+value+`}`)); got != want {
				t.Errorf("%s with %.80s\n got %.200s\nwant %.200s", schema, value, got, want)
			}
		}
	}
}

const tagged = `{"oneOf": [
	{"properties": {"kind": {"const": "wait"}, "v": {"type": "integer"}}, "required": ["kind", "v"]},
	{"properties": {"kind": {"const": "say"}, "v": {"type": "string"}}, "required": ["kind"]}]}`

func TestWhatIsUnambiguousIsRepaired(t *testing.T) {
	table{
		`{"type": "integer"}`: {`"1234567890123456789"`: `1234567890123456789`, `"007"`: `"007"`, `"1.5"`: `"1.5"`},
		`{"type": "boolean"}`: {`"True"`: `true`, `"yes"`: `"yes"`},
		`{"type": "string"}`: {
			`42`: `"42"`, `1.50`: `"1.50"`, `12345678901234567890123`: `"12345678901234567890123"`, `"3"`: `"3"`,
		},
		`{"type": ["string", "number"]}`: {`"4"`: `"4"`, `4`: `4`},
		`{"enum": ["1", 2]}`:             {`1`: `"1"`, `"2"`: `2`, `2.0`: `2.0`},
		`{"type": "array", "items": {"type": "number"}}`: {
			`"[\"1.50\"]"`: `[1.50]`, `[1, 2]`: `[1, 2]`,
		},
		`{"type": "object", "properties": {"n": {"type": "number"}}}`:        {`"{\"n\": \"2\"}"`: `{"n":2}`},
		`{"anyOf": [{"type": "integer"}, {"type": "null"}]}`:                 {`"null"`: `null`, `"5"`: `5`},
		`{"anyOf": [{"type": "integer", "maximum": 9}, {"type": "string"}]}`: {`50`: `50`, `"5"`: `"5"`},
		`{"items": {"anyOf": [{"type": "integer"}, {"enum": ["auto"]}]}}`: {
			`["5", "auto", "true"]`: `[5,"auto","true"]`,
		},
		tagged: {
			`{"kind": "wait", "v": "5"}`: `{"kind":"wait","v":5}`,
			`{"kind": "say", "v": 5}`:    `{"kind":"say","v":"5"}`,
		},
	}.each(t, func(p args.Prepared) string { return string(p.Args.Get("a")) })
}

func TestWhatIsCertainlyWrongIsAFault(t *testing.T) {
	table{
		`{"type": "string"}`: {
			`null`: `a: must be string, not null`, `["x"]`: `a: must be string, not array`,
		},
		`{"type": "integer"}`: {
			`1.5`: `a: must be integer, not number`, `1.0`: ``, `1e999999999`: ``,
		},
		`{"enum": ["x", "\u00e9"]}`: {`"y"`: `a: must be "x" or "\u00e9"`, `"é"`: ``},
		`{"items": [{"type": "object"}]}`: {
			`[1]`: `a[0]: must be object, not number`, `[null]`: `a[0]: must be object, not null`,
		},
		`{"prefixItems": [{}], "items": false}`: {`[1]`: ``, `[1, 2]`: `a[1]: not allowed`},
		`{"anyOf": [{"not": {}}, {"type": "string"}, {"type": "null"}]}`: {
			`true`: `a: must be string or null, not boolean`,
		},
		`{"anyOf": [{"required": ["x"]}, {"required": ["y"]}]}`: {
			`{}`: `a: fits none of its forms; ` +
				`correct one of (a.x: required, but missing) or (a.y: required, but missing)`,
		},
		tagged: {
			`{"kind": "wait"}`: `a.v: required, but missing`,
			`{"kind": "go"}`:   `a.kind: must be "wait" or "say"`,
		},
		`{"properties": {"dryRun": {}}}`: {
			`{"dry_run": true, "run": 1}`:       `a.dry_run: unknown parameter. Did you mean dryRun?`,
			`{"dry_run": true, "dryRun": true}`: ``,
		},
		`{"properties": {"dryRun": {}}, "additionalProperties": true}`:             {`{"dry_run": true}`: ``},
		`{"anyOf": [{"properties": {"name": {}}}, {"properties": {"names": {}}}]}`: {`{"names": []}`: ``},
		`{"if": {"properties": {"k": {"const": 1}}}, "then": {"required": ["x"]}, "else": {"required": ["y"]}}`: {
			`{"k": 1}`: `a.x: required, but missing`,
			`{"k": 2}`: `a.y: required, but missing`,
		},
		`{"if": {"properties": {"k": {"const": 1}}, "required": ["k"]}, "else": {"required": ["y"]}}`: {
			`{}`: `a.y: required, but missing`,
		},
	}.each(t, verdict)
}

func TestWhatServersOftenAcceptIsADoubt(t *testing.T) {
	table{
		`{"pattern": "^#[a-f]+$"}`:               {`"#FF"`: `?a: must match /^#[a-f]+$/`},
		`{"minimum": 1, "exclusiveMaximum": 10}`: {`0`: `?a: must be at least 1`, `10`: `?a: must be less than 10`},
		`{"multipleOf": 0.1}`:                    {`0.3`: ``, `0.35`: `?a: must be a multiple of 0.1`},
		`{"maxLength": 2}`:                       {`"éé"`: ``, `"abc"`: `?a: must have at most 2 characters`},
		`{"uniqueItems": true}`:                  {`[1, 1]`: `?a: must not repeat an item`},
		`{"contains": {"const": 1}}`:             {`[2]`: `?a: lacks an item that it must contain`},
		`{"propertyNames": {"maxLength": 1}}`:    {`{"xy": 1}`: `?a.xy: this key is not allowed`},
		`{"not": {"required": ["x", "y"]}}`: {
			`{"x": 1, "y": 1}`: `?a: matches what the schema rules out with "not"`,
		},
		`{"properties": {"x": {"type": "string"}}}`: {`{"x": null}`: `?a.x: must be string, not null`},
		`{"properties": {"file_path": {}}, "additionalProperties": false}`: {
			`{"reason": 1}`: `?a.reason: unknown parameter.`,
			`{"path": 1}`:   `?a.path: unknown parameter. Did you mean file_path?`,
		},
		`{"properties": {"x": {"type": "integer", "default": 1}}, "required": ["x"]}`: {
			`{}`: `?a.x: required, but missing`, `{"x": null}`: `?a.x: must be integer, not null`,
		},
		`{"properties": {"dryRun": {}}, "additionalProperties": {"not": {}}}`: {
			`{"reason": 1}`:     `?a.reason: unknown parameter.`,
			`{"dry_run": true}`: `a.dry_run: unknown parameter. Did you mean dryRun?`,
		},
		`{"properties": {"x": {"anyOf": [{"not": {}}, {"type": "string"}]}}, "required": ["x"]}`: {
			`{}`: `?a.x: required, but missing`,
		},
		`{"if": {"properties": {"k": {"const": 1}}}, "then": {"required": ["x"]}}`: {
			`{}`: `?a.x: required, but missing`,
		},
		`{"dependentRequired": {"k": ["x"]}}`: {
			`{"k": null}`: `?a.x: required, but missing`, `{"k": 1}`: `a.x: required, but missing`,
		},
		`{"properties": {"id": {"readOnly": true}}, "required": ["id"]}`: {`{}`: `?a.id: required, but missing`},
	}.each(t, verdict)
}

func TestAnotherWordIsNoNearMiss(t *testing.T) {
	table{
		`{"properties": {"max_price": {}, "includeHidden": {}, "address1": {}}}`: {
			`{"min_price": 1, "excludeHidden": 1, "address2": 1}`: ``,

			`{"max_prise": 1}`:    `a.max_prise: unknown parameter. Did you mean max_price?`,
			`{"mxa_price": 1}`:    `a.mxa_price: unknown parameter. Did you mean max_price?`,
			`{"inclde_hiden": 1}`: `a.inclde_hiden: unknown parameter. Did you mean includeHidden?`,
			`{"address": 1}`:      `a.address: unknown parameter. Did you mean address1?`,
		},
	}.each(t, verdict)
}

func TestASchemaThatContradictsItselfGivesDoubts(t *testing.T) {
	table{
		`{"type": "string", "anyOf": [{"type": "string"}, {"type": "null"}]}`: {
			`null`: `?a: must be string, not null`,
			`[]`:   `a: must be string, not array`,
		},
		`{"type": ["string", "null"], "enum": ["x"]}`:        {`null`: `?a: must be "x"`},
		`{"allOf": [{"type": "string"}], "nullable": true}`:  {`null`: `?a: must be string, not null`},
		`{"type": "string", "enum": [1]}`:                    {`1`: ``, `"x"`: `?a: must be 1`},
		`{"enum": ["x"], "default": ""}`:                     {`""`: `?a: must be "x"`},
		`{"type": "array", "examples": ["x,y"]}`:             {`"x,y"`: `?a: must be array, not string`},
		`{"required": ["x"], "additionalProperties": false}`: {`{}`: `?a.x: required, but missing`},

		`{"required": ["old"], "properties": {"new": {}}}`:            {`{"new": 1}`: `?a.old: required, but missing`},
		`{"type": ["object", "null"], "allOf": [{"type": "object"}]}`: {`null`: `?a: must be object, not null`},
		`{"allOf": [{"const": "pet"}, {"const": "cat"}]}`: {
			`"cat"`: ``, `"dog"`: `a: must be "pet" or "cat"`,
		},
		`{"type": "string", "default": false}`: {
			`true`: `?a: must be string, not boolean`, `[]`: `a: must be string, not array`,
		},
		`{"type": "integer", "default": 0.5}`: {`0.7`: `?a: must be integer, not number`},
		`{"type": "integer", "default": 1}`:   {`0.7`: `a: must be integer, not number`},
		`{"type": "string", "items": {}}`:     {`["x"]`: `?a: must be string, not array`},
	}.each(t, verdict)
}

func TestASchemaThatContradictsItselfChangesNoValueOfItsType(t *testing.T) {
	table{
		`{"type": "number", "enum": ["1", "2"]}`:               {`1`: `1`, `"1"`: `"1"`},
		`{"type": "string", "enum": [1, 2]}`:                   {`"1"`: `"1"`, `1`: `1`},
		`{"allOf": [{"type": "string"}, {"type": "integer"}]}`: {`1`: `1`, `"1"`: `"1"`},
		`{"type": "string", "enum": ["1", "2"]}`:               {`1`: `"1"`},
	}.each(t, func(p args.Prepared) string { return string(p.Args.Get("a")) })
}

func TestWhatCannotBeCheckedIsLetThrough(t *testing.T) {
	table{
		`{"format": "email"}`:                     {`"x"`: ``},
		`{"pattern": "^(?!x)"}`:                   {`"x"`: ``},
		`{"type": "text"}`:                        {`1`: ``},
		`{"$ref": "other.json"}`:                  {`1`: ``},
		`{"type": "string", "nullable": true}`:    {`null`: ``},
		`{"type": "string", "x-nullable": true}`:  {`null`: ``},
		`{"oneOf": [{"$ref": "#/properties/a"}]}`: {`1`: ``},

		`{"patternProperties": {"^(?!x)": {}}, "additionalProperties": false}`:             {`{"y": 1}`: ``},
		`{"if": {"properties": {"k": {"pattern": "(?!x)"}}}, "then": {"required": ["y"]}}`: {`{"k": "x"}`: ``},
	}.each(t, verdict)

	doubling := `{"$ref": "#/$defs/d0", "$defs": {"d60": {"required": ["a"]}`
	for i := range 60 {
		doubling += fmt.Sprintf(`, "d%d": {"anyOf": [{"$ref": "#/$defs/d%d"}, {"$ref": "#/$defs/d%[2]d"}]}`, i, i+1)
	}
	for _, schema := range []string{doubling + `}}`, `"broken"`, `{"type": "string"}`} {
		if got := verdict(prepare(t, compile(schema), `{}`)); got != "" {
			t.Errorf("%.40s gives %s", schema, got)
		}
	}
}

func TestManyFaultsDoNotChangeTheVariantThatWasMeant(t *testing.T) {
	const items = 10_001
	const list = `{"type": "array", "items": {"type": "object"}}`
	for _, schema := range []string{
		`{"properties": {"a": {"anyOf": [{"type": "null"}, ` + list + `]}}}`,
		`{"oneOf": [{"properties": {"kind": {"const": "none"}}},
			{"properties": {"kind": {"const": "some"}, "a": ` + list + `}}]}`,
	} {
		faults := prepare(t, compile(schema), `{"kind": "some", "a": [`+strings.Repeat("1,", items-1)+`1]}`).Faults
		if len(faults) != items || faults[0].String() != "a[0]: must be object, not number" {
			t.Errorf("%s finds %.100s", schema, fmt.Sprint(faults))
		}
	}
}

// hugeEnum returns a schema for a list of 20,000 possible values, and a list of 200 others.
func hugeEnum() (*args.Schema, string) {
	list := func(n int, format string) string {
		values := make([]string, n)
		for i := range values {
			values[i] = fmt.Sprintf(format, i)
		}
		return "[" + strings.Join(values, ",") + "]"
	}
	items := `{"anyOf": [{"type": "string", "enum": ` + list(20_000, `"city-%d"`) + `}, {"type": "null"}]}`
	return compile(`{"properties": {"a": {"items": ` + items + `}}}`), `{"a": ` + list(200, `"City_%d"`) + `}`
}

func TestEachValueOutsideAHugeEnumIsNamed(t *testing.T) {
	s, arguments := hugeEnum()
	faults := prepare(t, s, arguments).Faults
	const want = `a[0]: must be one of 20000 values, such as "city-0", "city-1", "city-2", "city-3", "city-4". ` +
		`Did you mean "city-0" or`
	if len(faults) != 200 || !strings.HasPrefix(faults[0].String(), want) {
		t.Errorf("%d faults: %.300s", len(faults), fmt.Sprint(faults))
	}
}

func BenchmarkRefusalWithAHugeEnum(b *testing.B) {
	s, arguments := hugeEnum()
	b.ReportAllocs()
	for b.Loop() {
		prepare(b, s, arguments)
	}
}

func FuzzPrepare(f *testing.F) {
	f.Add(tagged, `{"tool": "t", "args": {"kind": "wait", "v": "1"}}`)
	f.Add(`{"oneOf": [{"required": ["a"]}, {"$ref": "#"}], "additionalProperties": {"enum": [1, "x"]}}`,
		`{"arguments": "{\"a\": \"1\"}", "b": 2}`)
	f.Fuzz(func(t *testing.T, schema, envelope string) {
		s := compile(schema)
		e, _ := args.Open([]byte(envelope))
		arguments, _, _ := e.Arguments(s)
		repaired := s.Prepare(arguments).Args
		if _, err := rawjson.ParseObject(repaired.JSON()); err != nil || len(repaired) > len(arguments) {
			t.Fatalf("%s became %s", arguments.JSON(), repaired.JSON())
		}
	})
}
