// Package statefile reads and writes the files that several phi processes
// share: atomically, under a lock, for the user alone, and with a version.
// Its main type is [File].
//
// It is not part of phi's promised Go API.
package statefile

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/gofrs/flock"
	"github.com/rogpeppe/go-internal/robustio"
)

// A File holds one value of type T as JSON, beside the version of its format.
type File[T any] struct {
	Path    string
	Version int
}

type envelope[T any] struct {
	Version int `json:"version"`
	Data    T   `json:"data"`
}

// Load returns the stored value, or the zero value if there is no file yet.
func (f File[T]) Load() (T, error) {
	var zero T
	raw, err := robustio.ReadFile(f.Path)
	if Missing(err) {
		return zero, nil
	}
	if err != nil {
		return zero, err
	}
	var stored envelope[T]
	err = json.Unmarshal(raw, &stored)
	switch {
	case stored.Version > f.Version:
		return zero, fmt.Errorf("%s was written by a newer phi (format %d); upgrade phi", f.Path, stored.Version)
	case err != nil:
		return zero, fmt.Errorf("%s is damaged (%w); move it away to start afresh", f.Path, err)
	case stored.Version != f.Version:
		return zero, fmt.Errorf("%s has no known format version; move it away to start afresh", f.Path)
	}
	return stored.Data, nil
}

// Missing reports whether err says that there is no such file, which is also
// so where a file stands in place of its folder.
func Missing(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

// Save replaces the stored value. Use Update if the new value depends on the old.
func (f File[T]) Save(value T) error {
	return replace(f.Path, func(tmp *os.File) error {
		out := json.NewEncoder(tmp)
		out.SetEscapeHTML(false)
		return out.Encode(envelope[T]{Version: f.Version, Data: value})
	})
}

// Update loads, changes and saves the value, holding the file's lock
// throughout. If the file cannot be read or change fails, nothing is written.
func (f File[T]) Update(ctx context.Context, change func(*T) error) error {
	unlock, err := Lock(ctx, f.Path+".lock")
	if err != nil {
		return err
	}
	defer unlock()
	value, err := f.Load()
	if err != nil {
		return err
	}
	if err := change(&value); err != nil {
		return err
	}
	return f.Save(value)
}

// Lock takes the lock file at path, waiting for other processes until ctx ends.
func Lock(ctx context.Context, path string) (unlock func(), err error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(path)
	if _, err := lock.TryLockContext(ctx, 5*time.Millisecond); err != nil {
		return nil, fmt.Errorf("locking %s: %w", path, err)
	}
	return func() { _ = lock.Unlock() }, nil
}

// Key digests parts into a name that is safe as a file's and reveals none of them.
func Key(parts ...string) string {
	sum := sha256.New()
	for _, part := range parts {
		_, _ = fmt.Fprintf(sum, "%d:%s", len(part), part)
	}
	return hex.EncodeToString(sum.Sum(nil)[:16])
}
