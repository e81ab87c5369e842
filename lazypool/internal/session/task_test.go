package session

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/phi/phi/catalog/rawjson"
	"github.com/phi/phi/lazypool/rpc"
)

const relatedTask = `"_meta":{"io.modelcontextprotocol/related-task":{"taskId":"T"}}`

// state answers with the task T, polled every 40 seconds: two polls outlast the timeout.
func state(status, more string) handler {
	return answers(`{"taskId":"T","status":"` + status + `","pollInterval":40000,"pollIntervalMs":40000` + more + `}`)
}

var createsLegacyTask = answers(`{"task":{"taskId":"T","status":"working","pollInterval":40000}}`)

func withLegacyTask(t *testing.T, name string, test func(*rig)) {
	withRig(t, name, func(r *rig) {
		r.handlers["tools/list"] = answers(`{"tools":[{"name":"t","execution":{"taskSupport":"required"}}]}`)
		r.openLegacy(`{"tasks":{"requests":{"tools":{"call":{}}}}}`)
		r.list()
		r.handlers["tools/call"] = createsLegacyTask
		r.handlers["tasks/result"] = answers(`{"done":true,` + relatedTask + `}`)
		test(r)
	})
}

func TestLegacyTasks(t *testing.T) {
	withLegacyTask(t, "are awaited past the timeout, with progress", func(r *rig) {
		r.handlers["tasks/get"] = inTurn(
			state("working", ""), state("working", `,"statusMessage":"Nearly"`), state("completed", ""))
		p := newPerson("a", `{}`, "")
		expect(r.t, r.call(p.Caller), done)
		expect(r.t, r.elapsed(), "2m0s")
		expect(r.t, string(r.got("tools/call")[0].Get("task")), "{}")
		expect(r.t, p, `progress {"progress":1,"message":"working"}`, `progress {"progress":2,"message":"Nearly"}`)
		expect(r.t, len(r.got("tasks/cancel")), "0")
	})
	withLegacyTask(t, "pass on the server's own progress, and heed a status notice", func(r *rig) {
		r.handlers["tasks/get"] = inTurn(state("working", ""), state("completed", ""))
		time.AfterFunc(time.Second, func() {
			token := r.got("tools/call")[0].Object("_meta").Get("progressToken")
			r.notify("notifications/progress", `{"progressToken":`+string(token)+`,"progress":0.5,"total":1}`)
		})
		time.AfterFunc(45*time.Second, func() { r.notify("notifications/tasks/status", `{"taskId":"T"}`) })
		p := newPerson("a", `{}`, "")
		expect(r.t, r.call(p.Caller), done)
		expect(r.t, r.elapsed(), "45.05s")
		expect(r.t, p, `progress {"progress":0.5,"total":1}`)
	})
	withLegacyTask(t, "put their questions to the caller", func(r *rig) {
		r.handlers["tasks/get"] = state("input_required", "")
		r.handlers["tasks/result"] = func(context.Context, int, rawjson.Object) (string, error) {
			return `{"answer":` + r.askHost(Elicit, `{"message":"Which?",`+relatedTask+`}`) + `}`, nil
		}
		p := newPerson("a", takesForms, accepted)
		expect(r.t, r.call(p.Caller), `{"answer":{"action":"accept",`+relatedTask+`}}`)
		expect(r.t, p, `progress {"progress":1,"message":"input_required"}`, Elicit+` {"message":"Which?"}`)
	})
	withLegacyTask(t, "are cancelled with their call", func(r *rig) {
		ctx, cancel := context.WithTimeout(r.t.Context(), time.Second)
		defer cancel()
		expect(r.t, r.callWithin(ctx, nil), context.DeadlineExceeded.Error())
		expect(r.t, r.got("tasks/cancel")[0].Text("taskId"), "T")
	})
	withLegacyTask(t, "are given up when they stand still past their time to live", func(r *rig) {
		r.handlers["tasks/get"] = state("working", `,"ttl":90000`)
		expect(r.t, r.call(nil), "its task showed no change within its time to live of 1m30s, and was cancelled")
		expect(r.t, len(r.got("tasks/cancel")), "1")
	})
	withLegacyTask(t, "say why they failed", func(r *rig) {
		r.handlers["tasks/get"] = state("failed", `,"statusMessage":"disk full"`)
		r.handlers["tasks/result"] = refuses(-32603, "")
		expect(r.t, r.call(nil), "error -32603: no (disk full)")
	})
	withLegacyTask(t, "are never started twice", func(r *rig) {
		send := r.Peer.Send
		r.Peer.Send = func(ctx context.Context, m rpc.Message) error {
			if strings.HasPrefix(m.Method, "tasks/") {
				return rpc.Unsent(errors.New("connection refused"))
			}
			return send(ctx, m)
		}
		_, err := r.Request(r.t.Context(), nil, "tools/call", object(`{"name":"t"}`), timeout)
		if err == nil || errors.Is(err, rpc.ErrUnsent) {
			r.t.Errorf("%v would have the call sent again", err)
		}
	})
	withRig(t, "are not used with a server that has none", func(r *rig) {
		r.handlers["tools/list"] = answers(`{"tools":[{"name":"t","execution":{"taskSupport":"required"}}]}`)
		r.openLegacy(`{}`)
		r.list()
		expect(r.t, r.call(nil), done)
		expect(r.t, string(r.got("tools/call")[0].Get("task")), "")
	})
}

func withModernTask(t *testing.T, name string, test func(*rig)) {
	withRig(t, name, func(r *rig) {
		r.openModern(`{"extensions":{"` + tasksExtension + `":{}}}`)
		r.handlers["tools/call"] = state("working", `,"resultType":"task"`)
		r.handlers["tasks/update"] = answers(`{}`)
		test(r)
	})
}

func TestModernTasks(t *testing.T) {
	withModernTask(t, "ask each question once, and bring their result", func(r *rig) {
		waiting := state("input_required", `,"inputRequests":{"q":{"method":"elicitation/create","params":{}}}`)
		r.handlers["tasks/get"] = inTurn(waiting, waiting, state("completed", `,"result":`+done))
		expect(r.t, r.call(newPerson("a", takesForms, accepted).Caller), done)
		updates := r.got("tasks/update")
		expect(r.t, len(updates), "1")
		expect(r.t, string(updates[0].Get("inputResponses")), `{"q":`+accepted+`}`)
		declared := r.got("tools/call")[0].Object("_meta").Object("io.modelcontextprotocol/clientCapabilities")
		expect(r.t, string(declared.Get("extensions")), `{"`+tasksExtension+`":{}}`)
	})
	withModernTask(t, "bring their error", func(r *rig) {
		r.handlers["tasks/get"] = state("failed", `,"error":{"code":7,"message":"disk full"}`)
		expect(r.t, r.call(nil), "error 7: disk full")
	})
	withModernTask(t, "may be cancelled by the server", func(r *rig) {
		r.handlers["tasks/get"] = state("cancelled", `,"statusMessage":"by an operator"`)
		expect(r.t, r.call(nil), "its task ended as cancelled: by an operator")
	})
	withModernTask(t, "time out if a poll does", func(r *rig) {
		r.handlers["tasks/get"] = hangs
		expect(r.t, r.call(nil), "timed out after 1m0s")
		expect(r.t, len(r.got("tasks/cancel")), "1")
	})
}
