package rpc

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"sync"
)

// chunkSize is what a pipe holds on Linux, and so the most that one read gives.
const chunkSize = 64 << 10

type chunk = [chunkSize]byte

// chunks hold a long line until its length is known. Growing one slice would
// copy the line many times, and fresh chunks would double its garbage.
var chunks = sync.Pool{New: func() any { return new(chunk) }}

// Lines reads newline-delimited messages in bounded memory.
type Lines struct {
	in       *bufio.Reader
	skipping bool // the rest of an oversized line is still to come
}

// NewLines reads from r.
func NewLines(r io.Reader) *Lines {
	// Wrapping r keeps bufio from adopting a reader whose buffer has another size.
	return &Lines{in: bufio.NewReaderSize(struct{ io.Reader }{r}, chunkSize)}
}

// Next returns the next line, without its end, for the caller to keep.
// As soon as a line passes MaxMessage it returns the line's start and
// ErrTooLarge; the call after that resumes at the following line.
func (l *Lines) Next() ([]byte, error) {
	for l.skipping {
		_, err := l.in.ReadSlice('\n')
		l.skipping = errors.Is(err, bufio.ErrBufferFull)
		if err != nil && !l.skipping {
			return nil, err
		}
	}

	var full [][]byte
	defer func() {
		for _, part := range full {
			chunks.Put((*chunk)(part))
		}
	}()
	for {
		part, err := l.in.ReadSlice('\n')
		continues := errors.Is(err, bufio.ErrBufferFull)
		size := len(full)*chunkSize + len(part)
		switch {
		case size == 0:
			return nil, err
		case size > MaxMessage+len("\r\n"):
			l.skipping = continues
			return bytes.Clone(full[0]), ErrTooLarge
		case !continues:
			line := bytes.Join(append(full, part), nil)
			return bytes.TrimRight(line, "\r\n"), nil
		}
		kept := chunks.Get().(*chunk)
		copy(kept[:], part)
		full = append(full, kept[:])
	}
}

// ReadAll reads one whole message, refusing as soon as it passes MaxMessage.
func ReadAll(r io.Reader) ([]byte, error) {
	raw, err := io.ReadAll(io.LimitReader(r, MaxMessage+1))
	if len(raw) > MaxMessage {
		return nil, ErrTooLarge
	}
	return raw, err
}
