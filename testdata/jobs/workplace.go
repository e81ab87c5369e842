// Package jobs holds whole jobs on the real filesystem and memory servers, for
// the benchmark of tokens and for the blind trial. Its main type is [Job].
package jobs

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"

	"github.com/phi/phi/gateway"
)

// A Workplace is the folder in which one job is done.
type Workplace struct {
	Dir string
	// Programs is the folder of the npm servers' programs.
	Programs string
}

// Path returns the absolute path of a file, whose name starts with "files/" or "backup/".
func (w Workplace) Path(name string) string { return filepath.Join(w.Dir, name) }

// Open returns a gateway to two filesystem servers and a memory server.
func (w Workplace) Open() (*gateway.Gateway, error) {
	servers := map[string]gateway.Server{"memory": {
		Command: []string{filepath.Join(w.Programs, "mcp-server-memory")},
		Env:     map[string]string{"HOME": w.Dir, "MEMORY_FILE_PATH": w.Path(graphFile)},
	}}
	for _, name := range []string{"files", "backup"} {
		if err := os.MkdirAll(w.Path(name), 0o700); err != nil {
			return nil, err
		}
		servers[name] = gateway.Server{
			Command: []string{filepath.Join(w.Programs, "mcp-server-filesystem"), w.Path(name)},
			Env:     map[string]string{"HOME": w.Dir},
		}
	}
	return gateway.New(gateway.Options{Home: w.Path(".phi"), Dir: w.Dir, NoConfig: true, Servers: servers})
}

// Write puts files in place, by name.
func (w Workplace) Write(files map[string]string) error {
	for name, content := range files {
		if err := os.MkdirAll(filepath.Dir(w.Path(name)), 0o700); err != nil {
			return err
		}
		if err := os.WriteFile(w.Path(name), []byte(content), 0o600); err != nil {
			return err
		}
	}
	return nil
}

// read gives a missing file as "".
func (w Workplace) read(name string) string {
	content, _ := os.ReadFile(w.Path(name))
	return string(content)
}

// graphFile is where the memory server keeps its entities, one on a line.
const graphFile = "graph.jsonl"

type entity struct {
	Type         string   `json:"type"`
	Name         string   `json:"name"`
	EntityType   string   `json:"entityType"`
	Observations []string `json:"observations"`
}

func (w Workplace) entities() []entity {
	var entities []entity
	for line := range strings.Lines(w.read(graphFile)) {
		var e entity
		if json.Unmarshal([]byte(line), &e) == nil && e.Type == "entity" {
			entities = append(entities, e)
		}
	}
	return entities
}
