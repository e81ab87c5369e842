package statefile_test

import (
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/phi/phi/catalog/statefile"
)

func increment(n *int) error {
	*n++
	return nil
}

func TestUpdatesAtOnceAllCount(t *testing.T) {
	file := statefile.File[int]{Path: filepath.Join(t.TempDir(), "new", "n.json"), Version: 1}
	var updates sync.WaitGroup
	for range 20 {
		updates.Go(func() { _ = file.Update(t.Context(), increment) })
	}
	updates.Wait()
	if n, err := file.Load(); n != 20 || err != nil {
		t.Error(n, err)
	}
}

func TestWhatCannotBeReadIsNotOverwritten(t *testing.T) {
	file := statefile.File[int]{Path: filepath.Join(t.TempDir(), "n.json"), Version: 1}
	for content, want := range map[string]string{
		`{"version": 2, "data": "x"}`: "newer phi",
		`{"version": 1, "da`:          "damaged",
		`{}`:                          "no known format",
	} {
		_ = os.WriteFile(file.Path, []byte(content), 0o600)
		err := file.Update(t.Context(), increment)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", content, err)
		}
		if after, _ := os.ReadFile(file.Path); string(after) != content {
			t.Errorf("%s became %s", content, after)
		}
	}
}

func TestOnlyOldTemporaryFilesAreStrays(t *testing.T) {
	home := filepath.Join(t.TempDir(), "a [folder]")
	yesterday := time.Now().Add(-24 * time.Hour)
	files := []struct {
		name    string
		written time.Time
		stays   bool
	}{
		{name: ".phi-1.tmp", written: yesterday},
		{name: "logins/.phi-2.tmp", written: yesterday},
		{name: "logins/.phi-3.tmp", written: time.Now(), stays: true},
		{name: "logins/notes.tmp", written: yesterday, stays: true},
	}
	for _, file := range files {
		path := filepath.Join(home, file.name)
		if err := statefile.Write(path, nil); err != nil {
			t.Fatal(err)
		}
		_ = os.Chtimes(path, file.written, file.written)
	}
	statefile.RemoveStrays(home)
	for _, file := range files {
		if _, err := os.Stat(filepath.Join(home, file.name)); (err == nil) != file.stays {
			t.Errorf("%s: %v", file.name, err)
		}
	}
}
