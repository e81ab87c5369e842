package session

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/phi/phi/catalog/rawjson"
	"github.com/phi/phi/lazypool/internal/wait"
	"github.com/phi/phi/lazypool/rpc"
)

const (
	tasksExtension = "io.modelcontextprotocol/tasks"

	defaultPollInterval = 500 * time.Millisecond
	minPollInterval     = 50 * time.Millisecond
	// maxPollFailures is how many polls in a row may get no answer.
	maxPollFailures = 4
	// cancelTimeout bounds the tasks/cancel for a task that nobody waits for.
	cancelTimeout = time.Second
)

// A task is a call that the server works on in the background while phi polls
// it. This file holds what protocol versions have in common.
type task struct {
	*request
	token   string              // for the server's progress reports
	reports chan rawjson.Object // those reports
	changed chan struct{}       // the server has said that the status changed
	id      string              // set once, under the session's mu

	state       rawjson.Object // as the server last gave it
	changedAt   time.Time
	reported    float64 // the last progress value that the caller got
	hasProgress bool    // the server reports progress, so polls need not stand in for it
}

// mustBeTask reports whether a legacy server takes the request only as a task.
func (s *Session) mustBeTask(method string, params rawjson.Object) bool {
	return s.requiresTask(method, params) && s.declares("tasks", "requests", "tools", "call")
}

// mayBeTask reports whether a modern server should hear that phi takes tasks.
// It decides for itself which calls become one.
func (s *Session) mayBeTask(method string, params rawjson.Object) bool {
	if strings.HasPrefix(method, "tasks/") {
		return true
	}
	isCall := method == string(mcp.MethodToolsCall)
	return isCall && s.declares("extensions", tasksExtension) || s.requiresTask(method, params)
}

func (s *Session) requiresTask(method string, params rawjson.Object) bool {
	tools := s.taskTools.Load()
	return tools != nil && method == string(mcp.MethodToolsCall) && (*tools)[params.Text("name")]
}

// newTask returns a task that is yet to be created. Call close when done.
func (r *request) newTask() *task {
	t := &task{
		request: r,
		token:   "task-" + rand.Text(),
		reports: make(chan rawjson.Object, 64),
		changed: make(chan struct{}, 1),
	}
	s := r.session
	s.mu.Lock()
	defer s.mu.Unlock()
	s.tasks = append(s.tasks, t)
	return t
}

// created takes the state with which the server answered the call.
func (t *task) created(state rawjson.Object) {
	t.state = state
	t.changedAt = time.Now()
	t.session.mu.Lock()
	defer t.session.mu.Unlock()
	t.id = state.Text("taskId")
}

// close forgets the task, and cancels it if it is still running.
func (t *task) close() {
	s := t.session
	s.mu.Lock()
	s.tasks = remove(s.tasks, t)
	s.mu.Unlock()
	if t.id == "" || t.finished() {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(t.ctx), cancelTimeout)
	defer cancel()
	const method = "tasks/cancel"
	_, _ = s.Peer.Call(ctx, method, s.withMeta(method, t.params(), t.caller), nil) // the caller has its error already
}

func (t *task) params() rawjson.Object { return rawjson.Object{rawjson.TextField("taskId", t.id)} }

func (t *task) status() string { return t.state.Text("status") }

func (t *task) finished() bool {
	return t.status() == "completed" || t.status() == "failed" || t.status() == "cancelled"
}

// endError describes a task that has ended with neither a result nor an error.
func (t *task) endError() error {
	return fmt.Errorf("its task ended as %s: %s", t.status(), cmp.Or(t.state.Text("statusMessage"), "no reason given"))
}

// poll waits for the next poll to be due, and updates the state. It returns
// early, with the state as it was, if interrupt is closed.
func (t *task) poll(interrupt <-chan struct{}) error {
	for failures := 1; ; failures++ {
		if !t.awaitPollTime(interrupt) {
			return context.Cause(t.ctx)
		}
		state, err := t.send("tasks/get", t.params(), nil)
		if err == nil {
			return t.update(state)
		}
		_, refused := errors.AsType[*rpc.Error](err)
		if refused || t.session.Peer.Err() != nil || failures == maxPollFailures {
			return begun(err)
		}
	}
}

