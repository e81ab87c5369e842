package results

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/phi/phi/catalog/rawjson"
)

const maxOutline = 400

// outline shows the shape of a JSON object or array, as a line to add to a
// note. It gives "" for any other text.
func outline(raw []byte) string {
	if kind := rawjson.KindOf(raw); kind != "object" && kind != "array" {
		return ""
	}
	text := sketch(raw, 4)
	if text == "" {
		return ""
	} else if len(text) > maxOutline {
		text = strings.ToValidUTF8(text[:maxOutline], "") + "…"
	}
	return "\nJSON outline: " + text
}

func sketch(raw []byte, depth int) string {
	kind := rawjson.KindOf(raw)
	if text, _ := rawjson.Unquote(raw); depth > 1 && len(text) > maxOutline && json.Valid(text) {
		return "string that fromjson makes " + sketch(text, depth-1)
	}
	if depth == 0 || kind != "object" && kind != "array" {
		return kind
	} else if kind == "array" {
		items, err := rawjson.ParseArray(raw)
		if err != nil {
			return ""
		} else if len(items) == 0 {
			return "[]"
		}
		return fmt.Sprintf("[%d × %s]", len(items), sketch(items[0], depth-1))
	}
	members, err := rawjson.ParseObject(raw)
	if err != nil {
		return ""
	}
	var texts []string
	for _, m := range members[:min(len(members), 16)] {
		inner := sketch(m.Value, depth-1)
		if len(inner) > maxOutline/2 && len(members) > 1 { // leaves room for its neighbours
			inner = strings.ToValidUTF8(inner[:maxOutline/2], "") + "…"
		}
		texts = append(texts, m.Name+": "+inner)
	}
	if len(members) > len(texts) {
		texts = append(texts, fmt.Sprintf("… %d keys in all", len(members)))
	}
	return "{" + strings.Join(texts, ", ") + "}"
}
