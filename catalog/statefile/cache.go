package statefile

import (
	"os"
	"sync"
)

// A Cache remembers a File's value until the file changes. Callers must not
// modify what it returns.
type Cache[T any] struct {
	File[T]

	mu    sync.Mutex // guards the rest
	seen  os.FileInfo
	value T
	err   error
}

// Load is File.Load, at the cost of one stat while the file is unchanged.
func (c *Cache[T]) Load() (T, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	info, err := os.Stat(c.Path)
	if err != nil || !Unchanged(info, c.seen) {
		c.seen = info
		c.value, c.err = c.File.Load()
	}
	return c.value, c.err
}

// Unchanged compares two stats of a file; nil stands for no file.
func Unchanged(a, b os.FileInfo) bool {
	if a == nil || b == nil {
		return a == nil && b == nil
	}
	return a.Size() == b.Size() && a.ModTime().Equal(b.ModTime()) && os.SameFile(a, b)
}
