package session

import (
	"encoding/json"
	"runtime/debug"
	"slices"
	"sync"

	"github.com/phi/phi/catalog/rawjson"
)

const modulePath = "github.com/phi/phi"

// Version returns phi's version, as the Go toolchain recorded it.
var Version = sync.OnceValue(func() string {
	info, ok := debug.ReadBuildInfo()
	if !ok {
		return "devel"
	}
	for _, module := range append(slices.Clip(info.Deps), &info.Main) {
		released := module.Version != "" && module.Version != "(devel)"
		if module.Path == modulePath && released {
			return module.Version
		}
	}
	return "devel"
})

var clientInfo = sync.OnceValue(func() json.RawMessage {
	return rawjson.Object{rawjson.TextField("name", "phi"), rawjson.TextField("version", Version())}.JSON()
})
