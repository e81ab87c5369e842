package gateway

import (
	"cmp"
	"encoding/base64"
	"encoding/json"

	"github.com/phi/phi/catalog/rawjson"
	"github.com/phi/phi/gateway/internal/results"
)

// A Result is the answer to a tool call.
type Result struct {
	// JSON is MCP's CallToolResult, with every value as the server wrote it.
	JSON json.RawMessage
	// IsError reports a failure: the tool's or, from [Gateway.Call], also phi's.
	IsError bool
	// Notes are phi's own remarks on the result. [Gateway.Invoke] keeps them out
	// of JSON; [Gateway.Call] puts them there too, for the model.
	Notes []string
}

// TextResult returns a result of one text block, such as PostCall may put in another's place.
func TextResult(text string) Result { return wholeResult(results.Text(text)) }

// wholeResult exports a result with phi's notes apart from the server's content.
func wholeResult(r results.Result) Result {
	return Result{JSON: r.Content().JSON(), IsError: r.IsError(), Notes: r.Notes()}
}

// Text returns the result's text. [Result.Content] has the images and links too.
func (r Result) Text() string {
	fields, _ := rawjson.ParseObject(r.JSON)
	return string(results.Open(fields).Text())
}

// Structured returns the result's structuredContent, or nil.
func (r Result) Structured() json.RawMessage {
	fields, _ := rawjson.ParseObject(r.JSON)
	return results.Open(fields).Structured()
}

// A Block is one part of a result's content.
type Block struct {
	Type BlockType
	// Text is that of a text block, or of a resource that is text.
	Text string
	// Data is the bytes of an image, of audio, or of a resource that is not text.
	// It is nil if the server's base64 is broken.
	Data     []byte
	MIMEType string
	// URI, Name and Description are those of a resource or of a link to one.
	URI, Name, Description string
}

// A BlockType is MCP's name for a kind of content.
type BlockType string

// The kinds of content.
const (
	TextBlock     BlockType = "text"
	ImageBlock    BlockType = "image"
	AudioBlock    BlockType = "audio"
	ResourceBlock BlockType = "resource"
	LinkBlock     BlockType = "resource_link"
)

// Content returns the result's blocks, in order.
func (r Result) Content() []Block {
	fields, _ := rawjson.ParseObject(r.JSON)
	var blocks []Block
	for _, raw := range fields.Array("content") {
		block, _ := rawjson.ParseObject(raw)
		blocks = append(blocks, readBlock(block))
	}
	return blocks
}

func readBlock(fields rawjson.Object) Block {
	kind := BlockType(fields.Text("type"))
	if kind == ResourceBlock {
		fields = fields.Object("resource")
	}
	block := Block{
		Type:        kind,
		Text:        fields.Text("text"),
		MIMEType:    fields.Text("mimeType"),
		URI:         fields.Text("uri"),
		Name:        fields.Text("name"),
		Description: fields.Text("description"),
	}
	encoded := cmp.Or(fields.Text("data"), fields.Text("blob"))
	if data, err := base64.StdEncoding.DecodeString(encoded); err == nil && encoded != "" {
		block.Data = data
	}
	return block
}
