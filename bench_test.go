package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/phi/phi/testdata/fake"
)

// npmBin returns one of the pinned npm programs.
func npmBin(tb testing.TB, name string) string {
	tb.Helper()
	path, _ := filepath.Abs(filepath.Join("testdata", "npm", "node_modules", ".bin", name))
	if _, err := os.Stat(path); err != nil {
		tb.Fatal("run `npm ci` in testdata/npm first")
	}
	return path
}

// built is like phi, for the binary as users build it. The tests' own is larger.
func built(b *testing.B) func(fake.Home, ...string) *exec.Cmd {
	path := filepath.Join(b.TempDir(), "phi")
	run(b, 0, exec.Command("go", "build", "-o", path, "."))
	return func(home fake.Home, args ...string) *exec.Cmd {
		cmd := phi(home, args...)
		cmd.Path = path
		return cmd
	}
}

// timed returns how many milliseconds work takes.
func timed(work func()) float64 {
	began := time.Now()
	work()
	return time.Since(began).Seconds() * 1000
}

func median(values []float64) float64 {
	return slices.Sorted(slices.Values(values))[len(values)/2]
}

func residentMegabytes(b *testing.B, pid int) float64 {
	kilobytes, err := strconv.ParseFloat(run(b, 0, exec.Command("ps", "-o", "rss=", "-p", fmt.Sprint(pid))), 64)
	must(b, err)
	return kilobytes / 1024
}

// BenchmarkStart measures from the start of `serve` to its answer to tools/list.
func BenchmarkStart(b *testing.B) {
	phi := built(b)
	for _, servers := range []int{100, 1000} {
		b.Run(fmt.Sprint(servers, " servers"), func(b *testing.B) {
			entries := make([]string, servers)
			for i := range entries {
				entries[i] = fmt.Sprintf(`"server-%d": {"command": [FAKE]}`, i)
			}
			home := fake.NewHome(b, `{"servers": {`+strings.Join(entries, ",")+`}}`)

			var times, sizes []float64
			for b.Loop() {
				var h *host
				times = append(times, timed(func() {
					h = connect(b, phi(home, "serve"))
					h.send(`"id":1,"method":"tools/list"`)
					h.next()
				}))
				sizes = append(sizes, residentMegabytes(b, h.cmd.Process.Pid))
				must(b, h.in.Close())
				must(b, h.cmd.Wait())
			}
			equal(b, len(home.Journal("start")), 0)
			b.ReportMetric(median(times), "ms")
			b.ReportMetric(median(sizes), "resident-MB")
		})
	}
}

// BenchmarkOverhead takes a direct call and one through phi in turn.
func BenchmarkOverhead(b *testing.B) {
	phi := built(b)
	for _, c := range []struct {
		name         string
		lines, limit int
	}{
		{name: "small", lines: 1, limit: 32000},
		{name: "1 MB", lines: 10_000, limit: 32000},
		{name: "10 MB", lines: 100_000, limit: 32000},
		{name: "1 MB uncut", lines: 10_000},
		{name: "10 MB uncut", lines: 100_000},
	} {
		b.Run(c.name, func(b *testing.B) {
			home := fake.NewHome(b, `{"servers": {"s": {"command": "fake"}}}`)
			direct := connect(b, exec.Command("fake"))
			gateway := connect(b, phi(home, "serve", "--max-result-chars", fmt.Sprint(c.limit)))
			args := fmt.Sprintf(`{"n":%d}`, c.lines)

			var alone, relayed []float64
			for b.Loop() {
				alone = append(alone, timed(func() {
					direct.send(`"id":1,"method":"tools/call","params":{"name":"big","arguments":%s}`, args)
					decodeLines(b, direct.next())
				}))
				relayed = append(relayed, timed(func() {
					gateway.call("s/big", args)
					decodeLines(b, gateway.next())
				}))
			}
			b.ReportMetric(median(relayed), "ms")
			b.ReportMetric(median(relayed)/median(alone), "×direct")
		})
	}
}

// decodeLines does a host's share of the work on an answer of the fake's tool "big".
func decodeLines(b *testing.B, line string) {
	var answer struct {
		Result struct{ Content []struct{ Text string } }
	}
	must(b, json.Unmarshal([]byte(line), &answer))
	has(b, answer.Result.Content[0].Text[:12], "line 0000000")
}

// BenchmarkSharedCall compares `phi mcp call` to the real filesystem server, cold and warm.
func BenchmarkSharedCall(b *testing.B) {
	phi := built(b)
	home := sharedHome(b, fmt.Sprintf(`{"servers": {
		"cold": {"command": [%[1]q, "."]},
		"warm": {"command": [%[1]q, "."], "shared": true}}}`, npmBin(b, "mcp-server-filesystem")))
	call := func(server string) float64 {
		return timed(func() { run(b, 0, phi(home, "call", server, "list_directory", "path=.")) })
	}
	call("warm")

	var cold, warm []float64
	for b.Loop() {
		cold = append(cold, call("cold"))
		warm = append(warm, call("warm"))
	}
	b.ReportMetric(median(cold), "cold-ms")
	b.ReportMetric(median(warm), "warm-ms")
}
