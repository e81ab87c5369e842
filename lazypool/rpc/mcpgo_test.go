package rpc_test

// These tests show the faults of mcp-go that this package avoids. When one
// fails, the library has been mended, and the package comment is out of date.

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/client/transport"
	"github.com/mark3labs/mcp-go/mcp"

	"github.com/phi/phi/lazypool/rpc"
)

// callWithLibrary has mcp-go's client call a server that answers with the given members.
func callWithLibrary(t *testing.T, answer string) (*mcp.CallToolResult, error) {
	fromClient, toServer := io.Pipe()
	fromServer, toClient := io.Pipe()
	t.Cleanup(func() { _ = toClient.Close() })
	go func() {
		line, _ := bufio.NewReader(fromClient).ReadBytes('\n')
		request, _ := rpc.Parse(line)
		_, _ = fmt.Fprintf(toClient, `{"jsonrpc":"2.0","id":%s,%s}`+"\n", request.ID, answer)
	}()

	link := transport.NewIO(fromServer, toServer, io.NopCloser(strings.NewReader("")))
	library := client.NewClient(link, client.WithSession())
	must(t, library.Start(t.Context()))
	t.Cleanup(func() { _ = library.Close() })
	return library.CallTool(t.Context(), mcp.CallToolRequest{Params: mcp.CallToolParams{Name: "tool"}})
}

func encode(t *testing.T, value any) string {
	raw, err := json.Marshal(value)
	must(t, err)
	return string(raw)
}

// relay returns what this package makes of a message with the given members.
func relay(t *testing.T, members string) string {
	m, err := rpc.Parse([]byte(`{"id":1,` + members + `}`))
	must(t, err)
	return string(m.Line())
}

func TestMCPGoRoundsIntegersInMeta(t *testing.T) {
	const answer = `"result":{"content":[],"_meta":{"trace":1234567890123456789}}`
	result, err := callWithLibrary(t, answer)
	must(t, err)
	has(t, encode(t, result), `"trace":1234567890123456800`)
	has(t, relay(t, answer), answer)
}

func TestMCPGoDropsAnErrorsCodeAndData(t *testing.T) {
	const answer = `"error":{"code":4711,"message":"no","data":{"retryIn":5}}`
	_, err := callWithLibrary(t, answer)
	has(t, fmt.Sprintf("%v %#v", err, err), "no", "!4711", "!retryIn")
	has(t, relay(t, answer), answer)
}

func TestMCPGoSortsAFormsFields(t *testing.T) {
	const params = `{"message":"Who?","requestedSchema":{"properties":{"name":{},"age":{}}}}`
	var form mcp.ElicitationParams
	must(t, json.Unmarshal([]byte(params), &form))
	has(t, encode(t, form), `{"age":{},"name":{}}`)
	has(t, relay(t, `"method":"elicitation/create","params":`+params), params)
}

func TestMCPGoReadsALineOfAnyLength(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes a few hundred megabytes")
	}
	_, err := callWithLibrary(t, strings.Repeat(" ", rpc.MaxMessage)+`"result":{"content":[]}`)
	must(t, err)
}
