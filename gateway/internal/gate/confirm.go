// Package gate puts a call before those who may stop it: a hook ([RunHook]) or
// the person at a host ([Elicit]). Package policy decides when that is needed.
package gate

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/phi/phi/catalog/rawjson"
	"github.com/phi/phi/lazypool"
	"github.com/phi/phi/logs"
)

// maxShown is how many bytes of an argument a person is shown.
const maxShown = 2000

// Describe shows a call to a person. Each argument is cut by itself, so that a
// long one cannot push the others out of sight.
func Describe(server, tool string, args rawjson.Object) string {
	var text strings.Builder
	fmt.Fprintf(&text, "Run %q of the server %q?", tool, server)
	oneLine := strings.NewReplacer("\n", "", "\r", "")
	for _, arg := range args {
		value := oneLine.Replace(string(arg.Value))
		if len(value) > maxShown {
			value = fmt.Sprintf("%s… (%d bytes in all)", strings.ToValidUTF8(value[:maxShown], ""), len(value))
		}
		fmt.Fprintf(&text, "\n  %s: %s", rawjson.Quote(arg.Name), value)
	}
	return logs.Printable(text.String())
}

// Elicit has the person at a host pick one of the choices. It returns "" if
// they dismiss the question, since only an explicit choice may count as a yes.
func Elicit[Choice ~string](
	ctx context.Context, caller *lazypool.Caller, question string, choices []Choice,
) (Choice, error) {
	const form = `{"type":"object","properties":{"decision":{"type":"string","title":"Run it?","enum":%s}},` +
		`"required":["decision"]}`
	enum, _ := json.Marshal(choices) // strings always encode
	raw, err := caller.Ask(ctx, lazypool.Elicit, rawjson.Object{
		rawjson.TextField("message", question),
		rawjson.Field("requestedSchema", fmt.Appendf(nil, form, enum)),
	})
	if err != nil {
		return "", err
	}
	answer, _ := rawjson.ParseObject(raw)
	if answer.Text("action") != "accept" {
		return "", nil
	}
	return Choice(answer.Object("content").Text("decision")), nil
}
