package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/phi/phi/testdata/fake"
)

var recordWith = flag.String("record", "", "write "+releasedFiles+" with the released phi at this path")

const releasedLines = 30

var releasedHostFiles = map[string]struct{ path, content string }{
	"cursor": {
		path:    ".cursor/mcp.json",
		content: `{"mcpServers": {"from-cursor": {"command": "fake", "args": ["-stderr", "warming up"]}}}`,
	},
	"codex": {
		path:    ".codex/config.toml",
		content: "# My settings.\n[mcp_servers.from-codex]\ncommand = \"fake\"\nargs = [\"-touchy\"]\n",
	},
}

// TestRecordReleasedFiles has the released phi write a user's files.
func TestRecordReleasedFiles(t *testing.T) {
	if *recordWith == "" {
		t.Skip("see testdata/released/README.md")
	}
	must(t, os.Mkdir(releasedHome, 0o700)) // never in a home folder that exists
	startReleasedLogins(t, strings.TrimPrefix(releasedProvider, "http://"))
	writeReleasedInputs(t)
	released := func(args ...string) *exec.Cmd {
		cmd := phi(fake.Home{Dir: releasedHome}, args...)
		cmd.Path = *recordWith
		cmd.Args[0] = *recordWith
		cmd.Dir = releasedHome + "/project"
		return cmd
	}

	for _, line := range []string{
		"add common --shared --env COLOUR=red -- fake -paged",
		"add remote " + releasedProvider + "/mcp",
		"add paused -- fake",
		"disable paused",
		"deny mcp__plain__crash",
		"allow mcp__plain__echo",
		"add local --project -- fake -modern",
		"trust --yes",
		"login remote",
		"login own-client",
		"install cursor --yes",
		"install codex --yes",
		"call pinned add",
		"call local echo",
		"call common echo",
		"call remote hello",
		"call own-client hello",
		"stop",
	} {
		run(t, 0, released(strings.Fields(line)...))
	}
	run(t, 1, released("call", "plain", "crash"))

	overHTTP := released("serve", "--http", "0")
	overHTTP.Env = append(overHTTP.Env, "PHI_MCP_TOKEN=")
	listen(t, overHTTP)
	ids := storeReleasedResults(t, released("serve"))

	for _, passing := range []string{"locks", "shared"} {
		must(t, os.RemoveAll(filepath.Join(releasedHome, ".phi", passing)))
	}
	must(t, os.RemoveAll(releasedFiles))
	must(t, os.CopyFS(filepath.Join(releasedFiles, "home"), os.DirFS(releasedHome)))
	must(t, os.WriteFile(filepath.Join(releasedFiles, "result-ids"), []byte(ids), 0o600))
}

// writeReleasedInputs writes what a person or a host would have.
func writeReleasedInputs(t *testing.T) {
	inputs := map[string]string{
		"project/README": "A project.\n",
		"tools.json":     `{"tools": [{"name": "add", "description": "Adds."}, {"name": "same"}]}`,
		".phi/mcp.json": `// My servers.
{
  "servers": {
    "plain": {"command": "fake", "env": {"COLOUR": "blue"}, "description": "Plain notes", "maxResultChars": 1000},
    "pinned": {"command": ["fake", "-tools", "~/tools.json"], "pin": true},
    "own-client": {
      "url": "` + releasedProvider + `/mcp",
      "headers": {"X-Team": "blue"},
      "oauth": {"clientId": "own-client", "clientSecret": "secret-of-own-client"}
    }
  },
  "permissions": {"ask": ["mcp__plain__pid"]}
}
`,
	}
	for _, file := range releasedHostFiles {
		inputs[file.path] = file.content
	}
	for name, content := range inputs {
		path := filepath.Join(releasedHome, name)
		must(t, os.MkdirAll(filepath.Dir(path), 0o700))
		must(t, os.WriteFile(path, []byte(content), 0o600))
	}
}

// storeReleasedResults has a text and a structured result stored, and returns their ids, one a line.
func storeReleasedResults(t *testing.T, serve *exec.Cmd) string {
	structured := fmt.Sprintf(`{"content":[{"type":"text","text":%q}],"structuredContent":%s}`,
		strings.Repeat("prose ", 300), `{"exact":1234567890123456789}`)
	h := connect(t, serve)
	ids := ""
	store := func(tool, args string) {
		h.call(tool, args)
		ids += regexp.MustCompile(`\b[a-z2-7]{26}\b`).FindString(strings.ReplaceAll(h.next(), "xx", "")) + "\n"
	}
	store("plain/big", fmt.Sprintf(`{"n":%d}`, releasedLines))
	store("plain/raw", fmt.Sprintf(`{"result":%s}`, structured))
	must(t, h.in.Close())
	must(t, serve.Wait())
	return ids
}

