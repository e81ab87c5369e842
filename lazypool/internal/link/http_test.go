package link

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/phi/phi/catalog/rawjson"
	"github.com/phi/phi/lazypool/rpc"
)

const (
	asJSON   = "application/json"
	asEvents = "text/event-stream"

	ownError = `{"jsonrpc":"2.0","id":ID,"error":{"code":-32602,"message":"session_id is required"}}`
)

func TestFramingIsToldFromTheContent(t *testing.T) {
	for _, body := range []string{
		"ANSWER",
		byteOrderMark + "\n \n[ANSWER]\n",
		`{"jsonrpc":"2.0","id":ID.0,"result":` + done + `}`,
		"event: message\ndata: ANSWER\n\n",
		"event: message\rdata: ANSWER\r\r",
		": hello\n\nevent: other\ndata: " + ownError + "\n\ndata: ANSWER\n",
	} {
		for _, label := range []string{asJSON, asEvents, "text/plain", ""} {
			onSite(t, func(r webRequest) { r.reply(http.StatusOK, label, body) }, webRig.mustCall)
		}
	}
}

func TestResponsesWithNoResult(t *testing.T) {
	for _, c := range []struct {
		status            int
		label, body, want string
	}{
		{status: 200, label: "text/html", body: "<p>Hi", want: "its response (HTTP 200, text/html) is no MCP answer"},
		{status: 202, label: asJSON, want: "its response (HTTP 202, application/json) is no MCP answer"},
		{status: 200, label: asEvents, body: ": bye\n\n", want: "the connection dropped before the answer"},
		{status: 200, label: asJSON, body: nullError, want: "error -32602: no such shelf"},
		{status: 200, label: asEvents, body: "data: " + nullError + "\n\n", want: "error -32602: no such shelf"},
		{status: 502, label: "text/html", body: "<h1>Oops</h1>", want: "HTTP 502 Bad Gateway"},
		{
			status: 500, label: asEvents, body: "data: " + ownError + "\n\n",
			want: "HTTP 500 Internal Server Error: error -32602: session_id is required",
		},
	} {
		onSite(t, func(r webRequest) { r.reply(c.status, c.label, c.body) }, func(r webRig) {
			_, err := r.call("tools/call")
			expect(r.t, err, c.want)
			expect(r.t, len(r.times("tools/call")), "1")
		})
	}
}

func TestWhatARefusalSaysOfTheSession(t *testing.T) {
	const (
		sendAgain = "unsent: true, next call needs a new session: true"
		nextIsNew = "unsent: false, next call needs a new session: true"
		stays     = "unsent: false, next call needs a new session: false"
	)
	for name, c := range map[string]struct {
		status      int
		body        string
		refusesPing bool
		want        string
	}{
		"404":                           {status: 404, want: sendAgain},
		"400 for everything":            {status: 400, body: nullError, refusesPing: true, want: sendAgain},
		"401 for everything":            {status: 401, body: "Unauthorized", refusesPing: true, want: sendAgain},
		"400 for this call alone":       {status: 400, body: "no such session", want: nextIsNew},
		"the call's own error":          {status: 400, body: ownError, want: stays},
		"the call's own error with 404": {status: 404, body: ownError, want: stays},
		"an own error for everything":   {status: 400, body: ownError, refusesPing: true, want: nextIsNew},
		"200 and no id for everything":  {status: 200, body: nullError, refusesPing: true, want: nextIsNew},
		"200 and no id for this call":   {status: 200, body: nullError, want: stays},
		"too large":                     {status: 413, refusesPing: true, want: stays},
		"too many":                      {status: 429, refusesPing: true, want: stays},
		"500":                           {status: 500, body: "session not found", refusesPing: true, want: stays},
	} {
		t.Run(name, func(t *testing.T) {
			handle := func(r webRequest) {
				if r.kind() == methodPing && !c.refusesPing {
					r.answer()
					return
				}
				r.reply(c.status, asJSON, c.body)
			}
			onSite(t, handle, func(r webRig) {
				_, err := r.call("tools/call")
				expect(r.t, len(r.times("tools/call")), "1")
				_, next := r.call("tools/call")
				unsent := errors.Is(err, rpc.ErrUnsent)
				needsNew := errors.Is(next, ErrExpired) && len(r.times("tools/call")) == 1
				expect(r.t, fmt.Sprintf("unsent: %v, next call needs a new session: %v", unsent, needsNew), c.want)
			})
		})
	}
}

func TestASessionInWhichEverythingFailsIsGivenUp(t *testing.T) {
	for _, c := range []struct {
		status        int
		pingFails     bool
		thirdCallGets string
	}{
		{status: 500, pingFails: true, thirdCallGets: ErrExpired.Error()},
		{status: 500, thirdCallGets: "HTTP 500 Internal Server Error"},
		{status: 502, pingFails: true, thirdCallGets: "HTTP 502 Bad Gateway"},
	} {
		handle := func(r webRequest) {
			if r.kind() == methodPing && !c.pingFails {
				r.answer()
				return
			}
			r.reply(c.status, asJSON, "")
		}
		onSite(t, handle, func(r webRig) {
			for range 2 {
				_, err := r.call("tools/call")
				expect(r.t, errors.Is(err, rpc.ErrUnsent), "false")
			}
			_, err := r.call("tools/call")
			expect(r.t, err, c.thirdCallGets)
		})
	}
}

