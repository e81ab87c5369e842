package guards

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/phi/phi/cli/internal/hosts/hostfile"
	"github.com/phi/phi/testdata/seeded"
)

var (
	anyGlob = rapid.StringMatching(`[ab*?]{1,4}`)
	anyName = rapid.StringMatching(`[ab]{1,4}`)
)

func reference(glob, text string) bool {
	matched, _ := path.Match(glob, text)
	return matched
}

func TestGlobsAgreeWithPathMatch(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		glob := anyGlob.Draw(t, "glob")
		other := anyGlob.Draw(t, "other")
		prefix := anyName.Draw(t, "prefix")
		name := anyName.Draw(t, "name")
		if matches(glob, name) != reference(glob, name) {
			t.Fatal("matches")
		}
		byRemainder := slices.ContainsFunc(remainders(glob, prefix), func(g string) bool { return reference(g, name) })
		if byRemainder != reference(glob, prefix+name) {
			t.Fatal("remainders")
		}
		if reference(glob, name) && reference(other, name) && !overlap(glob, other) {
			t.Fatal("overlap")
		}
		if covers(glob, other) && reference(other, name) && !reference(glob, name) {
			t.Fatal("covers")
		}
	})
}

func TestAMatcherThatSelectsAToolHoldsItsServer(t *testing.T) {
	pieces := []string{"mcp__", "a", "b", "__", "_", ".*", ".", "^", "$", "|", "(a|b)", "[ab]+", "a?", `\w`, "(mcp|x)"}
	r := newReader(ClaudeCode, hostfile.Places{}, []Server{{Name: "ab"}})
	seeded.Check(t, func(t *rapid.T) {
		matcher := ""
		for _, piece := range rapid.SliceOfN(rapid.SampledFrom(pieces), 1, 5).Draw(t, "pieces") {
			matcher += piece
		}
		tool := "mcp__ab__" + anyName.Draw(t, "tool")
		if regexp.MustCompile(matcher).MatchString(tool) && len(r.matchedBy(matcher)) == 0 {
			t.Fatalf("%q selects %s", matcher, tool)
		}
	})
}

// Unless the server is held, phi's rules decide on each tool as the host's do.
func TestCarriedRulesDecideAsTheHostsDo(t *testing.T) {
	anyRule := rapid.Custom(func(t *rapid.T) hostRule {
		return hostRule{
			list:     rapid.SampledFrom([]string{Allow, Ask, Deny}).Draw(t, "list"),
			pattern:  "s_" + rapid.SampledFrom([]string{"*", "a", "ab", "b", "a*", "*b"}).Draw(t, "tools"),
			priority: rapid.IntRange(0, 3).Draw(t, "priority"),
			setting:  new(hostfile.Node),
		}
	})
	seeded.Check(t, func(t *rapid.T) {
		s := OpenCode.newServer(Server{Name: "s"})
		for _, rule := range rapid.SliceOfN(anyRule, 1, 4).Draw(t, "rules") {
			s.take(rule)
		}
		s.settle()
		if len(s.Holds) > 0 {
			return
		}
		for _, tool := range []string{"a", "ab", "b", "bb", "c"} {
			host := cmp.Or(s.deciding(tool).list, Allow)
			if phi := decisionInPhi(s.Verdict, tool); host != phi {
				t.Fatalf("%s: the host says %q, and phi %q by %+v", tool, host, phi, s.Verdict)
			}
		}
	})
}

// decisionInPhi follows the order in docs/permissions.md.
func decisionInPhi(v Verdict, tool string) string {
	name := RuleText("s", tool)
	has := func(list string, exactly bool) bool {
		return slices.ContainsFunc(v.Rules, func(rule Rule) bool {
			return rule.List == list && reference(rule.Rule, name) && (!exactly || rule.Rule == name)
		})
	}
	isOffered := v.Only == nil || slices.ContainsFunc(v.Only, func(glob string) bool { return reference(glob, tool) })
	switch {
	case has(Deny, false) || !isOffered:
		return Deny
	case !has(Allow, true) && has(Ask, false):
		return Ask
	}
	return Allow
}
