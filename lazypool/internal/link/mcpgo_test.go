package link

// These tests show the faults of mcp-go's transports for which this package
// exists. When one fails, the library has been mended and may serve again.

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/mark3labs/mcp-go/client/transport"
	"github.com/mark3labs/mcp-go/mcp"
)

var libraryCall = transport.JSONRPCRequest{JSONRPC: "2.0", ID: mcp.NewRequestId(int64(1)), Method: "tools/call"}

// onLibraryStdio gives a test mcp-go's transport and the server's ends of its pipes.
func onLibraryStdio(t *testing.T, test func(stdio *transport.Stdio, in io.Reader, out io.Writer)) {
	synctest.Test(t, func(t *testing.T) {
		serverIn, clientOut := io.Pipe()
		clientIn, serverOut := io.Pipe()
		defer func() { _ = serverOut.Close() }()
		stdio := transport.NewIO(clientIn, clientOut, io.NopCloser(strings.NewReader("")))
		if err := stdio.Start(t.Context()); err != nil {
			t.Fatal(err)
		}
		defer func() { _ = stdio.Close() }()
		test(stdio, serverIn, serverOut)
	})
}

func TestMCPGoBlocksACallerPastItsDeadline(t *testing.T) {
	onLibraryStdio(t, func(stdio *transport.Stdio, _ io.Reader, _ io.Writer) {
		ctx, cancel := context.WithTimeout(context.Background(), time.Second)
		defer cancel()
		returned := make(chan struct{})
		go func() {
			defer close(returned)
			_, _ = stdio.SendRequest(ctx, libraryCall)
		}()
		select {
		case <-returned:
			t.Error("it returned")
		case <-time.After(time.Hour):
		}
	})
}

func TestMCPGoLosesTheAnswerAfterABanner(t *testing.T) {
	onLibraryStdio(t, func(stdio *transport.Stdio, in io.Reader, out io.Writer) {
		go func() {
			_, _ = in.Read(make([]byte, 1024))
			_, _ = io.WriteString(out, "Ready "+answerTo("1")+"\n")
		}()
		ctx, cancel := context.WithTimeout(context.Background(), time.Hour)
		defer cancel()
		if _, err := stdio.SendRequest(ctx, libraryCall); !errors.Is(err, context.DeadlineExceeded) {
			t.Error(err)
		}
	})
}

// libraryHTTP returns mcp-go's transport in a session with a site. handle sees all requests but initialize.
func libraryHTTP(t *testing.T, handle func(webRequest)) *transport.StreamableHTTP {
	s := &site{arrivals: map[string][]time.Duration{}, handle: func(r webRequest) {
		if r.kind() == "initialize" {
			r.answer()
			return
		}
		handle(r)
	}}
	web, err := transport.NewStreamableHTTP("http://site.test",
		transport.WithHTTPBasicClient(&http.Client{Transport: s}),
		transport.WithHTTPHeaders(map[string]string{"X-Key": "sesame"}))
	if err != nil {
		t.Fatal(err)
	}
	initialize := libraryCall
	initialize.Method = "initialize"
	if _, err := web.SendRequest(t.Context(), initialize); err != nil {
		t.Fatal(err)
	}
	return web
}

func TestMCPGoGivesAPersonThirtySeconds(t *testing.T) {
	const question = `data: {"jsonrpc":"2.0","id":7,"method":"elicitation/create","params":{}}` + "\n\n"
	web := libraryHTTP(t, func(r webRequest) { r.reply(http.StatusOK, asEvents, question) })
	defer func() { _ = web.Close() }()
	allowed := make(chan time.Duration, 1)
	web.SetRequestHandler(func(ctx context.Context, _ transport.JSONRPCRequest) (*transport.JSONRPCResponse, error) {
		deadline, ok := ctx.Deadline()
		if !ok {
			deadline = time.Now().Add(time.Hour)
		}
		allowed <- time.Until(deadline)
		return nil, ctx.Err()
	})
	_, _ = web.SendRequest(t.Context(), libraryCall)
	if d := <-allowed; d > 30*time.Second {
		t.Error("it allows", d)
	}
}

func TestMCPGoTakesACallsOwnErrorForAnExpiredSession(t *testing.T) {
	web := libraryHTTP(t, func(r webRequest) { r.reply(http.StatusNotFound, asJSON, ownError) })
	defer func() { _ = web.Close() }()
	if _, err := web.SendRequest(t.Context(), libraryCall); !errors.Is(err, transport.ErrSessionTerminated) {
		t.Error(err)
	}
}

func TestMCPGoEndsASessionWithoutTheHeaders(t *testing.T) {
	keys := make(chan string, 1)
	web := libraryHTTP(t, func(r webRequest) { keys <- r.Method + " " + r.Request.Header.Get("X-Key") })
	_ = web.Close()
	expect(t, <-keys, "DELETE ")
}

func TestMCPGoAnswersNoRequestOverSSE(t *testing.T) {
	server := newSSEServer(t, "/messages")
	sse, err := transport.NewSSE(server.URL)
	if err == nil {
		err = sse.Start(t.Context())
	}
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = sse.Close() }()
	if _, ok := transport.Interface(sse).(transport.BidirectionalInterface); ok {
		t.Error("it takes a handler for requests")
	}
	go func() {
		<-server.posted
		server.events <- serversPing
		server.events <- answerTo("1")
	}()
	if _, err := sse.SendRequest(t.Context(), libraryCall); err != nil || len(server.posted) > 0 {
		t.Error("it has answered the ping, or failed:", err)
	}
}
