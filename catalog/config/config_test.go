package config_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/phi/phi/catalog/config"
	"github.com/phi/phi/catalog/jsonc"
	"github.com/phi/phi/testdata/fake"
)

func TestMain(m *testing.M) {
	fake.Intercept()
	m.Run()
}

// source is a home's configuration as it is seen from one of its folders.
func source(home fake.Home, dir string) config.Source {
	return config.Source{Home: home.State(), Dir: filepath.Join(home.Dir, dir)}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func write(t *testing.T, path, text string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(t, os.WriteFile(path, []byte(text), 0o600))
}

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	must(t, err)
	return string(text)
}

func utf16(mark, text string) string { return string(jsonc.EncodeLike([]byte(mark), []byte(text))) }

// problems returns all that is wrong with a configuration.
func problems(c *config.Config) string {
	var inServers error
	for _, s := range c.Servers {
		inServers = errors.Join(inServers, s.Problem)
	}
	return fmt.Sprint(errors.Join(c.Errors...), c.Warnings, inServers)
}

const noProblems = "<nil> [] <nil>"

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const (
		fields = `"command": ["/a path/é", "8"], "env": {"N": "1.50", "B": "true"}, "startupTimeoutMs": 5000`
		clean  = `{"servers": {"s": {` + fields + `}}}`
		loose  = `"env": {"N": 1.50, "B": true}`
	)
	home := fake.NewHome(t, clean)
	want := source(home, "").Load().Servers
	equal(t, want[0].StartupTimeout, 5*time.Second)
	equal(t, want[0].Env["N"], "1.50")
	equal(t, want[0].Command[0], "/a path/é")

	for _, text := range []string{
		"\xEF\xBB\xBF" + clean,
		utf16("\xFF\xFE", clean),
		utf16("\xFE\xFF", clean),
		"// mine\r\n" + strings.ReplaceAll(clean, "}", ", /* end */\r\n}") + "// no line end",
		`{"mcpServers": {"s": {"type": "STDIO", "command": "/a path/é", "args": [8], ` + loose + `,
			"startupTimeoutMs": "5000", "disabled": "false"}}}`,
		`{"mcp": [{"name": "s", "Command": "/a path/é", "args": "8", ` + loose + `, "init_timeout": 5, "url": null}]}`,
		`{"//": "a", "//": "b", "$comment": 1, "x-editor": {}, "permissions": {"_comment": "none yet"},
			"servers": {"_note": "ours", "s": {"comment": "a", "#": 1, "#": 2, "$schema": "b", ` + fields + `}}}`,
	} {
		home.Configure(text)
		c := source(home, "").Load()
		equal(t, c.Servers, want)
		equal(t, problems(c), noProblems)
		equal(t, c.Closed, nil)
	}
}

func TestFaultsAreNamed(t *testing.T) {
	entry := func(fields string) string { return `{"servers": {"s": {` + fields + `}}}` }
	for _, test := range []struct{ text, want string }{
		{text: "", want: noProblems},
		{text: `[]`, want: "must be an object"},
		{text: "{\n\"servers\": {\"s\": {\"env\": sk-1", want: "line 2, column"},
		{text: strings.Repeat(`{"a":`, 1e5), want: "nests deeper"},
		{text: "\n" + entry("\"command\": \"Jos\xe9\""), want: "line 2 is not UTF-8"},
		{text: utf16("\xFF\xFE", entry(`"command": "a"`))[2:], want: "not UTF-8"},
		{text: `{"servers": {}, "servers": {}}`, want: `duplicate key "servers"`},
		{text: `{"severs": {}}`, want: `did you mean "servers"`},
		{text: `{"servers": {"s": {"command": "a"}, "s": {"command": "b"}}}`, want: "duplicate key"},
		{text: `{"servers": {"phi": {"command": "a"}}}`, want: "reserved"},
		{text: entry(`"command": "a", "requestTimeoutMs": "5s"`), want: "requestTimeoutMs: expected a number"},
		{text: entry(`"command": "a", "url": "http://b"`), want: "both command and url"},
		{text: entry(`"url": "http://b", "transport": "websocket"`), want: "unknown transport"},
		{text: entry(`"command": "a", "transport": "in-process"`), want: "unknown transport"},
		{text: entry(`"command": "a", "permission": "never"`), want: "expected auto, confirm"},
		{text: entry(`"command": "a", "secrets": {"A": []}`), want: "secrets.A: the command is empty"},
		{text: entry(`"command": "a", "secrets": {"A B": "x"}`), want: "cannot name a variable"},
		{text: entry(`"url": "http://b", "headersHelper": "cat t | jq"`), want: `["sh", "-c"`},
		{text: entry(`"url": "http://b", "oauth": {"resource": []}`), want: "oauth.resource: expected a URI"},
	} {
		fake.Has(t, problems(source(fake.NewHome(t, test.text), "").Load()), test.want, "!sk-1")
	}
}

func TestAServersOwnResultLimitIsKnownAsSuch(t *testing.T) {
	home := fake.NewHome(t, `{"maxResultChars": 500,
		"servers": {"own": {"command": "a", "maxResultChars": 500}, "general": {"command": "a"}}}`)
	c := source(home, "").Load()
	equal(t, c.Server("own").OwnResultLimit, true)
	equal(t, c.Server("general").OwnResultLimit, false)
	equal(t, c.Server("general").MaxResultChars, 500)
}

func TestPresetsArePinned(t *testing.T) {
	pinned := regexp.MustCompile(`(@|==)[\d.]+$`)
	for _, p := range config.Presets {
		must(t, p.Check(p.Name))
		isPinned := p.URL != "" || pinned.MatchString(strings.Join(p.Command, " "))
		if !isPinned || p.Description == "" {
			t.Errorf("%+v", p)
		}
	}
}

func TestTheSchemaFileIsCurrent(t *testing.T) {
	schema, err := config.Schema()
	must(t, err)
	if strings.TrimSpace(read(t, "../../docs/mcp.schema.json")) != string(schema) {
		t.Error("write docs/mcp.schema.json again with `phi mcp schema`")
	}
}
