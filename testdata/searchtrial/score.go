package main

import (
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/phi/phi/testdata/corpus"
)

// isRight reports whether the turns end in one of the request's right calls.
func (r request) isRight(turns []turn) bool {
	if len(turns) == 0 || turns[len(turns)-1].Sent == nil {
		return false
	}
	return slices.ContainsFunc(r.Right, turns[len(turns)-1].Sent.matches)
}

func (c call) matches(label call) bool {
	var got, want any
	if json.Unmarshal(c.Args, &got) != nil || json.Unmarshal(label.Args, &want) != nil {
		return false
	}
	return c.Tool == label.Tool && holds(got, want)
}

// holds reports whether got has all that a label asks for. An object may have more members and
// an array more items. A label's string that starts with "~" need only be part of the value.
func holds(got, want any) bool {
	switch want := want.(type) {
	case map[string]any:
		members, _ := got.(map[string]any)
		for name, value := range want {
			if !holds(members[name], value) {
				return false
			}
		}
		return true
	case []any:
		items, _ := got.([]any)
		isMissing := func(wanted any) bool {
			return !slices.ContainsFunc(items, func(item any) bool { return holds(item, wanted) })
		}
		return !slices.ContainsFunc(want, isMissing)
	case string:
		if part, loose := strings.CutPrefix(want, "~"); loose {
			return strings.Contains(strings.ToLower(fmt.Sprint(got)), strings.ToLower(part))
		}
	}
	return got == want
}

func (t *trial) score(out io.Writer) error {
	var right, inTwoTurns, allTurns, read, written int
	var text string
	for i, r := range t.requests {
		turns, err := t.turns(i + 1)
		if err != nil {
			return err
		}
		allTurns += len(turns)
		for _, turn := range turns {
			read += corpus.Tokens(turn.Answer)
			written += corpus.Tokens(turn.Tool + turn.Arguments)
		}
		switch {
		case !r.isRight(turns):
			text += fmt.Sprintf("%d: no right call\n", i+1)
		case len(turns) > 2:
			right++
			text += fmt.Sprintf("%d: %d turns\n", i+1, len(turns))
		default:
			right++
			inTwoTurns++
		}
	}
	n := len(t.requests)
	text += fmt.Sprintf("Of %d requests, %d end in a right call, and %d within two turns.\n", n, right, inTwoTurns)
	text += fmt.Sprintf("A request takes %.2f turns, %d tokens read and %d written.\n",
		float64(allTurns)/float64(n), read/n, written/n)
	_, err := io.WriteString(out, text)
	return err
}

func (t *trial) transcript(out io.Writer) error {
	var text strings.Builder
	for i, r := range t.requests {
		turns, err := t.turns(i + 1)
		if err != nil {
			return err
		}
		fmt.Fprintf(&text, "## %d. %s\n", i+1, r.Text)
		for _, turn := range turns {
			fmt.Fprintf(&text, "> %s %s\n%s\n", turn.Tool, turn.Arguments, turn.Answer)
		}
		if !r.isRight(turns) {
			fmt.Fprintf(&text, "Expected: %s %s\n", r.Right[0].Tool, r.Right[0].Args)
		}
	}
	_, err := io.WriteString(out, text.String())
	return err
}
