package args_test

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"pgregory.net/rapid"

	"github.com/phi/phi/catalog/rawjson"
	"github.com/phi/phi/gateway/internal/args"
	"github.com/phi/phi/summarize/schema"
	"github.com/phi/phi/testdata/corpus"
	"github.com/phi/phi/testdata/seeded"
)

func TestQuotingAnyValueIsUndone(t *testing.T) {
	s := compile(`{"properties": {"n": {"type": "integer"}, "b": {"type": "boolean"},
		"list": {"type": "array", "items": {"type": "number"}},
		"o": {"type": "object", "properties": {"n": {"type": "number"}}}}}`)
	values := map[string]*rapid.Generator[any]{
		"n":    rapid.Int64().AsAny(),
		"b":    rapid.Bool().AsAny(),
		"list": rapid.SliceOfN(rapid.Int(), 1, 3).AsAny(),
		"o":    rapid.MapOfN(rapid.Just("n"), rapid.Int(), 1, 1).AsAny(),
	}
	names := rapid.SliceOfDistinct(rapid.SampledFrom([]string{"n", "b", "list", "o"}), rapid.ID)
	seeded.Check(t, func(t *rapid.T) {
		var valid, quoted rawjson.Object
		for _, name := range names.Draw(t, "names") {
			raw, _ := json.Marshal(values[name].Draw(t, name))
			valid = valid.With(name, raw)
			if rapid.Bool().Draw(t, "quote") {
				raw = rawjson.Quote(raw)
			}
			quoted = quoted.With(name, raw)
		}
		if got := s.Prepare(quoted); !bytes.Equal(got.Args.JSON(), valid.JSON()) || verdict(got) != "" {
			t.Fatalf("%s became %s (%s), want %s", quoted.JSON(), got.Args.JSON(), verdict(got), valid.JSON())
		}
	})
}

// fill draws one of the forms, and replaces each @ in it by another draw. The first leaves forms have no @.
func fill(t *rapid.T, forms []string, leaves, depth int) string {
	choices := forms
	if depth == 0 {
		choices = forms[:leaves]
	}
	parts := strings.Split(rapid.SampledFrom(choices).Draw(t, "form"), "@")
	for i := range parts[1:] {
		parts[i] += fill(t, forms, leaves, depth-1)
	}
	return strings.Join(parts, "")
}

func TestWhatAStrictValidatorAcceptsIsSentUnchanged(t *testing.T) {
	schemas := []string{
		`{"type": "string"}`, `{"type": "integer", "minimum": 1}`, `{"type": ["number", "null"]}`,
		`{"enum": ["1", 2, null]}`, `{"pattern": "^x"}`, `{"required": ["p"]}`,
		`{"type": "object", "properties": {"p": @, "q": @}, "required": ["p"]}`,
		`{"properties": {"p": @}, "additionalProperties": false}`, `{"additionalProperties": @}`,
		`{"type": "array", "items": @}`, `{"prefixItems": [@]}`, `{"anyOf": [@, @]}`, `{"oneOf": [@, @]}`,
		`{"not": @}`, `{"if": @, "then": @, "else": @}`,
	}
	values := []string{`"x"`, `"1"`, `0`, `2`, `1.5`, `null`, `{}`, `{"p": @}`, `{"p": @, "q": @}`, `[@]`, `[@, @]`}
	seeded.Check(t, func(t *rapid.T) {
		text := `{"properties": {"a": ` + fill(t, schemas, 6, 3) + `}}`
		document, _ := jsonschema.UnmarshalJSON(strings.NewReader(text))
		compiler := jsonschema.NewCompiler()
		if err := compiler.AddResource("urn:tool", document); err != nil {
			t.Fatal(err)
		}
		strict := compiler.MustCompile("urn:tool")
		s := compile(text)
		for range 20 {
			arguments := rawjson.Object{rawjson.Field("a", []byte(fill(t, values, 7, 2)))}
			instance, _ := jsonschema.UnmarshalJSON(bytes.NewReader(arguments.JSON()))
			got := s.Prepare(arguments)
			touched := len(got.Faults) > 0 || !bytes.Equal(got.Args.JSON(), arguments.JSON())
			if touched && strict.Validate(instance) == nil {
				t.Fatalf("%s with %s gives %s (%s)", text, arguments.JSON(), got.Args.JSON(), verdict(got))
			}
		}
	})
}

