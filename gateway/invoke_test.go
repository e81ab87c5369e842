package gateway_test

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/phi/phi/gateway"
	"github.com/phi/phi/testdata/fake"
)

func request(name, args string) gateway.Request {
	server, tool, _ := strings.Cut(name, "/")
	return gateway.Request{Server: server, Tool: tool, Args: []byte(args)}
}

// invoke is Invoke for a call that must give a result.
func (r rig) invoke(name, args string) gateway.Result {
	r.t.Helper()
	result, err := r.Invoke(r.t.Context(), request(name, args))
	if err != nil {
		r.t.Fatalf("%s %.200s: %v", name, args, err)
	}
	return result
}

func asError(t *testing.T, err error) *gateway.Error {
	t.Helper()
	typed, ok := errors.AsType[*gateway.Error](err)
	if !ok {
		t.Fatalf("got %v, want a *gateway.Error", err)
	}
	return typed
}

func TestInvokeGivesTheWholeResult(t *testing.T) {
	g := start(t, `{"servers": {"s": {"command": [FAKE], "maxResultChars": 500}}}`)
	equal(t, g.invoke("s/big", `{"n": 1000}`).Text(), fake.Lines(1000))
	equal(t, g.invoke("s/edit_note", `{"title": "x", "count": "2"}`).Text(), `{"title":"x","count":2}`)
	equal(t, g.invoke("s/echo", ``).Text(), `{}`)

	filtered := request("s/echo", `{"a": [5]}`)
	filtered.JQ = ".a[0]"
	result, err := g.Invoke(t.Context(), filtered)
	equal(t, err, nil)
	equal(t, result.Text(), "5")

	failed := g.invoke("s/raw", `{"result":{"content":[{"type":"text","text":"[phi] its own"}],"isError":true}}`)
	equal(t, failed.IsError, true)
	equal(t, failed.Text(), "[phi] its own")
	equal(t, len(failed.Notes), 0)
}

func TestNotesStayApartFromContent(t *testing.T) {
	g := start(t, oneServer)
	g.call("s/count", `{}`)
	g.fails("s/crash", `{}`)
	result := g.invoke("s/count", `{}`)
	equal(t, result.Text(), "1")
	has(t, strings.Join(result.Notes, "\n"), "has restarted")
}

func TestErrorsHaveAKind(t *testing.T) {
	g := start(t, `{"servers": {"s": {"command": [FAKE]}, "gone": {"command": "no-such-program"}},
		"permissions": {"deny": ["s/pid"], "ask": ["s/count"]}}`)
	for _, c := range []struct {
		name, args, jq string
		kind           gateway.ErrorKind
	}{
		{name: "nobody/echo", kind: gateway.NotFound},
		{name: "s/nothing", kind: gateway.NotFound},
		{name: "s/edit_note", kind: gateway.Invalid},
		{name: "s/echo", args: `[1]`, kind: gateway.Invalid},
		{name: "s/echo", jq: ".[", kind: gateway.Invalid},
		{name: "s/pid", kind: gateway.Denied},
		{name: "s/count", kind: gateway.Unconfirmed},
		{name: "gone/echo", kind: gateway.Unavailable},
		{name: "s/echo", args: `{"a": 1}`, jq: ".a.b", kind: gateway.Unfiltered},
		{name: "s/crash", kind: gateway.Failed},
	} {
		r := request(c.name, c.args)
		r.JQ = c.jq
		_, err := g.Invoke(t.Context(), r)
		if got := asError(t, err); got.Kind != c.kind || got.Cause == "" {
			t.Errorf("%s %s: %s: %v, want %s", c.name, c.args, got.Kind, got, c.kind)
		}
	}

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := g.Invoke(ctx, request("s/echo", `{}`))
	equal(t, asError(t, err).Kind, gateway.Cancelled)
	equal(t, errors.Is(err, context.Canceled), true)
}

func TestAnErrorIsWordedForEachReader(t *testing.T) {
	g := start(t, `{"servers": {"s": {"command": [FAKE]}}, "permissions": {"ask": ["s/count"]}}`)
	_, err := g.Lookup(t.Context(), "s", "nothing")
	has(t, err.Error(), "`phi mcp tools s`", "!mcp_list")
	has(t, asError(t, err).ForModel(), `mcp_list {"server": "s"}`, "!phi mcp")

	_, err = g.Invoke(t.Context(), request("s/count", `{}`))
	has(t, err.Error(), "You can allow it")
	has(t, asError(t, err).ForModel(), "The user can allow it")
}

