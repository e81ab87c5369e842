package summarize

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/phi/phi/summarize/schema"
)

// The shapes of the nodes that are made here. Those of parsed nodes are odd.
const (
	mergedShape = 2
	holderShape = 4
)

// stepEnd matches what may follow a name in a path: indexes and a "?", which mean nothing, and then a dot.
var stepEnd = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(\[\d*\]|\?)*(\.|$)`) })

// expandPath shows one parameter. Its own prose and values are never folded;
// what lies below it is, only if it would not fit otherwise.
func expandPath(root *schema.Node, path string) (string, error) {
	found, err := locate(root, path)
	if err != nil {
		return "", err
	}
	target := found[0]
	if len(found) > 1 { // several variants of a union have it
		target = &schema.Node{Shape: mergedShape, Unions: []schema.Union{{Variants: found}}}
	}
	holder := holderOf(path, target)
	write := func(w *writer) string {
		w.requiredProse = unlimited
		w.expanding = path
		return strings.Join(w.parameters(), "\n")
	}
	text := write(newWriter(holder, unfolded))
	if len(text) <= maxChars || len(fieldsBelow([]*schema.Node{target})) == 0 {
		return text, nil
	}
	return fold(holder, write, maxChars), nil
}

// holderOf returns an object with one required field.
func holderOf(name string, n *schema.Node) *schema.Node {
	return &schema.Node{
		Shape:      holderShape,
		Properties: []schema.Property{{Name: name, Node: n}},
		Required:   []string{name},
	}
}

// locate follows a path of field names. Arrays, maps and unions take no step of their own.
func locate(root *schema.Node, path string) ([]*schema.Node, error) {
	at := []*schema.Node{root}
	for rest := path; rest != ""; {
		candidates := fieldsBelow(at)
		name, found := firstStep(rest, candidates)
		if !found {
			return nil, noSuchField(path, rest, candidates)
		}
		at = nodesNamed(name, candidates)
		rest = stepEnd().ReplaceAllString(rest[len(name):], "")
	}
	return at, nil
}

// firstStep returns the longest name with which a path begins, since a name may hold a dot.
func firstStep(path string, candidates []schema.Property) (name string, found bool) {
	for _, p := range candidates {
		after, begins := strings.CutPrefix(path, p.Name)
		if begins && stepEnd().MatchString(after) && len(p.Name) >= len(name) {
			name = p.Name
			found = true
		}
	}
	return name, found
}

// nodesNamed returns the different schemas that a name has.
func nodesNamed(name string, candidates []schema.Property) []*schema.Node {
	var nodes []*schema.Node
	for _, p := range candidates {
		same := func(n *schema.Node) bool { return n.Shape == p.Shape && n.Description == p.Description }
		if p.Name == name && !slices.ContainsFunc(nodes, same) {
			nodes = append(nodes, p.Node)
		}
	}
	return nodes
}

// fieldsBelow returns the fields that one step of a path can reach from nodes.
func fieldsBelow(nodes []*schema.Node) []schema.Property {
	var found []schema.Property
	queue := slices.Clone(nodes)
	seen := map[uint64]bool{}
	for i := 0; i < len(queue); i++ {
		n := queue[i]
		if seen[n.Shape] {
			continue
		}
		seen[n.Shape] = true
		found = append(found, n.Properties...)
		queue = append(queue, n.Branches()...)
		queue = append(queue, n.Elements()...)
	}
	return found
}

func noSuchField(path, rest string, candidates []schema.Property) error {
	const maxNames = 100
	var names []string
	for _, p := range candidates {
		if len(names) < maxNames && !slices.Contains(names, quoteName(p.Name)) {
			names = append(names, quoteName(p.Name))
		}
	}
	where := "The tool"
	if parent := strings.TrimSuffix(strings.TrimSuffix(path, rest), "."); parent != "" {
		where = parent
	}
	if len(names) == 0 {
		return fmt.Errorf("no parameter %q to expand. %s has no fields", path, where)
	}
	return fmt.Errorf("no parameter %q to expand. %s has: %s", path, where, strings.Join(names, " "))
}
