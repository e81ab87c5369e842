package gateway

import (
	"context"
	"errors"
	"strings"

	"github.com/phi/phi/catalog/config"
	"github.com/phi/phi/catalog/policy"
	"github.com/phi/phi/catalog/rawjson"
	"github.com/phi/phi/gateway/internal/fault"
	"github.com/phi/phi/gateway/internal/gate"
	"github.com/phi/phi/gateway/internal/results"
)

// asRequest shows the call to a callback, as far as it has been resolved.
func (call *invocation) asRequest() Request {
	return Request{Server: call.record.Server, Tool: call.record.Tool, Args: call.args.JSON()}
}

// runHooks lets the config's hooks, and then PreCall, refuse the call or rewrite its arguments.
func (call *invocation) runHooks(ctx context.Context) error {
	for _, hook := range call.scope.Config().Hooks {
		if !call.concerns(hook) {
			continue
		}
		rewritten, err := gate.RunHook(ctx, hook, call.serverName(), call.tool.Name, call.args)
		if err != nil {
			return hookRefusal(err)
		}
		call.args = rewritten
	}

	preCall := call.gateway.core.opts.PreCall
	if preCall == nil || call.server.Server == nil {
		return nil
	}
	rewritten, err := preCall(ctx, call.asRequest())
	if err == nil && rewritten != nil {
		call.args, err = rawjson.ParseObject(rewritten)
	}
	if err != nil {
		return hookRefusal(err)
	}
	return nil
}

func (call *invocation) concerns(hook config.Hook) bool {
	matcher := config.ParseRule(hook.Matcher)
	if call.server.Server == nil { // a script's own calls meet the other hooks
		return call.tool.Name == runTool && policy.NamesOwn(matcher, runTool)
	}
	if strings.TrimSpace(hook.Matcher) == "" || matcher.Catches(call.server.Name, call.tool.Name) {
		return true
	}
	return call.own != nil && matcher.Catches(config.Reserved, call.tool.Name)
}

func hookRefusal(err error) error {
	return &fault.Error{
		Kind:     fault.Denied,
		Cause:    "Not sent; a pre-call hook refused it: " + err.Error(),
		Decision: policy.Decision{Verdict: policy.Deny, Rule: "hook"},
		Err:      err,
	}
}

// runPostCall shows the outcome to PostCall, and returns what that makes of it.
func (call *invocation) runPostCall(ctx context.Context, r results.Result, failure error) (results.Result, error) {
	postCall := call.gateway.core.opts.PostCall
	if postCall == nil || call.server.Server == nil {
		return r, failure
	}
	var shown Result
	if failure == nil {
		shown = wholeResult(r)
	}
	replacement, err := postCall(ctx, call.asRequest(), shown, export(failure))
	if known, ok := errors.AsType[*Error](err); ok {
		return results.Result{}, known.asFault()
	}
	if err != nil {
		return results.Result{}, withheld(err)
	}

	fields, err := rawjson.ParseObject(replacement.JSON)
	if err != nil {
		return results.Result{}, withheld(errors.New("the JSON of its result is no object"))
	}
	if replacement.IsError != fields.True("isError") {
		fields = fields.With("isError", rawjson.Bool(replacement.IsError))
	}
	call.notes = append(call.notes, replacement.Notes...)
	return results.Open(fields), nil
}

func withheld(err error) error {
	return &fault.Error{
		Kind:  fault.Failed,
		Cause: "The call may have run, but a post-call hook withheld its outcome: " + err.Error(),
		Err:   err,
	}
}
