package hosts

import (
	"fmt"
	"slices"

	"github.com/phi/phi/catalog/config"
	"github.com/phi/phi/cli/internal/hosts/guards"
	"github.com/phi/phi/cli/internal/hosts/hostfile"
)

// An Outcome is what becomes of a host's server.
type Outcome string

// The outcomes.
const (
	Added   Outcome = "added"
	Present Outcome = "present" // phi has it already
	Stays   Outcome = "stays"   // with the host, for a reason
)

// A Move is one of a host's servers on its way to phi.
type Move struct {
	Host    string        `json:"host"`
	Name    string        `json:"name"`
	From    string        `json:"from"`
	To      string        `json:"to"`
	Project bool          `json:"project"`
	Local   bool          `json:"local,omitzero"` // it is the user's alone, in that project
	Outcome Outcome       `json:"outcome"`
	Reason  string        `json:"reason,omitzero"`
	Rules   []guards.Rule `json:"rules,omitzero"`

	// Guards are the host's restrictions that phi cannot carry over. They keep
	// the server in place, unless it is moved by force.
	Guards []string `json:"guards,omitzero"`

	table *table
	entry config.Entry
	holds []guards.Hold
	notes []string // for the plan, if the server moves

	questions []Question        // whose answers the entry needs
	values    map[string]string // variables to keep in the user's env file
	known     []string          // fingerprints of all the restrictions that the host has on it

	unasked bool // the host runs its tools without asking
	relaxed bool // from confirm to auto, since the host cannot show phi's questions
}

// Moves reports whether phi has the server once the plan is carried out.
func (m *Move) Moves() bool { return m.Outcome != Stays }

// Server returns what phi would run.
func (m *Move) Server() *config.Server { return m.entry.Settle(m.Name) }

// stay leaves the server with its host. The first reason counts.
func (m *Move) stay(format string, args ...any) {
	if m.Moves() {
		m.Outcome = Stays
		m.Reason = fmt.Sprintf(format, args...)
		m.Rules = nil
	}
}

func (m *Move) hold(why string, setting *hostfile.Node) {
	m.holds = append(m.holds, guards.Hold{Why: why, Setting: setting})
}

func (m *Move) note(format string, args ...any) {
	m.notes = append(m.notes, fmt.Sprintf(format, args...))
}

// addRules adds those rules that the move does not have yet.
func (m *Move) addRules(rules ...guards.Rule) {
	have := map[guards.Rule]bool{}
	m.Rules = slices.DeleteFunc(append(m.Rules, rules...), func(rule guards.Rule) bool {
		rule.Setting = nil
		repeated := have[rule]
		have[rule] = true
		return repeated
	})
}

// scopes returns those of the config files that the move writes to.
func (m *Move) scopes() []guards.Scope {
	scopes := []guards.Scope{m.table.scope}
	for _, rule := range m.Rules {
		scopes = append(scopes, rule.Scope)
	}
	return scopes
}
