package hosts

import (
	"time"

	"github.com/phi/phi/catalog/config"
	"github.com/phi/phi/cli/internal/hosts/hostfile"
)

// defaultTimeoutMs is phi's own, for a start and for a call.
const defaultTimeoutMs = 60_000

// timeoutField reads a field that says how long to wait, and reports whether it is one.
func (c *converter) timeoutField(field *hostfile.Node) bool {
	switch field.Key {
	case "timeout", "connectionTimeout":
		c.timeout(field)
	case "startup_timeout_sec":
		c.entry.StartupTimeoutMs = c.milliseconds(field, time.Second)
	case "startup_timeout_ms":
		c.entry.StartupTimeoutMs = c.milliseconds(field, time.Millisecond)
	case "tool_timeout_sec":
		c.entry.RequestTimeoutMs = c.milliseconds(field, time.Second)
	default:
		return false
	}
	return true
}

func (c *converter) milliseconds(field *hostfile.Node, unit time.Duration) *config.Amount {
	return new(decode[config.Amount](c, field) * config.Amount(unit/time.Millisecond))
}

// timeout reads the field whose unit differs from host to host.
func (c *converter) timeout(field *hostfile.Node) {
	switch {
	case field.Is(hostfile.Object) && c.layout.nested:
		c.timeoutsByPhase(field)
		return
	case c.plan.Host == unknown:
		c.note("%s's %s is left out (%s): hosts differ on its unit. "+
			"If a minute is too short, set requestTimeoutMs with `phi mcp set`.", c.Name, field.Key, field.Quote())
		return
	case field.Key != c.layout.timeouts.key:
		return // the host ignores it too
	}
	limit := c.milliseconds(field, c.layout.timeouts.unit)
	if *limit < 1000 {
		return // no host waits less than a second; they fall back on their defaults
	}
	c.entry.RequestTimeoutMs = limit
	if *limit > defaultTimeoutMs { // it bounded the start as well
		c.entry.StartupTimeoutMs = limit
	}
}

// timeoutsByPhase reads opencode's object of time-outs.
func (c *converter) timeoutsByPhase(object *hostfile.Node) {
	for _, phase := range object.Children {
		switch phase.Key {
		case "startup":
			c.entry.StartupTimeoutMs = c.milliseconds(phase, time.Millisecond)
		case "execution", "request":
			c.entry.RequestTimeoutMs = c.milliseconds(phase, time.Millisecond)
		case "catalog": // phi lists the tools as part of the start
		default:
			c.unknownField(phase)
		}
	}
}

func (c *converter) finishTimeouts() {
	timeouts := c.layout.timeouts
	hasDefault := timeouts.byDefault != 0 || timeouts.unlimited // to phi, 0 is no limit
	if !hasDefault || c.entry.RequestTimeoutMs != nil {
		return
	}
	c.entry.RequestTimeoutMs = new(config.Amount(timeouts.byDefault.Milliseconds()))
	if timeouts.forStart {
		c.entry.StartupTimeoutMs = c.entry.RequestTimeoutMs
	}
}