func (t *task) awaitPollTime(interrupt <-chan struct{}) bool {
	interval := cmp.Or(t.duration("pollInterval"), defaultPollInterval)
	due := time.After(max(interval, minPollInterval))
	signOfLife := time.Tick(defaultPollInterval) // for another phi, which has a clock of its own
	t.clock.pause()                              // the wait is phi's, not the server's
	defer t.clock.resume()
	for {
		select {
		case report := <-t.reports:
			t.changedAt = time.Now()
			t.hasProgress = t.report(report) || t.hasProgress
		case <-t.changed:
			return wait.Sleep(t.ctx, minPollInterval)
		case <-signOfLife:
			t.progress(nil)
		case <-due:
			return true
		case <-interrupt:
			return false
		case <-t.ctx.Done():
			return false
		}
	}
}

// update takes a polled state. A task may outlast any timeout for as long as
// the server answers for it, but not stand still for longer than its time to live.
func (t *task) update(state rawjson.Object) error {
	for _, field := range []string{"status", "statusMessage", "lastUpdatedAt"} {
		if state.Text(field) != t.state.Text(field) {
			t.changedAt = time.Now()
		}
	}
	t.state = state
	if t.finished() {
		return nil
	}
	ttl := t.duration("ttl")
	stuck := ttl > 0 && time.Since(t.changedAt) > max(ttl, t.clock.timeout)
	if stuck && t.status() != "input_required" {
		return fmt.Errorf("its task showed no change within its time to live of %s, and was cancelled", ttl)
	}
	if t.hasProgress {
		t.progress(nil) // only a sign of life
		return nil
	}
	t.report(rawjson.Object{
		rawjson.Field("progress", rawjson.Number(int64(t.reported)+1)),
		rawjson.TextField("message", cmp.Or(state.Text("statusMessage"), t.status())),
	})
	return nil
}

// report passes progress on unless its value would not rise, as MCP says it must.
func (t *task) report(report rawjson.Object) (passed bool) {
	value, _ := strconv.ParseFloat(string(report.Get("progress")), 64)
	if t.reported > 0 && value <= t.reported {
		return false
	}
	t.reported = value
	t.progress(report)
	return true
}

// duration reads a field of the state, whose name ends in "Ms" in modern versions.
func (t *task) duration(field string) time.Duration {
	if t.session.Modern() {
		field += "Ms"
	}
	d, _ := milliseconds(t.state.Get(field))
	return d
}

// milliseconds reads a JSON number as a duration, and reports whether it is one.
func milliseconds(raw json.RawMessage) (time.Duration, bool) {
	const longest = 1e12 // what a Duration can hold, roughly
	ms, err := strconv.ParseFloat(string(raw), 64)
	if err != nil {
		return 0, false
	}
	return time.Duration(max(0, min(ms, longest)) * float64(time.Millisecond)), true
}

func (s *Session) taskByID(id string) *task {
	s.mu.Lock()
	defer s.mu.Unlock()
	return find(s.tasks, func(t *task) bool { return id != "" && t.id == id })
}

func (s *Session) taskStatusChanged(id string) {
	if t := s.taskByID(id); t != nil {
		offer(t.changed, struct{}{})
	}
}

func (s *Session) taskProgress(params rawjson.Object) {
	token := params.Text("progressToken")
	s.mu.Lock()
	defer s.mu.Unlock()
	if t := find(s.tasks, func(t *task) bool { return t.token == token }); t != nil {
		report, _ := cutRelatedTask(params.Without("progressToken"))
		offer(t.reports, report)
	}
}

// offer sends a value unless the channel is full.
func offer[T any](to chan<- T, value T) {
	select {
	case to <- value:
	default:
	}
}
