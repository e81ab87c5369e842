package results

import (
	"encoding/json"

	"github.com/phi/phi/catalog/rawjson"
	"github.com/phi/phi/gateway/internal/results/jsonscan"
)

func textBlock[T ~string | ~[]byte](text T) rawjson.Object {
	return rawjson.Object{rawjson.Field("type", []byte(`"text"`)), rawjson.Field("text", rawjson.Quote(text))}
}

// payload returns the object that holds a block's text or bytes: its resource, or else the block itself.
func payload(block rawjson.Object) rawjson.Object {
	if resource := block.Get("resource"); resource != nil && block.Text("type") == "resource" {
		return rawjson.SplitObject(resource)
	}
	return block
}

// quotedText returns a block's text as JSON, or nil if it has none.
func quotedText(block rawjson.Object) json.RawMessage {
	text := payload(block).Get("text")
	if len(text) == 0 || text[0] != '"' || quotedData(block) != nil {
		return nil
	}
	return text
}

// quotedData returns a block's base64 as JSON, or nil if it has none.
func quotedData(block rawjson.Object) json.RawMessage {
	if data := block.Get("data"); data != nil && block.Text("type") != "text" {
		return data
	}
	return payload(block).Get("blob")
}

func textOf(block rawjson.Object) (text []byte, ok bool) { return rawjson.Unquote(quotedText(block)) }

func hasText(block rawjson.Object) bool { return quotedText(block) != nil }

func isLink(block rawjson.Object) bool {
	return block.Text("type") == "resource_link" && !hasText(block)
}

// replaceText keeps all else about the block, such as its annotations or its resource's URI.
func replaceText(block rawjson.Object, text []byte) rawjson.Object {
	changed := payload(block).With("text", rawjson.Quote(text))
	if block.Text("type") == "resource" {
		return block.With("resource", changed.JSON())
	}
	return changed
}

// byteSize is about the size of a block as JSON.
func byteSize(block rawjson.Object) (size int) {
	for _, member := range block {
		size += len(member.Name) + len(member.Value) + len(`"":,`)
	}
	return size
}

// blocksAsJSON writes an array with a block on each line, so that grep finds a block as a line.
func blocksAsJSON(blocks []rawjson.Object) []byte {
	array := []byte("[")
	for i, block := range blocks {
		if i > 0 {
			array = append(array, ",\n"...)
		}
		array = append(array, block.JSON()...)
	}
	return append(array, ']')
}

func blocksFromJSON(array []byte) []rawjson.Object {
	var blocks []rawjson.Object
	for item := range jsonscan.Children(array) {
		blocks = append(blocks, rawjson.SplitObject(item.Value))
	}
	return blocks
}
