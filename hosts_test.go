//go:build hosts

package main

import (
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
	"testing"

	"github.com/phi/phi/catalog/rawjson"
	"github.com/phi/phi/testdata/fake"
)

// A realHost is one from npm, and the dialect of the model that it talks to.
type realHost struct {
	name    string
	file    string
	config  string   // with the model's address for %[1], and the server's command for %[2]
	command []string // that runs one prompt
	env     []string // with @ for the model's address

	call func(id int, tool, arguments string) []string // the events of an answer that calls a tool
	done []string                                      // those of a last answer
}

var claudeCode = realHost{
	name:    "claude-code",
	file:    ".claude.json",
	config:  `{"mcpServers": {"myfiles": {"type": "stdio", "command": %[2]q, "args": ["${ROOT_KEY}"]}}}`,
	command: []string{"claude", "-p", "go", "--allowedTools", "mcp__phi"},
	env: []string{
		"ANTHROPIC_BASE_URL=@", "ANTHROPIC_API_KEY=x", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1",
		"DISABLE_TELEMETRY=1", "DISABLE_AUTOUPDATER=1", "ENABLE_TOOL_SEARCH=false",
	},
	call: func(id int, tool, arguments string) []string {
		block := fmt.Sprintf(`{"type":"tool_use","id":"toolu_%d","name":%q,"input":{}}`, id, tool)
		delta := fmt.Sprintf(`{"type":"input_json_delta","partial_json":%q}`, arguments)
		return claudeAnswer(id, block, delta, "tool_use")
	},
	done: claudeAnswer(0, `{"type":"text","text":""}`, `{"type":"text_delta","text":"Done."}`, "end_turn"),
}

func claudeAnswer(id int, block, delta, stop string) []string {
	return []string{
		fmt.Sprintf(`{"type":"message_start","message":{"id":"msg_%d","type":"message","role":"assistant",`+
			`"model":"m","content":[],"usage":{"input_tokens":1,"output_tokens":1}}}`, id),
		`{"type":"content_block_start","index":0,"content_block":` + block + `}`,
		`{"type":"content_block_delta","index":0,"delta":` + delta + `}`,
		`{"type":"content_block_stop","index":0}`,
		`{"type":"message_delta","delta":{"stop_reason":"` + stop + `"},"usage":{"output_tokens":1}}`,
		`{"type":"message_stop"}`,
	}
}

var gemini = realHost{
	name: "gemini",
	file: ".gemini/settings.json",
	config: `{
		"security": {"auth": {"selectedType": "gemini-api-key"}},
		"privacy": {"usageStatisticsEnabled": false},
		"telemetry": {"enabled": false},
		"mcpServers": {"myfiles": {"command": %[2]q, "args": ["$ROOT_KEY"], "trust": true}}
	}`,
	command: []string{"gemini", "-m", "gemini-2.5-pro", "-p", "go"},
	env:     []string{"GEMINI_API_KEY=x", "GOOGLE_GEMINI_BASE_URL=@", "GEMINI_CLI_TRUST_WORKSPACE=true"},
	call: func(_ int, tool, arguments string) []string {
		return geminiAnswer(fmt.Sprintf(`{"functionCall":{"name":%q,"args":%s}}`, tool, arguments))
	},
	done: geminiAnswer(`{"text":"Done."}`),
}

func geminiAnswer(part string) []string {
	return []string{`{"candidates":[{"content":{"role":"model","parts":[` + part + `]},"finishReason":"STOP"}]}`}
}

var opencode = realHost{
	name: "opencode",
	file: ".config/opencode/opencode.json",
	config: `{
		"model": "mock/m",
		"provider": {"mock": {
			"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": "%[1]s/v1", "apiKey": "x"}, "models": {"m": {}}
		}},
		"mcp": {"myfiles": {"type": "local", "command": [%[2]q, "{env:ROOT_KEY}"]}}
	}`,
	command: []string{"opencode", "run", "go"},
	env: []string{
		"OPENCODE_DISABLE_AUTOUPDATE=1", "OPENCODE_DISABLE_MODELS_FETCH=1", "OPENCODE_DISABLE_DEFAULT_PLUGINS=1",
		"OPENCODE_DISABLE_LSP_DOWNLOAD=1", "npm_config_registry=@",
	},
	call: func(id int, tool, arguments string) []string {
		function := fmt.Sprintf(`{"name":%q,"arguments":%q}`, tool, arguments)
		delta := fmt.Sprintf(`{"tool_calls":[{"index":0,"id":"c%d","type":"function","function":%s}]}`, id, function)
		return opencodeAnswer(delta, "tool_calls")
	},
	done: opencodeAnswer(`{"content":"Done."}`, "stop"),
}

func opencodeAnswer(delta, stop string) []string {
	return []string{`{"choices":[{"index":0,"delta":` + delta + `,"finish_reason":"` + stop + `"}]}`, "[DONE]"}
}

