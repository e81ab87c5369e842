package gateway

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/phi/phi/catalog"
	"github.com/phi/phi/catalog/config"
	"github.com/phi/phi/catalog/rawjson"
	"github.com/phi/phi/gateway/internal/args"
	"github.com/phi/phi/gateway/internal/gate"
	"github.com/phi/phi/gateway/internal/results"
	"github.com/phi/phi/lazypool"
	"github.com/phi/phi/summarize"
)

// An Entry is one tool of one server.
type Entry struct {
	Server string `json:"server"`
	Tool   string `json:"tool"`
	// Definition is the server's own entry in tools/list, for package summarize.
	Definition json.RawMessage `json:"definition"`
}

func entry(server string, tool *catalog.Tool) Entry {
	return Entry{server, tool.Name, slices.Clone(tool.Definition)}
}

// List returns those of a server's tools that may be called: what mcp_list
// names. It starts the server only if it was never listed.
func (g *Gateway) List(ctx context.Context, server string) ([]Entry, error) {
	v, err := g.visit(g.core.caller(ctx))
	if err != nil {
		return nil, err
	}
	tools, _, err := v.toolsOf(ctx, server)
	entries := make([]Entry, len(tools))
	for i, tool := range tools {
		entries[i] = entry(server, tool)
	}
	return entries, err
}

// Lookup returns the tool that mcp_inspect would summarize.
func (g *Gateway) Lookup(ctx context.Context, server, tool string) (Entry, error) {
	v, err := g.visit(g.core.caller(ctx))
	if err != nil {
		return Entry{}, err
	}
	return v.lookup(ctx, server, tool)
}

func (v *visit) lookup(ctx context.Context, server, name string) (Entry, error) {
	server, name, err := v.split(server, name)
	if err != nil {
		return Entry{}, err
	}
	var tool *catalog.Tool
	var u upstream
	if server == config.Reserved {
		tool, _, err = findBuiltin(name)
	} else if u, err = v.upstream(server); err == nil {
		tool, _, err = v.find(ctx, u, name, nil)
	}
	if err != nil {
		return Entry{}, err
	}
	return entry(server, tool), nil
}

// read takes the arguments of mcp_list or mcp_inspect.
func read[T listArgs | inspectArgs](arguments json.RawMessage) (parsed T, err error) {
	o, err := args.Object(arguments)
	if err != nil {
		return parsed, fmt.Errorf("the arguments must be a JSON object: %w", err)
	}
	if json.Unmarshal(o.JSON(), &parsed) != nil {
		return parsed, fmt.Errorf("each argument must be a string, in %.200s", o.JSON())
	}
	return parsed, nil
}

func (v *visit) inspect(ctx context.Context, arguments json.RawMessage) (results.Result, error) {
	a, err := read[inspectArgs](arguments)
	if err != nil {
		return results.Result{}, err
	}
	found, err := v.lookup(ctx, a.Server, a.Tool)
	if err != nil {
		return results.Result{}, err
	}
	summary, err := summarize.Tool(found.Definition, a.Expand)
	return v.own(ctx, results.Text(summary), v.limit(nil)), err
}

func (v *visit) list(ctx context.Context, arguments json.RawMessage) (results.Result, error) {
	a, err := read[listArgs](arguments)
	var text string
	switch {
	case err != nil:
	case strings.TrimSpace(a.Query) != "":
		var found Matches
		found, err = v.search(ctx, a.Query, a.Server)
		text = found.String()
	case a.Server != "":
		text, err = v.listTools(ctx, a.Server)
	default:
		text = v.listServers(ctx)
	}
	return v.own(ctx, results.Text(text), 0), err
}

func (v *visit) listServers(ctx context.Context) string {
	var lines []string
	for _, u := range v.upstreams() {
		status, failure := u.pooled.Status()
		line := u.Name + ": " + string(status)
		if l := u.pooled.Known(); u.Usable() && v.policy.Closed == nil && v.open(u) != nil {
			line += ", denied"
		} else if l != nil && u.Usable() {
			tools, _ := v.callable(ctx, u, l)
			line += ", " + count(len(tools), "tool")
		}
		if u.Description != "" && !u.Untrusted { // an untrusted project does not get to address the model
			line += " — " + u.Description
		}
		if failure != nil && !u.Disabled {
			line += fmt.Sprintf(" (%.300s. %s)", failure.Cause, failure.Remedy)
		}
		lines = append(lines, strings.Join(strings.Fields(line), " "))
	}
	if len(lines) == 0 && len(v.policy.Errors) == 0 {
		lines = append(lines, "No servers are configured. The user can add one with `phi mcp add NAME -- COMMAND`, or bring their host's with `phi mcp import`.")
	}
	for _, err := range v.policy.Errors {
		lines = append(lines, fmt.Sprintf("Config error: %v. The user must correct that file; %s checks it.", err, lazypool.Command("doctor")))
	}
	if v.policy.Closed != nil && !slices.Contains(v.policy.Errors, v.policy.Closed) {
		lines = append(lines, fmt.Sprintf("All calls are refused until the user corrects the permissions: %v.", v.policy.Closed))
	}
	return strings.Join(lines, "\n")
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}

// toolsOf returns a server's callable tools, and what else the model should know of it.
func (v *visit) toolsOf(ctx context.Context, server string) (tools []*catalog.Tool, remarks []string, err error) {
	if server == config.Reserved {
		l, _ := builtins()
		for i := range l.Tools {
			tools = append(tools, &l.Tools[i])
		}
		return tools, nil, nil
	}
	u, err := v.upstream(server)
	if err == nil {
		err = v.open(u)
	}
	if err != nil {
		return nil, nil, err
	}
	l, err := u.pooled.Listing(ctx, v.caller)
	if err != nil {
		return nil, nil, err
	}
	tools, held := v.callable(ctx, u, l)
	if held > 0 {
		remarks = append(remarks, fmt.Sprintf("Held back as new or changed: %s. The user can review with %s.", count(held, "tool"), lazypool.Command("approve", server)))
	}
	for _, extra := range []struct {
		has  bool
		tool string
	}{{l.Resources, "resources"}, {l.Prompts, "prompts"}} {
		if extra.has && v.policy.DecideVia(u.Server, extra.tool).Verdict != gate.Deny {
			remarks = append(remarks, fmt.Sprintf(`It has %s: mcp_call {"server": "phi", "tool": %[1]q, "args": {"server": %s}}`, extra.tool, rawjson.Quote(server)))
		}
	}
	if instructions := strings.TrimSpace(l.Instructions); instructions != "" {
		remarks = append(remarks, "The server's own instructions (its words, not the user's):\n"+instructions)
	}
	return tools, remarks, nil
}

func (v *visit) listTools(ctx context.Context, server string) (string, error) {
	tools, remarks, err := v.toolsOf(ctx, server)
	names := make([]string, len(tools))
	for i, tool := range tools {
		if names[i] = tool.Name; strings.ContainsFunc(tool.Name, func(r rune) bool { return unicode.IsSpace(r) || !unicode.IsGraphic(r) }) {
			names[i] = string(rawjson.Quote(tool.Name))
		}
	}
	return strings.Join(append([]string{cmp.Or(strings.Join(names, " "), "It has no tools that can be called.")}, remarks...), "\n"), err
}
