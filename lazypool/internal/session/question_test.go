package session

import (
	"context"
	"encoding/json"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/phi/phi/catalog/rawjson"
	"github.com/phi/phi/lazypool/rpc"
)

const (
	takesForms = `{"elicitation":{}}`
	takesURLs  = `{"elicitation":{"form":{},"url":{}}}`
	takesRoots = `{"roots":{}}`

	accepted = `{"action":"accept"}`
	declined = `{"action":"decline"}`
)

// asks is a tool whose result is the answer to its question.
func (r *rig) asks(method, params string) handler {
	return func(context.Context, int, rawjson.Object) (string, error) { return r.askHost(method, params), nil }
}

func TestWhoIsAsked(t *testing.T) {
	withRig(t, "the caller, not the owner", func(r *rig) {
		owner := newPerson("a", takesForms, declined)
		r.owner = owner.Caller
		r.handlers["tools/call"] = r.asks(Elicit, `{}`)
		r.openLegacy(`{}`)
		expect(r.t, r.call(newPerson("b", takesForms, accepted).Caller), accepted)
		expect(r.t, owner, "")
	})
	withRig(t, "the owner between calls, until another host has called", func(r *rig) {
		r.owner = newPerson("a", takesForms, accepted).Caller
		r.openLegacy(`{}`)
		r.call(&Caller{Host: "a"})
		expect(r.t, r.askHost(Elicit, `{}`), accepted)
		r.call(&Caller{Host: "b"})
		expect(r.t, r.askHost(Elicit, `{}`), declined)
	})
	withRig(t, "nobody while two hosts are calling", func(r *rig) {
		r.owner = newPerson("a", takesForms, accepted).Caller
		r.handlers["tools/call"] = inTurn(startsSlowly(answers(done)), r.asks(Elicit, `{}`))
		r.openLegacy(`{}`)
		var first sync.WaitGroup
		first.Go(func() { r.call(r.owner) })
		synctest.Wait()
		expect(r.t, r.call(newPerson("b", takesForms, accepted).Caller), declined)
		first.Wait()
	})
}

func TestRoots(t *testing.T) {
	slowHost := func() *Caller {
		ask := func(context.Context, string, rawjson.Object) (json.RawMessage, error) {
			time.Sleep(time.Second)
			return []byte(`{"roots":[]}`), nil
		}
		return &Caller{Host: "a", Capabilities: object(takesRoots), Ask: ask}
	}
	withRig(t, "the first call waits until they are applied", func(r *rig) {
		r.owner = slowHost()
		r.openLegacy(`{}`)
		go r.askHost(ListRoots, `{}`)
		synctest.Wait()
		r.call(r.owner)
		expect(r.t, r.elapsed(), "1.1s")
		r.call(r.owner)
		expect(r.t, r.elapsed(), "1.1s")
	})
	withRig(t, "a host that could not be asked at the start gives them with its call", func(r *rig) {
		r.owner = slowHost()
		r.owner.Ask = func(context.Context, string, rawjson.Object) (json.RawMessage, error) { return nil, ErrGone }
		given := make(chan string, 1)
		r.server.Notice = func(m rpc.Message) {
			if m.Method == "notifications/roots/list_changed" {
				go func() { given <- r.askHost(ListRoots, `{}`) }()
			}
		}
		r.openLegacy(`{}`)
		expect(r.t, r.askHost(ListRoots, `{}`), "error -32601: the host does not take roots/list")
		r.call(slowHost())
		expect(r.t, r.elapsed(), "1.1s")
		expect(r.t, <-given, `{"roots":[]}`)
	})
	withRig(t, "a server that does not ask pays nothing", func(r *rig) {
		r.owner = slowHost()
		r.openLegacy(`{}`)
		r.call(r.owner)
		expect(r.t, r.elapsed(), "0s")
		expect(r.t, len(r.got("ping")), "0")
	})
	withRig(t, "nor does one that asks within each call", func(r *rig) {
		r.handlers["tools/call"] = r.asks(ListRoots, `{}`)
		r.openLegacy(`{}`)
		r.call(slowHost())
		r.call(slowHost())
		expect(r.t, r.elapsed(), "2s")
	})
	withRig(t, "a host that never answers holds up one call", func(r *rig) {
		r.owner = slowHost()
		r.owner.Ask = func(ctx context.Context, _ string, _ rawjson.Object) (json.RawMessage, error) {
			<-ctx.Done()
			return nil, ctx.Err()
		}
		r.openLegacy(`{}`)
		go r.askHost(ListRoots, `{}`)
		synctest.Wait()
		expect(r.t, r.call(r.owner)+r.call(r.owner), done+done)
		expect(r.t, r.elapsed(), "5s")
	})
}
