package terminal

import (
	"bufio"
	"context"
	"os"
	"sync"

	"golang.org/x/term"
)

// An Input is standard input, read a line at a time.
type Input struct {
	file  *os.File
	lines func() <-chan string
}

// NewInput returns the Input that reads a file. It reads nothing until a line is asked for.
func NewInput(file *os.File) *Input {
	in := &Input{file: file}
	in.lines = sync.OnceValue(in.startReading)
	return in
}

// IsTerminal reports whether the input comes from a terminal.
func (in *Input) IsTerminal() bool { return term.IsTerminal(int(in.file.Fd())) }

// Lines returns the input's lines. The channel is closed at the end of the input.
func (in *Input) Lines() <-chan string { return in.lines() }

// ReadLine returns the next line, or false if the input or the context ends first.
func (in *Input) ReadLine(ctx context.Context) (string, bool) {
	select {
	case line, open := <-in.Lines():
		return line, open
	case <-ctx.Done():
		return "", false
	}
}

// startReading reads in a goroutine that ends with the process, since a read cannot be cancelled.
func (in *Input) startReading() <-chan string {
	lines := make(chan string)
	go func() {
		defer close(lines)
		scanner := bufio.NewScanner(in.file)
		for scanner.Scan() {
			lines <- scanner.Text()
		}
	}()
	return lines
}
