// Package pasted reads a server's entry as READMEs print it for other hosts. Its main type is [Server].
package pasted

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/phi/phi/catalog/config"
	"github.com/phi/phi/catalog/jsonc"
	"github.com/phi/phi/catalog/rawjson"
)

// A Server is a pasted entry in phi's terms.
type Server struct {
	Name    string // the one that the text gives it, or ""
	Entry   config.Entry
	Unknown []string // a warning for each key that was left out
}

// wrappers are the keys under which hosts keep their servers.
var wrappers = []string{"mcpServers", "servers", "mcp", "context_servers"}

// synonyms are other hosts' names for phi's fields.
var synonyms = map[string]string{"serverUrl": "url", "httpUrl": "url", "environment": "env"}

// Looks reports whether a word is JSON or a piece of it, and so no program's name.
func Looks(word string) bool {
	word = strings.TrimSpace(word)
	return strings.HasPrefix(word, "{") || strings.HasPrefix(word, `"`) && strings.Contains(word, "{")
}

// Read takes a bare entry, an entry under its name, or a whole config. Of several servers it takes the one named.
func Read(text, name string) (Server, error) {
	top, err := parse(text)
	if err != nil {
		return Server{}, fmt.Errorf("the JSON cannot be read: %w", err)
	}
	found, fields, err := findEntry(top, name)
	if err != nil {
		return Server{}, err
	}
	entry, unknown, err := config.ParseEntry(translate(fields).JSON())
	if err != nil {
		return Server{}, err
	}
	server := Server{Name: cmp.Or(found, entry.Name), Entry: entry, Unknown: unknown}
	server.Entry.Name = ""
	return server, nil
}

// parse takes comments and trailing commas, and a piece such as `"name": {…},` that lacks its outer braces.
func parse(text string) (rawjson.Object, error) {
	text = strings.TrimSuffix(strings.TrimSpace(text), ",")
	if strings.HasPrefix(text, `"`) {
		text = "{" + text + "\n}"
	}
	doc, err := jsonc.Parse([]byte(text))
	if err != nil {
		return nil, err
	}
	if duplicates := doc.Duplicates(); len(duplicates) > 0 {
		return nil, fmt.Errorf("the key %q is there twice", strings.Join(duplicates[0], "."))
	}
	return rawjson.ParseObject(doc.Get())
}

func isEntry(o rawjson.Object) bool {
	return slices.ContainsFunc(o, func(field rawjson.Member) bool {
		isAddress := field.Name == "url" || synonyms[field.Name] == "url"
		return (field.Name == "command" || isAddress) && rawjson.KindOf(field.Value) != "object"
	})
}

func findEntry(o rawjson.Object, name string) (string, rawjson.Object, error) {
	if isEntry(o) {
		return "", o, nil
	}
	for _, key := range wrappers {
		if inner := o.Object(key); inner != nil && !isEntry(inner) {
			return findEntry(inner, name)
		}
	}
	var names []string
	for _, member := range o {
		if entry, _ := rawjson.ParseObject(member.Value); isEntry(entry) {
			names = append(names, member.Name)
		}
	}
	switch {
	case slices.Contains(names, name):
		return name, o.Object(name), nil
	case len(names) == 1:
		return names[0], o.Object(names[0]), nil
	case len(names) == 0:
		return "", nil, errors.New(`the JSON holds no server: an entry has a "command" or a "url"`)
	}
	return "", nil, fmt.Errorf("the JSON holds the servers %s; give one of them as NAME, "+
		"or save it and run `phi mcp import FILE`", strings.Join(names, ", "))
}

func translate(fields rawjson.Object) rawjson.Object {
	var translated rawjson.Object
	for _, field := range fields {
		if synonym := synonyms[field.Name]; synonym != "" && fields.Get(synonym) == nil {
			field.Name = synonym
		}
		// These say no more than command and url do.
		redundant := field.Name == "type" && slices.Contains([]string{"local", "remote"}, fields.Text("type"))
		if !redundant {
			translated = append(translated, rawjson.Field(field.Name, inputsToVariables(field.Value)))
		}
	}
	return translated
}

// inputsToVariables turns VS Code's ${input:api-key}, which it asks for, into ${API_KEY}.
func inputsToVariables(value json.RawMessage) json.RawMessage {
	input := regexp.MustCompile(`\$\{input:([\w.-]+)\}`)
	return input.ReplaceAllFunc(value, func(reference []byte) []byte {
		name := string(input.FindSubmatch(reference)[1])
		return []byte("${" + strings.ToUpper(strings.NewReplacer("-", "_", ".", "_").Replace(name)) + "}")
	})
}
