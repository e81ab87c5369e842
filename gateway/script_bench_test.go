//go:build linux

package gateway_test

import (
	"fmt"
	"strings"
	"syscall"
	"testing"
)

// BenchmarkScript times a script that does nothing, and ones that take JSON from a server and send it back.
// Run it alone: peak-MB is that of the largest child process so far, which is then the worker.
func BenchmarkScript(b *testing.B) {
	b.Run("return 1", func(b *testing.B) {
		g := start(b, `{}`)
		for b.Loop() {
			equal(b, g.script(`return 1`), "1")
		}
		b.ReportMetric(largestChildMB(), "peak-MB")
	})
	for _, megabytes := range []int{1, 10} {
		// The server ends with the whole benchmark, so that its memory is not counted.
		g := start(b, `{"servers": {"s": {"command": [FAKE, "-tools", "tools.json"]}}}`)
		g.Write("tools.json", `{"tools": [{"name": "file"}, {"name": "discard"}]}`)
		rows := megabytes * 10_000
		path := g.Write("rows.json", rowsOf100Bytes(rows))
		code := fmt.Sprintf(`const rows = await call("s", "file", {name: %q});
			await call("s", "discard", {rows});
			return rows.length`, path)
		b.Run(fmt.Sprint(megabytes, " MB"), func(b *testing.B) {
			for b.Loop() {
				equal(b, g.script(code), fmt.Sprint(rows))
			}
			b.ReportMetric(largestChildMB(), "peak-MB")
		})
	}
}

func rowsOf100Bytes(n int) string {
	rows := make([]string, n)
	for i := range rows {
		rows[i] = fmt.Sprintf(`{"id":%d,"tags":["a","b"],"done":false,"title":%q}`, 1e6+i, strings.Repeat("x", 44))
	}
	return "[" + strings.Join(rows, ",") + "]"
}

func largestChildMB() float64 {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_CHILDREN, &usage)
	return float64(usage.Maxrss) / 1024
}
