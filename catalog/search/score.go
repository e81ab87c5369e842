package search

const (
	saturation = 2.0 // BM25's k1
	// nameBonus is what a tool gains if the query has all the words of its name.
	nameBonus = 0.25
	// deprecatedShare is what a deprecated tool keeps of its score.
	deprecatedShare = 0.6
)

// scores are the standings of a corpus's tools, numbered through, and of its servers.
type scores struct {
	tools   []tally
	servers []tally
}

// A tally is one tool's or server's standing in a search.
type tally struct {
	score float64
	named float64 // how much of its name the query has

	lastWord  *word // the last that counted, and for how much
	wordScore float64
}

func (c *Corpus) score(words []*word) scores {
	s := scores{tools: make([]tally, c.size), servers: make([]tally, len(c.indexes))}
	for _, w := range words {
		for _, r := range w.readings {
			c.count(s, w, r)
		}
	}
	for i, t := range s.tools {
		s.tools[i].score *= 1 + nameBonus*t.named*t.named
	}
	for i, ix := range c.indexes {
		ix.demoteDeprecated(s.tools[c.starts[i]:])
	}
	return s
}

// demoteDeprecated makes each deprecated tool give way, and gives its standing to its successor.
func (ix *Index) demoteDeprecated(tools []tally) {
	for i, tool := range ix.tools {
		if tool.deprecation == "" {
			continue
		}
		if successor, found := ix.successors[i]; found && tools[successor].score < tools[i].score {
			tools[successor] = tools[i]
		}
		tools[i].score *= deprecatedShare
	}
}

// count adds one reading of a word to the tools that have its term.
func (c *Corpus) count(s scores, w *word, r reading) {
	for _, in := range c.terms[r.term] {
		for _, p := range in.postings {
			frequency := float64(p.frequency)
			score := r.trust * r.weight * frequency * (saturation + 1) / (frequency + saturation)
			s.servers[in.index].add(w, score)

			tool := &s.tools[c.starts[in.index]+int(p.tool)]
			tool.add(w, score)
			tool.named = min(1, tool.named+r.trust*float64(p.ofName))
		}
	}
}

// add counts only the best of a word's readings, so that synonyms do not pile up.
func (t *tally) add(w *word, score float64) {
	if t.lastWord != w {
		t.lastWord = w
		t.wordScore = 0
	}
	if score > t.wordScore {
		t.score += score - t.wordScore
		t.wordScore = score
	}
}
