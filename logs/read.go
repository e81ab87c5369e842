package logs

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"os"
	"slices"
	"time"

	"github.com/phi/phi/catalog/statefile"
)

const (
	followInterval = 200 * time.Millisecond
	bookmarkSize   = 256
)

// Read returns a server's log, oldest line first.
func Read(home, server string) ([]Line, error) {
	log := reader[Line]{path: Path(home, server)}
	return log.next()
}

// ReadCalls returns the logged calls, oldest first.
func ReadCalls(home string) ([]Call, error) {
	log := reader[Call]{path: callsPath(home)}
	return log.next()
}

// Follow passes the last lines of a server's log to each (all of them if last
// is 0), and then those that are added, until ctx ends. The log need not exist
// yet, and may be rotated or deleted meanwhile.
func Follow(ctx context.Context, home, server string, last int, each func([]Line)) error {
	return follow(ctx, Path(home, server), last, each)
}

// FollowCalls is [Follow] for the call log.
func FollowCalls(ctx context.Context, home string, last int, each func([]Call)) error {
	return follow(ctx, callsPath(home), last, each)
}

func follow[T any](ctx context.Context, path string, last int, each func([]T)) error {
	log := reader[T]{path: path}
	ticker := time.NewTicker(followInterval)
	defer ticker.Stop()
	for first := true; ; first = false {
		entries, err := log.next()
		if err != nil {
			return err
		}
		if first && last > 0 && last < len(entries) {
			entries = entries[len(entries)-last:]
		}
		if len(entries) > 0 {
			each(entries)
		}
		select {
		case <-ticker.C:
		case <-ctx.Done():
			return nil
		}
	}
}

// A reader reads both generations of a log, and keeps its place.
type reader[T any] struct {
	path           string
	older, current os.FileInfo // as last seen; nil for no file

	offset   int64
	bookmark []byte // the bytes just before offset, which tell whether a file is still the same log
}

// next returns the entries that it has not returned before.
func (r *reader[T]) next() ([]T, error) {
	older, current := r.stat()
	if statefile.Unchanged(older, r.older) && statefile.Unchanged(current, r.current) && current != nil {
		return nil, nil
	}
	if current != nil {
		unlock, _ := lockRotation(r.path)
		defer unlock()
		older, current = r.stat()
	}
	rotated := older != nil && !statefile.Unchanged(older, r.older)
	r.older = older
	r.current = current

	var entries []T
	if rotated {
		var err error
		entries, err = r.readOn(olderGeneration(r.path))
		if err != nil {
			return nil, err
		}
		r.rewind()
	}
	added, err := r.readOn(r.path)
	return append(entries, added...), err
}

func (r *reader[T]) stat() (older, current os.FileInfo) {
	older, _ = os.Stat(olderGeneration(r.path))
	current, _ = os.Stat(r.path)
	return older, current
}

func (r *reader[T]) rewind() {
	r.offset = 0
	r.bookmark = nil
}

// readOn decodes a file's whole lines from the reader's place, or from the
// start if the file does not hold that place. It passes over torn lines.
func (r *reader[T]) readOn(path string) ([]T, error) {
	file, err := os.Open(path)
	if statefile.Missing(err) {
		r.rewind()
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if !r.hasBookmark(file) {
		r.rewind()
	}
	if _, err := file.Seek(r.offset, io.SeekStart); err != nil {
		return nil, err
	}
	text, err := io.ReadAll(file)
	if err != nil {
		return nil, err
	}
	text = text[:bytes.LastIndexByte(text, '\n')+1]
	if len(text) > 0 {
		r.offset += int64(len(text))
		r.bookmark = slices.Clone(text[max(0, len(text)-bookmarkSize):])
	}

	var entries []T
	for line := range bytes.Lines(text) {
		var entry T
		if json.Unmarshal(line, &entry) == nil {
			entries = append(entries, entry)
		}
	}
	return entries, nil
}

func (r *reader[T]) hasBookmark(file *os.File) bool {
	found := make([]byte, len(r.bookmark))
	_, err := file.ReadAt(found, r.offset-int64(len(found)))
	return err == nil && bytes.Equal(found, r.bookmark)
}
