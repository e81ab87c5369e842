package wire

import (
	"context"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/phi/phi/lazypool/rpc"
)

const (
	// slowClient is how long a client may take to send a body, or to take one write.
	slowClient = time.Minute
	// drainLimit is how long calls in flight have once the server is told to stop.
	drainLimit = 30 * time.Second
)

// An endpoint is the streamable HTTP transport.
type endpoint struct {
	server   *Server
	guard    guard
	sessions sessions
}

// HTTP serves /mcp to bearers of the token until ctx ends, and then lets the
// calls in flight finish. hosts are the names that it may be reached by,
// beside localhost and IP addresses.
func (s *Server) HTTP(ctx context.Context, listener net.Listener, token string, hosts []string) error {
	stop := s.start()
	defer stop()
	e := &endpoint{server: s, guard: newGuard(token, hosts)}
	s.background.Go(func() { e.sessions.expire(s.life) })

	mux := http.NewServeMux()
	mux.Handle("/mcp", e)
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, "ok\n")
	})
	web := &http.Server{
		Handler:           mux,
		ReadHeaderTimeout: 10 * time.Second,
		IdleTimeout:       2 * time.Minute,
		MaxHeaderBytes:    64 << 10,
		ErrorLog:          log.New(io.Discard, "", 0), // a stranger's failed handshake is not the user's concern
	}

	failed := make(chan error, 1)
	go func() { failed <- web.Serve(listener) }()
	var err error
	select {
	case err = <-failed:
	case <-ctx.Done():
	}

	s.beginDrain()
	draining, cancel := context.WithTimeout(context.WithoutCancel(ctx), drainLimit)
	defer cancel()
	_ = web.Shutdown(draining)
	_ = web.Close()
	return err
}

func (e *endpoint) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	control := http.NewResponseController(w)
	_ = control.SetReadDeadline(time.Now().Add(slowClient))
	_ = control.SetWriteDeadline(time.Now().Add(2 * slowClient))
	if !e.guard.admit(w, r) {
		return
	}

	modern := mcp.IsModernProtocol(r.Header.Get(mcp.HeaderProtocolVersion))
	inSession := !modern && r.Header.Get(mcp.HeaderSessionID) != ""
	switch {
	case r.Method == http.MethodPost:
		e.post(w, r)
	case r.Method == http.MethodGet && inSession:
		_ = control.SetReadDeadline(time.Time{})
		e.withSession(w, r, func(s *session) { s.stream(newResponse(w, r)) })
	case r.Method == http.MethodDelete && inSession:
		e.withSession(w, r, e.sessions.end)
	default:
		w.Header().Set("Allow", http.MethodPost)
		http.Error(w, "use POST", http.StatusMethodNotAllowed)
	}
}

func (e *endpoint) post(w http.ResponseWriter, r *http.Request) {
	body, err := readBody(r)
	if errors.Is(err, rpc.ErrTooLarge) {
		http.Error(w, err.Error(), http.StatusRequestEntityTooLarge)
		return
	}
	if err != nil {
		http.Error(w, "the body did not arrive", http.StatusRequestTimeout)
		return
	}
	_ = http.NewResponseController(w).SetReadDeadline(time.Time{})

	out := newResponse(w, r)
	m, refusal := decode(body)
	if refusal != nil {
		out.refuse(nullID, refusal)
		return
	}
	modern, refusal := checkHeaders(r.Header, openRequest(m))
	switch {
	case refusal != nil:
		out.refuse(m.ID, refusal)
	case modern:
		e.postModern(out, m)
	case m.Method == string(mcp.MethodInitialize):
		e.postInitialize(out, m)
	default:
		e.withSession(w, r, func(s *session) { s.post(out, m) })
	}
}

func readBody(r *http.Request) ([]byte, error) {
	if r.ContentLength > rpc.MaxMessage {
		return nil, rpc.ErrTooLarge
	}
	return rpc.ReadAll(r.Body)
}

// postModern serves a request that stands alone. Dropping its connection cancels it.
func (e *endpoint) postModern(out *response, m rpc.Message) {
	out.errorStatuses = true
	c := e.server.newConn(func(_ context.Context, m rpc.Message) error { return out.send(m) })
	defer c.peer.Close(errHostGone)
	out.holdUntil(c.peer.Receive(out.request, m))
}

func (e *endpoint) postInitialize(out *response, m rpc.Message) {
	s := e.sessions.open(e.server)
	if s == nil {
		http.Error(out.w, "over the limit of sessions", http.StatusServiceUnavailable)
		return
	}
	defer e.sessions.release(s)
	out.w.Header().Set(mcp.HeaderSessionID, s.conn.id)
	s.post(out, m)
}

// withSession runs work in the session that a request names.
func (e *endpoint) withSession(w http.ResponseWriter, r *http.Request, work func(*session)) {
	id := r.Header.Get(mcp.HeaderSessionID)
	if id == "" {
		http.Error(w, "no "+mcp.HeaderSessionID+"; initialize first", http.StatusBadRequest)
		return
	}
	s := e.sessions.acquire(id)
	if s == nil {
		http.Error(w, "no such session; initialize again", http.StatusNotFound)
		return
	}
	defer e.sessions.release(s)
	work(s)
}
