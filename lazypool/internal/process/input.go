package process

import (
	"os"
	"sync/atomic"
)

// An Input is the pipe to a program's standard input.
type Input struct {
	*os.File
	written atomic.Int64
}

func (in *Input) Write(data []byte) (int, error) {
	n, err := in.File.Write(data)
	in.written.Add(int64(n))
	return n, err
}

// WasRead reports whether the program has read any of what was written. It is
// false where the system does not say.
func (in *Input) WasRead() bool {
	written := in.written.Load() // first, so that a write in between is not taken for a read
	unread, err := unreadBytes(in.File)
	return err == nil && unread < written
}
