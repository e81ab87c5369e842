package gateway

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/phi/phi/catalog"
	"github.com/phi/phi/catalog/config"
	"github.com/phi/phi/catalog/rawjson"
	"github.com/phi/phi/gateway/internal/args"
	"github.com/phi/phi/gateway/internal/results"
	"github.com/phi/phi/lazypool"
	"github.com/phi/phi/lazypool/rpc"
	"github.com/phi/phi/logs"
	"github.com/phi/phi/summarize"
)

// A call is an mcp_call on its road.
type call struct {
	*visit
	envelope args.Envelope
	filter   *results.Filter
	record   logs.Call
	notes    []string

	// Set by resolve.
	to      upstream
	tool    *catalog.Tool
	builtin builtin // nil unless the tool is one of phi's own
	args    rawjson.Object
}

// call takes the one road: resolve names, repair and check the arguments,
// hooks, the gate, the pool, and shape the result.
func (v *visit) call(ctx context.Context, arguments json.RawMessage) (result results.Result, err error) {
	c := &call{visit: v, record: logs.Call{Time: time.Now(), ArgsBytes: len(arguments)}}
	defer func() { c.finish(ctx, err) }()
	if c.envelope, err = args.Open(arguments); err != nil {
		return result, err
	}
	for _, step := range []func(context.Context) error{c.resolve, c.compileFilter, c.runHooks, c.pass} {
		if err := step(ctx); err != nil {
			return result, err
		}
	}
	c.record.Outcome = logs.Failed // from here on, an error is the server's
	if result, err = c.send(ctx); err != nil {
		return result, err
	}
	if c.record.Outcome = logs.OK; result.IsError() {
		c.record.Outcome = logs.ToolError
	}
	if c.to.Server != nil || c.filter != nil { // a page of a stored result is shaped already
		result = v.store.Shape(ctx, result, c.filter, v.limit(c.to.Server))
	}
	for _, note := range c.notes {
		result = result.Note(note)
	}
	return result, nil
}

// resolve settles the server, the tool and the arguments.
func (c *call) resolve(ctx context.Context) error {
	server, name, err := c.split(c.envelope.Server, c.envelope.Tool)
	if err != nil {
		return err
	} else if server == config.Reserved {
		return c.resolveBuiltin(name)
	}
	if c.to, err = c.upstream(server); err != nil {
		return err
	}
	c.record.Server, c.record.Tool = server, c.to.toolName(name, c.to.pooled.Known())
	// A schema may change unannounced, so a refusal must hold against a fresh one too.
	var refused error
	for _, since := range []time.Time{{}, c.record.Time} {
		tool, listing, err := c.find(ctx, c.to, name, &since)
		if err != nil {
			return err
		} else if tool == c.tool {
			break
		}
		c.tool, c.record.Tool, c.args, c.notes = tool, tool.Name, nil, nil
		if refused = c.prepare(c.derive(c.to, listing).schema(tool), c.to.Validate); refused == nil {
			break
		}
	}
	return refused
}

// prepare repairs the arguments and, if check is set, refuses those that are certainly wrong.
func (c *call) prepare(schema *args.Schema, check bool) error {
	arguments, ignored, err := c.envelope.Arguments(schema)
	var faults []args.Fault
	if err == nil {
		c.args, faults = schema.Repair(arguments)
	}
	if check {
		faults = append(faults, schema.Slips(c.args)...)
	} else {
		faults = nil
	}
	if len(ignored) > 0 {
		c.notes = append(c.notes, fmt.Sprintf("Ignored beside args: %.300s.", strings.Join(ignored, ", ")))
	}
	if err == nil && len(faults) == 0 {
		return nil
	}
	lines := []string{"Not sent; correct the arguments and call again."}
	if err != nil {
		lines = append(lines, "- "+err.Error())
	}
	for _, f := range faults[:min(len(faults), 40)] {
		lines = append(lines, fmt.Sprintf("- %.400s", f))
	}
	if len(faults) > 40 {
		lines = append(lines, fmt.Sprintf("- and %d more", len(faults)-40))
	}
	summary, _ := summarize.Tool(c.tool.Definition, "")
	return errors.New(strings.Join(append(lines, "", summary), "\n"))
}

func (c *call) compileFilter(context.Context) (err error) {
	if c.envelope.JQ == "" {
		return nil
	}
	if c.filter, err = results.Compile(c.envelope.JQ); err != nil {
		return fmt.Errorf("not sent: the jq filter is not valid (%w). Correct it, or leave it out", err)
	}
	return nil
}

func (c *call) send(ctx context.Context) (results.Result, error) {
	var result results.Result
	var err error
	if c.builtin != nil {
		result, err = c.builtin(ctx, c)
	} else {
		var raw rawjson.Object
		raw, err = c.request(ctx, mcp.MethodToolsCall, rawjson.Object{{Name: "name", Value: rawjson.Quote(c.tool.Name)}, {Name: "arguments", Value: c.args.JSON()}})
		result = results.Open(raw)
	}
	if answer, ok := errors.AsType[*rpc.Error](err); ok {
		return results.Failure(fmt.Sprintf("The server %q answered with JSON-RPC %v", c.to.Name, answer)), nil
	}
	return result, err
}

func (c *call) request(ctx context.Context, method mcp.MCPMethod, params rawjson.Object) (rawjson.Object, error) {
	if len(c.meta) > 0 {
		params = params.With("_meta", c.meta.JSON())
	}
	reply, err := c.to.pooled.Request(ctx, c.caller, string(method), params)
	if reply.Reset {
		c.notes = append(c.notes, fmt.Sprintf("The server %q has restarted since its last call, so any state that it held was reset.", c.to.Name))
	}
	for _, m := range reply.Result {
		c.record.ResultBytes += len(m.Value)
	}
	return reply.Result, err
}

// finish writes the call log. A call whose server is unknown leaves no line.
func (c *call) finish(ctx context.Context, err error) {
	r := &c.record
	denied, _ := errors.AsType[*refusal](err)
	_, unreachable := errors.AsType[*lazypool.Failure](err)
	switch {
	case r.Server == "":
		return
	case err != nil && ctx.Err() != nil:
		r.Outcome = logs.Cancelled
	case denied != nil:
		r.Outcome, r.Decision, r.Rule = logs.Refused, string(denied.decision.Verdict), denied.decision.Rule
	case unreachable:
		r.Outcome = logs.Failed
	case r.Outcome == "":
		r.Outcome = logs.Invalid
	}
	if c.args != nil {
		r.ArgsBytes = len(c.args.JSON())
	}
	r.Tool, r.DurationMs = fmt.Sprintf("%.200s", r.Tool), float64(time.Since(r.Time).Microseconds())/1000
	c.log.Record(*r)
}
