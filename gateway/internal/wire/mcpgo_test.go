package wire

// These tests show the faults of mcp-go's server that this package avoids. When
// one fails, the library has been mended, and that reason to replace it is gone.

import (
	"context"
	"encoding/json"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"github.com/phi/phi/catalog/rawjson"
	"github.com/phi/phi/lazypool"
	"github.com/phi/phi/testdata/fake"
)

func newLibraryServer(work func(context.Context) *mcp.CallToolResult) *server.MCPServer {
	library := server.NewMCPServer("library", "1")
	library.AddTool(mcp.NewTool("work"), func(ctx context.Context, _ mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		return work(ctx), nil
	})
	return library
}

func connectToLibrary(t *testing.T, work func(context.Context) *mcp.CallToolResult) host {
	stdio := server.NewStdioServer(newLibraryServer(work))
	stdio.SetErrorLogger(log.New(io.Discard, "", 0))
	server.WithWorkerPoolSize(1000)(stdio)
	return connectLegacy(t, stdio.Listen)
}

func TestMCPGoRunsAtMostAHundredCalls(t *testing.T) {
	var running atomic.Int32
	hang := func(ctx context.Context) *mcp.CallToolResult {
		running.Add(1)
		<-ctx.Done()
		return mcp.NewToolResultText("late")
	}
	h := connectToLibrary(t, hang)
	for id := range 150 {
		h.send(`"id":%d,"method":"tools/call","params":{"name":"work"}`, id+1)
	}
	h.send(`"id":"ping","method":"ping"`)
	has(t, h.next(), `"id":"ping"`) // so every call has been read
	fake.Await(t, "a hundred run", func() bool { return running.Load() >= 100 })
	equal(t, running.Load(), 100)

	running.Store(0)
	ours := connectLegacy(t, newServer(t, func(ctx context.Context, _ *lazypool.Caller) string {
		hang(ctx)
		return "late"
	}).Stdio)
	for id := range 150 {
		ours.send(`"id":%d,"method":"tools/call"`, id)
	}
	fake.Await(t, "all of them run", func() bool { return running.Load() == 150 })
}

func TestMCPGoAnswersACancelledCall(t *testing.T) {
	h := connectToLibrary(t, func(ctx context.Context) *mcp.CallToolResult {
		<-ctx.Done()
		return mcp.NewToolResultText("late")
	})
	h.send(callRequest)
	h.send(`"method":"notifications/cancelled","params":{"requestId":1}`)
	has(t, h.next(), `"id":1`)
}

func TestMCPGoSendsProgressAfterTheResult(t *testing.T) {
	const reports = 50
	h := connectToLibrary(t, func(ctx context.Context) *mcp.CallToolResult {
		for n := range reports {
			report := map[string]any{"progressToken": "p", "progress": n}
			_ = server.ServerFromContext(ctx).SendNotificationToClient(ctx, "notifications/progress", report)
		}
		return mcp.NewToolResultText("done")
	})
	// It is a race, which the result nearly always wins.
	for id := range 100 {
		h.send(`"id":%d,"method":"tools/call","params":{"name":"work"}`, id+1)
		last := ""
		for range reports + 1 {
			last = h.next()
		}
		if strings.Contains(last, "notifications/progress") {
			return
		}
	}
	t.Error("every result came after its progress")
}

func TestMCPGoCannotReturnAResultAsItCame(t *testing.T) {
	const original = `{"content":[{"type":"text","text":"a","extra":1}],"other":2}`
	var typed mcp.CallToolResult
	must(t, json.Unmarshal([]byte(original), &typed))
	h := connectToLibrary(t, func(context.Context) *mcp.CallToolResult { return &typed })
	h.send(callRequest)
	has(t, h.next(), `"text":"a"`, "!extra", "!other")

	relay := newServer(t, nil)
	relay.Call = func(context.Context, *lazypool.Caller, rawjson.Object) rawjson.Object {
		result, _ := rawjson.ParseObject([]byte(original))
		return result
	}
	ours := connectLegacy(t, relay.Stdio)
	ours.send(callRequest)
	has(t, ours.next(), original)
}

func TestMCPGoAcceptsAForeignOrigin(t *testing.T) {
	library := server.NewStreamableHTTPServer(newLibraryServer(nil),
		server.WithStreamableHTTPCORS(server.WithCORSAllowedOrigins("https://phi.test")))
	web := httptest.NewServer(library)
	defer web.Close()
	h := &webHost{t: t, url: web.URL}
	answer := h.do(http.MethodPost, message(initializeRequest), headers{"Origin": "http://elsewhere.test"})
	equal(t, answer.status, http.StatusOK)
}
