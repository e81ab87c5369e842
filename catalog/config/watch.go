package config

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/phi/phi/catalog/statefile"
)

// rewritePause is the time that an editor gets to write a file which it has moved away.
const rewritePause = 100 * time.Millisecond

// A Watcher follows the files of a Source as they are edited.
//
// It asks the file system on every call, so that a new deny rule stops the very
// next one. Change notifications would be cheaper, but they miss edits on
// network and container mounts, and behind symbolic links.
type Watcher struct {
	src Source

	mu      sync.Mutex // guards the rest
	watched []watchedFile
	good    map[string]*layer // the last readable save of each file
	current *Config
}

type watchedFile struct {
	path string
	seen os.FileInfo // nil if there was no file
}

func watch(path string) watchedFile {
	info, _ := os.Stat(path)
	return watchedFile{path: path, seen: info}
}

func (f watchedFile) changed() bool {
	if f.seen == nil {
		return exists(f.path)
	}
	return !statefile.Unchanged(f.seen, watch(f.path).seen)
}

func (f watchedFile) vanished() bool { return f.seen != nil && !exists(f.path) }

// Watch loads the configuration and is ready to do so again.
func (src Source) Watch() *Watcher {
	w := &Watcher{src: src, good: map[string]*layer{}}
	w.reload()
	return w
}

// Current returns the configuration as the files have it now: the same
// pointer for as long as they are unchanged.
func (w *Watcher) Current() *Config {
	w.mu.Lock()
	defer w.mu.Unlock()
	if !slices.ContainsFunc(w.watched, watchedFile.changed) {
		return w.current
	}
	if slices.ContainsFunc(w.watched, watchedFile.vanished) {
		time.Sleep(rewritePause)
	}
	w.reload()
	return w.current
}

// reload looks at the files before it reads them, so that no edit falls between the two.
func (w *Watcher) reload() {
	w.watched = w.src.filesToWatch()
	w.current = w.src.load(w.read)
}

// filesToWatch returns the fewest files of which one must change if the configuration does.
func (src Source) filesToWatch() []watchedFile {
	if src.NoFiles {
		return nil
	}
	files := []watchedFile{watch(src.UserFile())}
	if src.File != "" {
		files = append(files, watch(src.File))
	}

	projects, hasProject := watchNearest(src.projectFolders(), ProjectFileIn)
	files = append(files, projects...)
	if hasProject {
		files = append(files, watch(src.trustFile().Path))
	}

	if folder := watch(src.localFilesFolder()); folder.seen == nil {
		return append(files, folder)
	}
	locals, _ := watchNearest(src.localFolders(), src.LocalFileIn)
	return append(files, locals...)
}

// watchNearest watches each folder's file up to the first that exists, which hides the rest.
func watchNearest(dirs []string, fileIn func(dir string) string) (files []watchedFile, found bool) {
	for _, dir := range dirs {
		file := watch(fileIn(dir))
		files = append(files, file)
		if file.seen != nil {
			return files, true
		}
	}
	return files, false
}

// read keeps the last good save of a file in force while it is half-saved.
func (w *Watcher) read(path string) *layer {
	l := readLayer(path)
	good := w.good[path]
	hadContent := good != nil && good.hasContent()
	if l.err == nil && l.raw != nil && !l.hasContent() && hadContent {
		l.err = fmt.Errorf("%s is empty (write {} for no servers)", path)
	}
	if l.err == nil {
		w.good[path] = l
		return l
	}
	if good == nil || good.raw == nil {
		return l
	}
	kept := *good
	kept.err = fmt.Errorf("%w; its last good version stays in force", l.err)
	kept.stale = true
	return &kept
}

func (l *layer) hasContent() bool { return bytes.Contains(l.raw, []byte("{")) }
