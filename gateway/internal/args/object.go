package args

import (
	"slices"

	"github.com/phi/phi/catalog/rawjson"
	"github.com/phi/phi/catalog/search"
	"github.com/phi/phi/summarize/schema"
)

// maxUnknownKeys bounds the keys of one object that are tried as misspellings,
// since each is compared with every declared name.
const maxUnknownKeys = 100

func (c *checker) checkObject(found *findings, n *schema.Node) {
	saysNothing := len(n.Properties)+len(n.Required)+len(n.ByPattern) == 0 && n.Additional == nil && n.Keys == nil
	if saysNothing {
		return
	}
	c.budget -= len(found.value) + len(n.Required)
	object, _ := rawjson.ParseObject(found.value)
	given := make(map[string]bool, len(object))
	repairsBefore := found.repairs
	var unknown []string
	for i, m := range object {
		given[m.Name] = true
		c.checkKey(found, m.Name, n)
		memberSchema, known := c.memberSchema(m.Name, n)
		if !known {
			unknown = append(unknown, m.Name)
			continue
		}
		inner := c.checkInner(memberStep(m.Name), m.Value, memberSchema)
		if len(inner.faults) > 0 && rawjson.KindOf(m.Value) == "null" && c.isOptional(m.Name, n) {
			inner.soften() // many servers take null for "left out"
		}
		object[i].Value = inner.value
		found.include(inner)
	}
	if found.repairs > repairsBefore {
		found.value = object.JSON()
	}
	c.checkRequired(found, given, n)
	c.checkUnknown(found, unknown[:min(len(unknown), maxUnknownKeys)], given, n)
}

// memberSchema returns the schema of an object's member, and whether n provides for the member at all.
func (c *checker) memberSchema(name string, n *schema.Node) (member *schema.Node, known bool) {
	if declared := n.Property(name); declared != nil {
		return declared, true
	}
	for _, by := range n.ByPattern {
		pattern := c.schema.compiled(by.Name)
		if pattern == nil { // it may match
			return nil, true
		}
		if pattern.MatchString(name) {
			return by.Node, true
		}
	}
	if declaredInBranch(name, n) { // it is checked there
		return nil, true
	}
	return n.Additional, n.Open()
}

func declaredInBranch(name string, n *schema.Node) bool {
	return slices.ContainsFunc(n.Forms()[1:], func(form *schema.Node) bool { return form.Property(name) != nil })
}

func (c *checker) checkKey(found *findings, name string, n *schema.Node) {
	if n.Keys != nil && !c.check(rawjson.Quote(name), n.Keys).clean() {
		found.doubts = append(found.doubts, c.memberProblem(name, "this key is not allowed"))
	}
}

func (c *checker) checkRequired(found *findings, given map[string]bool, n *schema.Node) {
	for _, name := range n.Required {
		if given[name] {
			continue
		}
		missing := c.memberProblem(name, "required, but missing")
		if c.mayDoWithout(name, n) {
			found.doubts = append(found.doubts, missing)
		} else {
			found.faults = append(found.faults, missing)
		}
	}
}

func (c *checker) isOptional(name string, n *schema.Node) bool {
	return !slices.Contains(n.Required, name) || c.mayDoWithout(name, n)
}

// mayDoWithout reports whether the rest of a schema casts doubt on a member's being required.
func (c *checker) mayDoWithout(name string, n *schema.Node) bool {
	member, known := c.memberSchema(name, n)
	if !known && n.Closed() {
		return true
	}
	if member == nil { // a variant or a condition may require what the whole declares
		member = c.whole.Property(name)
	}
	if member == nil { // a name that is missing among the properties is mostly a renamed one's old name
		return !known && len(n.Properties) > 0
	}
	return slices.ContainsFunc(member.Forms(), func(form *schema.Node) bool {
		// OpenAPI requires a read-only member only in responses. zod writes "undefined" as a form that accepts nothing.
		return form.Default != nil || form.ReadOnly || form.AcceptsNothing()
	})
}

// checkUnknown refuses a key that misspells a name which was left out, even where other keys are not
// forbidden. A server would ignore it: a dry_run that was meant for dryRun would let the write happen.
func (c *checker) checkUnknown(found *findings, unknown []string, given map[string]bool, n *schema.Node) {
	if len(unknown) == 0 {
		return
	}
	allNames := schema.Place{c.whole}.Names()
	omitted := slices.DeleteFunc(schema.Place{n}.Names(), func(name string) bool { return given[name] })
	for _, key := range unknown {
		c.budget -= stepCost * len(allNames)
		if c.budget < 0 {
			return
		}
		meant := ""
		if !invitesOtherKeys(c.whole) && !slices.Contains(allNames, key) {
			meant = misspelled(key, omitted)
		}
		switch {
		case meant != "":
			found.faults = append(found.faults, c.memberProblem(key, "unknown parameter. Did you mean "+meant+"?"))
		case n.Closed():
			found.doubts = append(found.doubts, c.memberProblem(key, "unknown parameter."+search.Suggest(key, omitted)))
		}
	}
}

// misspelled returns the name that a key misspells, or "".
func misspelled(key string, names []string) string {
	for _, name := range names {
		if search.Misspells(key, name) {
			return name
		}
	}
	return ""
}
