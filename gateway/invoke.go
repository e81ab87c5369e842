package gateway

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/phi/phi/catalog/config"
	"github.com/phi/phi/catalog/rawjson"
	"github.com/phi/phi/gateway/internal/args"
	"github.com/phi/phi/gateway/internal/fault"
	"github.com/phi/phi/gateway/internal/results"
	"github.com/phi/phi/gateway/internal/scope"
	"github.com/phi/phi/lazypool"
	"github.com/phi/phi/lazypool/rpc"
	"github.com/phi/phi/logs"
)

// Invoke calls a server's tool as a model would, with the same repairs, hooks
// and rules, and returns the whole result, however large. The error, if there
// is one, is an [*Error]. If ctx ends, the server is told to stop.
func (g *Gateway) Invoke(ctx context.Context, r Request) (Result, error) {
	from := origin{caller: g.core.libraryCaller(ctx)}
	s, err := g.scope(from.caller)
	if err != nil {
		return Result{}, export(err)
	}
	envelope := args.Plain(r.Server, r.Tool, r.Args)
	envelope.JQ = r.JQ
	done, err := g.invoke(ctx, s, from, envelope)
	if err != nil {
		return Result{}, export(err)
	}
	result, err := g.shapeWhole(ctx, s, done)
	if err != nil {
		return Result{}, export(err)
	}
	return wholeResult(result), nil
}

// An origin is who makes a call.
type origin struct {
	caller *lazypool.Caller
	meta   rawjson.Object // the host's _meta, for the server
	model  bool           // a model will read the result
	script *scriptCall    // not nil if a script makes the call
}

// An outcome is a call that ran, before its result is shaped for a reader.
type outcome struct {
	result results.Result
	server *config.Server // nil for a tool of phi's own that reaches no server
	jq     string
	paged  bool // it is a page of a stored result, and so within the limit already
}

// An invocation is one call on its way to a server and back.
type invocation struct {
	gateway  *Gateway
	scope    scope.Scope
	from     origin
	envelope args.Envelope
	record   logs.Call
	notes    []string

	// Set by resolve.
	server scope.Server // zero for a tool of phi's own that reaches no server
	tool   scope.Tool
	own    ownHandler // nil unless the tool is one of phi's own
	args   rawjson.Object
	doubts []args.Fault
}

func (g *Gateway) newInvocation(s scope.Scope, from origin, envelope args.Envelope) *invocation {
	return &invocation{gateway: g, scope: s, from: from, envelope: envelope, record: logs.Call{Time: time.Now()}}
}

// invoke is the one road that every call takes, whoever makes it.
func (g *Gateway) invoke(ctx context.Context, s scope.Scope, from origin, envelope args.Envelope) (outcome, error) {
	call := g.newInvocation(s, from, envelope)
	var result results.Result
	err := call.admit(ctx)
	if err == nil {
		result, err = call.send(ctx)
	}
	call.log(ctx, result.IsError(), err)

	result, err = call.runPostCall(ctx, result, err)
	if err != nil {
		return outcome{}, err
	}
	for _, note := range call.notes {
		result = result.Note(note)
	}
	paged := call.own != nil && call.tool.Name == resultTool
	return outcome{result: result, server: call.server.Server, jq: call.envelope.JQ, paged: paged}, nil
}

// admit takes every step that comes before a call is sent.
func (call *invocation) admit(ctx context.Context) error {
	if err := call.resolve(ctx); err != nil {
		return err
	}
	if err := results.CheckFilter(call.envelope.JQ); err != nil {
		return fault.New(fault.Invalid, "Not sent: the jq filter is not valid (%v).", err).
			With(fault.Same("Correct it, or leave it out."))
	}
	if err := call.runHooks(ctx); err != nil {
		return err
	}
	return call.passGate(ctx)
}

func (call *invocation) send(ctx context.Context) (results.Result, error) {
	handle := call.own
	if handle == nil {
		handle = callServerTool
	}
	result, err := handle(ctx, call)
	// A JSON-RPC error is the server's answer, as a result with isError is.
	if refusal, ok := errors.AsType[*rpc.Error](err); ok {
		result = results.Failure(fmt.Sprintf("The server %q answered with JSON-RPC %v", call.server.Name, refusal))
	} else if err != nil {
		return results.Result{}, sendingFault(err)
	}
	if result.IsError() && len(call.doubts) > 0 {
		call.notes = append(call.notes, call.explainDoubts())
	}
	return result, nil
}

func sendingFault(err error) *fault.Error {
	if errors.Is(err, rpc.ErrUnsent) {
		return fault.From(err, fault.Unavailable)
	}
	return fault.From(err, fault.Failed)
}

func callServerTool(ctx context.Context, call *invocation) (results.Result, error) {
	params := rawjson.Object{rawjson.TextField("name", call.tool.Name), rawjson.Field("arguments", call.args.JSON())}
	answer, err := call.request(ctx, mcp.MethodToolsCall, params)
	return results.Open(answer), err
}

// request hands the call to the pool, which starts the server if it must.
func (call *invocation) request(
	ctx context.Context, method mcp.MCPMethod, params rawjson.Object,
) (rawjson.Object, error) {
	if len(call.from.meta) > 0 {
		params = params.With("_meta", call.from.meta.JSON())
	}
	reply, err := call.server.Pooled.Request(ctx, call.scope.Caller, string(method), params)
	if reply.Reset {
		const reset = "The server %q has restarted since its last call, so any state that it held was reset."
		call.notes = append(call.notes, fmt.Sprintf(reset, call.server.Name))
	}
	for _, member := range reply.Result {
		call.record.ResultBytes += len(member.Value)
	}
	return reply.Result, err
}

// log writes the call's line in the call log. A call to an unknown server leaves none.
func (call *invocation) log(ctx context.Context, toolFailed bool, err error) {
	record := call.record
	if record.Server == "" {
		return
	}
	switch {
	case err != nil && ctx.Err() != nil:
		record.Outcome = logs.Cancelled
	case err != nil:
		record = withFault(record, fault.From(err, fault.Failed))
	case toolFailed:
		record.Outcome = logs.ToolError
	default:
		record.Outcome = logs.OK
	}
	record.Tool = fmt.Sprintf("%.200s", record.Tool) // a model may have made it up
	record.ArgsBytes = call.args.Size()
	record.DurationMs = float64(time.Since(record.Time).Microseconds()) / 1000
	call.gateway.core.log.Record(record)
}

func withFault(record logs.Call, f *fault.Error) logs.Call {
	switch f.Kind {
	case fault.Denied, fault.Unconfirmed:
		record.Outcome = logs.Refused
		record.Decision = string(f.Decision.Verdict)
		record.Rule = f.Decision.Rule
	case fault.NotFound, fault.Invalid:
		record.Outcome = logs.Invalid
	default:
		record.Outcome = logs.Failed
	}
	return record
}
