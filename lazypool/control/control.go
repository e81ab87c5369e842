// Package control lets a command see and steer the user's running gateways.
// Each gateway opens a [Channel], a socket that only the user can reach, and
// [Gateways] and [Restart] ask at all of them.
//
// A connection carries one request and one answer, each a JSON object. A
// gateway that is not asked does nothing for its channel.
//
// It is not part of phi's promised Go API.
package control

import (
	"path/filepath"
	"time"

	"github.com/phi/phi/lazypool"
)

// The requests.
const (
	doStatus  = "status"
	doRestart = "restart"
)

// maxRequest is far more than any request takes.
const maxRequest = 64 << 10

type request struct {
	Do     string `json:"do"`
	Server string `json:"server,omitzero"`
}

// A Report is a gateway's answer to any request.
type Report struct {
	PID     int       `json:"pid"`
	Host    string    `json:"host,omitzero"` // as it has named itself
	Dir     string    `json:"cwd,omitzero"`
	Since   time.Time `json:"since,omitzero"`
	Version string    `json:"version,omitzero"`

	// Servers are all of the gateway's or, after a restart, the one that was named, if it has that.
	Servers []lazypool.State `json:"servers"`
	// Finishing counts the calls that a restarted server's old process still has in flight.
	Finishing int `json:"finishing,omitzero"`

	// Error says why the gateway gave no answer. Then only PID is known.
	Error string `json:"error,omitzero"`
}

// folder holds a socket for each gateway, named PID-RANDOM.
func folder(home string) string { return filepath.Join(home, "gateways") }
