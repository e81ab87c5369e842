package cli

import (
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/kballard/go-shellquote"
	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/phi/phi/catalog/config"
	"github.com/phi/phi/cli/internal/terminal"
	"github.com/phi/phi/lazypool"
	"github.com/phi/phi/logs"
)

const noServers = "No servers are configured. Add one with `phi mcp add NAME -- COMMAND`, " +
	"or bring your host's with `phi mcp import`."

// report prints a result: as JSON if that was asked for, else by printText.
func report[T any](s *session, result T, printText func()) {
	if s.Bool("json") {
		s.out.JSON(result)
		return
	}
	printText()
}

// A change is the JSON result of a command that edits one thing.
type change struct {
	Name    string `json:"name,omitzero"`
	File    string `json:"file,omitzero"`
	Changed bool   `json:"changed"`
}

// done reports a change, as JSON or in the given words.
func (s *session) done(c change, format string, args ...any) error {
	report(s, c, func() { s.out.Line(format, args...) })
	return nil
}

// textOut returns where text for a person goes: standard output, unless --json needs that for itself.
func (s *session) textOut() *terminal.Output {
	if s.Bool("json") {
		return s.err
	}
	return s.out
}

// target shows what an entry runs or reaches, with its variables unexpanded and its secrets masked.
func target(process config.Process) string {
	mask := newEntryMask(process)
	written := logs.NewMask(process.Command, process.URL)
	if process.Transport != config.Stdio && process.URL != "" {
		return mask.applyToText(process.URL, written)
	}
	return joinMasked(process.Command, func(word string) string { return mask.applyToText(word, written) })
}

// joinMasked writes a command as one line, with mask applied to each word.
func joinMasked(command []string, mask func(word string) string) string {
	words := make([]string, len(command))
	for i, word := range command {
		words[i] = quoteIfNeeded(mask(word))
	}
	return strings.Join(words, " ")
}

// shortPath writes the home folder as ~, to save room in a table.
func (s *session) shortPath(path string) string {
	separator := string(filepath.Separator)
	if rest, inHome := strings.CutPrefix(path, filepath.Dir(s.source.Home)+separator); inHome {
		return "~" + separator + rest
	}
	return path
}

// quoteIfNeeded quotes a word only if a reader could not otherwise tell where it ends.
func quoteIfNeeded(word string) string {
	switch {
	case strings.Contains(word, "'"):
		return shellquote.Join(word)
	case word == "" || strings.ContainsAny(word, " \t\n\""):
		return "'" + word + "'"
	}
	return word
}

func colourOf(status lazypool.Status) terminal.Colour {
	switch status {
	case lazypool.Connected:
		return terminal.Green
	case lazypool.Failed, lazypool.Crashed:
		return terminal.Red
	case lazypool.Untrusted, lazypool.NeedsLogin:
		return terminal.Yellow
	}
	return terminal.Plain
}

// number writes 1234 as "1,234".
func number(n int) string { return message.NewPrinter(language.English).Sprint(n) }

// count writes "1 tool" or "2 tools".
func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}

func ago(t time.Time) string {
	switch age := time.Since(t); {
	case age < time.Minute:
		return "just now"
	case age < time.Hour:
		return count(int(age.Minutes()), "minute") + " ago"
	case age < 48*time.Hour:
		return count(int(age.Hours()), "hour") + " ago"
	default:
		return count(int(age.Hours()/24), "day") + " ago"
	}
}
