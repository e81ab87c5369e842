package catalog

import (
	"encoding/hex"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/phi/phi/catalog/statefile"
)

// Every edit of a command leaves a stored list behind. No phi knows all
// configs, so each renews the lists of its own and removes those that none has.
const (
	renewAfter  = 24 * time.Hour
	removeAfter = 30 * 24 * time.Hour
)

// Tidy removes stray temporary files from the state folder home, and the stored
// lists that no phi has had in its config for 30 days. It calls inUse only if
// there is an old list to decide on.
func Tidy(home string, inUse func() []*Store) {
	if home == "" {
		return
	}
	statefile.RemoveStrays(home)
	ages := oldLists(folder(home))
	if len(ages) == 0 {
		return
	}
	now := time.Now()
	for _, store := range inUse() {
		if _, isOld := ages[store.file.Path]; isOld {
			_ = os.Chtimes(store.file.Path, now, now)
			delete(ages, store.file.Path)
		}
	}
	for path, age := range ages {
		if age > removeAfter {
			_ = os.Remove(path)
		}
	}
}

// oldLists returns the ages of the lists that are due for renewal, by path.
func oldLists(dir string) map[string]time.Duration {
	ages := map[string]time.Duration{}
	files, _ := os.ReadDir(dir) // what cannot be read cannot be tidied
	for _, file := range files {
		if !isListFile(file.Name()) {
			continue
		}
		if info, err := file.Info(); err == nil && time.Since(info.ModTime()) > renewAfter {
			ages[filepath.Join(dir, file.Name())] = time.Since(info.ModTime())
		}
	}
	return ages
}

func isListFile(name string) bool {
	identity, isJSON := strings.CutSuffix(name, ".json")
	_, err := hex.DecodeString(identity)
	return isJSON && err == nil && len(identity) == len(statefile.Key())
}
