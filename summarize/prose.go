package summarize

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/phi/phi/summarize/schema"
)

// flatten puts text on one line.
func flatten(text string) string { return strings.Join(sentences(text), " ") }

// shorten keeps the first sentences that fit in limit, and some room beyond it
// for later ones that warn. It marks what it leaves out.
func shorten(text string, limit int) string {
	list := sentences(text)
	flat := strings.Join(list, " ")
	switch {
	case len(flat) <= limit+limit/3: // a fold must save more than it costs
		return flat
	case limit == 0:
		return "…"
	case len(list[0]) > 2*limit:
		return clip(list[0], limit)
	}
	kept := list[0]
	size := len(kept)
	inFold := false
	for _, sentence := range list[1:] {
		fits := !inFold && size+len(sentence) <= limit
		fitsAsWarning := size+len(sentence) <= limit+limit/2 && warns(sentence)
		if fits || fitsAsWarning {
			kept += " " + sentence
			size += len(sentence)
			inFold = false
		} else if !inFold {
			kept = strings.TrimRight(kept, ".;") + "…"
			inFold = true
		}
	}
	return kept
}

// clip cuts text that has no sentence end in reach, between words if it can.
func clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	text = text[:limit]
	if end := strings.LastIndexByte(text, ' '); end > limit/2 {
		text = text[:end]
	}
	return strings.TrimRight(strings.ToValidUTF8(text, ""), ",;") + "…"
}

var warnings = []string{
	"must", "required", "important", "critical", "never", "do not", "cannot", "mutually", "format:", "必须",
}

func warns(sentence string) bool {
	sentence = strings.ToLower(sentence)
	return slices.ContainsFunc(warnings, func(word string) bool { return strings.Contains(sentence, word) })
}

// breakAfterWideStops ends a line at the stops of Chinese and Japanese, which no space follows.
var breakAfterWideStops = strings.NewReplacer("。", "。\n", "！", "！\n", "？", "？\n")

// sentences splits prose, with its white space and control characters reduced to single spaces.
func sentences(text string) []string {
	var list, words []string
	endSentence := func() {
		if len(words) > 0 {
			list = append(list, strings.Join(words, " "))
			words = nil
		}
	}
	text = breakAfterWideStops.Replace(text)
	for line := range strings.Lines(text) {
		next := strings.FieldsFunc(line, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) })
		if len(words) > 0 && len(next) > 0 && !isWrapping(words[len(words)-1], next[0]) {
			words[len(words)-1] = punctuate(words[len(words)-1])
			endSentence()
		}
		for i, word := range next {
			words = append(words, word)
			lowerCaseFollows := i+1 < len(next) && startsLower(next[i+1])
			if endsSentence(word, len(words)) && !lowerCaseFollows {
				endSentence()
			}
		}
	}
	endSentence()
	return list
}

// punctuate ends a word with ";" where only a line break ended its sentence.
func punctuate(word string) string {
	last, _ := utf8.DecodeLastRuneInString(word)
	if unicode.IsLetter(last) || unicode.IsDigit(last) {
		return word + ";"
	}
	return word
}

// isWrapping reports whether a line break between two words leaves their sentence going on.
func isWrapping(before, after string) bool {
	leftOpen := strings.ContainsAny(before[len(before)-1:], ",:{[(")
	closes := strings.ContainsAny(after[:1], `}]"`)
	isLabel := strings.HasSuffix(after, ":")
	return leftOpen || closes || startsLower(after) && !isLabel
}

var abbreviations = []string{"e.g.", "i.e.", "vs.", "eg.", "ex."}

// endsSentence reports whether a word, the nth of its sentence, can be the last.
func endsSentence(word string, nth int) bool {
	last, _ := utf8.DecodeLastRuneInString(word)
	isNumbering := len(word) <= 3 && unicode.IsDigit(rune(word[0])) && nth <= 4
	isAbbreviation := slices.Contains(abbreviations, strings.ToLower(strings.TrimLeft(word, "(")))
	return strings.ContainsRune(".!?。！？", last) && !isNumbering && !isAbbreviation
}

func startsLower(word string) bool {
	first, _ := utf8.DecodeRuneInString(word)
	return unicode.IsLower(first)
}

// purpose returns a description's first sentence, with the second if both are short.
func purpose(description string) string {
	list := sentences(cmp.Or(mainSection(description), description))
	if len(list) == 0 {
		return ""
	}
	first := list[0]
	if len(first) < 25 && len(list) > 1 && len(list[1]) < 80 {
		first += " " + list[1]
	}
	first = strings.TrimPrefix(first, "1. ")
	first = strings.TrimPrefix(first, "- ")
	return clip(strings.TrimRight(first, ".;"), 120)
}

var purposeHeadings = []string{"purpose", "description", "summary", "overview"}

// mainSection returns the text under a heading such as "Purpose", or else the first text that is no heading.
func mainSection(description string) string {
	var section string
	ended := false
	for line := range strings.Lines(description[:min(len(description), 2000)]) {
		bare := strings.TrimSpace(line)
		isShort := len(bare) < 30
		switch {
		case isShort && slices.Contains(purposeHeadings, schema.NormalizeName(bare)):
			section = ""
			ended = false
		case strings.HasPrefix(bare, "#") || isShort && strings.HasSuffix(strings.TrimRight(bare, "*"), ":"):
			ended = strings.TrimSpace(section) != ""
		case !ended:
			section += line
		}
	}
	return strings.TrimSpace(section)
}
