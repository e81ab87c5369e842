//go:build unix

package wire

import (
	"io"
	"io/fs"
	"os"

	"golang.org/x/sys/unix"
)

// pollable returns a reader of in that waits in Go's poller, if in is a pipe or
// a socket, and otherwise in itself. An inherited standard input blocks a thread,
// so each request would have to wake another one. release undoes the change.
func pollable(in io.Reader) (_ io.Reader, release func()) {
	unchanged := func() {}
	if in != os.Stdin || !isPrivatePipe(os.Stdin) {
		return in, unchanged
	}
	flags, err := unix.FcntlInt(uintptr(unix.Stdin), unix.F_GETFL, 0)
	if err != nil || flags&unix.O_NONBLOCK != 0 {
		return in, unchanged
	}
	duplicate, err := unix.FcntlInt(uintptr(unix.Stdin), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return in, unchanged
	}

	_ = unix.SetNonblock(duplicate, true) // if this fails, reads block as before
	file := os.NewFile(uintptr(duplicate), os.Stdin.Name())
	return file, func() {
		_ = file.Close()
		_ = unix.SetNonblock(unix.Stdin, false)
	}
}

// isPrivatePipe reports whether a file is a pipe or a socket that is not also
// an output, whose writes would stop blocking with its reads.
func isPrivatePipe(file *os.File) bool {
	info, err := file.Stat()
	if err != nil || info.Mode()&(fs.ModeNamedPipe|fs.ModeSocket) == 0 {
		return false
	}
	for _, output := range []*os.File{os.Stdout, os.Stderr} {
		other, err := output.Stat()
		if err == nil && os.SameFile(info, other) {
			return false
		}
	}
	return true
}