func TestRetryAfter(t *testing.T) {
	inThreeSeconds := time.Date(2000, 1, 1, 0, 0, 3, 0, time.UTC).Format(http.TimeFormat) // by the fake clock
	for name, c := range map[string]struct {
		method, header, want string
		status, refusals     int
	}{
		"short":         {method: "tools/call", status: 429, header: "2", refusals: 1, want: "[0s 2s] 0"},
		"a date":        {method: "tools/call", status: 429, header: inThreeSeconds, refusals: 1, want: "[0s 3s] 0"},
		"long":          {method: "tools/call", status: 429, header: "120", refusals: 1, want: "[0s] 429"},
		"absent":        {method: "tools/call", status: 429, refusals: 1, want: "[0s] 429"},
		"adding up":     {method: "tools/call", status: 429, header: "4", refusals: 9, want: "[0s 4s 8s] 429"},
		"503 on a list": {method: "tools/list", status: 503, header: "1", refusals: 1, want: "[0s 1s] 0"},
		"503 on a call": {method: "tools/call", status: 503, header: "1", refusals: 1, want: "[0s] 503"},
		"zero": {
			method: "tools/call", status: 429, header: "0", refusals: 9, want: "[0s 100ms 200ms 300ms 400ms 500ms] 429",
		},
	} {
		t.Run(name, func(t *testing.T) {
			handle := func(r webRequest) {
				if r.nth > c.refusals {
					r.answer()
					return
				}
				r.setHeader("Retry-After", c.header)
				r.reply(c.status, asJSON, "")
			}
			onSite(t, handle, func(r webRig) {
				_, err := r.call(c.method)
				expect(r.t, fmt.Sprint(r.times(c.method), StatusOf(err)), c.want)
			})
		})
	}
}

func TestResumption(t *testing.T) {
	for name, c := range map[string]struct {
		retry    string
		statuses []int // of the GETs before the one that brings the answer
		want     string
	}{
		"waits as told":          {retry: "700", want: "[700ms] <nil>"},
		"has a floor":            {retry: "0", statuses: []int{200, 200}, want: "[100ms 200ms 300ms] <nil>"},
		"survives a passing 5xx": {retry: "1000", statuses: []int{502, 503}, want: "[1s 3s 7s] <nil>"},
		"ends at a refusal":      {retry: "1000", statuses: []int{404}, want: "[1s] " + errDropped.Error()},
		"ends at a lasting 5xx": {
			retry: "1000", statuses: []int{500, 500, 500, 500, 500}, want: "[1s 3s 7s 15s 31s] " + errDropped.Error(),
		},
	} {
		t.Run(name, func(t *testing.T) {
			handle := func(r webRequest) {
				switch {
				case r.kind() == "tools/call":
					r.reply(http.StatusOK, asEvents, "id: first\nretry: "+c.retry+"\n\n")
				case r.Request.Header.Get("Last-Event-ID") != "first":
					r.reply(http.StatusBadRequest, "", "")
				case r.nth <= len(c.statuses):
					r.reply(c.statuses[r.nth-1], asEvents, "")
				default:
					r.reply(http.StatusOK, asEvents, "data: "+answerTo("2")+"\n\n")
				}
			}
			onSite(t, handle, func(r webRig) {
				_, err := r.call("tools/call")
				expect(r.t, fmt.Sprint(r.times("GET"), " ", err), c.want)
				expect(r.t, len(r.times("tools/call")), "1")
			})
		})
	}
}

func TestListeningReconnects(t *testing.T) {
	for name, c := range map[string]struct {
		status     int
		body, want string
	}{
		"as told":              {status: 200, body: "retry: 3000\n\n", want: "[0s 3s 6s 9s]"},
		"less and less often":  {status: 503, want: "[0s 1s 3s 7s]"},
		"also after no events": {status: 200, want: "[0s 1s 3s 7s]"},
		"never if refused":     {status: 405, want: "[0s]"},
	} {
		t.Run(name, func(t *testing.T) {
			onSite(t, func(r webRequest) { r.reply(c.status, asEvents, c.body) }, func(r webRig) {
				r.Listen()
				time.Sleep(10 * time.Second)
				expect(r.t, r.times("GET"), c.want)
			})
		})
	}
}

func TestRequestsAboutATaskNameItInAHeader(t *testing.T) {
	var names []string
	handle := func(r webRequest) {
		names = append(names, r.Request.Header.Get("Mcp-Name")+r.Request.Header.Get("Mcp-Param-Region"))
		r.answer()
	}
	onSite(t, handle, func(r webRig) {
		r.SetVersion("2026-07-28")
		ctx := WithHeaders(r.t.Context(), map[string]string{"Mcp-Param-Region": " north"})
		_, _ = r.peer.Call(ctx, "tools/call", rawjson.Object{rawjson.TextField("name", "tool")}, nil)
		_, _ = r.peer.Call(ctx, "tasks/get", rawjson.Object{rawjson.TextField("taskId", "task")}, nil)
		expect(r.t, strings.Join(names, ", "), "tool north, task")
	})
}
