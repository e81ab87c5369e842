package args

import (
	"slices"

	"github.com/phi/phi/catalog/rawjson"
	"github.com/phi/phi/catalog/search"
)

// maxSlips bounds the keys that are tried as misspellings, since each is compared with every parameter.
const maxSlips = 100

// Slips returns the keys that misspell a parameter which was left out. Most
// schemas do not forbid them, but a server would ignore them: a dry_run that
// was meant for dryRun would let the write happen.
func (s *Schema) Slips(arguments rawjson.Object) []Fault {
	if s.closed() { // Check has reported them
		return nil
	}
	var slips []Fault
	for _, m := range arguments[:min(len(arguments), maxSlips)] {
		if meant := s.meant(m.Name); meant != "" && arguments.Get(meant) == nil {
			slips = append(slips, Fault{Path: m.Name, Problem: "unknown parameter. Did you mean " + meant + "?"})
		}
	}
	return slips
}

// meant returns the parameter that a key misspells, or "".
func (s *Schema) meant(key string) string {
	if s.open() || s.declares(key) {
		return ""
	}
	if i := slices.IndexFunc(s.names, func(name string) bool { return search.Misspells(key, name) }); i >= 0 {
		return s.names[i]
	}
	return ""
}