func TestWhatASummaryOffersIsNeverRefused(t *testing.T) {
	calls := 0
	for _, server := range slices.Concat(corpus.Servers(t, corpus.NPM), corpus.Servers(t, corpus.LiveMCPBench)) {
		for _, definition := range server.Tools {
			tool, _ := rawjson.ParseObject(definition)
			root, err := schema.Parse(tool.Get("inputSchema"))
			if err != nil {
				t.Fatal(err)
			}
			s := args.Compile(definition)
			call := rapid.Custom(func(t *rapid.T) rawjson.Object {
				rapid.Bool().Draw(t, "unused") // rapid wants a draw even for a tool with no parameters
				return offeredObject(t, root, 0)
			})
			for seed := range 25 {
				calls++
				arguments := call.Example(seed)
				if faults := s.Prepare(arguments).Faults; len(faults) > 0 {
					t.Errorf("%s/%s refuses %.300s: %v", server.Name, tool.Text("name"), arguments.JSON(), faults)
					break
				}
			}
		}
	}
	t.Logf("%d calls", calls)
}

// offered draws a value as a reader of the summary would write it: the default, an example, or
// a value of the enum, or else of a variant, or else of a type. It heeds no bound and no pattern.
func offered(t *rapid.T, n *schema.Node, depth int) json.RawMessage {
	suggested := n.Examples
	if n.Default != nil {
		suggested = append(slices.Clone(suggested), n.Default)
	}
	switch {
	case len(suggested) > 0 && rapid.Bool().Draw(t, "suggested"):
		return rapid.SampledFrom(suggested).Draw(t, "suggestion")
	case n.Enum != nil:
		return rapid.SampledFrom(n.Enum).Draw(t, "value")
	case len(n.Unions) > 0 && len(n.Properties)+len(n.Required) == 0:
		variant := *offeredVariant(t, n.Unions[0])
		if variant.Kinds() == nil {
			variant.Types = n.Types
		}
		return offered(t, &variant, depth)
	case n.Kinds() == nil:
		return []byte(`"anything"`)
	}
	switch kind := rapid.SampledFrom(n.Kinds()).Draw(t, "kind"); kind {
	case "object":
		return offeredObject(t, n, depth+1).JSON()
	case "array":
		return offeredArray(t, n, depth+1)
	case "number", "integer":
		return fmt.Append(nil, rapid.IntRange(-5, 5000).Draw(t, "number"))
	case "boolean":
		return []byte("true")
	case "null":
		return []byte("null")
	}
	return []byte(`"text"`)
}

func offeredVariant(t *rapid.T, union schema.Union) *schema.Node {
	possible := slices.DeleteFunc(slices.Clone(union.Variants), (*schema.Node).AcceptsNothing)
	return rapid.SampledFrom(possible).Draw(t, "variant")
}

// optionalDepth is how deep optional fields and items are drawn, so that a recursive type comes to an end.
const optionalDepth = 5

func offeredObject(t *rapid.T, n *schema.Node, depth int) rawjson.Object {
	forms := []*schema.Node{n}
	for _, union := range n.Unions {
		forms = append(forms, offeredVariant(t, union))
	}
	var object rawjson.Object
	for _, form := range forms {
		for _, p := range form.Properties {
			wanted := depth < optionalDepth && !p.AcceptsNothing() && rapid.IntRange(0, depth+1).Draw(t, "give") == 0
			if wanted || slices.Contains(form.Required, p.Name) {
				object = object.With(p.Name, offered(t, p.Node, depth))
			}
		}
		for _, name := range form.Required {
			if object.Get(name) == nil {
				object = object.With(name, offered(t, cmp.Or(n.Property(name), new(schema.Node)), depth))
			}
		}
	}
	return object
}

func offeredArray(t *rapid.T, n *schema.Node, depth int) json.RawMessage {
	var items []json.RawMessage
	for _, item := range n.Tuple {
		items = append(items, offered(t, item, depth))
	}
	if n.Items != nil && !n.Items.AcceptsNothing() && depth < optionalDepth {
		items = append(items, offered(t, n.Items, depth))
	}
	return rawjson.Array(items...)
}
