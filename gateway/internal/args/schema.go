package args

import (
	"bytes"
	"encoding/json"
	"errors"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/phi/phi/catalog/rawjson"
	"github.com/phi/phi/summarize/schema"
)

// maxObjects bounds the schemas that are compiled, which takes the library quadratic time.
const maxObjects = 5000

// A Schema is a tool's input schema, ready to judge arguments. One that is
// broken finds nothing wrong. It is safe for concurrent use.
type Schema struct {
	root      schema.Place
	names     []string
	declared  map[string]bool    // the same names
	validator *jsonschema.Schema // nil if it does not compile

	mu    sync.Mutex // held while validating; guards steps
	steps int
}

// Compile prepares the input schema of a tool's definition.
func Compile(definition json.RawMessage) *Schema {
	tool, _ := rawjson.ParseObject(definition)
	raw, s := tool.Get("inputSchema"), new(Schema)
	root, err := schema.Parse(raw)
	if err != nil {
		return s
	}
	s.root = schema.Place{root}
	s.names, s.declared = s.root.Names(), map[string]bool{}
	for _, name := range s.names {
		s.declared[name] = true
	}
	switch {
	case bytes.Count(raw, []byte("{")) > maxObjects:
	case bytes.Contains(raw, []byte(`"prefixItems"`)): // it is of 2020-12, whatever it says; older drafts would misread its tuples
		s.validator = s.compile(tool.Object("inputSchema").With("$schema", nil).JSON(), jsonschema.Draft2020)
	default:
		if s.validator = s.compile(raw, jsonschema.Draft2020); s.validator == nil {
			s.validator = s.compile(raw, jsonschema.Draft7)
		}
	}
	return s
}

func (s *Schema) compile(raw []byte, draft *jsonschema.Draft) (compiled *jsonschema.Schema) {
	defer func() { _ = recover() }()                         // the library panics on numbers such as 1e999999999
	doc, _ := jsonschema.UnmarshalJSON(bytes.NewReader(raw)) // it has been parsed once
	c, foreign := jsonschema.NewCompiler(), false
	c.DefaultDraft(draft)
	c.UseLoader(jsonschema.SchemeURLLoader{}) // the default one reads files
	c.UseRegexpEngine(func(pattern string) (jsonschema.Regexp, error) {
		if re, err := regexp.Compile(pattern); err == nil {
			return re, nil
		}
		foreign = true
		return foreignPattern(pattern), nil
	})
	c.RegisterVocabulary(&jsonschema.Vocabulary{URL: "urn:phi:steps", Compile: func(*jsonschema.CompilerContext, map[string]any) (jsonschema.SchemaExt, error) {
		return stepCounter{s}, nil
	}})
	c.AssertVocabs()
	_ = c.AddResource("phi:///tool", doc) // the first resource of a compiler is always taken
	compiled, _ = c.Compile("phi:///tool")
	// There a pattern chooses which schema applies, so one that cannot be run leaves all in doubt.
	if foreign && (bytes.Contains(raw, []byte(`"patternProperties"`)) || bytes.Contains(raw, []byte(`"if"`))) {
		return nil
	}
	return compiled
}

// A foreignPattern is one that Go cannot compile. Its failures are not counted as faults.
type foreignPattern string

func (foreignPattern) MatchString(string) bool { return false }
func (p foreignPattern) String() string        { return string(p) }

// A stepCounter ends a validation that nested unions have made exponential.
type stepCounter struct{ schema *Schema }

func (c stepCounter) Validate(*jsonschema.ValidatorContext, any) {
	if c.schema.steps--; c.schema.steps < 0 {
		panic("too many steps") // the library has no other way out
	}
}

// validate reports whether it could judge at all.
func (s *Schema) validate(arguments rawjson.Object) (failure *jsonschema.ValidationError, checked bool) {
	if s.validator == nil {
		return nil, false
	}
	raw := arguments.JSON()
	value, err := jsonschema.UnmarshalJSON(bytes.NewReader(raw))
	if err != nil || holdsVastNumber(value) {
		return nil, false
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	defer func() { _ = recover() }()
	s.steps = 20_000 + min(len(raw), 1<<20)
	failure, _ = errors.AsType[*jsonschema.ValidationError](s.validator.Validate(value))
	return failure, true
}

// holdsVastNumber finds a number on which the validator's exact arithmetic would take quadratic time.
func holdsVastNumber(value any) bool {
	const maxDigits = 1000
	switch v := value.(type) {
	case json.Number:
		digits, exponent, _ := strings.Cut(strings.ToLower(string(v)), "e")
		power, _ := strconv.ParseFloat(exponent, 64)
		return float64(len(digits))+math.Abs(power) > maxDigits
	case []any:
		return slices.ContainsFunc(v, holdsVastNumber)
	case map[string]any:
		for _, member := range v {
			if holdsVastNumber(member) {
				return true
			}
		}
	}
	return false
}

func (s *Schema) declares(name string) bool { return s.declared[name] }

// open and closed report what the schema says of other keys than those it declares, if anything.
func (s *Schema) open() bool {
	return len(s.root) == 0 || s.root[0].Additional != nil && !s.closed() || s.root[0].ByPattern != nil
}

func (s *Schema) closed() bool {
	return len(s.root) > 0 && s.root[0].Additional != nil && s.root[0].Additional.Never
}
