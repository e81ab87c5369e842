package args

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/phi/phi/catalog/rawjson"
	"github.com/phi/phi/catalog/search"
	"github.com/phi/phi/summarize/schema"
)

// A Fault is one thing wrong with the arguments.
type Fault struct {
	Path, Problem string

	steps    []string // to the value at fault
	depth    int
	mismatch []string // the types or values that were wanted in its place
	quoted   bool     // it is a string, and not one of those
}

func (f Fault) String() string { return cmp.Or(f.Path, "args") + ": " + f.Problem }

// Check returns what is certainly wrong with the arguments, by path.
func (s *Schema) Check(arguments rawjson.Object) []Fault {
	failure, _ := s.validate(arguments)
	if failure == nil {
		return nil
	}
	faults := s.faults(failure)
	order := func(a, b Fault) int {
		return cmp.Or(strings.Compare(a.Path, b.Path), strings.Compare(a.Problem, b.Problem))
	}
	slices.SortFunc(faults, order)
	return slices.CompactFunc(faults, func(a, b Fault) bool { return order(a, b) == 0 })
}

func (s *Schema) faults(e *jsonschema.ValidationError) []Fault {
	at, path := s.locate(e.InstanceLocation)
	fault := Fault{Path: path, steps: e.InstanceLocation, depth: len(e.InstanceLocation)}
	var faults []Fault
	member := func(name, problem string) {
		faults = append(faults, Fault{Path: strings.TrimPrefix(path+"."+name, "."), Problem: problem, depth: fault.depth + 1})
	}
	switch k := e.ErrorKind.(type) {
	case *kind.Schema, *kind.Group, *kind.Reference, *kind.AllOf:
		for _, cause := range e.Causes {
			faults = append(faults, s.faults(cause)...)
		}
		return faults
	case *kind.AnyOf, *kind.OneOf:
		return s.nearestVariant(e, fault)
	case *kind.Format, *kind.RefCycle:
		return nil
	case *kind.Required:
		for _, name := range k.Missing {
			if !slices.ContainsFunc(at.Field(name), func(n *schema.Node) bool { return n.Default != nil }) {
				member(name, "required, but missing")
			}
		}
		return faults
	case *kind.AdditionalProperties:
		for i, name := range k.Properties {
			if i < 50 {
				member(name, "unknown parameter."+search.Suggest(name, at.Names()))
			}
		}
		return faults
	case *kind.Pattern:
		if doubtful(k) {
			return nil
		}
		fault.Problem = "must match /" + k.Want + "/"
	case *kind.PropertyNames:
		if !slices.ContainsFunc(e.Causes, func(cause *jsonschema.ValidationError) bool { return len(s.faults(cause)) > 0 }) {
			return nil
		}
		fault.Problem = fmt.Sprintf("the key %q is not allowed", k.Property)
	case *kind.Contains, *kind.MinContains:
		if slices.ContainsFunc(e.Causes, func(cause *jsonschema.ValidationError) bool { return len(s.faults(cause)) == 0 }) {
			return nil
		}
		fault.Problem = "lacks an item that it must contain"
	case *kind.Type:
		if k.Got == "null" && slices.ContainsFunc(at, func(n *schema.Node) bool { return slices.Contains(n.Types, "null") }) {
			return nil // OpenAPI's nullable, which the validator does not know
		}
		fault.mismatch, fault.quoted = k.Want, k.Got == "string"
		fault.Problem = "must be " + strings.Join(k.Want, " or ") + ", not " + k.Got
	case *kind.Enum:
		fault.wants(k.Want, k.Got)
	case *kind.Const:
		fault.wants([]any{k.Want}, k.Got)
	case *kind.Minimum: // the library would round these
		fault.Problem = "must be at least " + decimal(k.Want)
	case *kind.Maximum:
		fault.Problem = "must be at most " + decimal(k.Want)
	case *kind.FalseSchema:
		fault.Problem = "not allowed"
	default:
		fault.Problem = k.LocalizedString(message.NewPrinter(language.English))
	}
	return []Fault{fault}
}

// doubtful reports whether another engine might match where Go's does not:
// their character classes differ beyond ASCII.
func doubtful(k *kind.Pattern) bool {
	_, err := regexp.Compile(k.Want)
	return err != nil || strings.ContainsFunc(k.Got, func(r rune) bool { return r > unicode.MaxASCII }) && strings.ContainsAny(k.Want, `\.`)
}

func (s *Schema) locate(steps []string) (at schema.Place, path string) {
	at = s.root
	for _, step := range steps {
		if i, err := strconv.Atoi(step); err == nil && i >= 0 && len(at.Item(i)) > 0 {
			at, path = at.Item(i), path+"["+step+"]"
		} else {
			at, path = at.Field(step), path+"."+step
		}
	}
	return at, strings.TrimPrefix(path, ".")
}

func decimal(n *big.Rat) string {
	digits, _ := n.FloatPrec()
	return n.FloatString(digits)
}

func (f *Fault) wants(values []any, got any) {
	for _, value := range values {
		text, _ := json.Marshal(value)
		f.mismatch = append(f.mismatch, string(text))
	}
	_, f.quoted = got.(string)
	f.Problem = mustBe(f.mismatch, got)
}

func mustBe(wanted []string, got any) string {
	if len(wanted) <= 12 {
		return "must be " + strings.Join(wanted, " or ")
	}
	text, _ := got.(string)
	return fmt.Sprintf("must be one of %d values, such as %s.%s", len(wanted), strings.Join(wanted[:5], ", "), search.Suggest(text, wanted))
}
