package gateway_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/phi/phi/testdata/corpus"
	"github.com/phi/phi/testdata/jobs"
)

// A meter makes a model's calls, and counts the tokens that it writes and reads.
type meter struct {
	rig
	tokens int
}

func (m *meter) mcpCall(arguments string) string {
	answer := m.ok("mcp_call", arguments)
	m.tokens += corpus.Tokens("mcp_call"+arguments) + corpus.Tokens(answer)
	return answer
}

func (m *meter) run(code string) string { return m.mcpCall(envelope("phi/run", codeArgs(code))) }

// solutions do the first jobs as a model does once it knows the tools. The servers take relative paths.
var solutions = map[string]func(*meter) string{
	"copy": func(m *meter) string {
		return m.run(`const content = await call("files", "read_text_file", {path: "report.md"});
return call("backup", "write_file", {path: "report.md", content})`)
	},
	"load": func(m *meter) string {
		return m.run(`const csv = await call("files", "read_text_file", {path: "products.csv"});
const rows = csv.trim().split("\n").slice(1).map(line => line.split(","));
const entities = rows.map(([name, entityType, colour]) => ({name, entityType, observations: [colour]}));
await call("memory", "create_entities", {entities});
return entities.length`)
	},
	"fan-out": func(m *meter) string {
		return m.run(`const names = (await call("files", "list_directory", {path: "services"})).match(/\S+json/g);
const all = await Promise.all(names.map(name => call("files", "read_text_file", {path: "services/" + name})));
return all.filter(s => s.spec.replicas < 2).map(s => s.name)`)
	},
	"stack-trace": func(m *meter) string {
		preview := m.mcpCall(envelope("files/read_text_file", `{"path": "server.log"}`))
		id := regexp.MustCompile(`\w{20,}`).FindString(loadExpression(m.t, preview))
		return m.mcpCall(envelope("phi/result", fmt.Sprintf(`{"id": %q, "grep": "Traceback", "context": 6}`, id)))
	},
}

// BenchmarkJobs counts all tokens of a whole job, on the real filesystem and memory servers.
// data-tokens is the size of the job's files, which a direct connection must at least read.
func BenchmarkJobs(b *testing.B) {
	programs, _ := filepath.Abs("../testdata/npm/node_modules/.bin")
	if _, err := os.Stat(programs); err != nil {
		b.Fatal("run `npm ci` in testdata/npm first")
	}
	for _, job := range jobs.All[:len(solutions)] {
		b.Run(job.Name, func(b *testing.B) {
			tokens := 0
			for b.Loop() {
				tokens = doJob(b, job, jobs.Workplace{Dir: b.TempDir(), Programs: programs})
			}
			data := 0
			for _, content := range job.Files() {
				data += corpus.Tokens(content)
			}
			b.ReportMetric(float64(tokens), "tokens")
			b.ReportMetric(float64(data), "data-tokens")
		})
	}
}

func doJob(b *testing.B, job jobs.Job, w jobs.Workplace) (tokens int) {
	equal(b, w.Write(job.Files()), nil)
	g, err := w.Open()
	if err != nil {
		b.Fatal(err)
	}
	defer g.Close()
	m := &meter{rig: rig{Gateway: g, t: b}}
	if answer := solutions[job.Name](m); !job.Done(w, answer) {
		b.Fatalf("the job is not done: %.2000s", answer)
	}
	return m.tokens
}
