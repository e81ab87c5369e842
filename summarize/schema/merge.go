package schema

import (
	"cmp"
	"encoding/json"
	"errors"
	"hash/maphash"
	"slices"
)

// maxChain bounds a chain of references, which is followed on the stack.
const maxChain = 10_000

// selfReference is the Shape of a $ref that leads only to itself. Those of parsed nodes are odd.
const selfReference = 6

// A merger folds each node's parts into it.
type merger struct {
	queue  []*Node
	joined map[[2]*Node]*Node // so that joining two recursive types comes to an end
	budget int                // allOf can multiply a schema's size; this bounds it
}

func merge(nodes []*Node, budget int) error {
	m := &merger{queue: nodes, joined: map[[2]*Node]*Node{}, budget: budget}
	for i := 0; i < len(m.queue); i++ {
		m.mergeParts(m.queue[i], 0)
		if m.budget < 0 {
			return errors.New("its references and allOf multiply past the limit")
		}
	}
	return nil
}

func (m *merger) mergeParts(n *Node, depth int) {
	parts := n.parts
	n.parts = nil // a part that leads back here finds nothing more to add
	if depth > maxChain {
		m.budget = -1
	}
	for _, part := range parts {
		if m.budget < 0 {
			return
		}
		m.mergeParts(part, depth+1)
		n.Notes = n.withFallback(part.Notes)
		switch {
		case n.Shape == 0 && part.Shape == 0:
			n.Shape = selfReference
			n.Unresolved = "to itself"
		case n.Shape == 0: // a plain reference, which may share all that its target has
			target := *part
			target.Notes = n.Notes
			target.Name = cmp.Or(part.Name, n.Name)
			*n = target
		case part != n:
			m.add(n, part)
		}
	}
}

// withFallback fills in from base what n does not say.
func (n Notes) withFallback(base Notes) Notes {
	n.Title = cmp.Or(n.Title, base.Title)
	n.Description = cmp.Or(n.Description, base.Description)
	n.Nullable = n.Nullable || base.Nullable
	n.Deprecated = n.Deprecated || base.Deprecated
	n.ReadOnly = n.ReadOnly || base.ReadOnly
	if n.Default == nil {
		n.Default = base.Default
	}
	if n.Examples == nil {
		n.Examples = base.Examples
	}
	return n
}

// add makes n demand all that part does.
func (m *merger) add(n, part *Node) {
	m.budget -= n.size() + part.size()

	n.Never = n.Never || part.Never
	n.Unresolved = cmp.Or(n.Unresolved, part.Unresolved)
	n.Types = commonTypes(n.Types, part.Types)
	n.Enum = intersect(n.Enum, part.Enum, func(v json.RawMessage) string { return string(v) })
	n.Formats = concatDistinct(n.Formats, part.Formats)
	n.Patterns = concatDistinct(n.Patterns, part.Patterns)
	n.Bounds = concatDistinct(n.Bounds, part.Bounds)

	n.setProperties(m.joinAll(n.Properties, part.Properties))
	n.Required = concatDistinct(n.Required, part.Required)
	n.ByPattern = m.joinAll(n.ByPattern, part.ByPattern)
	n.Additional = m.join(n.Additional, part.Additional)
	n.Keys = m.join(n.Keys, part.Keys)

	if n.Tuple == nil {
		n.Tuple = part.Tuple
	}
	n.Items = m.join(n.Items, part.Items)
	n.Contains = m.join(n.Contains, part.Contains)

	n.Unions = distinct(slices.Concat(n.Unions, part.Unions), func(u Union) *Node { return u.Variants[0] })
	n.Conditions = concatDistinct(n.Conditions, part.Conditions)
	n.Not = concatDistinct(n.Not, part.Not)
}

// size counts what merging a node has to copy.
func (n *Node) size() int {
	values := len(n.Types) + len(n.Enum) + len(n.Formats) + len(n.Patterns) + len(n.Bounds)
	members := len(n.Properties) + len(n.Required) + len(n.ByPattern) + len(n.Tuple)
	rules := len(n.Unions) + len(n.Conditions) + len(n.Not)
	return 1 + values + members + rules
}

// commonTypes intersects two lists of types, where every integer is a number.
func commonTypes(a, b []string) []string {
	withInteger := func(types, other []string) []string {
		if slices.Contains(types, "number") && !slices.Contains(other, "number") && slices.Contains(other, "integer") {
			return concatDistinct(types, []string{"integer"})
		}
		return types
	}
	return intersect(withInteger(a, b), withInteger(b, a), func(t string) string { return t })
}

// join returns the node that demands both a and b.
func (m *merger) join(a, b *Node) *Node {
	if a == nil || b == nil || a == b {
		return cmp.Or(a, b)
	}
	pair := [2]*Node{a, b}
	if m.joined[pair] == nil {
		m.joined[pair] = &Node{Shape: maphash.Comparable(seed, pair) | 1, parts: pair[:]}
		m.queue = append(m.queue, m.joined[pair])
	}
	return m.joined[pair]
}

func (m *merger) joinAll(a, b []Property) []Property {
	all := slices.Clone(a)
	at := make(map[string]int, len(a))
	for i, p := range a {
		at[p.Name] = i
	}
	for _, p := range b {
		if i, both := at[p.Name]; both {
			all[i].Node = m.join(all[i].Node, p.Node)
		} else {
			all = append(all, p)
		}
	}
	return all
}

func concatDistinct[T comparable](a, b []T) []T {
	return distinct(slices.Concat(a, b), func(item T) T { return item })
}

func distinct[T any, K comparable](items []T, key func(T) K) []T {
	seen := make(map[K]bool, len(items))
	return slices.DeleteFunc(items, func(item T) bool {
		repeated := seen[key(item)]
		seen[key(item)] = true
		return repeated
	})
}

// intersect takes an empty list for no restriction. Lists with nothing in common
// contradict each other, and are joined, since either may be the one that the server follows.
func intersect[T any](a, b []T, key func(T) string) []T {
	inB := make(map[string]bool, len(b))
	for _, item := range b {
		inB[key(item)] = true
	}
	both := slices.DeleteFunc(slices.Clone(a), func(item T) bool { return !inB[key(item)] })
	if len(both) > 0 {
		return both
	}
	return slices.Concat(a, b)
}
