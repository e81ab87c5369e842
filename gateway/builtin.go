package gateway

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/phi/phi/catalog"
	"github.com/phi/phi/catalog/config"
	"github.com/phi/phi/catalog/rawjson"
	"github.com/phi/phi/gateway/internal/results"
)

// A builtin is a tool of the reserved server, which holds what is seldom needed.
type builtin func(context.Context, *call) (results.Result, error)

type serverArgs struct {
	Server string `json:"server"`
}

type resourceArgs struct {
	serverArgs
	URI string `json:"uri"`
}

type promptArgs struct {
	serverArgs
	Name string     `json:"name"`
	Args openObject `json:"args,omitzero"`
}

const storedResult = "result"

// builtins returns the reserved server's tools, and what runs each.
var builtins = sync.OnceValues(func() (*catalog.Listing, map[string]builtin) {
	l, run := new(catalog.Listing), map[string]builtin{}
	add := func(name, description string, schema json.RawMessage, b builtin) {
		definition, _ := json.Marshal(tool(name, description, schema, true))
		l.Tools, run[name] = append(l.Tools, catalog.Tool{Name: name, ReadOnly: true, Definition: definition}), b
	}
	add(storedResult, "Page, grep or filter a stored result.", schemaOf[results.Query](false), readStored)
	add("resources", "List a server's resources and resource templates.", schemaOf[serverArgs](false), listResources)
	add("read_resource", "Read a server's resource.", schemaOf[resourceArgs](false), readResource)
	add("prompts", "List a server's prompts.", schemaOf[serverArgs](false), listPrompts)
	add("get_prompt", "Get a server's prompt, filled in with args.", schemaOf[promptArgs](false), getPrompt)
	return l, run
})

func findBuiltin(typed string) (*catalog.Tool, builtin, error) {
	l, run := builtins()
	name, _ := cutServer(typed, config.Reserved)
	if tool := l.Tool(name); tool != nil {
		return tool, run[name], nil
	}
	var names []string
	for _, tool := range l.Tools {
		names = append(names, tool.Name)
	}
	return nil, nil, fmt.Errorf("the server \"phi\" has no tool %.100q; it has %s", typed, strings.Join(names, ", "))
}

// builtinSchemas keeps their compiled schemas, which never change.
var builtinSchemas derived

// resolveBuiltin makes the server that a builtin reaches the call's own, so
// that its hooks and rules apply.
func (c *call) resolveBuiltin(name string) (err error) {
	if c.tool, c.builtin, err = findBuiltin(name); err != nil {
		return err
	}
	c.record.Server, c.record.Tool = config.Reserved, c.tool.Name
	if err := c.prepare(builtinSchemas.schema(c.tool), true); err != nil || c.tool.Name == storedResult {
		return err
	}
	if c.to, err = c.upstream(c.args.Text("server")); err != nil {
		return err
	}
	c.record.Server, c.args = c.to.Name, c.args.With("server", nil)
	_, err = c.decide()
	return err
}

func readStored(ctx context.Context, c *call) (results.Result, error) {
	var q results.Query
	if err := json.Unmarshal(c.args.JSON(), &q); err != nil {
		return results.Result{}, errors.New("offset must be a whole number of characters")
	}
	if q.JQ == "" { // given beside args, it means the whole result and not one page
		q.JQ, c.filter = c.envelope.JQ, nil
	}
	return c.store.Read(ctx, q, c.limit(nil))
}

func listResources(ctx context.Context, c *call) (results.Result, error) {
	resources, err := c.to.pooled.Pages(ctx, c.caller, string(mcp.MethodResourcesList), "resources")
	if err != nil {
		return results.Result{}, err
	}
	templates, _ := c.to.pooled.Pages(ctx, c.caller, string(mcp.MethodResourcesTemplatesList), "resourceTemplates") // many servers lack the method
	return lines(append(resources, templates...), "resources", func(r rawjson.Object) string {
		return cmp.Or(r.Text("uri"), r.Text("uriTemplate")) + " " + r.Text("name") + " " + r.Text("mimeType")
	}), nil
}

func listPrompts(ctx context.Context, c *call) (results.Result, error) {
	prompts, err := c.to.pooled.Pages(ctx, c.caller, string(mcp.MethodPromptsList), "prompts")
	return lines(prompts, "prompts", func(p rawjson.Object) string {
		var names []string
		arguments, _ := rawjson.ParseArray(p.Get("arguments"))
		for _, raw := range arguments {
			a, _ := rawjson.ParseObject(raw)
			name := a.Text("name")
			if string(a.Get("required")) != "true" {
				name += "?"
			}
			if about := a.Text("description"); about != "" {
				name += " (" + about + ")"
			}
			names = append(names, name)
		}
		return p.Text("name") + " {" + strings.Join(names, ", ") + "}"
	}), err
}

func lines(items []json.RawMessage, what string, head func(rawjson.Object) string) results.Result {
	texts := make([]string, len(items))
	for i, raw := range items {
		item, _ := rawjson.ParseObject(raw)
		texts[i] = strings.TrimSuffix(strings.Join(strings.Fields(head(item)+" — "+item.Text("description")), " "), " —")
	}
	return results.Text(cmp.Or(strings.Join(texts, "\n"), "It has no "+what+"."))
}

func readResource(ctx context.Context, c *call) (results.Result, error) {
	answer, err := c.request(ctx, mcp.MethodResourcesRead, rawjson.Object{{Name: "uri", Value: c.args.Get("uri")}})
	blocks, _ := rawjson.ParseArray(answer.Get("contents"))
	for i, contents := range blocks {
		blocks[i] = rawjson.Object{{Name: "type", Value: rawjson.Quote("resource")}, {Name: "resource", Value: contents}}.JSON()
	}
	return results.Open(rawjson.Object{{Name: "content", Value: rawjson.Array(blocks...)}, {Name: "_meta", Value: answer.Get("_meta")}}), err
}

func getPrompt(ctx context.Context, c *call) (results.Result, error) {
	arguments := c.args.Object("args")
	for i, m := range arguments {
		if rawjson.KindOf(m.Value) != "string" { // a prompt takes only strings
			arguments[i].Value = rawjson.Quote(m.Value)
		}
	}
	answer, err := c.request(ctx, mcp.MethodPromptsGet, rawjson.Object{{Name: "name", Value: c.args.Get("name")}, {Name: "arguments", Value: arguments.JSON()}})
	messages, _ := rawjson.ParseArray(answer.Get("messages"))
	var blocks []json.RawMessage
	role := ""
	for _, raw := range messages {
		message, _ := rawjson.ParseObject(raw)
		if next := message.Text("role"); next != role {
			role, blocks = next, append(blocks, rawjson.Object{{Name: "type", Value: rawjson.Quote("text")}, {Name: "text", Value: rawjson.Quote("[" + next + "]")}}.JSON())
		}
		if content := message.Get("content"); content != nil {
			blocks = append(blocks, content)
		}
	}
	return results.Open(rawjson.Object{{Name: "content", Value: rawjson.Array(blocks...)}, {Name: "_meta", Value: answer.Get("_meta")}}), err
}
