package gateway

import (
	"context"
	"encoding/json"
	"slices"
	"sync"

	"github.com/phi/phi/catalog"
	"github.com/phi/phi/gateway/internal/fault"
	"github.com/phi/phi/gateway/internal/results"
	"github.com/phi/phi/gateway/internal/scope"
)

// The names of those of phi's own tools that other code refers to.
const (
	resultTool    = "result"
	runTool       = scope.RunTool
	promptsTool   = "prompts"
	getPromptTool = "get_prompt"
)

// An ownTool is a tool of the reserved server "phi", which holds what is seldom needed.
type ownTool struct {
	name        string
	description string
	schema      func() json.RawMessage
	handle      ownHandler
	// reachesServer says that its argument "server" names the server that it calls.
	reachesServer bool
}

// An ownHandler runs a call that has passed the gate.
type ownHandler func(context.Context, *invocation) (results.Result, error)

func allOwnTools() []ownTool {
	return []ownTool{{
		name:        resultTool,
		description: "Page, grep or filter a stored result.",
		schema:      closedSchema[results.Query],
		handle:      readStoredResult,
	}, {
		name:        runTool,
		description: runDescription,
		schema:      closedSchema[runArgs],
		handle:      runScript,
	}, {
		name:          "resources",
		description:   "List a server's resources and resource templates.",
		schema:        closedSchema[serverArgs],
		handle:        listResources,
		reachesServer: true,
	}, {
		name:          "read_resource",
		description:   "Read a server's resource.",
		schema:        closedSchema[resourceArgs],
		handle:        readResource,
		reachesServer: true,
	}, {
		name:          promptsTool,
		description:   "List a server's prompts.",
		schema:        closedSchema[serverArgs],
		handle:        listPrompts,
		reachesServer: true,
	}, {
		name:          getPromptTool,
		description:   "Get a server's prompt, filled in with args.",
		schema:        closedSchema[promptArgs],
		handle:        getPrompt,
		reachesServer: true,
	}}
}

type serverArgs struct {
	Server string `json:"server"`
}

func findOwnTool(name string) ownTool {
	tools := allOwnTools()
	return tools[slices.IndexFunc(tools, func(tool ownTool) bool { return tool.name == name })]
}

// ownListings holds the listing of the server "phi", by whether it has run.
var ownListings sync.Map

// ownTools lists the server "phi" as a server would list itself.
func ownTools(withScripts bool) *catalog.Listing {
	if made, ok := ownListings.Load(withScripts); ok {
		return made.(*catalog.Listing)
	}
	listing := new(catalog.Listing)
	for _, tool := range allOwnTools() {
		if tool.name == runTool && !withScripts {
			continue
		}
		readOnly := tool.name != runTool
		definition, _ := json.Marshal(defineTool(tool.name, tool.description, tool.schema(), readOnly))
		listing.Tools = append(listing.Tools, catalog.Tool{Name: tool.name, ReadOnly: readOnly, Definition: definition})
	}
	made, _ := ownListings.LoadOrStore(withScripts, listing)
	return made.(*catalog.Listing)
}

func readStoredResult(ctx context.Context, call *invocation) (results.Result, error) {
	var query results.Query
	if err := json.Unmarshal(call.args.JSON(), &query); err != nil {
		return results.Result{}, fault.New(fault.Invalid, "offset, limit and context must be whole numbers.")
	}
	// A jq beside args is meant for the whole result, and not for one page.
	if query.JQ == "" {
		query.JQ = call.envelope.JQ
		call.envelope.JQ = ""
	}
	limit := 0
	if call.from.model {
		limit = call.gateway.resultLimit(call.scope, nil)
	}
	page, err := call.gateway.shaper(call.scope).Read(ctx, query, limit)
	if err != nil {
		return results.Result{}, fault.From(err, fault.Invalid)
	}
	return page, nil
}
