package guards

import (
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"
)

const (
	// maxBranches bounds the globs that a regular expression is spelt out as. One with more counts as matching all.
	maxBranches = 512

	// maxClassSize is the largest character class that is spelt out.
	maxClassSize = 32

	// anchor stands for ^ in a branch.
	anchor = "\x00"
)

// matchedBy returns the servers that could have a tool which a hook's matcher
// selects. A matcher is a list of names or an unanchored regular expression, so
// "delete" is part of a name that any server's tool could have.
func (r *reader) matchedBy(matcher string) []*server {
	parts := []string{matcher}
	if !strings.ContainsAny(matcher, "{[(") { // in which a comma separates nothing
		parts = strings.Split(strings.ReplaceAll(strings.Trim(matcher, ", "), ",", "|"), "|")
	}
	var globs []string
	for _, part := range parts {
		part = strings.TrimSpace(part)
		if name, _, _ := strings.Cut(part, "("); r.dialect.isOwnTool(name) && !strings.Contains(part, "|") {
			continue
		}
		for _, branch := range branchesOf(part) {
			globs = append(globs, r.dialect.anchored(branch))
		}
	}
	return r.where(func(s *server) bool {
		return slices.ContainsFunc(globs, func(glob string) bool { return len(s.toolGlobs(glob)) > 0 })
	})
}

// anchored returns a glob over whole names of tools for one branch of a matcher.
// It is "" for a branch that is plainly about the host's own tools.
func (d *Dialect) anchored(branch string) string {
	branch, isAnchored := strings.CutPrefix(branch, anchor)
	branch = strings.ReplaceAll(branch, anchor, "")
	switch marker := d.marker(); {
	case head(branch) == "@mcp": // Kiro's word for all servers' tools
		return "*"
	case marker != "" && (isAnchored || strings.HasPrefix(branch, marker)):
		return branch + "*"
	case d.startsOwnTool(head(branch)):
		return ""
	}
	return "*"
}

// marker returns how the names of all servers' tools start in the host, or "" if they have nothing in common.
func (d *Dialect) marker() string {
	marker, _, _ := strings.Cut(d.prefixes[0], "%s")
	return marker
}

// isOwnTool reports whether a whole name is that of a tool built into the host.
func (d *Dialect) isOwnTool(name string) bool {
	notLetter := func(c rune) bool { return !unicode.IsLetter(c) }
	isCapitalized := name != "" && unicode.IsUpper(rune(name[0])) && !strings.ContainsFunc(name, notLetter)
	return slices.Contains(d.ownTools, name) || d.capitalizesOwnTools && isCapitalized
}

// startsOwnTool reports whether a text is one of the host's tools or, like "Notebook", a family of them.
func (d *Dialect) startsOwnTool(text string) bool {
	isFamily := len(text) >= len("Web") && unicode.IsUpper(rune(text[0]))
	return slices.ContainsFunc(d.ownTools, func(tool string) bool {
		return tool == text || isFamily && strings.HasPrefix(tool, text)
	})
}

// branchesOf spells a regular expression out as globs, which together match at least what it does.
func branchesOf(expression string) []string {
	parsed, err := syntax.Parse(expression, syntax.Perl)
	if err != nil { // such as a look-ahead, which only the host's engine has
		return []string{"*"}
	}
	return branches(parsed)
}

func branches(re *syntax.Regexp) []string {
	var all []string
	switch re.Op {
	case syntax.OpLiteral:
		all = []string{string(re.Rune)}
		if re.Flags&syntax.FoldCase != 0 {
			all = []string{strings.Repeat("?", len(all[0]))}
		}
	case syntax.OpCharClass:
		all = classMembers(re.Rune)
	case syntax.OpBeginText, syntax.OpBeginLine:
		all = []string{anchor}
	case syntax.OpEmptyMatch, syntax.OpEndText, syntax.OpEndLine, syntax.OpWordBoundary, syntax.OpNoWordBoundary:
		all = []string{""}
	case syntax.OpQuest:
		all = append(branches(re.Sub[0]), "")
	case syntax.OpCapture, syntax.OpAlternate:
		for _, sub := range re.Sub {
			all = append(all, branches(sub)...)
		}
	case syntax.OpConcat:
		all = []string{""}
		for _, sub := range re.Sub {
			all = joinEach(all, branches(sub))
		}
	}
	if all == nil || len(all) > maxBranches {
		return []string{"*"}
	}
	return all
}

// classMembers lists the characters of a class, given as pairs of bounds. It returns nil for a large one.
func classMembers(ranges []rune) []string {
	var members []string
	for bounds := range slices.Chunk(ranges, 2) {
		for c := bounds[0]; c <= bounds[1]; c++ {
			if len(members) == maxClassSize {
				return nil
			}
			members = append(members, string(c))
		}
	}
	return members
}

// joinEach returns each start followed by each end.
func joinEach(starts, ends []string) []string {
	if len(starts)*len(ends) > maxBranches {
		ends = []string{"*"}
	}
	var joined []string
	for _, start := range starts {
		for _, end := range ends {
			joined = append(joined, start+end)
		}
	}
	return joined
}
