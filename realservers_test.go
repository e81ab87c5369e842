//go:build peers

package main

import (
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"path/filepath"
	"testing"

	"github.com/phi/phi/gateway"
	"github.com/phi/phi/testdata/fake"
)

// callRealServer starts one of the pinned npm servers with a call, and returns the result's text.
func callRealServer(ctx context.Context, t *testing.T, program string, opts gateway.Options, call string) string {
	t.Helper()
	dir := t.TempDir()
	server := gateway.Server{Command: []string{npmBin(t, program)}, Env: map[string]string{"HOME": dir}}
	opts.Home = filepath.Join(dir, ".phi")
	opts.NoConfig = true
	opts.Servers = map[string]gateway.Server{"s": server}
	g, err := gateway.New(opts)
	if err != nil {
		t.Fatal(err)
	}
	defer g.Close()
	return g.Call(ctx, "mcp_call", []byte(call)).Text()
}

func TestRealFilesystemServerHasItsRootsForTheFirstCall(t *testing.T) {
	project := fake.NewHome(t, `{}`)
	call := fmt.Sprintf(`{"tool": "s/read_text_file", "args": {"path": %q}}`, project.Write("a.txt", "the text"))
	root := url.URL{Scheme: "file", Path: project.Dir}
	roots := func(context.Context, json.RawMessage) (json.RawMessage, error) {
		return fmt.Appendf(nil, `{"roots": [{"uri": %q}]}`, root.String()), nil
	}
	for range 10 {
		result := callRealServer(t.Context(), t, "mcp-server-filesystem", gateway.Options{Roots: roots}, call)
		fake.Has(t, result, "the text")
	}
}

func TestRealServerRunsATaskWithAQuestion(t *testing.T) {
	const call = `{"tool": "s/simulate-research-query", "args": {"topic": "python", "ambiguous": true}}`
	elicit := func(context.Context, json.RawMessage) (json.RawMessage, error) {
		return []byte(`{"action": "accept", "content": {"interpretation": "snake"}}`), nil
	}
	var progress []gateway.Progress
	ctx := gateway.WithProgress(t.Context(), func(p gateway.Progress) { progress = append(progress, p) })
	report := callRealServer(ctx, t, "mcp-server-everything", gateway.Options{Elicit: elicit}, call)
	fake.Has(t, report, "Research Report: python (snake)")
	fake.Has(t, fmt.Sprint(progress), "Requesting clarification")
}
