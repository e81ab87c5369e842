package cli

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/phi/phi/catalog"
	"github.com/phi/phi/catalog/config"
	"github.com/phi/phi/catalog/rawjson"
	"github.com/phi/phi/catalog/statefile"
	"github.com/phi/phi/cli/internal/rulecheck"
	"github.com/phi/phi/gateway"
	"github.com/phi/phi/lazypool"
)

// hintAtSharing says, once for each server, that a one-off call loses what the server holds.
func hintAtSharing(s *session, request gateway.Request) {
	if s.Bool("json") {
		return
	}
	servers := s.openServers(s.source.Load())
	tool := rulecheck.Tool{Server: request.Server, Name: request.Tool}
	if tool.Server == "" {
		tool, _ = servers.ruleChecker().Split(request.Tool)
	}
	entry := servers.config.Server(tool.Server)
	if entry == nil || !losesState(s, entry, servers.listing(entry), tool.Name) {
		return
	}
	told := filepath.Join(s.source.Home, "hints", "shared-"+statefile.Key(entry.File, entry.Name))
	if _, err := os.Stat(told); err == nil {
		return
	}
	if statefile.Write(told, nil) != nil { // it would be said after every call
		return
	}
	printProse(s.err, notePrefix+entry.Name+" stops when this command ends, and loses any state that it holds, "+
		"such as a browser's pages. To keep it running: "+lazypool.Command("set", entry.Name, "shared", "true"))
}

// losesState guesses whether a server that stops after this call forgets something.
// A program is told only on good evidence, and a person also on weaker.
func losesState(s *session, entry *config.Server, listing *catalog.Listing, toolName string) bool {
	// An idle time-out is the user's word, or a preset's, that stopping loses nothing.
	if entry.Shared || entry.Transport != config.Stdio || !entry.MayHoldState || listing == nil {
		return false
	}
	if namesLiveThings(listing) {
		return true
	}
	called := listing.Tool(toolName)
	mayHaveChanged := called != nil && !called.ReadOnly
	return s.err.IsTerminal() && mayHaveChanged && slices.ContainsFunc(listing.Tools, changesWhatItHolds)
}

// namesLiveThings reports whether some tool is named for what exists only while a process runs.
func namesLiveThings(listing *catalog.Listing) bool {
	liveThing := regexp.MustCompile(
		`(?i)browser|navigate|breakpoint|disconnect|(^|[^a-z])(session|tab|repl|kernel)s?($|[^a-z])`)
	return slices.ContainsFunc(listing.Tools, func(tool catalog.Tool) bool { return liveThing.MatchString(tool.Name) })
}

// changesWhatItHolds reports whether a tool changes something without being told what, as "close" or "undo" does.
func changesWhatItHolds(tool catalog.Tool) bool {
	definition, _ := rawjson.ParseObject(tool.Definition)
	return !tool.ReadOnly && len(definition.Object("inputSchema").Array("required")) == 0
}
