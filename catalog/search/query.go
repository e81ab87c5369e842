package search

import (
	"math"
	"regexp"
	"slices"
	"sync"
)

// These bound the work that one query can ask for.
const (
	maxQueryBytes = 4000
	maxWords      = 100
)

// How far a term is trusted to be what a word meant. The word's own term has 1.
const (
	compoundTrust   = 0.8
	correctionTrust = 0.75
	synonymTrust    = 0.7
	// realWordTrust is for correcting a word that no tool has, but that the table of synonyms knows.
	realWordTrust = 0.5
)

// A word is one term of a query, with all the terms that it may stand for.
type word struct {
	term     string
	spelling string
	repeats  int

	weight   float64 // by its rarity, and how often the query repeats it
	readings []reading
}

// A reading is a term of the corpus that a word may stand for.
type reading struct {
	term   string
	trust  float64
	weight float64
}

// A valueKind is something that a query may quote, and the words by which a tool would know it.
type valueKind struct {
	pattern *regexp.Regexp
	words   string
}

var valueKinds = sync.OnceValue(func() []valueKind {
	const (
		quote = "\"'`"
		url   = `\bhttps?://(?:www\.)?(?:[\w-]+\.)*?([\w-]+)\.\w+(?:[/:?]\S*|\s|$)`
		root  = `(?:^|\s)[` + quote + `]?(?:~|\.\.?|[A-Z]:)?[/\\]`
		path  = root + `[^\s/]\S*?(?:\.(\w{1,5}))?[` + quote + `.,;?]*(?:\s|$)`
		email = `(?:^|\s)[\w.+-]+@[\w-]+\.[\w.]+`
	)
	return []valueKind{
		{pattern: regexp.MustCompile(url), words: "url $1 "},    // with the site's name
		{pattern: regexp.MustCompile(path), words: " file $1 "}, // with the extension
		{pattern: regexp.MustCompile(email), words: " email"},
	}
})

// generalize replaces paths and addresses by their kind, since the words inside them say nothing of the tool.
func generalize(query string) string {
	for _, kind := range valueKinds() {
		query = kind.pattern.ReplaceAllString(query, kind.words)
	}
	return query
}

// readQuery returns a query's distinct words, each with its readings.
func (c *Corpus) readQuery(query string) []*word {
	var words []*word
	byTerm := map[string]*word{}
	query = generalize(query[:min(len(query), maxQueryBytes)])
	newAnalyzer().terms(query, func(term, spelling string) {
		if w := byTerm[term]; w != nil {
			w.repeats++
		} else if len(words) < maxWords {
			byTerm[term] = &word{term: term, spelling: spelling}
			words = append(words, byTerm[term])
		}
	})
	for _, w := range words {
		c.addReadings(w)
	}
	for i := 1; i < len(words); i++ {
		compound := stem(words[i-1].spelling + words[i].spelling)
		if byTerm[compound] == nil {
			c.addCompound(compound, words[i-1], words[i])
		}
	}
	return words
}

func (c *Corpus) addReadings(w *word) {
	emphasis := 1 + 0.5*math.Log(float64(1+w.repeats))
	w.weight = emphasis * c.rarity(w.term)
	add := func(term string, trust float64) {
		if c.frequency(term) > 0 {
			// A rare stand-in must not outweigh the word that was asked for.
			weight := min(emphasis*c.rarity(term), w.weight)
			w.readings = append(w.readings, reading{term: term, trust: trust, weight: weight})
		}
	}
	add(w.term, 1)
	for _, synonym := range synonyms()[w.term] {
		add(synonym, synonymTrust)
	}
	if c.frequency(w.term) > 0 {
		return
	}
	trust := correctionTrust
	if synonyms()[w.term] != nil {
		trust = realWordTrust
	}
	for _, correction := range c.corrections(w.term, w.spelling) {
		add(correction, trust)
	}
}

// addCompound reads two neighbours as one word, and as that word's synonyms:
// "key vault" may be written "keyvault", and a "web page" is what a "url" leads to.
func (c *Corpus) addCompound(compound string, parts ...*word) {
	for _, w := range parts {
		if c.frequency(compound) > 0 {
			w.readings = append(w.readings, reading{term: compound, trust: compoundTrust, weight: c.rarity(compound)})
		}
		for _, synonym := range synonyms()[compound] {
			isAPart := slices.ContainsFunc(parts, func(part *word) bool { return part.term == synonym })
			if c.frequency(synonym) > 0 && !isAPart {
				weight := min(c.rarity(synonym), w.weight)
				w.readings = append(w.readings, reading{term: synonym, trust: synonymTrust, weight: weight})
			}
		}
	}
}
