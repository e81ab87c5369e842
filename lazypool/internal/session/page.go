package session

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/phi/phi/catalog/rawjson"
	"github.com/phi/phi/lazypool/rpc"
)

const (
	methodPageComplete = "notifications/elicitation/complete"

	// maxPageWait is how long a call waits to hear that its pages are complete.
	// It is short because a server need not say so at all.
	maxPageWait = 10 * time.Second
	// maxPageRounds bounds how often one call may be held up by new pages.
	maxPageRounds = 3
	// maxOpenPages bounds the pages that are remembered, and those of one error.
	maxOpenPages = 64
)

// A page is a URL elicitation: a web page that a person was asked to open.
type page struct {
	id        string
	caller    *Caller
	completed chan struct{} // closed when the server says that the person is done
	forwarded chan struct{} // closed when the caller has been told so
}

// A PageOutcome says why a page that a server requires was not completed.
type PageOutcome int

// The outcomes.
const (
	PageUnsupported PageOutcome = iota // the caller cannot open URLs
	PageDeclined                       // the person would not open it
	PageUnfinished                     // the person opened it, and the server still wants it
)

// A PageError reports a request that the server will not process until a person
// has completed a web page.
type PageError struct {
	Outcome PageOutcome
	URL     string
	Message string // the server's reason
}

func newPageError(outcome PageOutcome, elicitation rawjson.Object) *PageError {
	return &PageError{Outcome: outcome, URL: elicitation.Text("url"), Message: elicitation.Text("message")}
}

func (e *PageError) Error() string {
	need := "it needs a step in the browser"
	if e.Message != "" {
		need += fmt.Sprintf(" (%s)", strings.TrimSuffix(e.Message, "."))
	}
	switch e.Outcome {
	case PageDeclined:
		return need + ", which was declined"
	case PageUnfinished:
		return need + ", which is not finished yet"
	}
	return need + " at " + e.URL + " and the host cannot open URLs"
}

// sendWithPages sends a request to a legacy server. By error -32042 the server
// says that it has not processed the request, and will once the person has
// completed some pages. So they are put to the caller, and it is sent again.
func (r *request) sendWithPages(method string, params rawjson.Object) (rawjson.Object, error) {
	return r.retryAfterPages(func() (rawjson.Object, error) { return r.send(method, params, r.progress) })
}

func (r *request) retryAfterPages(send func() (rawjson.Object, error)) (rawjson.Object, error) {
	completed := true
	for round := 0; ; round++ {
		result, err := send()
		elicitations := requiredPages(err)
		if len(elicitations) == 0 {
			return result, err
		}
		if r.caller.Relay {
			for _, elicitation := range elicitations {
				r.session.watchPage(r.caller, elicitation)
			}
			return nil, err
		}
		if !completed || round == maxPageRounds {
			return nil, newPageError(PageUnfinished, elicitations[0])
		}
		completed, err = r.openPages(elicitations)
		if err != nil {
			return nil, err
		}
	}
}

// requiredPages returns the URL elicitations that err requires, if any.
func requiredPages(err error) []rawjson.Object {
	refusal, ok := errors.AsType[*rpc.Error](err)
	if !ok || refusal.Code != mcp.URL_ELICITATION_REQUIRED {
		return nil
	}
	data, _ := rawjson.ParseObject(refusal.Data)
	var elicitations []rawjson.Object
	for _, item := range data.Array("elicitations") {
		elicitation, _ := rawjson.ParseObject(item)
		if elicitation.Text("url") != "" && len(elicitations) < maxOpenPages {
			elicitations = append(elicitations, elicitation.With("mode", rawjson.Quote("url")))
		}
	}
	return elicitations
}

// openPages asks the caller to open each page, and then waits a while. It
// reports whether the server has said that all of them are complete.
func (r *request) openPages(elicitations []rawjson.Object) (completed bool, err error) {
	r.clock.pause()
	defer r.clock.resume()
	var opened []*page
	for _, elicitation := range elicitations {
		if !r.caller.Can(Elicit, elicitation) {
			return false, newPageError(PageUnsupported, elicitation)
		}
		opened = append(opened, r.session.watchPage(r.caller, elicitation))
		raw, err := r.caller.Ask(r.ctx, Elicit, elicitation)
		if err != nil {
			return false, newPageError(PageUnsupported, elicitation)
		}
		if answer, _ := rawjson.ParseObject(raw); answer.Text("action") != "accept" {
			return false, newPageError(PageDeclined, elicitation)
		}
	}
	timeout := time.After(maxPageWait)
	for _, p := range opened {
		select {
		case <-p.completed:
		case <-timeout:
			return false, nil
		case <-r.ctx.Done():
			return false, context.Cause(r.ctx)
		}
	}
	return true, nil
}

// watchPage remembers whom to tell when the page of an elicitation is complete.
func (s *Session) watchPage(caller *Caller, elicitation rawjson.Object) *page {
	p := &page{
		id:        elicitation.Text("elicitationId"),
		caller:    caller,
		completed: make(chan struct{}),
		forwarded: make(chan struct{}),
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.pages = slices.DeleteFunc(s.pages, func(old *page) bool { return old.id == p.id && old.caller.sameHost(caller) })
	if len(s.pages) == maxOpenPages {
		s.pages = slices.Delete(s.pages, 0, 1)
	}
	s.pages = append(s.pages, p)
	return p
}

// pageCompleted passes a server's notice on to those who were asked to open the page.
func (s *Session) pageCompleted(params rawjson.Object) {
	id := params.Text("elicitationId")
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, p := range s.pages {
		if p.id == id && !isClosed(p.completed) {
			close(p.completed)
			go s.forwardCompletion(p, params) // a slow host must not hold up the server's other messages
		}
	}
}

func (s *Session) forwardCompletion(p *page, params rawjson.Object) {
	if p.caller.Notify != nil {
		p.caller.Notify(methodPageComplete, params)
	}
	close(p.forwarded)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.pages = remove(s.pages, p)
}

// awaitPageNotices keeps a result from overtaking a notice that came before it.
func (s *Session) awaitPageNotices(ctx context.Context, caller *Caller) {
	s.mu.Lock()
	pages := slices.Clone(s.pages)
	s.mu.Unlock()
	for _, p := range pages {
		if p.caller != caller || !isClosed(p.completed) {
			continue
		}
		select {
		case <-p.forwarded:
		case <-ctx.Done():
		}
	}
}

func isClosed(done <-chan struct{}) bool {
	select {
	case <-done:
		return true
	default:
		return false
	}
}
