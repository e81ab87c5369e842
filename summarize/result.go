package summarize

import (
	"errors"
	"slices"
	"strings"

	"github.com/phi/phi/summarize/schema"
)

// resultName stands for a tool's result, in a summary and in a path to expand.
const resultName = "returns"

func isResultPath(path string) bool {
	rest, found := strings.CutPrefix(path, resultName)
	return found && stepEnd().MatchString(rest)
}

// resultOutline returns the summary's line on the result, if there is anything to say.
func (t tool) resultOutline() []string {
	output, err := schema.Parse(t.OutputSchema)
	if err != nil || len(outlineFields(output)) == 0 || onlyWrapsText(output) {
		return nil
	}
	text := outline(output, resultDetails)
	isWhole := text == resultDetails[0].outermost(output, false) && !strings.Contains(text, "…")
	if !isWhole {
		text += ` (folded; expand "returns")`
	}
	return []string{resultName + " " + text}
}

// onlyWrapsText recognizes the object in which server libraries put a tool's text.
// Filters and scripts get the text itself, so to show the wrapper would mislead.
func onlyWrapsText(output *schema.Node) bool {
	if len(output.Properties) != 1 {
		return false
	}
	only := output.Properties[0]
	return (only.Name == "content" || only.Name == "result") && slices.Equal(only.Types, []string{"string"})
}

func (t tool) expandResult(path string) (string, error) {
	output, err := schema.Parse(t.OutputSchema)
	if err != nil {
		return "", errors.New("the tool does not say what it returns; call it to see")
	}
	return expandPath(holderOf(resultName, output), path)
}
