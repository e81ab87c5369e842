package demo

import "github.com/phi/phi/catalog/rawjson"

// A Step is one of a model's tool calls.
type Step struct {
	About     string `json:"about"`
	Tool      string `json:"tool"`
	Arguments string `json:"arguments"`
	Answer    string `json:"answer"`
}

const labelStaleTickets = `const all = await call('demo', 'list_tickets');
const stale = all.filter(t => t.state == 'open' && t.updated < '2026-01-01');
await Promise.all(stale.map(t => call('demo', 'add_label', {id: t.id, label: 'stale'})));
return {read: all.length, labelled: stale.length}`

// Steps returns the calls, with no answers yet.
func Steps() []Step {
	code := string(rawjson.Quote(labelStaleTickets))
	return []Step{{
		About:     "The model starts with three tools and the servers' names. Nothing is running.",
		Tool:      "mcp_list",
		Arguments: `{}`,
	}, {
		About:     "A server starts when it is first touched.",
		Tool:      "mcp_list",
		Arguments: `{"server": "demo"}`,
	}, {
		About:     "A search spans all servers, and most often says enough to call.",
		Tool:      "mcp_list",
		Arguments: `{"query": "label a ticket"}`,
	}, {
		About:     "A schema comes as a summary.",
		Tool:      "mcp_inspect",
		Arguments: `{"server": "demo", "tool": "replace_text"}`,
	}, {
		About: "A call is checked, and relayed.",
		Tool:  "mcp_call",
		Arguments: `{"server": "demo", "tool": "replace_text", "args": ` +
			`{"text": "Hello, world", "edits": [{"oldText": "world", "newText": "phi"}]}}`,
	}, {
		About:     "A script does a whole job in one turn. The tickets never enter the model's context.",
		Tool:      "mcp_call",
		Arguments: `{"server": "phi", "tool": "run", "args": {"code": ` + code + `}}`,
	}}
}
