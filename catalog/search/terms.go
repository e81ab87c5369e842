package search

import (
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/blevesearch/snowballstem"
	"github.com/blevesearch/snowballstem/english"
	"golang.org/x/text/unicode/norm"
)

// maxWordLength leaves out hashes, keys and the like.
const maxWordLength = 40

const stopWordList = `a an the and or but if then than so of to in on at by for from with into as is are was were be
	been being am do does did have has had i we you he she it they them us our your his her its their this that these
	those there here what which whom whose how why can could will would shall should may might must not no please also
	just very some any each such about s t e g etc m ve ll re d want need like help let tell give`

var stopWords = sync.OnceValue(func() map[string]bool {
	stop := map[string]bool{}
	for word := range strings.FieldsSeq(stopWordList) {
		stop[word] = true
	}
	return stop
})

// An analyzer turns text into terms. It remembers stems, which cost the most.
type analyzer struct {
	stems map[string]knownWord
	lower []byte
}

// A knownWord is a word in lower case, and its term: "" for a stop word.
type knownWord struct {
	text, term string
	letterSet  uint32
}

func newAnalyzer() *analyzer { return &analyzer{stems: map[string]knownWord{}} }

func stem(word string) string {
	env := snowballstem.NewEnv(word)
	english.Stem(env)
	return env.Current()
}

// isUnspaced reports whether r is of a script that puts no spaces between words.
func isUnspaced(r rune) bool {
	if r < 0xE00 { // where Thai, the first of them, begins
		return false
	}
	return r == 'ー' || unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai)
}

func isWordPart(r rune) bool {
	return (unicode.IsLetter(r) || unicode.IsDigit(r) || r > 0x2FF && unicode.IsMark(r)) && !isUnspaced(r)
}

// terms emits the stems of text's words, with identifiers taken apart, and
// the pairs of characters in scripts that have no spaces.
func (a *analyzer) terms(text string, emit func(term, spelling string)) {
	text = norm.NFKC.String(text)
	for text != "" {
		r, size := utf8.DecodeRuneInString(text)
		switch {
		case isUnspaced(r):
			size = prefixLength(text, isUnspaced)
			pairs(text[:size], emit)
		case isWordPart(r):
			size = prefixLength(text, isWordPart)
			a.identifier(text[:size], emit)
		}
		text = text[size:]
	}
}

func prefixLength(text string, in func(rune) bool) int {
	if end := strings.IndexFunc(text, func(r rune) bool { return !in(r) }); end >= 0 {
		return end
	}
	return len(text)
}

// pairs emits each two neighbouring characters, or a lone one by itself.
func pairs(run string, emit func(term, spelling string)) {
	for rest := run; rest != ""; {
		_, first := utf8.DecodeRuneInString(rest)
		_, second := utf8.DecodeRuneInString(rest[first:])
		if second > 0 || rest == run {
			emit(rest[:first+second], rest[:first+second])
		}
		rest = rest[first:]
	}
}

// identifier emits "getHTTPStatus" as get, http and status; and a word of two
// parts whole as well, since "GitHub" is asked for as "github".
func (a *analyzer) identifier(word string, emit func(term, spelling string)) {
	upper := func(i int) bool { return word[i] >= 'A' && word[i] <= 'Z' }
	lower := func(i int) bool { return i < len(word) && word[i] >= 'a' && word[i] <= 'z' }
	start := 0
	parts := 1
	for i := 1; i < len(word); i++ {
		followsAcronym := upper(i-1) && lower(i+1) && word[i+1:] != "s" // "URLs" is one word
		if upper(i) && (lower(i-1) || followsAcronym) {
			a.word(word[start:i], emit)
			start = i
			parts++
		}
	}
	a.word(word[start:], emit)
	if parts == 2 {
		a.word(word, emit)
	}
}

func (a *analyzer) word(word string, emit func(term, spelling string)) {
	if len(word) > maxWordLength {
		return
	}
	a.lower = a.lower[:0]
	for _, r := range word {
		a.lower = utf8.AppendRune(a.lower, unicode.ToLower(r))
	}
	known, ok := a.stems[string(a.lower)]
	if !ok {
		known.text = string(a.lower)
		if !stopWords()[known.text] {
			known.term = stem(known.text)
			known.letterSet = letterSet(known.text)
		}
		a.stems[known.text] = known
	}
	if known.term != "" {
		emit(known.term, known.text)
	}
}
