//go:build unix

package socket

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"
)

// temporaryFolders puts /tmp first, since a host and a terminal may disagree on TMPDIR.
func temporaryFolders() []string {
	name := "phi-" + strconv.Itoa(os.Getuid())
	return slices.Compact([]string{filepath.Join("/tmp", name), filepath.Join(os.TempDir(), name)})
}

// isPrivate reports whether dir is a folder, not a link, that only the user can enter.
func isPrivate(dir string) bool {
	info, err := os.Lstat(dir)
	if err != nil || !info.IsDir() || info.Mode().Perm()&0o077 != 0 {
		return false
	}
	stat, ok := info.Sys().(*syscall.Stat_t)
	return ok && int(stat.Uid) == os.Getuid()
}

// Abandoned reports whether the error of a dial says that nobody listens at the socket.
func Abandoned(err error) bool {
	return errors.Is(err, syscall.ECONNREFUSED) || errors.Is(err, os.ErrNotExist)
}
