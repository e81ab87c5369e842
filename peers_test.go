//go:build peers

package main

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"unicode/utf8"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/phi/phi/testdata/fake"
	"github.com/phi/phi/testdata/sdkhost"
)

func freePort(tb testing.TB) int {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(tb, err)
	defer listener.Close()
	return listener.Addr().(*net.TCPAddr).Port
}

func awaitPort(tb testing.TB, port int) {
	fake.Await(tb, "it listens", func() bool {
		conn, err := net.Dial("tcp", fmt.Sprint("127.0.0.1:", port))
		return err == nil && conn.Close() == nil
	})
}

func sayingYes() *sdk.ClientOptions {
	return sdkhost.Answering(func() string { return "yes" })
}

// realHome configures the reference servers, with server-everything over all three transports.
func realHome(t *testing.T) fake.Home {
	home := fake.NewHome(t, `{}`)
	everything := npmBin(t, "mcp-server-everything")
	serveEverything := func(transport string) (port int) {
		port = freePort(t)
		cmd := exec.Command(everything, transport)
		cmd.Env = []string{"HOME=" + home.Dir, "PATH=" + os.Getenv("PATH"), fmt.Sprint("PORT=", port)}
		launch(t, cmd)
		awaitPort(t, port)
		return port
	}
	home.Configure(fmt.Sprintf(`{"servers": {
		"files": {"command": %q, "args": ["."]},
		"memory": {"command": %q, "env": {"MEMORY_FILE_PATH": "~/memory.jsonl"}, "permission": "confirm"},
		"stdio": {"command": %q},
		"http": {"url": "http://127.0.0.1:%d/mcp"},
		"sse": {"url": "http://127.0.0.1:%d/sse", "transport": "sse"}}}`,
		npmBin(t, "mcp-server-filesystem"), npmBin(t, "mcp-server-memory"), everything,
		serveEverything("streamableHttp"), serveEverything("sse")))
	return home
}

func TestRealServersThroughTheGoSDK(t *testing.T) {
	home := realHome(t)
	has(t, run(t, 0, phi(home, "doctor")), "!✗")
	for _, version := range sdkhost.Versions {
		t.Run(version, func(t *testing.T) {
			host := sdkhost.Connect(t, version, &sdk.CommandTransport{Command: phi(home, "serve")}, sayingYes())
			useFilesystem(t, host, home.Write("note.txt", "one two"))

			entity := `{"name": "phi", "entityType": "gateway", "observations": []}`
			host.Call("memory/create_entities", `{"entities": [`+entity+`]}`)
			equal(t, host.Use("mcp_call", `{"tool": "memory/read_graph", "jq": ".entities[0].entityType"}`), "gateway")

			for _, server := range []string{"stdio", "http", "sse"} {
				useEverything(t, host, server)
			}
		})
	}
}

func useFilesystem(t *testing.T, host sdkhost.Host, note string) {
	found := host.Use("mcp_list", `{"query": "replace text in a file"}`)
	has(t, found, "files/edit_file — ", "oldText: string")
	summary := host.Use("mcp_inspect", `{"server": "files", "tool": "edit_file"}`)
	has(t, summary, "oldText: string", "dryRun?: boolean = false")
	edit := fmt.Sprintf(`{"path": %q, "edits": [{"oldText": "two", "newText": "three"}]}`, note)
	has(t, host.Call("files/edit_file", edit), "+one three")
}

func useEverything(t *testing.T, host sdkhost.Host, server string) {
	has(t, host.Call(server+"/get-sum", `{"a": "2", "b": 3}`), "is 5")
	has(t, host.Call(server+"/get-tiny-image", `{}`), "ImageContent")
	has(t, host.Call(server+"/get-resource-links", `{}`), "ResourceLink")
	has(t, host.Call(server+"/trigger-sampling-request", `{"prompt": "hi"}`), "sampled")
	has(t, host.Call(server+"/get-roots-list", `{}`), sdkhost.Root)
	has(t, host.Call("phi/get_prompt", `{"server": "`+server+`", "name": "simple-prompt"}`), "[user]")
	uri := strings.Fields(host.Call("phi/resources", `{"server": "`+server+`"}`))[0]
	has(t, host.Call("phi/read_resource", fmt.Sprintf(`{"server": %q, "uri": %q}`, server, uri)), "EmbeddedResource")

	completed, err := host.Complete(t.Context(), &sdk.CompleteParams{
		Ref:      &sdk.CompleteReference{Type: "ref/prompt", Name: server + "__completable-prompt"},
		Argument: sdk.CompleteParamsArgument{Name: "department", Value: "E"},
	})
	must(t, err)
	equal(t, strings.Join(completed.Completion.Values, " "), "Engineering")
}

