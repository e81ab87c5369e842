package schema_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/phi/phi/summarize/schema"
)

func parse(t *testing.T, text string) *schema.Node {
	t.Helper()
	root, err := schema.Parse([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return root
}

func expect(t *testing.T, got any, want string) {
	t.Helper()
	if fmt.Sprint(got) != want {
		t.Errorf("got %v, want %s", got, want)
	}
}

func TestPropertiesKeepTheirOrderAndNumbersTheirDigits(t *testing.T) {
	root := parse(t, `{"properties": {"z": {}, "a": {"maximum": 1234567890123456789, "default": 1.50}, "m": {}}}`)
	expect(t, schema.Place{root}.Names(), "[z a m]")
	expect(t, root.Property("a").Bounds, "[{maximum 1234567890123456789}]")
	expect(t, string(root.Property("a").Default), "1.50")
}

func TestEachKindOfReferenceIsFollowed(t *testing.T) {
	const table = `"$defs": {"a/b c": {"type": "integer", "$anchor": "count", "$id": "urn:count"}}`
	for _, ref := range []string{"#/$defs/a~1b%20c", "#/definitions/a~1b c", "#count", "urn:count"} {
		root := parse(t, fmt.Sprintf(`{%s, "properties": {"n": {"$ref": %q, "description": "own"}}}`, table, ref))
		expect(t, root.Property("n").Types, "[integer]")
		expect(t, root.Property("n").Description, "own")
	}
}

func TestReferencesThatLeadNowhereAreNamed(t *testing.T) {
	root := parse(t, `{"properties": {"far": {"$ref": "other.json"}, "loop": {"$ref": "#/properties/loop"}}}`)
	expect(t, root.Property("far").Unresolved, "other.json")
	expect(t, root.Property("loop").Unresolved, "to itself")
}

func TestARecursiveTypeKeepsItsNameAndShape(t *testing.T) {
	root := parse(t, `{"$ref": "#/$defs/tree", "$defs": {"tree": {"properties": {"left": {"$ref": "#/$defs/tree"}}}}}`)
	deep := root.Property("left").Property("left")
	expect(t, deep.Name, "tree")
	expect(t, deep.Shape == root.Shape, "true")
}

func TestAllOfDemandsEachPart(t *testing.T) {
	root := parse(t, `{"allOf": [
		{"required": ["a"], "properties": {"a": {"enum": [1, 2]}, "n": {"type": ["number", "null"]}}},
		{"required": ["b"], "properties": {"a": {"enum": [2, 3]}, "n": {"type": ["integer", "null"]}, "b": {}}}]}`)
	expect(t, root.Required, "[a b]")
	expect(t, fmt.Sprintf("%s", root.Property("a").Enum), "[2]")
	expect(t, slices.Sorted(slices.Values(root.Property("n").Types)), "[integer null]")
}

func TestOlderDialectsAreRead(t *testing.T) {
	expect(t, parse(t, `{"minimum": 0, "exclusiveMinimum": true}`).Bounds, "[{exclusiveMinimum 0}]")
	expect(t, parse(t, `{"type": "string", "nullable": true}`).Types, "[string null]")
	expect(t, parse(t, `{"allOf": [{"type": "string"}], "nullable": true}`).Mentions("null"), "true")
	expect(t, parse(t, `{"dependencies": {"a": ["b"]}}`).Conditions[0].Then.Required, "[b]")

	tuple := schema.Place{parse(t, `{"items": [{"type": "string"}], "additionalItems": {"type": "integer"}}`)}
	expect(t, tuple.Item(0)[0].Types, "[string]")
	expect(t, tuple.Item(7)[0].Types, "[integer]")
}

func TestUnevaluatedKeywordsYieldToTheEvaluatedOnes(t *testing.T) {
	expect(t, parse(t, `{"items": {"type": "string"}, "unevaluatedItems": false}`).Items.Types, "[string]")
	expect(t, parse(t, `{"additionalProperties": {}, "unevaluatedProperties": false}`).Open(), "true")
	expect(t, parse(t, `{"unevaluatedProperties": false}`).Closed(), "true")
}

func TestAPlaceSeesThroughUnionsAndPatterns(t *testing.T) {
	at := schema.Place{parse(t, `{"patternProperties": {"^x-": {"type": "boolean"}},
		"anyOf": [{"properties": {"v": {"type": "integer"}}}, {"properties": {"v": {"enum": [null]}}}]}`)}
	for kind, want := range map[string]string{"number": "true", "null": "true", "string": "false"} {
		expect(t, at.Field("v").Allows(kind), want)
	}
	expect(t, at.Field("x-on").Allows("string"), "false")
	expect(t, at.Field("unknown").Allows("string"), "true")
}

func TestWhatIsNoSchemaIsRefused(t *testing.T) {
	deep := strings.Repeat(`{"items":`, 500) + "{}" + strings.Repeat("}", 500)
	for text, want := range map[string]string{`{"a"`: "not JSON", `[]`: "not an object", deep: "nests deeper"} {
		if _, err := schema.Parse([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.20s gives %v, want %q", text, err, want)
		}
	}
}

func TestNormalizeName(t *testing.T) {
	for _, name := range []string{"dryRun2", "dry_run-2", " Dry Run 2 "} {
		expect(t, schema.NormalizeName(name), "dryrun2")
	}
}

func TestSaysDeprecated(t *testing.T) {
	for prose, want := range map[string]bool{
		"Read a file. DEPRECATED: Use another.":       true,
		"⚠️ **Deprecated** - use another":             true,
		"[Deprecated] Lists items":                    true,
		"Read File (Deprecated)":                      true,
		"Lists items. This tool has been deprecated.": true,
		"Deprecated alias. Use another.":              true,
		"Deprecated in favor of another.":             true,
		"@deprecated Pays a bill":                     true,
		"Pay a bill (deprecated: use pay2)":           true,
		"Pay a bill. Warning: deprecated, use pay2.":  true,
		"Pay a bill - DEPRECATED":                     true,
		"Pay a bill. Deprecated use pay2 instead":     true,
		"Pay a bill.\n\n    Deprecated: use pay2.":    true,

		"Lists APIs.\nArgs:\n    deprecated: include old ones": false,
		"Sets a status:\n- ACTIVE\n- DEPRECATED":               false,
		"Lists the deprecated flags.":                          false,
		"Lists flags. Deprecated flags are left out.":          false,
		"Lists items.\n- page (deprecated): a page number":     false,
		"Lists items. The page parameter is deprecated.":       false,
	} {
		if schema.SaysDeprecated(prose) != want {
			t.Errorf("%q should give %v", prose, want)
		}
	}
}
