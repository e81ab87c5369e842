package gateway

import (
	"context"
	"errors"
	"fmt"

	"github.com/phi/phi/catalog/config"
	"github.com/phi/phi/catalog/rawjson"
	"github.com/phi/phi/gateway/internal/gate"
	"github.com/phi/phi/gateway/internal/wire"
	"github.com/phi/phi/lazypool"
)

func (c *call) describe() Request { return Request{c.to.Name, c.tool.Name, c.args.JSON()} }

func (c *call) runHooks(ctx context.Context) (err error) {
	if c.to.Server == nil { // reading a stored result is always allowed
		return nil
	}
	for _, hook := range c.policy.Hooks {
		if err == nil && (gate.Matches(hook, c.to.Name, c.tool.Name) || c.builtin != nil && gate.Matches(hook, config.Reserved, c.tool.Name)) {
			c.args, err = gate.RunHook(ctx, hook, c.to.Name, c.tool.Name, c.args)
		}
	}
	if err == nil && c.opts.PreCall != nil {
		var rewritten []byte
		if rewritten, err = c.opts.PreCall(ctx, c.describe()); err == nil && rewritten != nil {
			c.args, err = rawjson.ParseObject(rewritten)
		}
	}
	if err != nil {
		return &refusal{gate.Decision{Verdict: gate.Deny, Rule: "hook"}, "Not sent; a pre-call hook refused it: " + err.Error()}
	}
	return nil
}

// decide judges the resolved names: the very ones that are sent.
func (c *call) decide() (gate.Decision, error) {
	d := gate.Decision{Verdict: gate.Allow}
	switch {
	case c.to.Server == nil:
	case c.builtin != nil:
		d = c.policy.DecideVia(c.to.Server, c.tool.Name)
	default:
		d = c.policy.Decide(c.to.Server, c.tool.Name, c.tool.ReadOnly)
	}
	if d.Verdict == gate.Deny {
		return d, c.deny(d, fmt.Sprintf("The tool %q of %q", c.tool.Name, c.to.Name))
	}
	return d, nil
}

// pass is the gate. It sees the final arguments.
func (c *call) pass(ctx context.Context) error {
	d, err := c.decide()
	if c.record.Decision, c.record.Rule = string(d.Verdict), d.Rule; d.Verdict != gate.Ask {
		return err
	}
	answer, err := c.confirm(ctx)
	if err != nil {
		return &refusal{d, fmt.Sprintf("Not sent: it needs the user's confirmation, and %v. The user can allow it with %s.",
			err, lazypool.Command("allow", c.policy.RuleFor(c.to.Name, c.tool.Name)))}
	}
	if err := c.policy.Remember(ctx, c.to.Name, c.tool.Name, answer); err != nil {
		c.notes = append(c.notes, "The user's choice could not be saved: "+err.Error())
	}
	if answer != gate.Yes && answer != gate.Always {
		return &refusal{d, "Not sent: the user declined this call. Do not try it again unless they ask."}
	}
	// A person takes time, in which the rules or the entry may have changed.
	c.policy.Config = c.current()
	if c.to, err = c.upstream(c.to.Name); err != nil {
		return err
	}
	_, err = c.decide()
	return err
}

func (c *call) confirm(ctx context.Context) (string, error) {
	var answer Answer
	var err error
	switch {
	case c.opts.Confirm != nil && (c.caller.Host == library || !c.caller.Can(lazypool.Elicit, nil)):
		answer, err = c.opts.Confirm(ctx, c.describe())
	case c.caller.Host != library && c.caller.Can(lazypool.Elicit, nil): // Options.Elicit need not be a person
		var choice string
		choice, err = gate.Elicit(wire.Repeatable(ctx), c.caller, gate.Describe(c.to.Name, c.tool.Name, c.args))
		answer = Answer(choice)
	default:
		return "", errors.New("nobody can be asked here")
	}
	if err != nil {
		return "", fmt.Errorf("asking failed (%w)", err)
	}
	return string(answer), nil
}

// String shows the request as a question for a person, safe to print on a terminal.
func (r Request) String() string {
	args, _ := rawjson.ParseObject(r.Args)
	return gate.Describe(r.Server, r.Tool, args)
}