var codex = realHost{
	name: "codex",
	file: ".codex/config.toml",
	config: `
		model = "m"
		model_provider = "mock"
		analytics.enabled = false

		[model_providers.mock]
		name = "mock"
		base_url = "%[1]s/v1"
		wire_api = "responses"
		env_key = "MOCK_KEY"

		[mcp_servers.myfiles]
		command = %[2]q
		args = ["."]
		default_tools_approval_mode = "approve"
	`,
	command: []string{"codex", "exec", "--skip-git-repo-check", "go"},
	env:     []string{"MOCK_KEY=x"},
	call: func(id int, tool, arguments string) []string {
		const item = `{"type":"function_call","call_id":"c%d","namespace":"mcp__phi","name":%q,"arguments":%q}`
		return codexAnswer(fmt.Sprintf(item, id, tool, arguments))
	},
	done: codexAnswer(`{"type":"message","role":"assistant","content":[{"type":"output_text","text":"Done."}]}`),
}

func codexAnswer(item string) []string {
	return []string{
		`{"type":"response.output_item.done","item":` + item + `}`,
		`{"type":"response.completed","response":{"id":"r"}}`,
	}
}

type toolCall struct{ tool, arguments string }

// A scriptedModel makes one call for each request that offers phi's tools, and then says that it is done.
type scriptedModel struct {
	host  realHost
	calls []toolCall

	mu       sync.Mutex // guards requests
	requests []string
}

var phiToolPrefix = regexp.MustCompile(`"name":"(\w*)mcp_call"`)

func (m *scriptedModel) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodPost {
		http.NotFound(w, r)
		return
	}
	body, _ := io.ReadAll(r.Body)
	w.Header().Set("Content-Type", "text/event-stream")
	for _, event := range m.answer(string(body)) {
		if object, _ := rawjson.ParseObject([]byte(event)); object.Text("type") != "" {
			_, _ = fmt.Fprintf(w, "event: %s\n", object.Text("type"))
		}
		_, _ = fmt.Fprintf(w, "data: %s\n\n", event)
	}
}

func (m *scriptedModel) answer(request string) []string {
	m.mu.Lock()
	defer m.mu.Unlock()
	prefix := phiToolPrefix.FindStringSubmatch(request)
	if prefix == nil { // such as a request for a title
		return m.host.done
	}
	turn := len(m.requests)
	m.requests = append(m.requests, request)
	if turn >= len(m.calls) {
		return m.host.done
	}
	return m.host.call(turn+1, prefix[1]+m.calls[turn].tool, m.calls[turn].arguments)
}

func TestRealHostsWorkAfterInstall(t *testing.T) {
	for _, h := range []realHost{claudeCode, gemini, opencode, codex} {
		t.Run(h.name, func(t *testing.T) {
			home := fake.NewHome(t, `{}`)
			note := home.Write("work/note.txt", "open sesame")
			work := filepath.Dir(note)
			model := &scriptedModel{host: h, calls: []toolCall{
				{tool: "mcp_list", arguments: `{"server":"myfiles"}`},
				{tool: "mcp_inspect", arguments: `{"server":"myfiles","tool":"edit_file"}`},
				{
					tool:      "mcp_call",
					arguments: fmt.Sprintf(`{"server":"myfiles","tool":"read_text_file","args":{"path":%q}}`, note),
				},
			}}
			server := httptest.NewServer(model)
			defer server.Close()

			t.Setenv("ROOT_KEY", work) // a name that some hosts strip
			home.Write(h.file, fmt.Sprintf(h.config, server.URL, npmBin(t, "mcp-server-filesystem")))
			has(t, run(t, 0, phi(home, "install", h.name, "--yes")), "myfiles  connected", "saved", "Installed")

			program, err := filepath.Abs(filepath.Join("testdata", "hosts", "node_modules", ".bin", h.command[0]))
			must(t, err)
			cmd := exec.Command(program, h.command[1:]...)
			cmd.Dir = work
			cmd.Env = []string{"HOME=" + home.Dir, "PATH=" + os.Getenv("PATH"), "ROOT_KEY=" + work, "DO_NOT_TRACK=1"}
			for _, variable := range h.env {
				cmd.Env = append(cmd.Env, strings.Replace(variable, "@", server.URL, 1))
			}
			out := run(t, 0, cmd)
			server.Close() // after which the model is quiet
			if len(model.requests) != len(model.calls)+1 {
				t.Fatalf("the model was asked %d times:\n%s", len(model.requests), out)
			}
			has(t, model.requests[0], "myfiles", "!read_text_file", "!oldText")
			has(t, model.requests[1], "read_text_file", "!must match exactly") // which describes a parameter
			has(t, model.requests[2], "oldText: string", "must match exactly")
			has(t, model.requests[3], "sesame")

			// What the host has written to its own files meanwhile is no restriction.
			has(t, run(t, 0, phi(home, "doctor")), "!restriction")
		})
	}
}
