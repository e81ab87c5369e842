package catalog_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/phi/phi/catalog"
	"github.com/phi/phi/catalog/config"
	"github.com/phi/phi/catalog/statefile"
)

func listingOf(definition string) *catalog.Listing {
	return &catalog.Listing{Tools: []catalog.Tool{{Name: "t", Definition: []byte(definition)}}}
}

func recordOf(l *catalog.Listing) catalog.Record {
	return catalog.Record{Listing: l, At: time.Now(), Status: "connected"}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// block keeps a folder from being made, which stops even root, until unblock.
func block(t *testing.T, folder string) (unblock func()) {
	t.Helper()
	must(t, os.WriteFile(folder, nil, 0o600))
	return func() { must(t, os.Remove(folder)) }
}

func TestEachPartOfAListingCountsAndIsStored(t *testing.T) {
	listings := []*catalog.Listing{
		nil,
		{},
		listingOf(`{"name":"t"}`),
		listingOf(`{"name":"t","description":"<b>"}`),
		{Instructions: "Be kind."},
		{Resources: true},
		{Prompts: true},
		{Completions: true},
		{PromptList: []json.RawMessage{[]byte(`{"name":"a"}`)}},
		{PromptList: []json.RawMessage{[]byte(`{"name":"b"}`)}},
	}
	home := t.TempDir()
	for i, saved := range listings {
		must(t, catalog.Open(home, "s").Save(recordOf(saved)))
		loaded := catalog.Open(home, "s").Load().Listing
		for j, other := range listings {
			if loaded.Equal(other) != (i == j) {
				t.Errorf("listing %d against %d: equal is %v", i, j, i != j)
			}
		}
	}
}

func TestADamagedListReadsAsNone(t *testing.T) {
	home := t.TempDir()
	must(t, statefile.Write(filepath.Join(home, "catalog", "s.json"), []byte(`{"version":1,"da`)))
	store := catalog.Open(home, "s")
	if record := store.Load(); record.Listing != nil {
		t.Error(record)
	}
	must(t, store.Save(recordOf(listingOf(`{}`))))
	if store.Load().Listing.Tool("t") == nil {
		t.Error("it was not rebuilt")
	}
}

func TestAListThatTheDiskRefusesIsHeldInMemory(t *testing.T) {
	home := t.TempDir()
	unblock := block(t, filepath.Join(home, "catalog"))
	store := catalog.Open(home, "s")
	record := recordOf(listingOf(`{}`))
	_ = store.Save(record)
	if err := store.Err(); err == nil || !strings.Contains(err.Error(), home) {
		t.Errorf("the error is %v", err)
	}
	if store.Load().Listing != record.Listing {
		t.Error("the list is lost")
	}

	unblock()
	must(t, store.Save(record))
	must(t, store.Err())
	if !catalog.Open(home, "s").Load().Listing.Equal(record.Listing) {
		t.Error("the list did not reach the disk once it could")
	}
}

func TestWithNoStateFolderNothingIsWritten(t *testing.T) {
	t.Chdir(t.TempDir())
	store := catalog.Open("", "s")
	must(t, store.Save(recordOf(listingOf(`{}`))))
	if files, _ := os.ReadDir("."); len(files) > 0 || store.Load().Listing == nil {
		t.Error(files, store.Load())
	}
}

func TestWhatIdentifiesAServer(t *testing.T) {
	identify := func(dir string, command ...string) string {
		env := map[string]config.Text{"TOKEN": "${A_TOKEN}"}
		return catalog.Identify(config.Process{Transport: config.Stdio, Command: command, Env: env, Base: dir})
	}
	here := t.TempDir()
	there := t.TempDir()
	must(t, os.WriteFile(filepath.Join(here, "server.js"), nil, 0o600))
	t.Setenv("A_TOKEN", "first")
	before := identify(here, "npx", "package")
	t.Setenv("A_TOKEN", "second")

	if identify(there, "npx", "package") != before {
		t.Error("a new token, or another folder, costs the list")
	}
	if identify(here, "npx", "other") == before {
		t.Error("two commands share a list")
	}
	for _, command := range [][]string{{"node", "server.js"}, {"npm", "run", "mcp"}, {"server", "--root=."}} {
		if identify(here, command...) == identify(there, command...) {
			t.Errorf("%q shares a list between folders", command)
		}
	}
}

func TestOldListsGoUnlessTheyAreInUse(t *testing.T) {
	home := t.TempDir()
	const day = 24 * time.Hour
	store := func(name string, age time.Duration) *catalog.Store {
		s := catalog.Open(home, name)
		must(t, s.Save(recordOf(listingOf(`{}`))))
		written := time.Now().Add(-age)
		must(t, os.Chtimes(filepath.Join(home, "catalog", name+".json"), written, written))
		return s
	}
	forgotten := store(statefile.Key("forgotten"), 31*day)
	inUse := store(statefile.Key("in use"), 400*day)
	recent := store(statefile.Key("recent"), 29*day)
	foreign := store("notes", 400*day)

	catalog.Tidy(home, func() []*catalog.Store { return []*catalog.Store{inUse} })
	catalog.Tidy(home, func() []*catalog.Store { return nil }) // as a phi in another project
	if forgotten.Load().Listing != nil {
		t.Error("a forgotten list stays")
	}
	for i, kept := range []*catalog.Store{inUse, recent, foreign} {
		if kept.Load().Listing == nil {
			t.Errorf("list %d is gone", i)
		}
	}
}

// covers opens the pins anew, as after an edit of the config.
func covers(t *testing.T, home, definition string) bool {
	t.Helper()
	listing := listingOf(definition)
	accepted, err := openPins(home).Load(t.Context(), listing)
	must(t, err)
	return accepted.Covers(&listing.Tools[0])
}

func openPins(home string) *catalog.Pins { return catalog.OpenPins(home, &config.Server{Name: "s"}) }

func TestPinsHoldTheFirstListingUntilAnotherIsApproved(t *testing.T) {
	home := t.TempDir()
	if !covers(t, home, `{"a":1,"b":2}`) || !covers(t, home, `{"b":2,"a":1}`) || covers(t, home, `{"a":3}`) {
		t.Error("the first listing is not what is pinned")
	}
	must(t, openPins(home).Approve(listingOf(`{"a":3}`)))
	if covers(t, home, `{"a":1,"b":2}`) || !covers(t, home, `{"a":3}`) {
		t.Error("the approved listing is not what is pinned")
	}
}

func TestPinsThatTheDiskRefusesHoldInMemory(t *testing.T) {
	home := t.TempDir()
	synctest.Test(t, func(t *testing.T) {
		unblock := block(t, filepath.Join(home, "pins"))
		if !covers(t, home, `{"a":1}`) || covers(t, home, `{"a":2}`) || openPins(home).StoreError() == nil {
			t.Error("the first listing is not pinned in memory")
		}
		unblock()
		time.Sleep(time.Minute)
		if covers(t, home, `{"a":2}`) || !covers(t, home, `{"a":1}`) {
			t.Error("the first listing is not what reached the disk")
		}
		must(t, openPins(home).StoreError())
	})
}

func TestDamagedPinsAcceptNothing(t *testing.T) {
	home := t.TempDir()
	covers(t, home, `{}`)
	files, _ := filepath.Glob(filepath.Join(home, "pins", "*.json"))
	must(t, os.WriteFile(files[0], []byte("{"), 0o600))
	if accepted, err := openPins(home).Load(t.Context(), listingOf(`{}`)); accepted != nil || err == nil {
		t.Error(accepted, err)
	}
}
