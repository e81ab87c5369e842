package config

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"

	"github.com/kballard/go-shellquote"
)

var (
	errEmptyCommand = errors.New("the command is empty")
	errNeedsShell   = errors.New(`phi runs no shell; for pipes and the like, write ["sh", "-c", "THE LINE"]`)
)

// Split returns the program and the arguments of a command that runs in dir.
// A single string is a command line, unless a file has that very name.
func (w Words) Split(dir string) ([]string, error) {
	switch {
	case len(w) == 0:
		return nil, errEmptyCommand
	case len(w) > 1:
		return w, nil
	case w[0] != "" && exists(absolute(dir, expandHome(w[0]))):
		return w, nil
	}
	return SplitCommand(w[0])
}

// shellToken matches a string in single quotes, one in double quotes, or a
// run of other text with no blank in it.
var shellToken = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`'[^']*'|"(?:[^"\\]|\\.)*"|(?:[^\s'"\\]|\\.)+`)
})

// windowsPath matches a word with a backslash that no shell user would write,
// since it escapes nothing: before a letter, a digit or the like.
var windowsPath = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?:^|[^\\])\\[\pL\d_.@-]|^"?\\\\\w+\\`)
})

// SplitCommand splits a command line into words as a shell would, but keeps
// the backslashes of a Windows path.
func SplitCommand(line string) ([]string, error) {
	line = shellToken().ReplaceAllStringFunc(line, func(token string) string {
		if token[0] == '\'' || !windowsPath().MatchString(token) {
			return token
		}
		if token[0] == '"' {
			return strings.ReplaceAll(token, `\\`, `\\\\`) // in double quotes a lone one stays
		}
		return strings.ReplaceAll(token, `\`, `\\`)
	})
	words, err := shellquote.Split(line)
	if err != nil {
		return nil, fmt.Errorf("the command cannot be split into words: %s", strings.ToLower(err.Error()))
	}
	if len(words) == 0 {
		return nil, errEmptyCommand
	}
	return words, nil
}

// NeedsShell reports whether a command line means more than a program and its
// arguments: a pipe, a redirection, several commands or a substitution.
func NeedsShell(line string) bool {
	if name, _, assigns := strings.Cut(strings.TrimSpace(line), "="); assigns && isVariableName(name) {
		return true
	}
	for _, token := range shellToken().FindAllString(line, -1) {
		substitutes := strings.Contains(token, "$(") || strings.Contains(token, "`")
		switch {
		case token[0] == '\'':
		case substitutes:
			return true
		case token[0] != '"' && strings.ContainsAny(token, "|&;<>"):
			return true
		}
	}
	return false
}
