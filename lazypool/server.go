package lazypool

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/phi/phi/catalog"
	"github.com/phi/phi/catalog/config"
	"github.com/phi/phi/catalog/rawjson"
	"github.com/phi/phi/lazypool/internal/link"
	"github.com/phi/phi/lazypool/rpc"
)

// A Status is how a server stands.
type Status string

// The statuses.
const (
	Disconnected Status = "disconnected"
	Connected    Status = "connected"
	Crashed      Status = "crashed"
	Failed       Status = "failed"
	Disabled     Status = "disabled"
	Untrusted    Status = "untrusted"
	NeedsLogin   Status = "needs-login"
)

// Words returns the status as a text for a person or a model has it. A server
// that is merely not started must not read as broken.
func (s Status) Words() string {
	if s == Disconnected {
		return "idle"
	}
	return string(s)
}

// failedFor is how long a server that could not start answers at once with the reason.
const failedFor = 30 * time.Second

// A Server is one entry's place in the pool, through all its runs.
type Server struct {
	pool  *Pool
	name  string
	shelf func() *catalog.Shelf

	// Guarded by pool.mu.
	entry    *config.Server
	expand   func() (config.Launch, error)
	run      *run            // starting or ready; nil if neither
	stopping <-chan struct{} // closed when the last run that was stopped is gone
	failure  *Failure        // how the last run ended, if badly
	failedAt time.Time
	reset    bool // a run that had been called is over, and no result has said so
	removed  bool
}

func (p *Pool) newServer(entry *config.Server) *Server {
	return &Server{
		pool: p, name: entry.Name, entry: entry, expand: entry.Expand,
		shelf: sync.OnceValue(func() *catalog.Shelf { return catalog.Open(p.opts.Home, entry.Process) }),
	}
}

func (s *Server) reconfigure(entry *config.Server) {
	if entry.StartupTimeout != s.entry.StartupTimeout {
		s.failedAt = time.Time{} // the edit may be the remedy
	}
	s.entry = entry
	if s.run != nil {
		s.run.considerIdle()
	}
}

// currentEntry returns the server's entry, which an edit of the config may replace.
func (s *Server) currentEntry() *config.Server {
	s.pool.mu.Lock()
	defer s.pool.mu.Unlock()
	return s.entry
}

// Status returns how the server stands and, if badly, why.
func (s *Server) Status() (Status, *Failure) {
	s.pool.mu.Lock()
	defer s.pool.mu.Unlock()
	switch f := s.unusable(); {
	case f != nil:
		return f.Status, f
	case s.failure != nil && (s.run == nil || s.failure.Status == NeedsLogin):
		return s.failure.Status, s.failure
	case s.run != nil && s.run.ready:
		return Connected, nil
	}
	return Disconnected, nil
}

// Record returns what is stored of the server's last start, by any phi.
func (s *Server) Record() catalog.Record { return s.shelf().Load() }

// Known returns what the server offers, or nil if it was never listed. It starts nothing.
func (s *Server) Known() *catalog.Listing {
	if l := s.running(); l != nil {
		return l
	}
	return s.Record().Listing
}

func (s *Server) running() *catalog.Listing {
	s.pool.mu.Lock()
	defer s.pool.mu.Unlock()
	if s.run == nil || !s.run.ready {
		return nil
	}
	return s.run.listing
}

// Listing returns what the server offers, starting it only if that is not stored.
func (s *Server) Listing(ctx context.Context, caller *Caller) (*catalog.Listing, error) {
	if status, _ := s.Status(); status != Connected && status != Disabled && status != Untrusted {
		if l := s.Record().Listing; l != nil {
			return l, nil
		}
	}
	return s.Live(ctx, caller, time.Time{})
}

// Live returns what the running server offers. The list is no older than since,
// nor than the server allows.
func (s *Server) Live(ctx context.Context, caller *Caller, since time.Time) (*catalog.Listing, error) {
	r, err := s.acquire(ctx, caller, true)
	if err != nil {
		return nil, err
	}
	defer r.release()
	return r.fresh(ctx, since), nil
}

// Index starts the server just long enough to store its list. If ctx ends
// first, that goes on in the background.
func (s *Server) Index(ctx context.Context, caller *Caller) error {
	r, err := s.acquire(ctx, caller, false)
	if err == nil {
		r.release()
	}
	return err
}

// Warm starts the server in the background and returns at once, so that a call
// which follows finds it ready. If none does, it stops when idle.
func (s *Server) Warm(caller *Caller) {
	r, _, err := s.join(caller, true)
	if err == nil { // else the call that follows hears why
		r.release()
	}
}

