package link

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/phi/phi/lazypool/rpc"
)

const done = `{"done":true}`

// A webRequest is one HTTP request to a site, and the means to answer it.
type webRequest struct {
	http.ResponseWriter
	*http.Request
	message rpc.Message
	nth     int // counts the requests of its kind, from 1
}

// kind returns the JSON-RPC method, or the HTTP method if there is no message.
func (r webRequest) kind() string {
	if r.message.Method != "" {
		return r.message.Method
	}
	return r.Method
}

func (r webRequest) setHeader(name, value string) { r.ResponseWriter.Header().Set(name, value) }

// reply writes a body, in which ID stands for the request's id and ANSWER for a plain answer.
func (r webRequest) reply(status int, contentType, body string) {
	body = strings.ReplaceAll(body, "ANSWER", `{"jsonrpc":"2.0","id":ID,"result":`+done+`}`)
	r.setHeader("Content-Type", contentType)
	r.WriteHeader(status)
	_, _ = io.WriteString(r.ResponseWriter, strings.ReplaceAll(body, "ID", string(r.message.ID)))
}

func (r webRequest) answer() {
	r.setHeader("Mcp-Session-Id", "S")
	r.reply(http.StatusOK, "application/json", "ANSWER")
}

// A site is a server in memory, so that the clock can be a fake one.
type site struct {
	handle func(webRequest)
	began  time.Time

	mu       sync.Mutex // guards arrivals
	arrivals map[string][]time.Duration
}

func (s *site) RoundTrip(req *http.Request) (*http.Response, error) {
	recorder := httptest.NewRecorder()
	r := webRequest{ResponseWriter: recorder, Request: req}
	if req.Body != nil {
		body, _ := io.ReadAll(req.Body)
		r.message, _ = rpc.Parse(body)
	}
	s.mu.Lock()
	s.arrivals[r.kind()] = append(s.arrivals[r.kind()], time.Since(s.began))
	r.nth = len(s.arrivals[r.kind()])
	s.mu.Unlock()
	s.handle(r)
	return recorder.Result(), nil
}

// times returns when the requests of one kind came.
func (s *site) times(kind string) []time.Duration {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.arrivals[kind])
}

// A webRig is an HTTP link in a session with a site.
type webRig struct {
	*HTTP
	*site
	t *testing.T
}

// onSite runs a test on a fake clock. handle sees all requests but initialize.
func onSite(t *testing.T, handle func(webRequest), test func(webRig)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		s := &site{began: time.Now(), arrivals: map[string][]time.Duration{}}
		s.handle = func(r webRequest) {
			if r.kind() == "initialize" {
				r.answer()
				return
			}
			handle(r)
		}
		endpoint := Endpoint{URL: &url.URL{Scheme: "http", Host: "site.test"}, Transport: s, Patience: 10 * time.Second}
		rig := webRig{HTTP: NewHTTP(rpc.NewPeer(), endpoint), site: s, t: t}
		defer rig.Close()
		if _, err := rig.call("initialize"); err != nil {
			t.Fatal(err)
		}
		test(rig)
	})
}

func (r webRig) call(method string) (string, error) {
	ctx, cancel := context.WithTimeout(r.t.Context(), time.Minute)
	defer cancel()
	result, err := r.peer.Call(ctx, method, nil, nil)
	return string(result), err
}

func (r webRig) mustCall() {
	r.t.Helper()
	if result, err := r.call("tools/call"); result != done {
		r.t.Errorf("got %q, %v", result, err)
	}
}

// expect compares a value's printed form.
func expect[T any](t *testing.T, got T, want string) {
	t.Helper()
	if text := fmt.Sprint(got); text != want {
		t.Errorf("got  %s\nwant %s", text, want)
	}
}
