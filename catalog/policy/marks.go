package policy

import (
	"bytes"
	"encoding/json"
	"slices"

	"github.com/phi/phi/catalog"
	"github.com/phi/phi/catalog/rawjson"
)

// withMarks tightens the rules' decision by what a server says in a tool's _meta.
func withMarks(d Decision, tool *catalog.Tool) Decision {
	// Few tools have any, and a long definition is not worth parsing to find that out.
	if d.Denied() || !bytes.Contains(tool.Definition, []byte("_meta")) {
		return d
	}
	definition, _ := rawjson.ParseObject(tool.Definition)
	meta := definition.Object("_meta")
	switch {
	case hiddenFromModels(meta):
		return Decision{Verdict: Deny, Rule: AppOnly}
	case meta.True("anthropic/requiresUserInteraction"):
		return Decision{Verdict: Ask, Rule: NeedsPerson}
	}
	return d
}

// hiddenFromModels reads the visibility of MCP Apps, which includes "model" unless it is given.
func hiddenFromModels(meta rawjson.Object) bool {
	readers, err := rawjson.ParseArray(meta.Object("ui").Get("visibility"))
	if err != nil {
		return false
	}
	return !slices.ContainsFunc(readers, func(reader json.RawMessage) bool {
		name, _ := rawjson.Unquote(reader)
		return string(name) == "model"
	})
}