func TestRealServersThroughTheNPMSDK(t *testing.T) {
	home := realHome(t)
	script, err := filepath.Abs("testdata/npm/client.mjs")
	must(t, err)
	cmd := exec.Command("node", script, `[
		["mcp_list", {"server": "files"}],
		["mcp_call", {"tool": "memory/read_graph"}],
		["mcp_call", {"tool": "stdio/get-structured-content", "args": {"location": "Chicago"}}],
		["mcp_call", {"tool": "http/trigger-long-running-operation", "args": {"duration": 0.6, "steps": 3}}],
		["mcp_call", {"tool": "sse/get-tiny-image"}]]`)
	cmd.Dir = home.Dir
	cmd.Env = phi(home).Env
	has(t, run(t, 0, cmd),
		"tools: mcp_call mcp_inspect mcp_list",
		"read_text_file",
		`asked: Run "read_graph"`,
		`"structuredContent":{"temperature"`,
		"progress: 1\nprogress: 2",
		`"type":"image"`,
		"!isError")
}

// startNginx balances between two ports in turn, and returns its own URL.
func startNginx(t *testing.T, home fake.Home, one, other int) string {
	port := freePort(t)
	config := home.Write("nginx.conf", fmt.Sprintf(`
		daemon off; master_process off; pid nginx.pid; events {}
		http {
			access_log off;
			client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
			upstream phi { server 127.0.0.1:%d max_fails=0; server 127.0.0.1:%d max_fails=0; }
			server {
				listen 127.0.0.1:%d;
				location / { proxy_pass http://phi; proxy_http_version 1.1; proxy_set_header Host $http_host; }
			}
		}`, one, other, port))
	launch(t, exec.Command("nginx", "-e", "stderr", "-p", home.Dir, "-c", config))
	awaitPort(t, port)
	return fmt.Sprintf("http://127.0.0.1:%d/mcp", port)
}

func TestTwoInstancesBehindNginx(t *testing.T) {
	home := fake.NewHome(t, `{"servers": {"s": {"command": [FAKE], "maxResultChars": 2000}},
		"permissions": {"ask": ["mcp__s__count"]}}`)
	startInstance := func(port int) *exec.Cmd {
		cmd := phi(home, "serve", "--http", fmt.Sprint(port))
		listen(t, cmd)
		return cmd
	}
	firstPort := freePort(t)
	first := startInstance(firstPort)
	secondPort := freePort(t)
	startInstance(secondPort)
	address := startNginx(t, home, firstPort, secondPort)
	host := sdkhost.Connect(t, sdkhost.Modern, sdkhost.OverHTTP(address, token), sayingYes())

	has(t, host.Call("s/count", `{}`), "1", "!error") // asked by one instance, answered to the other
	equal(t, len(home.Journal("call count")), 1)
	if pid := host.Call("s/pid", `{}`); host.Call("s/pid", `{}`) == pid {
		t.Error("two calls in a row reached one instance")
	}

	// A stored result is read from both, while one of them stops and starts again.
	want := fake.Lines(300)
	_, note, _ := strings.Cut(host.Call("s/big", `{"n": 300}`), "\n[phi] ")
	id := regexp.MustCompile(`"id": ?("\w+")`).FindStringSubmatch(note)[1]
	joined := ""
	for page := 0; len(joined) < len(want); page++ {
		switch page {
		case 4:
			must(t, first.Process.Signal(syscall.SIGTERM))
			must(t, first.Wait())
		case 8:
			startInstance(firstPort)
		}
		query := fmt.Sprintf(`{"id": %s, "offset": %d}`, id, utf8.RuneCountInString(joined))
		text, _, _ := strings.Cut(host.Call("phi/result", query), "\n[phi] ")
		joined += text
	}
	equal(t, joined, want)
}
