package args

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/phi/phi/catalog/rawjson"
	"github.com/phi/phi/catalog/search"
	"github.com/phi/phi/summarize/schema"
)

const (
	// maxListed is the number of allowed values up to which a fault lists them all.
	maxListed = 12
	// maxSuggestions bounds the faults that get a "Did you mean", which compares with every allowed value.
	maxSuggestions = 5
)

// A Fault is one thing wrong with the arguments.
type Fault struct {
	Path    string // such as "edits[0].oldText", or "" for the arguments as a whole
	Problem string
}

func (f Fault) String() string { return cmp.Or(f.Path, "args") + ": " + f.Problem }

// A problem is a fault as the checker finds it. Most are found in variants of a
// union that were not meant, so what is costly to word is worded only at the end.
type problem struct {
	path  string
	depth int // the steps in path
	text  string

	// A mismatch has these in place of text.
	got    json.RawMessage
	wanted []*schema.Node // by their enums, or else their types
}

// describe words problems, each once.
func describe(problems []problem) []Fault {
	var faults []Fault
	seen := map[Fault]bool{}
	for i, p := range problems {
		fault := p.fault(i < maxSuggestions)
		if !seen[fault] {
			seen[fault] = true
			faults = append(faults, fault)
		}
	}
	return faults
}

func (p problem) fault(suggest bool) Fault {
	if p.wanted == nil {
		return Fault{Path: p.path, Problem: p.text}
	}
	return Fault{Path: p.path, Problem: p.mismatch(suggest)}
}

func (p problem) mismatch(suggest bool) string {
	var allowed []string
	values := 0
	for _, n := range p.wanted {
		values += len(n.Enum)
		for _, value := range n.Enum[:min(len(n.Enum), maxListed)] {
			allowed = appendNew(allowed, string(value))
		}
		if n.Enum == nil {
			allowed = appendNew(allowed, n.Types...)
		}
	}
	if values == 0 {
		return "must be " + strings.Join(allowed, " or ") + ", not " + rawjson.KindOf(p.got)
	}
	if values <= maxListed || len(allowed) < maxListed {
		return "must be " + strings.Join(allowed, " or ")
	}
	text := fmt.Sprintf("must be one of %d values, such as %s.", values, strings.Join(allowed[:5], ", "))
	if suggest {
		text += p.nearestValues()
	}
	return text
}

// appendNew adds the texts that list lacks, until it is longer than a fault would show.
func appendNew(list []string, texts ...string) []string {
	for _, text := range texts {
		if len(list) <= 2*maxListed && !slices.Contains(list, text) {
			list = append(list, text)
		}
	}
	return list
}

func (p problem) nearestValues() string {
	var values []string
	for _, n := range p.wanted {
		for _, value := range n.Enum {
			values = append(values, string(value))
		}
	}
	typed, _ := rawjson.Unquote(p.got)
	return search.Suggest(string(typed), values)
}
