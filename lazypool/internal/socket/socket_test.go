//go:build unix

package socket

import (
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestASocketIsPrivateAndFoundWhereverItLies(t *testing.T) {
	unwritable := filepath.Join(t.TempDir(), "file")
	_ = os.WriteFile(unwritable, nil, 0o600)
	for name, dir := range map[string]string{
		"plain":      filepath.Join(t.TempDir(), "new"),
		"long":       filepath.Join(t.TempDir(), strings.Repeat("x", 120), "new"),
		"unwritable": filepath.Join(unwritable, "new"),
	} {
		listener, err := Listen(dir, "a")
		if err != nil {
			t.Fatal(name, err)
		}
		found := Find(dir)
		if len(found) != 1 || !isPrivate(filepath.Dir(found["a"])) || len(Find(dir+"-other")) > 0 {
			t.Error(name, found)
		}
		_ = listener.Close()
		if _, err := net.Dial("unix", found["a"]); !Abandoned(err) || len(Find(dir)) > 0 {
			t.Error(name, err, Find(dir))
		}
	}
}

func TestClosingLeavesASuccessorsSocket(t *testing.T) {
	dir := t.TempDir()
	old, _ := Listen(dir, "a")
	successor, _ := Listen(dir, "a")
	defer func() { _ = successor.Close() }()
	if old.Reachable() {
		t.Error("the old one takes the path for its own")
	}
	_ = old.Close()
	if !successor.Reachable() {
		t.Error("the old one has removed it")
	}
}

func TestAFolderThatOthersCanEnterIsNotUsed(t *testing.T) {
	open := t.TempDir()
	_ = os.Chmod(open, 0o755)
	link := filepath.Join(t.TempDir(), "link")
	_ = os.Symlink(t.TempDir(), link)
	for _, dir := range []string{open, link} {
		if err := (place{dir: dir, public: true}).makePrivate(); err == nil {
			t.Error(dir)
		}
	}
}
