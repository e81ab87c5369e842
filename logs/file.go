package logs

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/phi/phi/catalog/statefile"
)

// A log's file is checked this often while it is written, so that most writes
// cost one system call.
const (
	checkInterval  = time.Second
	checksPerLimit = 64
)

// A cappedFile is a log that several processes append to. When it is full its
// content moves to the older generation, by copying, so that everyone's handle
// stays good. If it is deleted, it is made anew.
type cappedFile struct {
	path  string // "" to keep no log
	limit int64

	mu        sync.Mutex // guards the rest
	file      *os.File
	opened    os.FileInfo
	checkedAt time.Time
	unchecked int64 // bytes written since then
	closed    bool
}

// olderGeneration returns where the content of a full log goes.
func olderGeneration(path string) string { return path + ".1" }

// Write never fails: a log that cannot be kept must not stop the work.
func (c *cappedFile) Write(line []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed || c.path == "" {
		return len(line), nil
	}
	if c.unchecked > c.limit/checksPerLimit || time.Since(c.checkedAt) >= checkInterval {
		c.check()
	}
	if c.file != nil {
		written, _ := c.file.Write(line)
		c.unchecked += int64(written)
	}
	return len(line), nil
}

// check makes sure that the open file is the one at the path, and has room.
func (c *cappedFile) check() {
	c.checkedAt = time.Now()
	c.unchecked = 0
	info, err := os.Stat(c.path)
	if err != nil || c.file == nil || !os.SameFile(info, c.opened) {
		c.reopen()
	}
	if err == nil && info.Size() >= c.limit {
		c.rotate()
	}
}

func (c *cappedFile) reopen() {
	c.closeFile()
	_ = os.MkdirAll(filepath.Dir(c.path), 0o700)
	file, err := os.OpenFile(c.path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return // the next check tries again
	}
	c.file = file
	c.opened, _ = file.Stat()
}

func (c *cappedFile) rotate() {
	unlock, ok := lockRotation(c.path)
	if !ok {
		return
	}
	defer unlock()
	content, err := os.ReadFile(c.path)
	if err != nil || int64(len(content)) < c.limit {
		return // another process was first
	}
	_ = os.Truncate(c.path, 0)
	_ = os.WriteFile(olderGeneration(c.path), content, 0o600)
}

// lockRotation keeps other processes from rotating the log at path. It reports
// false if one is busy doing so. Where no lock file can be made, the cap
// matters more than the lock.
func lockRotation(path string) (unlock func(), ok bool) {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	unlock, err := statefile.Lock(ctx, filepath.Join(filepath.Dir(path), ".lock"))
	if err != nil {
		return func() {}, !errors.Is(err, context.DeadlineExceeded)
	}
	return unlock, true
}

func (c *cappedFile) Close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.closeFile()
	c.closed = true
}

func (c *cappedFile) closeFile() {
	if c.file != nil {
		_ = c.file.Close()
		c.file = nil
	}
}