// A Reply is a server's result.
type Reply struct {
	Result rawjson.Object
	Reset  bool // the server has restarted since it was last called
}

// Request sends a request that may have effects. It is never sent twice, unless
// the first certainly did not arrive.
func (s *Server) Request(ctx context.Context, caller *Caller, method string, params rawjson.Object) (Reply, error) {
	var reply Reply
	err := s.use(ctx, caller, func(r *run, entry *config.Server) (err error) {
		s.pool.mu.Lock()
		r.called = true
		tool := r.listing.Tool(params.Text("name"))
		s.pool.mu.Unlock()
		ctx := ctx
		if entry.Transport == config.HTTP && r.session.Modern() && tool != nil && method == string(mcp.MethodToolsCall) {
			ctx = link.WithHeaders(ctx, mcp.GenerateParamHeaders(headerView(tool), params.JSON()))
		}
		reply.Result, err = r.session.Request(ctx, caller, method, params, entry.RequestTimeout)
		return err
	})
	if _, answered := errors.AsType[*rpc.Error](err); err == nil || answered {
		s.pool.mu.Lock()
		defer s.pool.mu.Unlock()
		reply.Reset, s.reset = s.reset, false
	}
	return reply, err
}

// Pages returns the array named field from all pages of a list.
func (s *Server) Pages(ctx context.Context, caller *Caller, method, field string) (items []json.RawMessage, err error) {
	err = s.use(ctx, caller, func(r *run, entry *config.Server) (err error) {
		ctx, cancel := withTimeout(ctx, entry.RequestTimeout)
		defer cancel()
		items, _, err = r.session.Pages(ctx, method, field)
		return err
	})
	return items, err
}

// use runs work on a ready run, and once more on a new one if the old one
// turns out to have been dead.
func (s *Server) use(ctx context.Context, caller *Caller, work func(*run, *config.Server) error) error {
	for again := true; ; again = false {
		r, err := s.acquire(ctx, caller, true)
		if err != nil {
			return err
		}
		s.pool.mu.Lock()
		entry := s.entry
		s.pool.mu.Unlock()
		err = r.explain(ctx, work(r, entry))
		if f, _ := errors.AsType[*Failure](err); err == nil || f != nil && f.Status == NeedsLogin {
			s.pool.mu.Lock()
			if s.run == r {
				s.failure = f
			}
			s.pool.mu.Unlock()
		}
		r.release()
		if !again || !errors.Is(err, rpc.ErrUnsent) {
			return err
		}
	}
}

// acquire returns a ready run, which the caller must release. All who come
// during a start share it, and it goes on if they give up. Unless someone asks
// to keep it, the run stops when it is no longer used.
func (s *Server) acquire(ctx context.Context, caller *Caller, keep bool) (*run, error) {
	r, ready, err := s.join(caller, keep)
	if err != nil || ready {
		return r, err
	}
	var impatient <-chan time.Time
	if patience := s.pool.opts.Patience; patience > 0 {
		impatient = time.After(patience)
	}
	select {
	case <-r.started:
		if r.failure == nil {
			return r, nil
		}
		err = r.failure
	case <-ctx.Done():
		err = context.Cause(ctx)
	case <-impatient:
		err = &Failure{Server: s.name, Status: Disconnected, Remedy: "Nothing was sent; try again shortly",
			Cause: fmt.Sprintf("it is still starting after %s, perhaps downloading itself", s.pool.opts.Patience)}
	}
	r.release()
	return nil, err
}

func (s *Server) join(caller *Caller, keep bool) (r *run, ready bool, err error) {
	s.pool.mu.Lock()
	defer s.pool.mu.Unlock()
	if s.pool.life.Err() != nil {
		return nil, false, errClosed
	}
	if f := s.unusable(); f != nil {
		return nil, false, f
	}
	if s.run != nil && s.run.ready && s.run.session.Peer.Err() != nil {
		s.run.detach() // it has died, and its goroutine is about to see that
	}
	if s.run == nil {
		if s.failure != nil && s.failure.Status == Failed && time.Since(s.failedAt) < failedFor {
			return nil, false, s.failure
		}
		s.run = s.start(caller)
	}
	s.run.users++
	s.run.kept = s.run.kept || keep
	return s.run, s.run.ready, nil
}

func headerView(tool *catalog.Tool) *mcp.Tool {
	definition, _ := rawjson.ParseObject(tool.Definition)
	return &mcp.Tool{Name: tool.Name, RawInputSchema: definition.Get("inputSchema")}
}
