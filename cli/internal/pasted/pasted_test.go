package pasted

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

func TestAnEntryIsFoundInEveryWrapper(t *testing.T) {
	const entry = `{"command": "uvx", "args": ["time"],}`
	for _, wrapper := range []string{
		`%s`,
		`{"time": %s}`,
		`"time": %s,`,
		`"time": %s // as in our docs`,
		`{"mcpServers": {"time": %s}}`,
		`"mcpServers": {"other name": %s}`,
		`{"mcpServers": {"git": {"command": "git"}, "time": %s}}`,
		`{"inputs": [], "servers": {"time": %s}}`,
		`{"mcp": {"servers": {"time": %s}}}`,
		`{"mcpServers": {"command": %s}}`,
	} {
		server, err := Read(fmt.Sprintf(wrapper, entry), "time")
		if got := written(server); err != nil || got != `{"command":["uvx"],"args":["time"]}` {
			t.Errorf("%s: %s, %v", wrapper, got, err)
		}
	}
}

func written(server Server) string {
	text, _ := json.Marshal(server.Entry)
	return string(text)
}

func TestOtherHostsWordsAreTranslated(t *testing.T) {
	for text, want := range map[string]string{
		`{"serverUrl": "https://a.example"}`:                         `{"url":"https://a.example"}`,
		`{"type": "local", "command": "a", "environment": {"N": 1}}`: `{"command":["a"],"env":{"N":"1"}}`,
		`{"command": "a", "env": {"KEY": "${input:api-key}"}}`:       `{"command":["a"],"env":{"KEY":"${API_KEY}"}}`,
	} {
		if server, err := Read(text, "s"); err != nil || written(server) != want {
			t.Errorf("%s: %s, %v", text, written(server), err)
		}
	}
}

func TestWhatIsLeftOutIsNamed(t *testing.T) {
	server, err := Read(`{"s": {"command": "a", "disabledTools": ["drop"]}}`, "")
	if err != nil || server.Name != "s" || !strings.Contains(strings.Join(server.Unknown, " "), "disabledTools") {
		t.Errorf("%+v, %v", server, err)
	}
}

func TestBadTextGetsItsCause(t *testing.T) {
	for text, want := range map[string]string{
		`{"command": "a"`:   "cannot be read",
		`{"theme": "dark"}`: "holds no server",
		`{"a": {"command": "a"}, "b": {"command": "b"}}`: "holds the servers a, b",
		`{"command": "a", "command": "b"}`:               "twice",
		`{"command": "a", "env": ["A=1"]}`:               "env",
	} {
		if _, err := Read(text, "s"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v, want %s", text, err, want)
		}
	}
}