// releasedLogins is the MCP server and authorization server that the released phi logged in to.
// Its tokens and secrets follow from the client's id, so it knows the recorded ones with no state.
type releasedLogins struct {
	*httptest.Server
	expired  atomic.Bool // only renewed tokens count
	renewals atomic.Int32
}

func startReleasedLogins(t *testing.T, address string) *releasedLogins {
	p := new(releasedLogins)
	mux := http.NewServeMux()
	for path, document := range map[string]string{
		"/about":    `{"resource": "@/mcp", "authorization_servers": ["@"]}`,
		"/register": `{"client_id": "registered", "client_secret": "secret-of-registered"}`,
		"/.well-known/oauth-authorization-server": `{"issuer": "@", "authorization_endpoint": "@/authorize",
			"token_endpoint": "@/token", "registration_endpoint": "@/register",
			"code_challenge_methods_supported": ["S256"]}`,
	} {
		mux.HandleFunc(path, func(w http.ResponseWriter, _ *http.Request) {
			_, _ = io.WriteString(w, strings.ReplaceAll(document, "@", p.URL))
		})
	}
	mux.HandleFunc("/authorize", func(w http.ResponseWriter, r *http.Request) {
		back := r.FormValue("redirect_uri") + "?code=c&state=" + url.QueryEscape(r.FormValue("state"))
		http.Redirect(w, r, back, http.StatusFound)
	})
	mux.HandleFunc("/token", p.serveToken)
	mux.HandleFunc("POST /mcp", p.serveMCP)

	listener, err := net.Listen("tcp", address)
	must(t, err)
	p.Server = &httptest.Server{Listener: listener, Config: &http.Server{Handler: mux}}
	p.Start()
	t.Cleanup(p.Close)
	return p
}

func (p *releasedLogins) serveToken(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	client, secret, _ := r.BasicAuth()
	renewing := r.FormValue("grant_type") == "refresh_token"
	wrongToken := renewing && r.FormValue("refresh_token") != "refresh-of-"+client
	if secret != "secret-of-"+client || wrongToken {
		http.Error(w, `{"error": "invalid_grant"}`, http.StatusBadRequest)
		return
	}
	access := "first-of-" + client
	if renewing {
		p.renewals.Add(1)
		access = "renewed-of-" + client
	}
	const sixtyYears = 60 * 365 * 24 * 3600
	_, _ = fmt.Fprintf(w, `{"access_token": %q, "refresh_token": %q, "token_type": "Bearer", "expires_in": %d}`,
		access, "refresh-of-"+client, sixtyYears)
}

func (p *releasedLogins) serveMCP(w http.ResponseWriter, r *http.Request) {
	client := "registered"
	if r.Header.Get("X-Team") != "" {
		client = "own-client"
	}
	valid := "Bearer first-of-" + client
	if p.expired.Load() {
		valid = "Bearer renewed-of-" + client
	}
	if r.Header.Get("Authorization") != valid {
		w.Header().Set("WWW-Authenticate", `Bearer resource_metadata="`+p.URL+`/about", scope="read"`)
		w.WriteHeader(http.StatusUnauthorized)
		return
	}

	var request struct {
		ID     json.RawMessage
		Method string
	}
	_ = json.NewDecoder(r.Body).Decode(&request)
	answer := `"error":{"code":-32601,"message":"no such method"}`
	switch request.Method {
	case "initialize":
		answer = `"result":{"protocolVersion":"2025-11-25","capabilities":{"tools":{}},"serverInfo":{"name":"r"}}`
	case "tools/list":
		answer = `"result":{"tools":[{"name":"hello","description":"Greets.","inputSchema":{"type":"object"}}]}`
	case "tools/call":
		answer = `"result":{"content":[{"type":"text","text":"welcome"}]}`
	}
	if request.ID == nil {
		w.WriteHeader(http.StatusAccepted)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	_, _ = fmt.Fprintf(w, `{"jsonrpc":"2.0","id":%s,%s}`, request.ID, answer)
}
