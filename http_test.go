package main

import (
	"bufio"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/oauth2"

	"github.com/phi/phi/testdata/fake"
)

const token = "open-sesame"

// listen starts `serve --http`, and returns its URL.
func listen(tb testing.TB, cmd *exec.Cmd) string {
	tb.Helper()
	cmd.Env = append([]string{"PHI_MCP_TOKEN=" + token}, cmd.Env...)
	stderr, _ := cmd.StderrPipe()
	launch(tb, cmd)
	line, _ := bufio.NewReader(stderr).ReadString('\n')
	address := regexp.MustCompile(`https?://127\.0\.0\.1:\d+/mcp`).FindString(line)
	if address == "" {
		tb.Fatal(line)
	}
	return address
}

func bearer() *oauth2.Transport {
	return &oauth2.Transport{Source: oauth2.StaticTokenSource(&oauth2.Token{AccessToken: token})}
}

func overHTTP(address string) sdk.Transport {
	return &sdk.StreamableClientTransport{Endpoint: address, HTTPClient: &http.Client{Transport: bearer()}, MaxRetries: -1}
}

// status sends a request with headers given as name and value in turn.
func status(t *testing.T, web *http.Client, method, address string, body io.Reader, headers ...string) int {
	t.Helper()
	req, err := http.NewRequestWithContext(t.Context(), method, address, body)
	must(t, err)
	for i := 0; i < len(headers); i += 2 {
		req.Header.Set(headers[i], headers[i+1])
	}
	req.Host = req.Header.Get("Host")
	resp, err := web.Do(req)
	must(t, err)
	defer resp.Body.Close()
	return resp.StatusCode
}

const initialize = `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"t","version":"1"}}}`

func TestHTTPGuards(t *testing.T) {
	home := fake.NewHome(t, oneServer)
	cmd := phi(home, "serve", "--http", "0", "--allow-host", "phi.test")
	cmd.Env = append(cmd.Env, "PHI_MCP_TOKEN=")
	address := listen(t, cmd)
	file := filepath.Join(home.State(), "http-token")
	generated, _ := os.ReadFile(file)
	info, err := os.Stat(file)
	must(t, err)
	equal(t, info.Mode().Perm(), 0o600)
	right := "Bearer " + strings.TrimSpace(string(generated))

	for _, c := range []struct {
		want                int
		body, header, value string
	}{
		{200, initialize, "Host", "localhost:1"},
		{200, initialize, "Host", "phi.test"},
		{200, initialize, "Origin", strings.TrimSuffix(address, "/mcp")},
		{401, initialize, "Authorization", ""},
		{401, initialize, "Authorization", right + "x"},
		{403, initialize, "Host", "elsewhere.test"},
		{403, initialize, "Origin", "http://elsewhere.test"},
		{403, initialize, "Origin", "null"},
		{400, initialize, "Mcp-Protocol-Version", "1999-01-01"},
		{400, `{"jsonrpc":"2.0","id":1,"method":"ping"}`, "Accept", "*/*"},
		{404, `{"jsonrpc":"2.0","id":1,"method":"ping"}`, "Mcp-Session-Id", "invented"},
		{400, `{`, "Accept", "*/*"},
	} {
		if got := status(t, http.DefaultClient, "POST", address, strings.NewReader(c.body), "Authorization", right, c.header, c.value); got != c.want {
			t.Errorf("%s: %s gave %d, want %d", c.header, c.value, got, c.want)
		}
	}
	equal(t, status(t, http.DefaultClient, "POST", address, strings.NewReader(strings.Repeat(" ", 65<<20)), "Authorization", right, "Expect", "100-continue"), 413)
	equal(t, status(t, http.DefaultClient, "GET", strings.Replace(address, "/mcp", "/healthz", 1), nil), 200)
}

func TestHTTPWithTLS(t *testing.T) {
	lender := httptest.NewTLSServer(nil) // of a certificate for 127.0.0.1, and a client that trusts it
	defer lender.Close()
	home, pair := fake.NewHome(t, oneServer), lender.TLS.Certificates[0]
	key, err := x509.MarshalPKCS8PrivateKey(pair.PrivateKey)
	must(t, err)
	address := listen(t, phi(home, "serve", "--http", "0",
		"--tls-cert", home.Write("cert", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: pair.Certificate[0]}))),
		"--tls-key", home.Write("key", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})))))
	equal(t, status(t, lender.Client(), "POST", address, strings.NewReader(initialize), "Authorization", "Bearer "+token), 200)
}

func TestTwoHundredClientsGetTheirOwnAnswers(t *testing.T) {
	address := listen(t, phi(fake.NewHome(t, oneServer), "serve", "--http", "0"))
	var clients sync.WaitGroup
	for i := range 200 {
		c := dial(t, []string{eras["legacy"], eras["modern"]}[i%2], overHTTP(address), nil)
		clients.Go(func() {
			for n := range 3 {
				args := fmt.Sprintf(`{"client":%d,"ms":%d}`, i, 300*n)
				equal(t, c.call("s/sleep", args), args)
			}
		})
	}
	clients.Wait()
}

func TestSIGTERMDrainsCalls(t *testing.T) {
	home := fake.NewHome(t, oneServer)
	cmd := phi(home, "serve", "--http", "0")
	c := dial(t, eras["modern"], overHTTP(listen(t, cmd)), nil)
	go func() {
		fake.Await(t, "the call is in flight", func() bool { return len(home.Journal("call")) == 1 })
		_ = cmd.Process.Signal(syscall.SIGTERM)
	}()
	equal(t, c.call("s/sleep", `{"ms":1000}`), `{"ms":1000}`)
	must(t, cmd.Wait())
	equal(t, len(home.Running()), 0)
}

// initializeWith opens a session with a bearer token, and returns the HTTP status.
func initializeWith(t *testing.T, address, bearer string) int {
	t.Helper()
	body := strings.NewReader(initialize)
	return status(t, http.DefaultClient, "POST", address, body, "Authorization", "Bearer "+bearer)
}
