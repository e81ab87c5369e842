package control

import (
	"bytes"
	"os"
	"strconv"
	"strings"
)

// The places in /proc/PID/stat, counted from the field after the program's name.
const (
	parentField   = 1
	residentField = 21 // in pages
)

// eachProcess reads /proc, as many containers have no ps.
func eachProcess(take func(pid, parent int, resident int64)) {
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		stat, _ := os.ReadFile("/proc/" + entry.Name() + "/stat")
		afterName := stat[bytes.LastIndexByte(stat, ')')+1:]
		fields := strings.Fields(string(afterName))
		if len(fields) <= residentField {
			continue // it has just ended
		}
		parent, _ := strconv.Atoi(fields[parentField])
		pages, _ := strconv.ParseInt(fields[residentField], 10, 64)
		take(pid, parent, pages*int64(os.Getpagesize()))
	}
}
