package lazypool

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/phi/phi/catalog"
	"github.com/phi/phi/catalog/config"
	"github.com/phi/phi/lazypool/internal/session"
	"github.com/phi/phi/lazypool/rpc"
	"github.com/phi/phi/logs"
)

// A run is one life of a server, from its start to its stop or crash. One
// goroutine owns it and everything that it holds.
type run struct {
	server   *Server
	life     context.Context
	stop     context.CancelCauseFunc
	started  chan struct{} // closed when the start has succeeded or failed
	gone     chan struct{} // closed when nothing of it is left
	listTurn chan struct{} // held while its tools are being listed

	// Set before started is closed.
	failure *Failure
	session *session.Session
	log     *logs.Server
	mask    logs.Mask
	legacy  bool
	since   time.Time

	// Guarded by pool.mu.
	ready    bool
	pid      int // 0 if it is no local process
	users    int
	guests   int    // those of them that are attached from another phi
	kept     bool   // someone wanted more than its list
	called   bool   // so it may hold state
	retired  string // why it is to stop as soon as it has no users
	idle     *time.Timer
	listing  *catalog.Listing
	listedAt time.Time
	ttl      time.Duration
	changed  chan struct{} // closed and replaced when listing changes
}

func (s *Server) start(caller *Caller) *run {
	r := &run{server: s, started: make(chan struct{}), gone: make(chan struct{}), listTurn: make(chan struct{}, 1), changed: make(chan struct{})}
	r.life, r.stop = context.WithCancelCause(s.pool.life)
	if s.pool.many || s.entry.Shared {
		caller = nil
	}
	entry, expand, previous := s.entry, s.expand, s.stopping
	s.pool.running.Go(func() {
		defer close(r.gone)
		defer r.stop(nil)
		if previous != nil {
			<-previous // it may hold a port or a lock that this run needs
		}
		hangUp := r.open(entry, expand, caller)
		defer r.log.Close()
		if r.failure == nil {
			r.attend()
			hangUp()
		}
	})
	return r
}

// finishStart tells all who wait how the start went, which is in r.failure.
// reset says that a shared server has restarted since it was last called.
func (r *run) finishStart(pid int, reset bool) {
	s := r.server
	s.pool.mu.Lock()
	defer s.pool.mu.Unlock()
	r.ready = r.failure == nil
	r.pid = pid
	s.reset = s.reset || reset
	if s.run == r {
		s.failure = r.failure
		s.failedAt = time.Now()
	}
	if !r.ready {
		r.detach()
	}
	r.considerIdle()
	close(r.started)
}

// attend keeps the run's list current until the run is stopped or the server goes away.
func (r *run) attend() {
	peer := r.session.Peer
	watching, stopWatching := context.WithCancel(r.life)
	var watchers sync.WaitGroup
	watchers.Go(func() { r.subscribe(watching) })
	watchers.Go(func() { r.followChanges(watching) })
	select {
	case <-r.life.Done():
		r.log.Event("stopping: " + context.Cause(r.life).Error())
		peer.Close(context.Cause(r.life))
	case <-peer.Life().Done():
		r.crashed(r.crash(peer.Err()))
	}
	stopWatching()
	watchers.Wait()
	peer.Drain(500 * time.Millisecond) // lets cancellations reach the server before its input ends
}

func (r *run) crashed(f *Failure) {
	s := r.server
	s.pool.mu.Lock()
	r.detach()
	if s.run == nil {
		s.failure = f
	}
	listing := r.listing
	s.pool.mu.Unlock()
	r.log.Event("crashed: " + f.Cause)
	r.save(listing, f)
}

func (r *run) subscribe(ctx context.Context) {
	for pause := time.Second; ; pause = min(2*pause, time.Minute) {
		if _, refused := errors.AsType[*rpc.Error](r.session.Subscribe(ctx)); refused || !sleep(ctx, pause) {
			return
		}
	}
}

func (r *run) followChanges(ctx context.Context) {
	for {
		select {
		case <-r.session.ToolsChanged:
			r.fresh(ctx, time.Time{})
			sleep(ctx, 100*time.Millisecond) // some servers announce a change whenever they are listed
		case <-ctx.Done():
			return
		}
	}
}

