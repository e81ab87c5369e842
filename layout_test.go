package main

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/phi/phi/catalog/config"
)

// TestRoomsImportOnlyWhatTheyMay holds the layout that docs/development.md describes.
func TestRoomsImportOnlyWhatTheyMay(t *testing.T) {
	const module = "github.com/phi/phi"
	mayImport := map[string][]string{
		"": {"cli"}, "cli": {"gateway", "lazypool", "catalog", "summarize", "logs"}, "gateway": {"lazypool", "catalog", "summarize", "logs"},
		"lazypool": {"catalog", "logs"}, "catalog": {}, "summarize": {}, "logs": {},
	}
	leaves := []string{module + "/catalog/statefile", module + "/catalog/rawjson", module + "/summarize/schema"}
	room := func(path string) string { return append(strings.Split(strings.TrimPrefix(path, module), "/"), "")[1] }
	listing, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "./...").Output()
	must(t, err)
	for line := range strings.Lines(string(listing)) {
		paths := strings.Fields(line)
		allowed, known := mayImport[room(paths[0])]
		if !known {
			t.Errorf("%s is in no room", paths[0])
		}
		for _, path := range paths[1:] {
			free := slices.Contains(leaves, path) || room(path) == room(paths[0]) || slices.Contains(allowed, room(path))
			if slices.Contains(leaves, paths[0]) {
				free = slices.Contains(leaves, path)
			}
			if strings.HasPrefix(path, module) && !free {
				t.Errorf("%s imports %s", paths[0], path)
			}
		}
	}
}

func TestThePublishedSchemaIsCurrent(t *testing.T) {
	schema, err := config.Schema()
	must(t, err)
	if published, _ := os.ReadFile("docs/mcp.schema.json"); string(published) != string(schema)+"\n" {
		t.Error("run: go run . mcp schema > docs/mcp.schema.json")
	}
}
