//go:build unix && !linux

package control

import (
	"fmt"
	"os/exec"
	"strings"
)

func eachProcess(take func(pid, parent int, resident int64)) {
	table, _ := exec.Command("/bin/ps", "-A", "-o", "pid=", "-o", "ppid=", "-o", "rss=").Output()
	for line := range strings.Lines(string(table)) {
		var pid, parent int
		var kibibytes int64
		if _, err := fmt.Sscan(line, &pid, &parent, &kibibytes); err == nil {
			take(pid, parent, kibibytes<<10)
		}
	}
}
