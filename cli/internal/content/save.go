package content

import (
	"encoding/base64"
	"errors"
	"fmt"
	"mime"
	"os"
	"strings"

	"github.com/phi/phi/catalog/rawjson"
)

// save writes a block's bytes to a new file, whose name the server has no say in.
func save(dir string, block rawjson.Object) (string, error) {
	mimeType := block.Text("mimeType")
	data, err := base64.StdEncoding.DecodeString(block.Text("data") + block.Text("blob"))
	if err != nil {
		return "", fmt.Errorf("the server's %s is not base64; --json shows it as it came", mimeType)
	}
	if dir != "" {
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return "", err
		}
	}
	file, err := os.CreateTemp(dir, "phi-*."+extension(mimeType))
	if err != nil {
		return "", err
	}
	_, err = file.Write(data)
	return file.Name(), errors.Join(err, file.Close())
}

// extension knows only formats for data, so that no server can have a program saved as one.
func extension(mimeType string) string {
	kind, _, _ := mime.ParseMediaType(mimeType)
	switch kind {
	case "image/jpeg":
		return "jpg"
	case "image/svg+xml":
		return "svg"
	case "audio/mpeg":
		return "mp3"
	}
	_, subtype, _ := strings.Cut(kind, "/")
	switch subtype := strings.TrimPrefix(subtype, "x-"); subtype {
	case "png", "gif", "webp", "avif", "bmp", "tiff",
		"wav", "ogg", "flac", "aac", "mp3", "mp4", "webm",
		"pdf", "zip", "gzip", "json", "csv":
		return subtype
	}
	return "bin"
}
