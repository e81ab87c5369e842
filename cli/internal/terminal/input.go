package terminal

import (
	"bufio"
	"context"
	"os"
	"strings"
	"sync"

	"golang.org/x/term"
)

// An Input is standard input, read a line at a time and only when one is asked for.
type Input struct {
	file   *os.File
	reader *bufio.Reader

	mu      sync.Mutex  // guards pending, and lets one caller wait at a time
	pending chan string // the read under way, or nil; closed with no value at the end of the input
}

// NewInput returns the Input that reads a file.
func NewInput(file *os.File) *Input { return &Input{file: file, reader: bufio.NewReader(file)} }

// IsTerminal reports whether the input comes from a terminal.
func (in *Input) IsTerminal() bool { return term.IsTerminal(int(in.file.Fd())) }

// ReadLine returns the next line, or false if the input or the context ends first.
func (in *Input) ReadLine(ctx context.Context) (string, bool) {
	return in.await(ctx, func() (string, bool) {
		line, err := in.reader.ReadString('\n')
		return strings.TrimRight(line, "\r\n"), err == nil || line != ""
	})
}

// ReadSecret is ReadLine, but a terminal does not show what is typed.
func (in *Input) ReadSecret(ctx context.Context) (string, bool) {
	descriptor := int(in.file.Fd())
	state, err := term.GetState(descriptor)
	if err != nil {
		return in.ReadLine(ctx)
	}
	defer func() { _ = term.Restore(descriptor, state) }() // an interrupted read leaves the echo off
	return in.await(ctx, func() (string, bool) {
		secret, err := term.ReadPassword(descriptor)
		return string(secret), err == nil
	})
}

// Prompt shows a question, and reads the answer on the same line.
func (in *Input) Prompt(ctx context.Context, out *Output, question string) (string, bool) {
	out.Print("%s ", question)
	answer, ok := in.ReadLine(ctx)
	if !ok {
		out.Line("") // nobody pressed Enter
	}
	return answer, ok
}

// Lines returns all further lines. The channel is closed at the end of the input.
func (in *Input) Lines() <-chan string {
	lines := make(chan string)
	go func() {
		defer close(lines)
		for {
			line, ok := in.ReadLine(context.Background())
			if !ok {
				return
			}
			lines <- line
		}
	}()
	return lines
}

// await waits for a read. A read cannot be cancelled, so one that ctx gives up on serves the next caller.
func (in *Input) await(ctx context.Context, read func() (string, bool)) (string, bool) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.pending == nil {
		result := make(chan string, 1)
		in.pending = result
		go func() {
			defer close(result)
			if line, ok := read(); ok {
				result <- line
			}
		}()
	}
	select {
	case line, ok := <-in.pending:
		in.pending = nil
		return line, ok
	case <-ctx.Done():
		return "", false
	}
}
