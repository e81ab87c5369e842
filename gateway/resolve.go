package gateway

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/phi/phi/catalog/config"
	"github.com/phi/phi/catalog/rawjson"
	"github.com/phi/phi/gateway/internal/args"
	"github.com/phi/phi/gateway/internal/fault"
	"github.com/phi/phi/gateway/internal/scope"
	"github.com/phi/phi/summarize"
)

// maxFaults is how many of the arguments' faults a refusal lists.
const maxFaults = 40

// resolve settles the server, the tool and the arguments.
func (call *invocation) resolve(ctx context.Context) error {
	names, err := call.scope.Split(scope.Names{Server: call.envelope.Server, Tool: call.envelope.Tool})
	if err != nil {
		return err
	}
	if names.Server == config.Reserved {
		return call.resolveOwn(names.Tool)
	}
	if err := call.setServer(names.Server); err != nil {
		return err
	}
	call.record.Tool = call.server.ToolName(names.Tool)
	call.tool, err = call.scope.LiveTool(ctx, call.server, names.Tool, time.Time{})
	if err != nil {
		return err
	}
	refusal := call.prepareArguments()
	if refusal == nil {
		return nil
	}

	// A schema may change unannounced, so a refusal must hold against a fresh one too.
	stale := call.tool.Tool
	call.tool, err = call.scope.LiveTool(ctx, call.server, names.Tool, call.record.Time)
	if err != nil {
		return err
	}
	if call.tool.Tool == stale {
		return refusal
	}
	return call.prepareArguments()
}

// resolveOwn resolves a tool of the server "phi". If that reaches another
// server, the call becomes that server's, so that its hooks and rules apply.
func (call *invocation) resolveOwn(typed string) error {
	tool, err := call.scope.OwnTool(typed)
	call.record.Server = config.Reserved
	call.record.Tool = typed
	if err != nil {
		return err
	}
	own := findOwnTool(tool.Name)
	call.tool = scope.Tool{Tool: tool, Listing: call.scope.Own}
	call.own = own.handle
	call.record.Tool = tool.Name
	if tool.Name == runTool && call.from.script != nil {
		return fault.New(fault.Invalid, "A script cannot call phi/run.").With(fault.Same("Write a function instead."))
	}
	if err := call.prepareArguments(); err != nil {
		return err
	}
	if own.reachesServer {
		if err := call.setServer(call.args.Text("server")); err != nil {
			return err
		}
		call.args = call.args.Without("server")
	}
	return call.judgeOwn()
}

func (call *invocation) setServer(name string) error {
	server, err := call.scope.Server(name)
	if err != nil {
		return err
	}
	call.server = server
	call.scope.Caller = namingServer(call.from.caller, name)
	call.record.Server = name
	return nil
}

// serverName is that of the server whose rules apply to the call.
func (call *invocation) serverName() string {
	if call.server.Server == nil {
		return config.Reserved
	}
	return call.server.Name
}

// prepareArguments repairs the arguments, and refuses those that are certainly wrong.
func (call *invocation) prepareArguments() error {
	call.record.Tool = call.tool.Name
	schema := call.gateway.core.schemas.get(call.record.Server, call.tool)
	given, ignored, err := call.envelope.Arguments(schema)
	if err != nil {
		return call.wrongArguments("- " + err.Error())
	}
	if call.own != nil {
		given = slices.DeleteFunc(slices.Clone(given), isNull)
	}
	prepared := schema.Prepare(given)
	call.args = prepared.Args
	if err := call.checkArguments(prepared); err != nil {
		return err
	}
	if len(ignored) > 0 {
		call.notes = append(call.notes, fmt.Sprintf("Ignored beside args: %.300s.", strings.Join(ignored, ", ")))
	}
	return nil
}

func isNull(m rawjson.Member) bool { return rawjson.KindOf(m.Value) == "null" }

// checkArguments leaves a doubt for the server to settle. phi's own tools take just what their schemas say.
func (call *invocation) checkArguments(prepared args.Prepared) error {
	if call.own == nil && !call.server.Validate {
		return nil
	}
	if len(prepared.Faults) > 0 || call.own != nil && len(prepared.Doubts) > 0 {
		// A doubt may explain a fault, as an unknown path does a missing file_path.
		return call.wrongArguments(listFaults(slices.Concat(prepared.Faults, prepared.Doubts)))
	}
	call.doubts = prepared.Doubts
	return nil
}

func (call *invocation) wrongArguments(faults string) error {
	return fault.New(fault.Invalid, "Not sent, since the arguments are wrong:\n%s", faults).
		With(fault.Same("Correct them and call again.\n\n" + call.summary()))
}

// explainDoubts is added to a server's error, for which the doubts may be the reason.
func (call *invocation) explainDoubts() string {
	return "The arguments differ from the tool's schema, which may be why:\n" +
		listFaults(call.doubts) + "\n\n" + call.summary()
}

func (call *invocation) summary() string {
	summary, _ := summarize.Tool(call.tool.Definition, "") // only a path to expand can be wrong
	return summary
}

func listFaults(faults []args.Fault) string {
	var lines []string
	for _, f := range faults[:min(len(faults), maxFaults)] {
		lines = append(lines, fmt.Sprintf("- %.400s", f))
	}
	if len(faults) > maxFaults {
		lines = append(lines, fmt.Sprintf("- and %d more", len(faults)-maxFaults))
	}
	return strings.Join(lines, "\n")
}
