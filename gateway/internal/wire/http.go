package wire

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/json"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/phi/phi/catalog/rawjson"
	"github.com/phi/phi/lazypool/rpc"
)

const (
	// slowClient is how long a client may take to send a body, or to take one write.
	slowClient = time.Minute
	drainLimit = 30 * time.Second
)

// An endpoint is the streamable HTTP transport.
type endpoint struct {
	*Server
	token    [sha256.Size]byte
	hosts    []string
	sessions sessions
}

// HTTP serves /mcp to bearers of the token until ctx ends, and then lets the
// calls in flight finish. hosts are the names that it may be reached by,
// beside localhost and addresses.
func (s *Server) HTTP(ctx context.Context, listener net.Listener, token string, hosts []string) error {
	defer s.begin()()
	e := &endpoint{Server: s, token: sha256.Sum256([]byte(token)), hosts: hosts}
	s.working.Go(func() { e.sessions.expire(s.life) })
	mux := http.NewServeMux()
	mux.Handle("/mcp", e)
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "ok\n") })
	web := &http.Server{
		Handler: mux, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 64 << 10,
		ErrorLog: log.New(io.Discard, "", 0), // a stranger's failed handshake is not the user's concern
	}
	failed := make(chan error, 1)
	go func() { failed <- web.Serve(listener) }()
	var err error
	select {
	case err = <-failed:
	case <-ctx.Done():
	}
	s.close()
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
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	given, version := sha256.Sum256([]byte(strings.TrimSpace(token))), r.Header.Get(mcp.HeaderProtocolVersion)
	switch {
	case !e.ours(r.Host):
		http.Error(w, "foreign Host; name it with --allow-host", http.StatusForbidden)
	case !e.fromUs(r):
		http.Error(w, "foreign Origin", http.StatusForbidden)
	case !strings.EqualFold(scheme, "Bearer") || subtle.ConstantTimeCompare(given[:], e.token[:]) != 1:
		w.Header().Set("WWW-Authenticate", `Bearer realm="phi"`)
		http.Error(w, "send phi's token as Authorization: Bearer", http.StatusUnauthorized)
	case r.Method == http.MethodPost:
		e.post(w, r)
	case r.Method != http.MethodGet && r.Method != http.MethodDelete || mcp.IsModernProtocol(version) || r.Header.Get(mcp.HeaderSessionID) == "":
		w.Header().Set("Allow", http.MethodPost)
		http.Error(w, "use POST", http.StatusMethodNotAllowed)
	default:
		e.inSession(w, r, func(s *session) {
			if r.Method == http.MethodDelete {
				e.sessions.end(s)
				return
			}
			_ = control.SetReadDeadline(time.Time{})
			s.stream(newExchange(w, r, false))
		})
	}
}

// ours reports whether a host name is one that DNS rebinding cannot produce.
func (e *endpoint) ours(host string) bool {
	name := (&url.URL{Host: host}).Hostname()
	return net.ParseIP(name) != nil || strings.EqualFold(name, "localhost") || e.named(name)
}

func (e *endpoint) named(name string) bool {
	return slices.ContainsFunc(e.hosts, func(host string) bool { return strings.EqualFold((&url.URL{Host: host}).Hostname(), name) })
}

func (e *endpoint) fromUs(r *http.Request) bool {
	origin, err := url.Parse(r.Header.Get("Origin"))
	return r.Header.Get("Origin") == "" || err == nil && (strings.EqualFold(origin.Host, r.Host) || e.named(origin.Hostname()))
}

func (e *endpoint) post(w http.ResponseWriter, r *http.Request) {
	var body []byte
	err := rpc.ErrTooLarge
	if r.ContentLength <= rpc.MaxMessage {
		body, err = rpc.ReadAll(r.Body)
	}
	if errors.Is(err, rpc.ErrTooLarge) {
		http.Error(w, err.Error(), http.StatusRequestEntityTooLarge)
		return
	} else if err != nil {
		http.Error(w, "the body did not arrive", http.StatusRequestTimeout)
		return
	}
	_ = http.NewResponseController(w).SetReadDeadline(time.Time{})
	m, refusal := decode(body)
	modern := false
	if refusal != nil {
		m.ID = []byte("null")
	} else {
		modern, refusal = checkEra(r.Header, m)
	}
	x := newExchange(w, r, modern || refusal != nil)
	switch {
	case refusal != nil:
		_ = x.send(rpc.Reply(m.ID, nil, refusal))
	case modern:
		c := e.connect(func(_ context.Context, m rpc.Message) error { return x.send(m) })
		defer c.peer.Close(errHostGone)
		x.await(c.receive(r.Context(), m))
	case m.Method == string(mcp.MethodInitialize):
		s := e.sessions.open(e.Server)
		if s == nil {
			http.Error(w, "over the limit of sessions", http.StatusServiceUnavailable)
			return
		}
		defer e.sessions.release(s)
		w.Header().Set(mcp.HeaderSessionID, s.id)
		s.take(x, m)
	default:
		e.inSession(w, r, func(s *session) { s.take(x, m) })
	}
}

// checkEra compares a message with its headers.
func checkEra(header http.Header, m rpc.Message) (modern bool, refusal *rpc.Error) {
	params, _ := rawjson.ParseObject(m.Params)
	inHeader, inBody := header.Get(mcp.HeaderProtocolVersion), params.Object("_meta").Text(mcp.MetaKeyProtocolVersion)
	switch modern = mcp.IsModernProtocol(inHeader) || mcp.IsModernProtocol(inBody); {
	case inHeader != "" && !mcp.IsValidProtocolVersion(inHeader) && (inBody == "" || inBody == inHeader):
		details := mcp.UnsupportedProtocolVersionError{Version: inHeader, Supported: mcp.ValidProtocolVersions}.JSONRPCError().Error
		data, _ := json.Marshal(details.Data)
		refusal = &rpc.Error{Code: details.Code, Message: details.Message, Data: data}
	case !modern || m.ID == nil:
	case inBody == "":
		refusal = &rpc.Error{Code: mcp.INVALID_PARAMS, Message: "_meta lacks " + mcp.MetaKeyProtocolVersion}
	case inHeader != inBody:
		refusal = &rpc.Error{Code: mcp.HEADER_MISMATCH, Message: "the " + mcp.HeaderProtocolVersion + " header does not match _meta"}
	default:
		if err := mcp.ValidateStandardHeaders(header.Get, inHeader, mcp.MCPMethod(m.Method), m.Params); err != nil {
			refusal = &rpc.Error{Code: mcp.HEADER_MISMATCH, Message: err.Error()}
		}
	}
	return modern, refusal
}

func (e *endpoint) inSession(w http.ResponseWriter, r *http.Request, work func(*session)) {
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
