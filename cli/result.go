package cli

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"mime"
	"os"
	"slices"
	"strings"

	"github.com/phi/phi/catalog"
	"github.com/phi/phi/catalog/rawjson"
	"github.com/phi/phi/gateway"
)

// printResult prints a result's content. Errors and phi's notes are not
// results, and go to standard error.
func printResult(s *session, result gateway.Result) error {
	o, _ := rawjson.ParseObject(result.JSON)
	blocks, _ := rawjson.ParseArray(o.Get("content"))
	var texts []string
	var failures error
	for i, raw := range blocks {
		block, _ := rawjson.ParseObject(raw)
		if inner := block.Object("resource"); inner != nil {
			block = inner
		}
		text := block.Text("text")
		switch {
		case block.Get("data") != nil || block.Get("blob") != nil:
			path, err := save(s.String("out"), block)
			if failures = errors.Join(failures, err); err == nil {
				s.out.Line("Saved %s to %s", block.Text("mimeType"), path)
			}
		case block.Get("text") == nil:
			s.out.Line("%s", strings.TrimSpace(block.Text("uri")+" "+block.Text("name")+" "+block.Text("description")))
		case result.IsError || i > 0 && strings.HasPrefix(text, "[phi] "):
			s.err.Line("%s", strings.TrimSpace(forPerson(text)))
		default:
			s.out.Data(text)
		}
		texts = append(texts, text)
	}
	if structured := o.Get("structuredContent"); rawjson.KindOf(structured) != "null" && !repeats(structured, o.Get("content"), texts) {
		s.out.JSON(structured)
	}
	return failures
}

// repeats reports whether structured content says only what the blocks did.
func repeats(structured, content json.RawMessage, texts []string) bool {
	forms := []json.RawMessage{structured}
	if o, _ := rawjson.ParseObject(structured); len(o) == 1 { // the usual wrapper for what is no object
		forms = append(forms, o[0].Value)
	}
	return slices.ContainsFunc(forms, func(form json.RawMessage) bool {
		bare, _ := rawjson.Unquote(form)
		spelled := catalog.Spell(form)
		return spelled == catalog.Spell(content) ||
			slices.ContainsFunc(texts, func(text string) bool {
				return bare != nil && text == string(bare) || catalog.Spell([]byte(text)) == spelled
			})
	})
}

// save writes a block's bytes to a new file, whose name the server has no say in.
func save(dir string, block rawjson.Object) (string, error) {
	data, err := base64.StdEncoding.DecodeString(block.Text("data") + block.Text("blob"))
	if err != nil {
		return "", fmt.Errorf("the server's %s is not base64; --json shows it as it came", block.Text("mimeType"))
	}
	extension := ".bin"
	kind, _, _ := mime.ParseMediaType(block.Text("mimeType"))
	_, subtype, _ := strings.Cut(kind, "/")
	if known, ok := map[string]string{"image/jpeg": "jpg", "image/svg+xml": "svg", "audio/mpeg": "mp3"}[kind]; ok {
		extension = "." + known
	} else if subtype = strings.TrimPrefix(subtype, "x-"); slices.Contains(strings.Fields("png gif webp avif bmp tiff wav ogg flac aac mp3 mp4 webm pdf zip gzip json csv"), subtype) {
		extension = "." + subtype
	}
	if dir != "" {
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return "", err
		}
	}
	file, err := os.CreateTemp(dir, "phi-*"+extension)
	if err != nil {
		return "", err
	}
	_, err = file.Write(data)
	return file.Name(), errors.Join(err, file.Close())
}
