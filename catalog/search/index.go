package search

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/phi/phi/summarize/schema"
)

// The parts of a definition that a term can stand in.
const (
	inName = iota
	inServer
	inLead // the description's first sentence, and the title
	inProse
	inParameter
	inEnum
	inParameterProse
	partCount
)

// partWeights say what a term counts for in each part, how many terms that part usually has, and
// how much a longer part thins them out (BM25's b). Fixed lengths, in place of a corpus's
// averages, keep one server's index independent of the others.
var partWeights = [partCount]struct{ weight, usualLength, damping float32 }{
	inName:           {weight: 3.5, usualLength: 3, damping: 0.4},
	inServer:         {weight: 1.5, usualLength: 3, damping: 0.3},
	inLead:           {weight: 1.6, usualLength: 9, damping: 0.5},
	inProse:          {weight: 0.7, usualLength: 30, damping: 0.75},
	inParameter:      {weight: 0.5, usualLength: 8, damping: 0.75},
	inEnum:           {weight: 0.7, usualLength: 10, damping: 0.6},
	inParameterProse: {weight: 0.3, usualLength: 30, damping: 0.75},
}

// An Index holds one server's tools, ready to be searched. It is never changed once made.
type Index struct {
	Server string

	normalServer string
	tools        []indexedTool
	postings     map[string][]posting // by term
	spellings    []knownWord
	successors   map[int]int // for a deprecated tool, the one that it says to use
}

type indexedTool struct {
	name        string
	normalName  string
	deprecation string // the prose that says so, if it is deprecated
}

// A posting says how one tool has a term.
type posting struct {
	tool      int32
	frequency float32 // weighted over the parts
	ofName    float32 // the share of the name that the term is
}

// NewIndex indexes a server, given the user's description of it and its tools' definitions.
func NewIndex(server, description string, definitions []json.RawMessage) *Index {
	ix := &Index{Server: server, normalServer: schema.NormalizeName(server), postings: map[string][]posting{}}
	words := newAnalyzer()
	decoder := new(jsontext.Decoder)
	names := make([][]string, len(definitions))
	for i, definition := range definitions {
		r := reader{analyzer: words, in: decoder}
		r.add(inServer, server+" "+description)
		r.definition(definition)
		ix.tools = append(ix.tools, r.tool)
		names[i] = r.terms[inName]
		for part, terms := range r.terms {
			ix.post(int32(i), part, terms)
		}
	}
	ix.shareOutNames(names)
	ix.findSuccessors()
	ix.spellings = slices.Collect(maps.Values(words.stems))
	return ix
}

func (ix *Index) post(tool int32, part int, terms []string) {
	w := partWeights[part]
	each := w.weight / (1 - w.damping + w.damping*float32(len(terms))/w.usualLength)
	for _, term := range terms {
		list := ix.postings[term]
		if len(list) == 0 || list[len(list)-1].tool != tool {
			list = append(list, posting{tool: tool})
			ix.postings[term] = list
		}
		list[len(list)-1].frequency += each
	}
}

// shareOutNames gives each term of a tool's name its share of it. A term that all the server's
// names have, such as the prefix in browser_click, tells none of them apart and gets no share.
func (ix *Index) shareOutNames(names [][]string) {
	const fewestWithAPrefix = 5 // a word that fewer names share is as likely their subject
	having := map[string]int{}
	for _, terms := range names {
		for _, term := range terms {
			having[term]++
		}
	}
	for tool, terms := range names {
		terms = slices.DeleteFunc(terms, func(term string) bool {
			return having[term] >= max(len(names), fewestWithAPrefix)
		})
		for _, term := range terms {
			list := ix.postings[term]
			at, _ := slices.BinarySearchFunc(list, tool, func(p posting, tool int) int { return int(p.tool) - tool })
			list[at].ofName += 1 / float32(len(terms))
		}
	}
}

// findSuccessors takes the first other tool that a deprecated one names for its successor.
func (ix *Index) findSuccessors() {
	current := map[string]int{}
	for i, tool := range ix.tools {
		isPlainWord := tool.name == tool.normalName // it could stand in any sentence
		if tool.deprecation == "" && !isPlainWord {
			current[tool.name] = i
		}
	}
	ix.successors = map[int]int{}
	endsName := func(r rune) bool { return !isWordPart(r) && r != '_' && r != '-' }
	for i, tool := range ix.tools {
		for name := range strings.FieldsFuncSeq(tool.deprecation, endsName) {
			if successor, found := current[name]; found {
				ix.successors[i] = successor
				break
			}
		}
	}
}
