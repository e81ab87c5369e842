// Package grep searches a large result for a pattern that a model wrote, under
// limits. It reads JSON as a person would: value by value, and with the text
// of strings decoded. Start with [Run], which gives a [Report].
package grep

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/phi/phi/gateway/internal/child"
)

// JobKind names [Job] in the worker's table.
const JobKind = "grep"

const maxPattern = 8 << 10

// A Request says what to find. Offsets and sizes count characters.
type Request struct {
	Pattern string
	Context int // lines to show on each side of a match
	Offset  int // matches before it are counted but not shown
	Room    int // the most that Report.Lines may hold
}

// A Report is what a search found. A line counts as one match, but in a long line each match counts.
type Report struct {
	Lines string // numbered, as grep -n prints them

	Total   int  // matches in the whole text
	AtLeast bool // one line had too many to count
	Skipped int  // matches before the request's offset
	Shown   int

	NextOffset    int    // of the first match that did not fit, or 0
	ContextOffset int    // of the line at which the only match's context was cut, or 0
	NotRegexp     string // why the pattern was taken as plain text, or ""
}

// Run searches text in a worker or, if there is none, in this process.
// Past a limit of time or memory, the error is a [*child.LimitError].
func Run(ctx context.Context, runner *child.Runner, text []byte, request Request) (Report, error) {
	if len(request.Pattern) > maxPattern {
		return Report{}, errors.New("the pattern is over the limit of 8 KiB")
	}
	limits := child.Limits{
		Memory: 256<<20 + 8*int64(len(text)),
		Time:   3*time.Second + time.Duration(len(text)>>22)*time.Second,
	}
	if !runner.Available() {
		timeLimit := &child.LimitError{Resource: child.Time, Limits: limits}
		ctx, cancel := context.WithTimeoutCause(ctx, limits.Time, timeLimit)
		defer cancel()
		return search(ctx, text, request)
	}

	encoded, _ := json.Marshal(request)
	answer, err := runner.Ask(ctx, child.Spec{Kind: JobKind, Limits: limits}, encoded, text)
	if err != nil {
		return Report{}, err
	}
	var report Report
	err = json.Unmarshal(answer.Part(0), &report)
	return report, err
}

// Job is the worker's side of [Run].
func Job(parent *child.Parent) error {
	message := parent.Receive()
	var request Request
	if err := json.Unmarshal(message.Part(0), &request); err != nil {
		return err
	}
	report, err := search(context.Background(), message.Part(1), request)
	if err != nil {
		return err
	}
	encoded, _ := json.Marshal(report)
	return parent.Send("report", encoded)
}

// search checks ctx between lines.
func search(ctx context.Context, text []byte, request Request) (Report, error) {
	pattern := compile(request.Pattern)
	var splitter splitter
	report, err := searchLines(ctx, &splitter, text, pattern, request)

	// A pattern that spans two JSON values is found only in the text as it stands.
	if err == nil && report.Total == 0 && splitter.didSplitJSON {
		splitter.keepJSONWhole = true
		report, err = searchLines(ctx, &splitter, text, pattern, request)
	}
	report.NotRegexp = pattern.notRegexp
	return report, err
}

func searchLines(ctx context.Context, s *splitter, text []byte, pattern pattern, request Request) (Report, error) {
	out := printer{request: request}
	for l := range s.lines(text) {
		if ctx.Err() != nil {
			return Report{}, context.Cause(ctx)
		}
		switch {
		case len(l.text) > longLine:
			out.addLongLine(l, pattern.FindAllIndex(l.text, maxMatchesInLine))
		case pattern.matches(l):
			out.addMatch(l)
		default:
			out.addOtherLine(l)
		}
	}
	return out.finish(), nil
}
