// Package lazypool owns every connection to a server: it starts one when it
// is first touched, starts it again after a crash, and stops it. A [Pool]
// holds a [Server] for each entry of the config.
//
// It reaches a host only through the [Caller] that comes with a call. It is
// not part of phi's promised Go API.
package lazypool

import (
	"context"
	"errors"
	"io"
	"reflect"
	"sync"
	"time"

	"github.com/phi/phi/catalog/config"
	"github.com/phi/phi/lazypool/internal/session"
)

// A Caller is the way back to whoever makes a call.
type Caller = session.Caller

// The questions that a Caller may be asked.
const (
	Elicit    = session.Elicit
	Sample    = session.Sample
	ListRoots = session.ListRoots
)

// ErrGone is what a Caller's Ask returns once its call has ended.
var ErrGone = session.ErrGone

// Version returns phi's version.
func Version() string { return session.Version() }

var errClosed = errors.New("phi is shutting down")

// Options configure a Pool.
type Options struct {
	// Home is the state folder, for stored lists, logins and logs.
	Home string
	// Executable is the phi that runs shared servers. If it is "", the one on
	// PATH does; if there is none, they run as private ones.
	Executable string
	// Patience is how long a caller waits for a start before it hears "still
	// starting". 0 waits to the end.
	Patience time.Duration
	// Impatient skips the retries of a start that fails.
	Impatient bool
	// Dialers connect, by name, to the servers that run in this process.
	Dialers map[string]Dialer
}

// A Dialer opens a stream of MCP messages, one a line, to a server in this process.
type Dialer func(context.Context) (io.ReadWriteCloser, error)

// A Pool is a set of servers. It is safe for concurrent use.
type Pool struct {
	opts    Options
	dial    func(context.Context, *attempt) (hangUp func(), err error)
	life    context.Context
	end     context.CancelCauseFunc
	running sync.WaitGroup // one goroutine for each run of a server

	mu      sync.Mutex // guards the rest, and every Server's and run's mutable fields
	servers map[string]*Server
	reset   map[string]bool // Server.reset of those that were removed, in case they come back
	many    bool
}

// New returns an empty pool.
func New(opts Options) *Pool {
	p := &Pool{opts: opts, servers: map[string]*Server{}, reset: map[string]bool{}}
	p.dial = p.connect
	p.life, p.end = context.WithCancelCause(context.Background())
	return p
}

// ExpectManyHosts says that calls will come from more than one host, so that
// no server takes the capabilities or the roots of the first for everyone's.
func (p *Pool) ExpectManyHosts() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.many = true
}

// Configure makes entries the pool's servers. One whose process is unchanged
// keeps running; the others stop once their calls in flight are done.
func (p *Pool) Configure(entries []*config.Server) {
	p.mu.Lock()
	defer p.mu.Unlock()
	old := p.servers
	p.servers = make(map[string]*Server, len(entries))
	for _, entry := range entries {
		if s := old[entry.Name]; s != nil && s.entry.Usable() == entry.Usable() && reflect.DeepEqual(s.entry.Process, entry.Process) {
			s.reconfigure(entry)
			p.servers[entry.Name] = s
			delete(old, entry.Name)
			continue
		}
		p.servers[entry.Name] = p.newServer(entry)
	}
	for name, s := range old {
		if s.removed = true; s.run != nil {
			s.run.retire("its entry changed")
		}
		p.reset[name] = s.reset
	}
	for name, s := range p.servers {
		s.reset = s.reset || p.reset[name]
		delete(p.reset, name)
	}
}

// Server returns the server of that name, or nil.
func (p *Pool) Server(name string) *Server {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.servers[name]
}

// RootsChanged passes the host's notice on to the legacy servers that run.
func (p *Pool) RootsChanged() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, s := range p.servers {
		if r := s.run; r != nil && r.ready && !r.session.Modern() && !p.many && !s.entry.Shared && p.life.Err() == nil {
			p.running.Go(func() { _ = r.session.Peer.Notify(r.life, "notifications/roots/list_changed", nil) })
		}
	}
}

// Close stops every server and returns when all are gone. Calls in flight fail.
func (p *Pool) Close() {
	p.mu.Lock()
	p.end(errClosed)
	p.mu.Unlock()
	p.running.Wait()
}
