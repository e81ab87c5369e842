package socket

import (
	"errors"
	"os"
	"path/filepath"

	"golang.org/x/sys/windows"
)

func temporaryFolders() []string { return []string{filepath.Join(os.TempDir(), "phi-sockets")} }

// isPrivate relies on the temporary folder, which on Windows is the user's own.
func isPrivate(dir string) bool {
	info, err := os.Lstat(dir)
	return err == nil && info.IsDir()
}

// Abandoned reports whether the error of a dial says that nobody listens at the socket.
func Abandoned(err error) bool {
	return errors.Is(err, windows.WSAECONNREFUSED) || errors.Is(err, os.ErrNotExist)
}
