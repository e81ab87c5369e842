package jq

import (
	"slices"

	"github.com/itchyny/gojq"
)

// ReadsKey reports whether a filter looks up key in its own input, as .key,
// [.key[].name] and {n: (.key | length)} do, and .[] | .key does not.
func ReadsKey(program, key string) bool {
	query, err := parse(program)
	return err == nil && keyFinder(key).inQuery(query)
}

// A keyFinder follows the parts of a filter that get the filter's own input.
type keyFinder string

func (k keyFinder) inAny(queries ...*gojq.Query) bool { return slices.ContainsFunc(queries, k.inQuery) }

func (k keyFinder) inQuery(q *gojq.Query) bool {
	switch {
	case q == nil:
		return false
	case q.Term != nil:
		return k.inTerm(q.Term)
	case q.Op == gojq.OpModify:
		return k.inQuery(q.Left)
	case q.Op != gojq.OpPipe:
		return k.inAny(q.Left, q.Right)
	}
	// After "… as $name |" or ". |", the input is still the same.
	keepsInput := len(q.Patterns) > 0 || q.Left.String() == "."
	return k.inQuery(q.Left) || keepsInput && k.inQuery(q.Right)
}

func (k keyFinder) inTerm(t *gojq.Term) bool {
	switch t.Type {
	case gojq.TermTypeIndex:
		return k.isIndex(t.Index)
	case gojq.TermTypeIdentity:
		return len(t.SuffixList) > 0 && k.isIndex(t.SuffixList[0].Index)
	case gojq.TermTypeQuery:
		return k.inQuery(t.Query)
	case gojq.TermTypeArray:
		return k.inQuery(t.Array.Query)
	case gojq.TermTypeObject:
		return slices.ContainsFunc(t.Object.KeyVals, k.inMember)
	case gojq.TermTypeString, gojq.TermTypeFormat:
		return t.Str != nil && k.inAny(t.Str.Queries...)
	case gojq.TermTypeUnary:
		return k.inTerm(t.Unary.Term)
	case gojq.TermTypeIf:
		return k.inAny(t.If.Cond, t.If.Then, t.If.Else)
	case gojq.TermTypeTry:
		return k.inQuery(t.Try.Body)
	case gojq.TermTypeReduce:
		return k.inAny(t.Reduce.Query, t.Reduce.Start)
	case gojq.TermTypeForeach:
		return k.inAny(t.Foreach.Query, t.Foreach.Start)
	case gojq.TermTypeLabel:
		return k.inQuery(t.Label.Body)
	case gojq.TermTypeFunc:
		return k.inCall(t.Func)
	}
	return false
}

// inCall looks into the built-ins that give an argument their own input, which map and sort_by do not.
func (k keyFinder) inCall(f *gojq.Func) bool {
	switch f.Name {
	case "first", "last", "limit", "nth", "isempty", "add", "select", "del", "pick", "path":
		return k.inAny(f.Args...)
	case "any", "all":
		return len(f.Args) == 2 && k.inQuery(f.Args[0])
	}
	return false
}

func (k keyFinder) inMember(member *gojq.ObjectKeyVal) bool {
	if member.Val == nil { // {key} is short for {key: .key}
		return member.Key == string(k) || k.isString(member.KeyString)
	}
	return k.inAny(member.KeyQuery, member.Val)
}

// isIndex recognises .key, ."key" and .["key"].
func (k keyFinder) isIndex(index *gojq.Index) bool {
	switch {
	case index == nil:
		return false
	case index.Start != nil && index.Start.Term != nil:
		return k.isString(index.Start.Term.Str)
	}
	return index.Name == string(k) || k.isString(index.Str)
}

func (k keyFinder) isString(s *gojq.String) bool { return s != nil && s.Str == string(k) }
