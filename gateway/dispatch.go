package gateway

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/phi/phi/catalog/config"
	"github.com/phi/phi/catalog/rawjson"
	"github.com/phi/phi/gateway/internal/gate"
	"github.com/phi/phi/gateway/internal/results"
	"github.com/phi/phi/lazypool"
)

// A Result is the answer to a tool call.
type Result struct {
	// JSON is MCP's CallToolResult, with every value as the server wrote it.
	JSON json.RawMessage
	// IsError reports a failure, whether the tool's or phi's.
	IsError bool
}

// Text returns the result's text. Images and other content are only in JSON.
func (r Result) Text() string {
	o, _ := rawjson.ParseObject(r.JSON)
	return string(results.Open(o).Text())
}

// Progress is a server's report on a call. Total is 0 if it is unknown.
type Progress struct {
	Progress float64 `json:"progress"`
	Total    float64 `json:"total,omitzero"`
	Message  string  `json:"message,omitzero"`
}

type progressKey struct{}

// WithProgress returns a context under which [Gateway.Call] reports progress,
// in order and on the caller's goroutine.
func WithProgress(ctx context.Context, report func(Progress)) context.Context {
	return context.WithValue(ctx, progressKey{}, report)
}

// Call runs one of the three tools with a model's arguments. Every failure is
// a Result that tells the model the cause and the next step. If ctx ends, the
// server is told to stop.
func (g *Gateway) Call(ctx context.Context, tool string, arguments json.RawMessage) Result {
	r := g.dispatch(ctx, g.core.caller(ctx), tool, arguments, nil)
	return Result{r.Object().JSON(), r.IsError()}
}

// library is the Host of calls that come through the Go API.
const library = "library"

// caller lets servers reach the program that embeds phi.
func (c *core) caller(ctx context.Context) *lazypool.Caller {
	caller := &lazypool.Caller{Host: library}
	answerers := map[string]func(context.Context, json.RawMessage) (json.RawMessage, error){
		lazypool.Elicit: c.opts.Elicit, lazypool.Sample: c.opts.Sample, lazypool.ListRoots: c.opts.Roots,
	}
	for _, method := range []string{lazypool.Elicit, lazypool.Sample, lazypool.ListRoots} {
		if capability, _, _ := strings.Cut(method, "/"); answerers[method] != nil {
			caller.Capabilities = caller.Capabilities.With(capability, []byte("{}"))
		}
	}
	caller.Ask = func(ctx context.Context, method string, params rawjson.Object) (json.RawMessage, error) {
		return answerers[method](ctx, params.JSON())
	}
	if report, _ := ctx.Value(progressKey{}).(func(Progress)); report != nil {
		caller.Progress = func(o rawjson.Object) {
			var p Progress
			_ = json.Unmarshal(o.JSON(), &p) // what is mistyped stays zero
			report(p)
		}
	}
	return caller
}

// A visit is one tool call: who makes it, and the config that holds for all of it.
type visit struct {
	*core
	gateway *Gateway
	policy  gate.Policy
	caller  *lazypool.Caller
	meta    rawjson.Object // for the server
}

var errOff = errors.New("phi is turned off by PHI_MCP; unset it to use MCP servers")

func (g *Gateway) visit(caller *lazypool.Caller) (*visit, error) {
	if g.core.off {
		return nil, errOff
	}
	return &visit{core: g.core, gateway: g, caller: caller, policy: gate.Policy{Config: g.core.current(), ReadOnly: g.core.opts.ReadOnly}}, nil
}

func (g *Gateway) dispatch(ctx context.Context, caller *lazypool.Caller, tool string, arguments json.RawMessage, meta rawjson.Object) results.Result {
	var result results.Result
	v, err := g.visit(caller)
	switch {
	case err != nil:
	case tool == callTool:
		// These describe the host's conversation with phi, not phi's with the server.
		v.meta = slices.DeleteFunc(meta, func(m rawjson.Member) bool {
			return m.Name == "progressToken" || strings.HasPrefix(m.Name, "io.modelcontextprotocol/")
		})
		result, err = v.call(ctx, arguments)
	case tool == listTool:
		result, err = v.list(ctx, arguments)
	case tool == inspectTool:
		result, err = v.inspect(ctx, arguments)
	default:
		err = fmt.Errorf("there is no tool %.100q here: find a server's tools with mcp_list, and run them with mcp_call", tool)
	}
	if err != nil {
		return g.core.own(ctx, results.Failure(err.Error()), 0)
	}
	return result
}

// ownLimit is under the size at which some hosts cut a result.
const ownLimit = 7990

// own pages one of phi's own answers, if it is longer than both ownLimit and limit.
func (c *core) own(ctx context.Context, r results.Result, limit int) results.Result {
	if c.opts.MaxResultChars < 0 {
		return r
	}
	return c.store.Shape(ctx, r, nil, max(limit, ownLimit))
}

// limit returns how many characters a result may have, or 0 for any number. s may be nil.
func (v *visit) limit(s *config.Server) int {
	general, chosen := v.policy.MaxResultChars, v.opts.MaxResultChars
	switch {
	case chosen < 0:
		return 0
	case s == nil || s.MaxResultChars == general:
		return cmp.Or(chosen, general)
	case chosen == 0 || s.MaxResultChars == 0:
		return cmp.Or(chosen, s.MaxResultChars)
	}
	return min(chosen, s.MaxResultChars)
}