func TestContentComesAsTypedBlocks(t *testing.T) {
	result := start(t, oneServer).invoke("s/raw", `{"result": {"structuredContent": {"n":1}, "content": [
		{"type": "text", "text": "hello"},
		{"type": "image", "data": "aGk=", "mimeType": "image/png"},
		{"type": "resource", "resource": {"uri": "a:b", "blob": "aGk="}},
		{"type": "resource_link", "uri": "a:c", "name": "c"}]}}`)
	want := []gateway.Block{
		{Type: gateway.TextBlock, Text: "hello"},
		{Type: gateway.ImageBlock, Data: []byte("hi"), MIMEType: "image/png"},
		{Type: gateway.ResourceBlock, Data: []byte("hi"), URI: "a:b"},
		{Type: gateway.LinkBlock, URI: "a:c", Name: "c"},
	}
	if got := result.Content(); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got)
	}
	equal(t, string(result.Structured()), `{"n":1}`)
}

func TestPostCallSeesEachOutcomeAndMayReplaceIt(t *testing.T) {
	var seen []string
	redact := func(_ context.Context, r gateway.Request, result gateway.Result, err error) (gateway.Result, error) {
		seen = append(seen, fmt.Sprint(r.Tool, " ", err == nil))
		switch {
		case strings.Contains(result.Text(), "private"):
			return gateway.TextResult("redacted"), nil
		case r.Tool == "count":
			return gateway.Result{}, errors.New("not for models")
		}
		return result, err
	}
	g := start(t, `{"servers": {"s": {"command": [FAKE]}}, "permissions": {"deny": ["s/pid"]}}`,
		gateway.Options{PostCall: redact})
	equal(t, g.call("s/echo", `{"n":12345678901234567890}`), `{"n":12345678901234567890}`)
	equal(t, g.call("s/echo", `{"a": "private"}`), "redacted")
	equal(t, g.script(`return call("s", "echo", {a: "private"})`), "redacted")
	has(t, g.fails("s/count", `{}`), "may have run", "not for models")
	has(t, g.fails("s/pid", `{}`), "denied by s/pid", "Only the user")
	equal(t, strings.Join(seen, ", "), "echo true, echo true, echo true, count true, pid false")
}

func TestAServersOwnLimitCountsEvenIfItEqualsTheGeneralOne(t *testing.T) {
	g := start(t, `{"maxResultChars": 5000, "servers": {
		"own": {"command": [FAKE], "maxResultChars": 5000},
		"other": {"command": [FAKE]}}}`, gateway.Options{MaxResultChars: 50_000})
	equal(t, g.call("other/big", `{"n": 100}`), fake.Lines(100))
	has(t, g.call("own/big", `{"n": 100}`), "[phi]")
}

func TestDoubtsAreSentAndExplainAnError(t *testing.T) {
	home := fake.NewHome(t, `{"servers": {"s": {"command": [FAKE, "-tools", "tools.json"]}}}`)
	home.Write("tools.json", `{"tools": [{"name": "raw", "inputSchema": {"type": "object", "properties": {
		"result": {"type": "object"}, "colour": {"type": "string", "pattern": "^[a-f]+$"}}}}]}`)
	g := startIn(t, home)
	const args = `{"colour": "FF", "result": {"content": [{"type": "text", "text": "its words"}], "isError": %v}}`
	equal(t, g.call("s/raw", fmt.Sprintf(args, false)), "its words")
	has(t, g.fails("s/raw", fmt.Sprintf(args, true)), "its words\n[phi] ", "- colour: ", "colour?: string")
}

func TestInspectingStartsTheServerInTheBackground(t *testing.T) {
	g := start(t, oneServer)
	g.ok("mcp_list", `{"server": "s"}`)
	_ = g.Close()

	g = startIn(t, g.Home)
	g.ok("mcp_list", `{"server": "s"}`)
	g.ok("mcp_list", `{"query": "echo"}`)
	entry, err := g.Lookup(t.Context(), "", "s/echo")
	equal(t, err, nil)
	equal(t, entry.Server+" "+entry.Tool, "s echo")
	matches, err := g.Search(t.Context(), "change a note", "")
	equal(t, err, nil)
	equal(t, matches.Tools[0].Tool, "edit_note")
	g.starts(1)

	g.ok("mcp_inspect", `{"server": "s", "tool": "echo"}`)
	fake.Await(t, "it has started", func() bool { return g.Servers()[0].Status == gateway.StatusConnected })
	g.call("s/echo", `{}`)
	g.starts(2)
}

func TestAWarmedServerStopsIfItIsNotUsed(t *testing.T) {
	g := start(t, `{"servers": {"s": {"command": [FAKE], "idleTimeoutMs": 100}}}`)
	g.ok("mcp_inspect", `{"server": "s", "tool": "echo"}`)
	fake.Await(t, "it stops", func() bool { return len(g.Running()) == 0 })
}
