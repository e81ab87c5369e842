package cli

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/phi/phi/catalog/jsonc"
	"github.com/phi/phi/catalog/rawjson"
	"github.com/phi/phi/cli/internal/pairs"
	"github.com/phi/phi/gateway"
	"github.com/phi/phi/lazypool/rpc"
)

// standardInput stands for standard input in place of a path or of JSON.
const standardInput = "-"

// readArguments builds a call's arguments from the words after the tool's name, and from --file.
func readArguments(s *session, g *gateway.Gateway, tool gateway.Request, words []string) (json.RawMessage, error) {
	var fromJSON rawjson.Object
	if len(words) == 1 && isJSONArgument(words[0]) {
		var err error
		fromJSON, err = readJSONArgument(words[0])
		if err != nil {
			return nil, err
		}
		words = nil
	}
	files := s.StringSlice("file")
	if len(words) == 0 && len(files) == 0 {
		return fromJSON.JSON(), nil
	}

	// If the tool is unknown or denied, the call itself says so, and is logged.
	found, lookupErr := g.Lookup(s.ctx, tool.Server, tool.Tool)
	if failure, ok := errors.AsType[*gateway.Error](lookupErr); ok && failure.Kind == gateway.Unavailable {
		return nil, lookupErr
	}
	builder := pairs.New(found.Definition)
	builder.AddWords(words)
	if err := addFiles(builder, files); err != nil {
		return nil, usageError("%v", err)
	}
	fromPairs, err := builder.Object()
	switch {
	case err != nil && lookupErr != nil:
		return nil, lookupErr // with no schema, the words could not be read as they were meant
	case err != nil:
		return nil, usageError("%v", err)
	}
	return joinArguments(fromJSON, fromPairs)
}

func isJSONArgument(word string) bool {
	word = strings.TrimSpace(word)
	return word == standardInput || word == "" || word[0] == '{' || word[0] == '['
}

func readJSONArgument(word string) (rawjson.Object, error) {
	raw := []byte(word)
	if word == standardInput {
		var err error
		raw, err = readText(standardInput)
		if err != nil {
			return nil, usageError("reading the arguments: %v", err)
		}
	}
	if len(bytes.TrimSpace(raw)) == 0 {
		return nil, nil
	}
	object, err := rawjson.ParseObject(raw)
	if err != nil {
		cause := strings.TrimPrefix(err.Error(), "jsontext: ")
		return nil, usageError("the arguments must be a JSON object, or KEY=VALUE pairs: %s", cause)
	}
	return object, nil
}

// readText reads a file or standard input, up to the size of a message. It takes UTF-8 and UTF-16.
func readText(path string) ([]byte, error) {
	file := os.Stdin
	if path != standardInput {
		var err error
		file, err = os.Open(path)
		if err != nil {
			return nil, err
		}
	}
	defer file.Close() // so that a second reading of standard input fails, and is not taken for empty
	raw, err := rpc.ReadAll(file)
	if errors.Is(err, os.ErrClosed) {
		return nil, errors.New("standard input can be given only once")
	}
	if err != nil {
		return nil, err
	}
	return jsonc.Decode(raw)
}

func addFiles(builder *pairs.Builder, flags []string) error {
	for _, flag := range flags {
		key, path, _ := strings.Cut(flag, "=")
		if key == "" || path == "" {
			return errors.New("--file takes KEY=PATH, as in --file content=notes.md")
		}
		text, err := readText(expandHome(path))
		if err != nil {
			return fmt.Errorf("--file %s: %w", key, err)
		}
		builder.AddFile(key, string(text))
	}
	return nil
}

// expandHome does what not every shell does for a ~ that follows an "=".
func expandHome(path string) string {
	home, err := os.UserHomeDir()
	if err != nil || !strings.HasPrefix(path, "~/") {
		return path
	}
	return home + path[1:]
}

func joinArguments(fromJSON, fromPairs rawjson.Object) (json.RawMessage, error) {
	for _, field := range fromPairs {
		if fromJSON.Get(field.Name) != nil {
			return nil, usageError("%s is given both in the JSON and by --file", field.Name)
		}
	}
	return append(fromJSON, fromPairs...).JSON(), nil
}
