// Package worker lets a Go agent be its own worker: the child process in which
// phi runs scripts, jq filters and grep patterns under hard limits.
//
//	func main() {
//		worker.Main()
//		…
//	}
//
// Without it, a gateway starts Options.Executable or the phi on PATH. With
// neither, filters run in the agent's process and there are no scripts.
package worker

import (
	"github.com/phi/phi/gateway/internal/child"
	"github.com/phi/phi/gateway/internal/engine"
	"github.com/phi/phi/gateway/internal/results/grep"
	"github.com/phi/phi/gateway/internal/results/jq"
	"github.com/phi/phi/gateway/internal/script"
)

// Main runs the worker and exits, if this process was started as one.
// Otherwise it returns at once. Call it first in main, or in TestMain.
func Main() {
	child.Serve(map[string]child.Job{
		script.Job:   engine.Run,
		jq.JobKind:   jq.Job,
		grep.JobKind: grep.Job,
	})
}
