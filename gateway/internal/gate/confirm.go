package gate

import (
	"context"
	"fmt"
	"strings"

	"github.com/phi/phi/catalog/config"
	"github.com/phi/phi/catalog/rawjson"
	"github.com/phi/phi/lazypool"
	"github.com/phi/phi/logs"
)

// The answers that a person can give.
const (
	Yes        = "yes"
	No         = "no"
	Always     = "always"
	DenyAlways = "deny-always"
)

const form = `{"type":"object","properties":{"decision":{"type":"string","title":"Run it?","enum":["yes","no","always","deny-always"]}},"required":["decision"]}`

// Describe shows a call to a person. Each argument is cut by itself, so that a
// long one cannot push the others out of sight.
func Describe(server, tool string, args rawjson.Object) string {
	var text strings.Builder
	fmt.Fprintf(&text, "Run %q of the server %q?", tool, server)
	for _, m := range args {
		value := strings.NewReplacer("\n", "", "\r", "").Replace(string(m.Value))
		if len(value) > 2000 {
			value = fmt.Sprintf("%s… (%d bytes in all)", strings.ToValidUTF8(value[:2000], ""), len(value))
		}
		fmt.Fprintf(&text, "\n  %s: %s", rawjson.Quote(m.Name), value)
	}
	return logs.Printable(text.String())
}

// Elicit asks the person at a host. Only an explicit choice is a yes.
func Elicit(ctx context.Context, caller *lazypool.Caller, question string) (string, error) {
	raw, err := caller.Ask(ctx, lazypool.Elicit, rawjson.Object{{Name: "message", Value: rawjson.Quote(question)}, {Name: "requestedSchema", Value: []byte(form)}})
	if answer, _ := rawjson.ParseObject(raw); err == nil && answer.Text("action") == "accept" {
		return answer.Object("content").Text("decision"), nil
	}
	return No, err
}

// Remember saves Always or DenyAlways as a rule in the user's own config.
func (p Policy) Remember(ctx context.Context, server, tool, answer string) error {
	list := map[string]string{Always: "allow", DenyAlways: "deny"}[answer]
	if list == "" {
		return nil
	}
	return p.Source.Edit(ctx, p.Source.UserFile(), func(e *config.Editor) error { return e.AddRule(list, p.RuleFor(server, tool)) })
}
