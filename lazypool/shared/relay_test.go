package shared_test

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"strconv"
	"testing"

	"github.com/phi/phi/catalog/rawjson"
	"github.com/phi/phi/lazypool"
	"github.com/phi/phi/lazypool/rpc"
	"github.com/phi/phi/testdata/fake"
)

// signInArgument makes this test binary a server whose tool wants a page visited first.
const signInArgument = "serve-sign-in"

func serveSignIn() {
	const pages = `{"elicitations":[{"mode":"url","elicitationId":"e1","url":"https://example.com","message":"Go."}]}`
	for in := bufio.NewScanner(os.Stdin); in.Scan(); {
		m, _ := rpc.Parse(in.Bytes())
		reply := func(member string) { fmt.Printf(`{"jsonrpc":"2.0","id":%s,%s}`+"\n", m.ID, member) }
		switch m.Method {
		case "initialize":
			reply(`"result":{"protocolVersion":"2025-11-25","capabilities":{"tools":{},"completions":{}}}`)
		case "tools/list":
			reply(`"result":{"tools":[{"name":"t"}]}`)
		case "tools/call":
			reply(`"error":{"code":-32042,"message":"Sign in.","data":` + pages + `}`)
		case "completion/complete": // stands in for the person's visit
			fmt.Println(`{"jsonrpc":"2.0","method":"notifications/elicitation/complete",` +
				`"params":{"elicitationId":"e1"}}`)
			reply(`"result":{"completion":{"values":["ada"]}}`)
		case "server/discover":
			reply(`"error":{"code":-32601,"message":"no such method"}`)
		}
	}
}

func TestCompletionsAndURLElicitationCross(t *testing.T) {
	self, _ := os.Executable()
	command := strconv.Quote(self) + "," + strconv.Quote(signInArgument)
	home := fake.NewHome(t, `{"servers": {"s": {"command": [`+command+`], "shared": true}}}`)
	serve(t, home)
	server := newCaller(t, home)
	notices := make(chan string, 1)
	caller := &lazypool.Caller{
		Relay:        true, // so that the error comes back as it is
		Capabilities: rawjson.Object{rawjson.Field("elicitation", []byte(`{"url":{}}`))},
		Notify:       func(method string, params rawjson.Object) { notices <- method + string(params.JSON()) },
	}

	_, err := server.Request(t.Context(), caller, "tools/call", rawjson.Object{rawjson.TextField("name", "t")})
	if refusal, ok := errors.AsType[*rpc.Error](err); !ok || refusal.Code != -32042 {
		t.Fatal(err)
	}
	reply, err := server.Request(t.Context(), caller, "completion/complete", nil)
	if err != nil || !server.Known().Completions {
		t.Fatal(err, server.Known())
	}
	fake.Has(t, string(reply.Result.JSON()), "ada")
	fake.Has(t, <-notices, "notifications/elicitation/complete", "e1")
}
