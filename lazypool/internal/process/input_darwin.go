package process

import "os"

// unreadBytes returns how much waits in a pipe, which is the size of either end.
func unreadBytes(pipe *os.File) (int64, error) {
	info, err := pipe.Stat()
	if err != nil {
		return 0, err
	}
	return info.Size(), nil
}
