package gateway_test

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"time"
)

// A chaosRemote is the HTTP servers of TestChaos: /legacy/NAME has sessions, and /modern/NAME none.
type chaosRemote struct {
	*httptest.Server

	mu       sync.Mutex // guards the rest
	runs     []uint8    // by the call's number
	sessions map[string]string
}

type chaosRequest struct {
	ID     json.RawMessage
	Method string
	Params struct {
		Name      string
		Arguments chaosArgs
	}
}

func startChaosRemote(calls int) *chaosRemote {
	remote := &chaosRemote{runs: make([]uint8, calls), sessions: map[string]string{}}
	remote.Server = httptest.NewServer(remote)
	return remote
}

func (s *chaosRemote) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var request chaosRequest
	if r.Method != http.MethodPost || json.NewDecoder(r.Body).Decode(&request) != nil {
		w.WriteHeader(http.StatusMethodNotAllowed)
		return
	}
	modern := strings.HasPrefix(r.URL.Path, "/modern/")
	w.Header().Set("Content-Type", "application/json")
	switch {
	case request.Method == "server/discover" && modern:
		request.answer(w, `"supportedVersions":["2026-07-28"],"capabilities":{"tools":{}}`)
	case request.Method == "initialize" && !modern:
		w.Header().Set("Mcp-Session-Id", s.replaceSession(r))
		request.answer(w, `"protocolVersion":"2025-11-25","capabilities":{"tools":{}}`)
	case !modern && !s.inSession(r):
		w.WriteHeader(http.StatusNotFound)
	case request.ID == nil:
		w.WriteHeader(http.StatusAccepted)
	case request.Method == "tools/list":
		request.answer(w, `"tools":[{"name":"sleep"},{"name":"crash"}]`)
	case request.Params.Name == "sleep":
		s.sleep(w, r, request)
	case request.Params.Name == "crash":
		s.crash(w, r, request)
	default:
		request.answer(w, `"content":[]`)
	}
}

func (request chaosRequest) answer(w http.ResponseWriter, members string) {
	_, _ = fmt.Fprintf(w, `{"jsonrpc":"2.0","id":%s,"result":{%s}}`, request.ID, members)
}

func (s *chaosRemote) replaceSession(r *http.Request) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.sessions[r.URL.Path] = rand.Text()
	return s.sessions[r.URL.Path]
}

func (s *chaosRemote) inSession(r *http.Request) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	id := r.Header.Get("Mcp-Session-Id")
	return id != "" && id == s.sessions[r.URL.Path]
}

func (s *chaosRemote) countRun(request chaosRequest) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.runs[request.Params.Arguments.Call]++
}

// sleep echoes its arguments, every other time in an event stream.
func (s *chaosRemote) sleep(w http.ResponseWriter, r *http.Request, request chaosRequest) {
	s.countRun(request)
	args := request.Params.Arguments
	select {
	case <-time.After(time.Duration(args.Ms) * time.Millisecond):
	case <-r.Context().Done():
		return
	}
	if args.Call%2 == 0 {
		w.Header().Set("Content-Type", "text/event-stream")
		_, _ = fmt.Fprint(w, "data: ")
		defer func() { _, _ = fmt.Fprint(w, "\n\n") }()
	}
	echo, _ := json.Marshal(args)
	request.answer(w, fmt.Sprintf(`"content":[{"type":"text","text":%q}]`, echo))
}

// crash fails in one of the ways that might tempt a client to send a call again.
func (s *chaosRemote) crash(w http.ResponseWriter, r *http.Request, request chaosRequest) {
	way := request.Params.Arguments.Call % 7
	if way == 0 { // the one way in which the call does not run
		w.Header().Set("Retry-After", "3600")
		w.WriteHeader(http.StatusTooManyRequests)
		return
	}
	s.countRun(request)
	switch way {
	case 1:
		panic(http.ErrAbortHandler) // drops the connection
	case 2:
		w.Header().Set("Content-Type", "text/event-stream")
		_, _ = fmt.Fprint(w, `data: {"jsonrpc":`)
	case 3:
		w.WriteHeader(http.StatusServiceUnavailable)
	case 4:
		w.WriteHeader(http.StatusNotFound)
		const notFound = `{"jsonrpc":"2.0","id":%s,"error":{"code":-32001,"message":"Session not found"}}`
		_, _ = fmt.Fprintf(w, notFound, request.ID)
	case 5:
		s.replaceSession(r)
		w.WriteHeader(http.StatusInternalServerError)
	case 6:
		s.CloseClientConnections()
	}
}
