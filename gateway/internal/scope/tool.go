package scope

import (
	"context"
	"encoding/json"
	"strings"
	"time"

	"github.com/phi/phi/catalog"
	"github.com/phi/phi/catalog/config"
	"github.com/phi/phi/catalog/policy"
	"github.com/phi/phi/catalog/search"
	"github.com/phi/phi/gateway/internal/fault"
)

// RunTool is the tool of the server "phi" that runs scripts.
const RunTool = "run"

// A Tool is one that was found and is not denied.
type Tool struct {
	*catalog.Tool
	Listing  *catalog.Listing // that it is in
	Decision policy.Decision  // Allow or Ask
}

// StoredTool finds a tool in the server's stored list. It starts the server
// only if the tool is not there.
func (s Scope) StoredTool(ctx context.Context, server Server, typed string) (Tool, error) {
	known := server.Pooled.Known()
	if err := s.mayAskFor(server, typed, known); err != nil {
		return Tool{}, err
	}
	return s.find(ctx, server, typed, known, time.Now())
}

// LiveTool finds a tool in the running server's list, which is no older than since.
func (s Scope) LiveTool(ctx context.Context, server Server, typed string, since time.Time) (Tool, error) {
	began := time.Now()
	if err := s.mayAskFor(server, typed, server.Pooled.Known()); err != nil {
		return Tool{}, err
	}
	live, err := server.Pooled.Live(ctx, s.Caller, since)
	if err != nil {
		return Tool{}, fault.From(err, fault.Unavailable)
	}
	return s.find(ctx, server, typed, live, began)
}

// mayAskFor keeps a call that the rules deny from starting its server.
func (s Scope) mayAskFor(server Server, typed string, known *catalog.Listing) error {
	name := toolName(server.Name, typed, known)
	if d := s.Judge.Name(server.Server, known, name); d.Denied() {
		return fault.Denial(d, server.Name, name)
	}
	return nil
}

// find looks in l and then, since a server may add tools unannounced, in a list no older than since.
func (s Scope) find(
	ctx context.Context, server Server, typed string, l *catalog.Listing, since time.Time,
) (Tool, error) {
	name := toolName(server.Name, typed, l)
	if l.Tool(name) == nil {
		live, err := server.Pooled.Live(ctx, s.Caller, since)
		if err != nil {
			return Tool{}, fault.From(err, fault.Unavailable)
		}
		l = live
		name = toolName(server.Name, typed, l)
	}
	tool := l.Tool(name)
	if tool == nil {
		return Tool{}, s.unknownTool(ctx, server, name, l)
	}
	d := s.Judge.Tool(ctx, server.Server, l, tool)
	if d.Denied() {
		return Tool{}, fault.Denial(d, server.Name, name)
	}
	return Tool{Tool: tool, Listing: l, Decision: d}, nil
}

// OwnTool finds a tool of the server "phi".
func (s Scope) OwnTool(typed string) (*catalog.Tool, error) {
	name := toolName(config.Reserved, typed, s.Own)
	if tool := s.Own.Tool(name); tool != nil {
		return tool, nil
	}
	if d := s.Judge.Own(name); d.Denied() {
		return nil, fault.Denial(d, config.Reserved, name)
	}
	if name == RunTool { // it is neither listed nor denied
		return nil, fault.New(fault.NotFound, "Scripts cannot run here, since there is no worker.").With(fault.Advice{
			ForModel:  "Call the tools one by one.",
			ForPerson: "Call worker.Main() first in main, or put a current phi on PATH.",
		})
	}
	var names []string
	for _, tool := range s.Own.Tools {
		names = append(names, tool.Name)
	}
	unknown := fault.New(fault.NotFound, "The server %q has no tool %.100q.", config.Reserved, typed)
	return nil, unknown.With(fault.Same("It has " + strings.Join(names, ", ") + "."))
}

func (s Scope) unknownTool(ctx context.Context, server Server, name string, l *catalog.Listing) error {
	tools, _ := s.Judge.Visible(ctx, server.Server, l)
	unknown := fault.New(fault.NotFound, "The server %q has no tool %.100q.", server.Name, name)
	unknown.Cause += similarTools(server, name, tools)
	return unknown.With(s.elsewhere(name, showTools(server.Name)))
}

// similarTools suggests tools that are spelt like name or, failing that, are about the same.
func similarTools(server Server, name string, tools []*catalog.Tool) string {
	const most = 3
	var names []string
	var definitions []json.RawMessage
	for _, tool := range tools {
		names = append(names, tool.Name)
		definitions = append(definitions, tool.Definition)
	}
	if suggestion := search.Suggest(name, names); suggestion != "" {
		return suggestion
	}
	corpus := new(search.Corpus).Join(search.NewIndex(server.Name, server.Description, definitions))
	var related []string
	for _, hit := range corpus.Search(name, most, func(search.Hit) bool { return true }).Hits {
		related = append(related, names[hit.Tool])
	}
	if related == nil {
		return ""
	}
	return " The nearest are " + strings.Join(related, ", ") + "."
}
