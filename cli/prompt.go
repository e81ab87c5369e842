package cli

import (
	"errors"
	"strings"
)

// interactive reports whether a person can be asked.
func (s *session) interactive() bool { return s.err.IsTerminal() && s.in.IsTerminal() }

// ask returns the person's answer in lower case, or "" if they give none.
func (s *session) ask(question string) string {
	answer, _ := s.askText(question, false)
	return strings.ToLower(strings.TrimSpace(answer))
}

// askText returns the person's answer as they type it, or false if they give none. A hidden answer is not shown.
func (s *session) askText(question string, hidden bool) (string, bool) {
	if !hidden {
		return s.in.Prompt(s.ctx, s.err, question)
	}
	s.err.Print("%s ", question)
	defer s.err.Line("")
	return s.in.ReadSecret(s.ctx)
}

// confirm asks a yes-or-no question, unless --yes has answered it. Without a terminal the answer is no.
func (s *session) confirm(question string) bool {
	if s.Bool("yes") {
		return true
	}
	if !s.interactive() {
		return false
	}
	answer := s.ask(question + " [y/N]")
	return answer == "y" || answer == "yes"
}

// confirmOrFail is confirm, with an error for a no.
func (s *session) confirmOrFail(question string) error {
	switch {
	case s.confirm(question):
		return nil
	case s.interactive():
		return errors.New("nothing was changed")
	}
	return errors.New("nothing was changed, since there is no terminal to ask at; pass --yes to go ahead")
}
