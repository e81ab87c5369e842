package session

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/phi/phi/catalog/rawjson"
	"github.com/phi/phi/lazypool/internal/link"
	"github.com/phi/phi/lazypool/rpc"
)

const (
	done    = `{"done":true}`
	timeout = time.Minute
)

// A handler answers a request. Its nth argument counts those of that method, from 1.
type handler func(ctx context.Context, nth int, params rawjson.Object) (string, error)

func answers(result string) handler {
	return func(context.Context, int, rawjson.Object) (string, error) { return result, nil }
}

func refuses(code int, data string) handler {
	refusal := &rpc.Error{Code: code, Message: "no"}
	if data != "" {
		refusal.Data = []byte(data)
	}
	return func(context.Context, int, rawjson.Object) (string, error) { return "", refusal }
}

// inTurn gives each request to the next handler, and the rest to the last.
func inTurn(handlers ...handler) handler {
	return func(ctx context.Context, nth int, params rawjson.Object) (string, error) {
		return handlers[min(nth, len(handlers))-1](ctx, nth, params)
	}
}

func hangs(ctx context.Context, _ int, _ rawjson.Object) (string, error) {
	<-ctx.Done()
	return "", ctx.Err()
}

// A rig is a session and a scripted server at the two ends of a pipe, on a fake clock.
type rig struct {
	*Session
	t        *testing.T
	server   *rpc.Peer
	handlers map[string]handler // set them before the requests come
	began    time.Time
	hasRead  func() bool // for the Greeting

	mu       sync.Mutex // guards the rest
	received map[string][]rawjson.Object
	logged   []string
}

func withRig(t *testing.T, name string, test func(*rig)) {
	t.Run(name, func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) {
			r := &rig{
				t:        t,
				server:   rpc.NewPeer(),
				handlers: map[string]handler{"ping": answers("{}"), "tools/call": answers(done)},
				began:    time.Now(),
				received: map[string][]rawjson.Object{},
			}
			r.Session = New(nil, r.log)
			r.server.Serve = r.answer
			near, far := net.Pipe()
			connect(t, r.Peer, near)
			connect(t, r.server, far)
			test(r)
		})
	})
}

func connect(t *testing.T, peer *rpc.Peer, conn net.Conn) {
	stream := link.NewStream(peer, conn, 0)
	go func() { peer.Close(stream.Read(conn, func([]byte) {})) }()
	t.Cleanup(func() {
		peer.Close(io.EOF)
		_ = conn.Close()
	})
}

func (r *rig) log(line string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.logged = append(r.logged, line)
}

func (r *rig) answer(ctx context.Context, m rpc.Message) (json.RawMessage, error) {
	params := object(string(m.Params))
	r.mu.Lock()
	r.received[m.Method] = append(r.received[m.Method], params)
	nth := len(r.received[m.Method])
	r.mu.Unlock()
	handle := r.handlers[m.Method]
	if handle == nil {
		handle = refuses(-32601, "")
	}
	result, err := handle(ctx, nth, params)
	return []byte(result), err
}

// got returns the params of the requests of one method that the server has had.
func (r *rig) got(method string) []rawjson.Object {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.received[method])
}

func (r *rig) open() (legacy bool, err error) {
	ctx, cancel := WithTimeout(r.t.Context(), timeout)
	defer cancel()
	return r.Open(ctx, Greeting{Caller: Anyone, HasRead: r.hasRead})
}

func (r *rig) openLegacy(capabilities string) {
	r.handlers["initialize"] = answers(`{"protocolVersion":"2025-11-25","capabilities":` + capabilities + `}`)
	r.mustOpen()
}

func (r *rig) openModern(capabilities string) {
	r.handlers[methodDiscover] = answers(`{"supportedVersions":["2026-07-28"],"capabilities":` + capabilities + `}`)
	r.mustOpen()
}

func (r *rig) mustOpen() {
	r.t.Helper()
	if _, err := r.open(); err != nil {
		r.t.Fatal(err)
	}
}

// call calls the tool t, and returns its result or its error's text.
func (r *rig) call(caller *Caller) string { return r.callWithin(r.t.Context(), caller) }

func (r *rig) callWithin(ctx context.Context, caller *Caller) string {
	result, err := r.Request(ctx, caller, "tools/call", object(`{"name":"t"}`), timeout)
	if err != nil {
		return err.Error()
	}
	return string(result.JSON())
}

// askHost puts a question as the server, and returns the answer or its error's text.
func (r *rig) askHost(method, params string) string {
	answer, err := r.server.Call(r.t.Context(), method, object(params), nil)
	if err != nil {
		return err.Error()
	}
	return string(answer)
}

func (r *rig) notify(method, params string) {
	_ = r.server.Notify(r.t.Context(), method, object(params))
}

func (r *rig) elapsed() time.Duration { return time.Since(r.began) }

// A person is a caller who gives one answer to everything, and notes all that comes.
type person struct {
	*Caller
	mu    sync.Mutex // guards heard
	heard []string
}

func newPerson(host, capabilities, answer string) *person {
	p := &person{Caller: &Caller{Host: host, Capabilities: object(capabilities)}}
	p.Notify = func(method string, params rawjson.Object) { p.hear(method, params) }
	p.Progress = func(report rawjson.Object) { p.hear("progress", report) }
	p.Ask = func(_ context.Context, method string, params rawjson.Object) (json.RawMessage, error) {
		p.hear(method, params)
		return []byte(answer), nil
	}
	return p
}

func (p *person) hear(method string, params rawjson.Object) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.heard = append(p.heard, method+" "+string(params.JSON()))
}

func (p *person) String() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return strings.Join(p.heard, "\n")
}

func object(raw string) rawjson.Object {
	parsed, _ := rawjson.ParseObject([]byte(raw))
	return parsed
}

// expect compares a value's printed form with the given lines.
func expect[T any](t *testing.T, got T, lines ...string) {
	t.Helper()
	want := strings.Join(lines, "\n")
	if text := fmt.Sprint(got); text != want {
		t.Errorf("got  %s\nwant %s", text, want)
	}
}
