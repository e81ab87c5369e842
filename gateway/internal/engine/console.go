package engine

import (
	"fmt"
	"strings"
)

// The output of console.log goes to a model, so it is kept short.
const (
	maxLogLines = 100
	maxLogBytes = 4000
)

// A consoleLog counts what a script has logged.
type consoleLog struct {
	lines int
	bytes int
	full  bool
}

// admit returns as much of a line as there is room for, and says so where the room ends.
func (l *consoleLog) admit(line string) string {
	room := maxLogBytes - l.bytes
	if l.lines == maxLogLines {
		room = 0
	}
	if len(line) < room {
		l.lines++
		l.bytes += len(line) + len("\n")
		return line
	}
	l.full = true
	const cut = "%s… (cut at the limit of %d lines or %d characters; `return` what you need)"
	return fmt.Sprintf(cut, strings.ToValidUTF8(line[:room], ""), maxLogLines, maxLogBytes)
}
