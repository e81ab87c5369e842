package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/phi/phi/cli/internal/form"
	"github.com/phi/phi/cli/internal/terminal"
	"github.com/phi/phi/gateway"
)

// callOptions has a gateway put its own questions, and its servers', to the person at the terminal.
func (s *session) callOptions() gateway.Options {
	var opts gateway.Options
	if s.interactive() || s.Bool("yes") {
		opts.Confirm = s.confirmCall
	}
	if s.interactive() {
		opts.Elicit = s.answerServer
		opts.ElicitURLs = true
	}
	return opts
}

// confirmCall takes a choice by its name or its first letter. Anything else is a no.
func (s *session) confirmCall(ctx context.Context, request gateway.Request) (gateway.Answer, error) {
	if s.Bool("yes") {
		return gateway.Yes, nil
	}
	s.asking.Lock()
	defer s.asking.Unlock()

	var offers []string
	for _, choice := range request.Choices {
		key := keyOfChoice(choice)
		offers = append(offers, strings.Replace(wordsOfChoice(choice), key, "["+key+"]", 1))
	}
	s.err.Line("%s", request)
	answer, _ := s.in.Prompt(ctx, s.err, strings.Join(offers, ", ")+"?")
	answer = strings.ToLower(strings.TrimSpace(answer))
	chosen := slices.IndexFunc(request.Choices, func(choice gateway.Answer) bool {
		return answer == keyOfChoice(choice) || answer == wordsOfChoice(choice) || answer == string(choice)
	})
	if chosen < 0 {
		return gateway.No, nil
	}
	return request.Choices[chosen], nil
}

func wordsOfChoice(choice gateway.Answer) string {
	if choice == gateway.YesForScript {
		return "this script" // so that it does not start as "yes" does
	}
	return string(choice)
}

func keyOfChoice(choice gateway.Answer) string { return wordsOfChoice(choice)[:1] }

func (s *session) answerServer(ctx context.Context, params json.RawMessage) (json.RawMessage, error) {
	s.asking.Lock()
	defer s.asking.Unlock()
	dialog := form.Dialog{In: s.in, Out: s.err, Open: func(address string) { go openBrowser(address) }}
	return dialog.Answer(ctx, gateway.AskingServer(ctx), params), nil
}

// withProgress returns the context for a call, under which a terminal is shown the server's progress.
func (s *session) withProgress() context.Context {
	return gateway.WithProgress(s.ctx, func(p gateway.Progress) {
		// A report must not be written into a question that is on the screen.
		if !s.err.IsTerminal() || !s.asking.TryLock() {
			return
		}
		defer s.asking.Unlock()
		done := fmt.Sprintf("%g", p.Progress)
		if p.Total != 0 {
			done += fmt.Sprintf("/%g", p.Total)
		}
		s.err.Cells(terminal.Faint.Row(done, p.Message)...)
	})
}