// fresh returns the run's list, after asking for it again if it is older than
// since or stale by the server's word. If that fails, the old one serves.
func (r *run) fresh(ctx context.Context, since time.Time) *catalog.Listing {
	mu := &r.server.pool.mu
	current := func() (*catalog.Listing, bool) {
		mu.Lock()
		defer mu.Unlock()
		changedAt := r.session.ChangedAt()
		return r.listing, !r.listedAt.Before(since) && !r.listedAt.Before(changedAt) && (r.ttl == 0 || time.Since(r.listedAt) < r.ttl)
	}
	old, ok := current()
	if ok {
		return old
	}
	select {
	case r.listTurn <- struct{}{}:
		defer func() { <-r.listTurn }()
	case <-ctx.Done():
		return old
	}
	if old, ok = current(); ok {
		return old
	}
	mu.Lock()
	entry := r.server.entry
	mu.Unlock()
	limited, cancel := withTimeout(ctx, entry.RequestTimeout)
	defer cancel()
	if err := r.list(limited, entry); err != nil && ctx.Err() == nil {
		r.log.Event("could not list its tools again: " + err.Error())
	}
	l, _ := current()
	return l
}

func (r *run) list(ctx context.Context, entry *config.Server) error {
	began := time.Now()
	l, ttl, err := r.session.List(ctx)
	if err != nil {
		return err
	}
	if entry.Transport == config.HTTP && r.session.Modern() {
		l.Tools = slices.DeleteFunc(l.Tools, func(tool catalog.Tool) bool {
			err := mcp.ValidateParamHeaderAnnotations(headerView(&tool))
			if err != nil {
				r.log.Event("left out a tool, as the protocol requires: " + err.Error())
			}
			return err != nil
		})
	}
	mu := &r.server.pool.mu
	mu.Lock()
	same := l.Equal(r.listing)
	if r.listedAt, r.ttl = began, ttl; !same { // an unchanged pointer keeps what was derived from it
		close(r.changed)
		r.listing, r.changed = l, make(chan struct{})
	}
	mu.Unlock()
	if !same {
		r.save(l, nil)
	}
	return nil
}

func (r *run) save(l *catalog.Listing, f *Failure) {
	record := catalog.Record{Listing: l, Legacy: r.legacy, At: time.Now(), Status: string(Connected)}
	if f != nil {
		record.Status, record.Reason = string(f.Status), f.Cause
	}
	if err := r.server.shelf().Save(record); err != nil {
		r.log.Event("could not store its tool list: " + err.Error())
	}
}

func (r *run) release() {
	r.server.pool.mu.Lock()
	defer r.server.pool.mu.Unlock()
	r.users--
	r.considerIdle()
}

// considerIdle stops a run that nobody uses, now or when its time is up.
// Like the two methods after it, it needs pool.mu.
func (r *run) considerIdle() {
	if r.idle != nil {
		r.idle.Stop()
		r.idle = nil
	}
	entry := r.server.entry
	switch {
	case r.users > 0:
	case r.retired != "":
		r.stop(errors.New(r.retired))
	case !r.ready || r.server.run != r:
	case !r.kept:
		r.retire("only its list was needed")
	case entry.IdleTimeout > 0 && (!r.called || !entry.MayHoldState):
		var timer *time.Timer
		timer = time.AfterFunc(entry.IdleTimeout, func() {
			r.server.pool.mu.Lock()
			defer r.server.pool.mu.Unlock()
			if r.idle == timer && r.users == 0 {
				r.called = r.called && !entry.Shared // letting go of a shared server does not reset it
				r.retire("it was idle")
			}
		})
		r.idle = timer
	}
}

// retire takes no new users, and stops the run when the present ones are done.
func (r *run) retire(why string) {
	r.detach()
	r.retired = why
	r.considerIdle()
}

// detach lets the server's next touch start a new run.
func (r *run) detach() {
	if s := r.server; s.run == r {
		s.run, s.reset = nil, s.reset || r.called
		if s.stopping = nil; r.users == 0 || r.ready && r.session.Peer.Err() != nil {
			s.stopping = r.gone
		}
	}
}

// sleep reports whether d passed before ctx ended.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}

// withTimeout is context.WithTimeout, with 0 for none.
func withTimeout(ctx context.Context, d time.Duration) (context.Context, context.CancelFunc) {
	if d == 0 {
		return context.WithCancel(ctx)
	}
	return context.WithTimeoutCause(ctx, d, &session.TimeoutError{After: d})
}
