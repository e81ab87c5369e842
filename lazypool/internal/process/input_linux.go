package process

import (
	"cmp"
	"os"

	"golang.org/x/sys/unix"
)

// unreadBytes returns how much waits in a pipe, given its writing end.
func unreadBytes(pipe *os.File) (int64, error) {
	conn, err := pipe.SyscallConn() // Fd would turn its deadlines off
	if err != nil {
		return 0, err
	}
	var unread uint32
	var ioctlErr error
	err = conn.Control(func(fd uintptr) { unread, ioctlErr = unix.IoctlGetUint32(int(fd), unix.TIOCINQ) })
	return int64(unread), cmp.Or(err, ioctlErr)
}
