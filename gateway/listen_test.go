package gateway_test

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/phi/phi/gateway"
	"github.com/phi/phi/testdata/fake"
	"github.com/phi/phi/testdata/sdkhost"
)

const httpToken = "open-sesame"

// listenOnLoopback runs ListenHTTP until stop is called or the test ends. stop waits for it to return.
func listenOnLoopback(t *testing.T, g *gateway.Gateway) (address string, stop func()) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(context.Background())
	stopped := make(chan error, 1)
	options := gateway.HTTPOptions{Token: httpToken, Hosts: []string{"phi.test"}}
	go func() { stopped <- g.ListenHTTP(ctx, listener, options) }()

	stop = sync.OnceFunc(func() {
		http.DefaultClient.CloseIdleConnections() // or the server waits for those that were dialled and never used
		cancel()
		equal(t, <-stopped, nil)
	})
	t.Cleanup(stop)
	return "http://" + listener.Addr().String() + "/mcp", stop
}

func TestListenHTTPNeedsAToken(t *testing.T) {
	err := start(t, oneServer).ListenHTTP(t.Context(), nil, gateway.HTTPOptions{})
	has(t, fmt.Sprint(err), "needs a token")
}

func TestListenHTTPGuardsAllButItsHealthCheck(t *testing.T) {
	address, _ := listenOnLoopback(t, start(t, oneServer).Gateway)
	for _, c := range []struct {
		path, host, token string
		want              int
	}{
		{path: "/healthz", host: "localhost", want: http.StatusOK},
		{path: "/mcp", host: "localhost", want: http.StatusUnauthorized},
		{path: "/mcp", host: "elsewhere.test", token: httpToken, want: http.StatusForbidden},
		{path: "/mcp", host: "phi.test", token: httpToken, want: http.StatusMethodNotAllowed}, // let in, but no POST
	} {
		request, _ := http.NewRequest(http.MethodGet, strings.TrimSuffix(address, "/mcp")+c.path, nil)
		request.Host = c.host
		request.Header.Set("Authorization", "Bearer "+c.token)
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		_ = response.Body.Close()
		equal(t, response.StatusCode, c.want)
	}
}

func TestTwoHundredHostsGetTheirOwnAnswers(t *testing.T) {
	g := start(t, oneServer)
	address, _ := listenOnLoopback(t, g.Gateway)
	var calling sync.WaitGroup
	for i := range 200 {
		host := sdkhost.Connect(t, sdkhost.Versions[i%2], sdkhost.OverHTTP(address, httpToken), nil)
		calling.Go(func() {
			for n := range 3 {
				args := fmt.Sprintf(`{"host":%d,"ms":%d}`, i, 100*n)
				equal(t, host.Call("s/sleep", args), args)
			}
		})
	}
	calling.Wait()
	g.starts(1)
}

func TestListenHTTPFinishesItsCallsBeforeItReturns(t *testing.T) {
	g := start(t, oneServer)
	address, stop := listenOnLoopback(t, g.Gateway)
	host := sdkhost.Connect(t, sdkhost.Modern, sdkhost.OverHTTP(address, httpToken), nil)
	answer := make(chan string, 1)
	go func() { answer <- host.Call("s/sleep", `{"ms":300}`) }()
	fake.Await(t, "the call is in flight", func() bool { return len(g.Journal("call")) == 1 })
	stop()
	equal(t, <-answer, `{"ms":300}`)
}
