package script

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/phi/phi/catalog/rawjson"
)

// A value is what call() or result() gives a script, or throws.
type value struct {
	form    string
	payload []byte
}

func newValue(raw []byte, isJSON bool) value {
	if isJSON {
		return value{form: FormJSON, payload: raw}
	}
	return value{form: FormText, payload: raw}
}

func errorValue(text string) value { return value{form: FormError, payload: []byte(text)} }

func readOutcome(done finishedCall) value {
	if done.err != nil {
		return errorValue(done.err.Error())
	}
	if done.result.IsError() {
		text := cmp.Or(string(done.result.Text()), "The tool failed, and gave no reason.")
		return errorValue(strings.Join(append([]string{text}, done.result.Notes()...), "\n"))
	}
	return newValue(done.result.Value())
}

func (v value) json() json.RawMessage {
	if v.form == FormJSON {
		return v.payload
	}
	return rawjson.Quote(v.payload)
}
