package args

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/phi/phi/catalog/rawjson"
	"github.com/phi/phi/summarize/schema"
)

// checkRules checks the schemas that apply to the same value as n does.
func (c *checker) checkRules(found *findings, n *schema.Node) {
	for _, union := range n.Unions {
		found.extend(c.checkUnion(found.value, union))
	}
	for _, condition := range n.Conditions {
		c.checkCondition(found, condition)
	}
	for _, forbidden := range n.Not {
		test := c.checkForm(found.value, forbidden)
		found.unsure = found.unsure || test.unsure
		if test.clean() && !test.unsure {
			c.doubt(found, `matches what the schema rules out with "not"`)
		}
	}
}

func (c *checker) checkCondition(found *findings, condition schema.Condition) {
	var branch findings
	test := c.checkForm(found.value, condition.If)
	switch {
	case test.clean() && !test.unsure:
		branch = c.checkForm(found.value, condition.Then)
	case len(test.faults) > 0:
		branch = c.checkForm(found.value, condition.Else)
	default: // which branch applies is itself in doubt
		found.unsure = true
		return
	}
	if len(branch.faults) > 0 && c.testsWhatIsLeftOut(found.value, condition.If) {
		branch.soften()
	}
	found.extend(branch)
}

// testsWhatIsLeftOut reports whether a condition turns on a member that is left out, or null.
// A server that first fills in its defaults, or drops nulls, may then take the other branch.
func (c *checker) testsWhatIsLeftOut(value json.RawMessage, test *schema.Node) bool {
	c.budget -= len(value)
	object, _ := rawjson.ParseObject(value)
	isNull := func(name string) bool { return string(object.Get(name)) == "null" }
	hasNoValue := func(p schema.Property) bool {
		passesUnseen := object.Get(p.Name) == nil && !slices.Contains(test.Required, p.Name)
		return passesUnseen || isNull(p.Name)
	}
	return slices.ContainsFunc(test.Required, isNull) || slices.ContainsFunc(test.Properties, hasNoValue)
}

// checkUnion returns the findings for the variant that was most likely meant.
// A value may fit several variants of a oneOf, which servers seldom mind.
func (c *checker) checkUnion(value json.RawMessage, union schema.Union) findings {
	var accepted, refused []findings
	for _, variant := range union.Variants {
		found := c.checkForm(value, variant)
		switch {
		case found.clean():
			return found
		case len(found.faults) == 0:
			accepted = append(accepted, found)
		default:
			refused = append(refused, found)
		}
	}
	if len(accepted) > 0 {
		return leastChanged(accepted)
	}
	return c.explainRefusal(refused)
}

// leastChanged prefers a variant that takes the value in the type that it has.
func leastChanged(accepted []findings) findings {
	unconverted := slices.DeleteFunc(slices.Clone(accepted), func(f findings) bool { return f.converted })
	if len(unconverted) > 0 {
		accepted = unconverted
	}
	return slices.MinFunc(accepted, func(a, b findings) int {
		return cmp.Or(len(a.doubts)-len(b.doubts), a.repairs-b.repairs)
	})
}

// A distance is how far a value is from a variant. Each count outweighs any
// number of the next, so a long list of bad items is still taken for a list.
type distance struct{ types, tags, faults int }

func (c *checker) distanceOf(found findings) distance {
	d := distance{faults: len(found.faults)}
	for _, p := range found.faults {
		switch {
		case c.isWrongType(p):
			d.types++
		case c.isWrongTag(p):
			d.tags++
		}
	}
	return d
}

// isWrongType reports whether a problem rules out the value in hand whatever it holds.
func (c *checker) isWrongType(p problem) bool {
	return p.depth == len(c.path) && (p.wanted != nil || p.text == notAllowed)
}

// isWrongTag reports whether a problem is with a constant member, by which a union tells its variants apart.
func (c *checker) isWrongTag(p problem) bool {
	return p.depth == len(c.path)+1 && len(p.wanted) == 1 && len(p.wanted[0].Enum) == 1
}

// explainRefusal chooses the faults to report for a value that fits no variant.
func (c *checker) explainRefusal(variants []findings) findings {
	best := slices.MinFunc(variants, func(a, b findings) int {
		x := c.distanceOf(a)
		y := c.distanceOf(b)
		return cmp.Or(x.types-y.types, x.tags-y.tags, x.faults-y.faults)
	})
	least := c.distanceOf(best)
	if least.types+least.tags > 0 { // no variant was meant, so its other faults would mislead
		best.faults = c.mergeMismatches(best, variants)
		return best
	}
	nearest := slices.DeleteFunc(variants, func(f findings) bool { return c.distanceOf(f) != least })
	hasMismatch := slices.ContainsFunc(best.faults, func(p problem) bool { return p.wanted != nil })
	if ways := waysToCorrect(nearest); len(ways) > 1 && !hasMismatch {
		text := "fits none of its forms; correct one of (" + strings.Join(ways, ") or (") + ")"
		best.faults = []problem{c.problem(text)}
	}
	return best
}

// mergeMismatches returns one fault that names the types, or the tags, of all the variants.
func (c *checker) mergeMismatches(best findings, variants []findings) []problem {
	deciding := slices.IndexFunc(best.faults, func(p problem) bool { return c.isWrongType(p) || c.isWrongTag(p) })
	merged := best.faults[deciding]
	merged.wanted = nil
	for _, found := range variants {
		for _, p := range found.faults {
			if p.path == merged.path && p.wanted != nil {
				merged.got = p.got
				merged.wanted = append(merged.wanted, p.wanted...)
			}
		}
	}
	return []problem{merged}
}

// waysToCorrect says what the first few variants lack, each wording once.
func waysToCorrect(variants []findings) []string {
	const few = 6
	var ways []string
	for _, found := range variants[:min(len(variants), few)] {
		var texts []string
		for _, p := range found.faults[:min(len(found.faults), few)] {
			texts = append(texts, fmt.Sprintf("%.200s", p.fault(false)))
		}
		ways = appendNew(ways, strings.Join(texts, "; "))
	}
	return ways
}
