// Package shared lets all of a user's gateways and commands use one process of
// a server. A background phi runs that process ([Serve]), and each caller
// reaches it through a private socket ([Attach]).
//
// Its main type is [Attachment], by which a caller asks for a server. After
// that the caller speaks MCP, on a protocol version before 2026-07-28, as if to
// the server itself.
//
// A caller and the background phi may be of different versions, so a message's
// fields keep their JSON names, and a new one must be safe to ignore.
//
// It is not part of phi's promised Go API.
package shared

import (
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/phi/phi/catalog/config"
	"github.com/phi/phi/catalog/statefile"
)

// A connection opens with one of these requests.
const (
	methodAttach  = "phi/attach"
	methodStatus  = "phi/status"
	methodRestart = "phi/restart"
	methodStop    = "phi/stop"
)

// methodTimedOut is how an attached caller reports a call's time-out. The
// background phi does the counting, since a command makes only one call.
const methodTimedOut = "phi/timedOut"

// What an attached caller is told of its server. Both carry an ending.
const (
	noticeRetiring = "phi/retiring" // calls in flight will finish; new ones belong on a new connection
	noticeEnded    = "phi/ended"
)

// The error codes of methodAttach.
const (
	codeStartFailed = -32001 // the error's data is StartError.Detail
	codeReplaced    = -32002 // the caller's phi is newer, and should start its own
)

// ErrReplaced reports a background phi that has made way. Attaching again starts a new one.
var ErrReplaced = errors.New("the background phi has made way for a new one")

// A StartError reports a server that the background phi could not start.
type StartError struct {
	Cause  string
	Detail json.RawMessage // the Runner's own account, for the caller
}

func (e *StartError) Error() string { return e.Cause }

// An Attachment asks for a shared server.
type Attachment struct {
	Build  int64  `json:"build"` // when the caller's phi was written, in Unix nanoseconds
	Entry  Entry  `json:"entry"`
	Launch Launch `json:"launch"`
}

// An Entry is what the background phi needs of a server's config. Rules and the
// timing of calls stay with each caller.
type Entry struct {
	Name           string        `json:"Name"`
	File           string        `json:"File"`
	Transport      string        `json:"Transport"`
	Command        []string      `json:"Command"` // unexpanded, so that it can be logged
	StartupTimeout time.Duration `json:"StartupTimeout"`
	IdleTimeout    time.Duration `json:"IdleTimeout"`
	MayHoldState   bool          `json:"MayHoldState"`
}

// A Launch says how to start the process. It holds secrets.
type Launch struct {
	Command    []string          `json:"Command"`
	Env        map[string]string `json:"Env"`
	Dir        string            `json:"Dir"`
	InheritEnv bool              `json:"InheritEnv"`
	Inherited  []string          `json:"Inherited"` // the caller's environment
	Variables  map[string]string `json:"Variables"` // values to mask

	Base    string   `json:"Base,omitzero"`    // where the commands of Secrets run
	Secrets []Secret `json:"Secrets,omitzero"` // only a start runs their commands
}

// A Secret is a variable whose value a command prints.
type Secret struct {
	Name    string   `json:"Name"`
	Command []string `json:"Command"`
}

// NewAttachment asks for the server of an entry, expanded as launch.
func NewAttachment(entry *config.Server, launch config.Launch) Attachment {
	var secrets []Secret
	for _, secret := range launch.Secrets {
		secrets = append(secrets, Secret{Name: secret.Name, Command: secret.Command})
	}
	return Attachment{
		Entry: Entry{
			Name:           entry.Name,
			File:           entry.File,
			Transport:      config.Stdio,
			Command:        entry.Command,
			StartupTimeout: entry.StartupTimeout,
			IdleTimeout:    entry.IdleTimeout,
			MayHoldState:   entry.MayHoldState,
		},
		Launch: Launch{
			Command:    launch.Command,
			Env:        launch.Env,
			Dir:        launch.Dir,
			InheritEnv: launch.InheritEnv,
			Inherited:  launch.Inherited,
			Variables:  launch.Variables,
			Base:       launch.Base,
			Secrets:    secrets,
		},
	}
}

// Server returns the entry as the background phi runs it.
func (a Attachment) Server() *config.Server {
	return &config.Server{
		Name:           a.Entry.Name,
		File:           a.Entry.File,
		Process:        config.Process{Transport: config.Stdio, Command: a.Entry.Command},
		StartupTimeout: a.Entry.StartupTimeout,
		IdleTimeout:    a.Entry.IdleTimeout,
		MayHoldState:   a.Entry.MayHoldState,
	}
}

// Expand returns what Server's own Expand would return to the caller.
func (a Attachment) Expand() (config.Launch, error) {
	var secrets []config.Secret
	for _, secret := range a.Launch.Secrets {
		secrets = append(secrets, config.Secret{Name: secret.Name, Command: secret.Command})
	}
	return config.Launch{
		Command:    a.Launch.Command,
		Env:        a.Launch.Env,
		Dir:        a.Launch.Dir,
		InheritEnv: a.Launch.InheritEnv,
		Inherited:  a.Launch.Inherited,
		Variables:  a.Launch.Variables,
		Base:       a.Launch.Base,
		Secrets:    secrets,
	}, nil
}

// ID digests what makes a shared process the same: its command, its entry's own
// env and its folder. An entry that is to inherit nothing does not get a
// process that has.
func (a Attachment) ID() string {
	launch := a.Launch
	parts := append([]string{launch.Dir, strconv.FormatBool(launch.InheritEnv)}, launch.Command...)
	for _, name := range slices.Sorted(maps.Keys(launch.Env)) {
		parts = append(parts, "\x00"+name+"="+launch.Env[name])
	}
	return statefile.Key(parts...)
}

// idOf returns the ID of the process that an entry gets from here.
func idOf(entry *config.Server) string {
	launch, _ := entry.Expand() // with a variable unset, it is the ID of no process
	return NewAttachment(entry, launch).ID()
}

// Attached is the answer to an Attachment.
type Attached struct {
	Reset bool `json:"reset"`        // the server has restarted since it was last called
	PID   int  `json:"pid,omitzero"` // 0 from a background phi that knows neither this nor Secrets
}

// An ending says why a server stops.
type ending struct {
	Cause   string `json:"cause"`
	Orderly bool   `json:"orderly,omitzero"` // it is no crash
}

// A restartRequest names the entry whose processes are to stop.
type restartRequest struct {
	Name string `json:"name"`
}

// A Server is a shared server that runs.
type Server struct {
	Name      string    `json:"name"`
	Dir       string    `json:"cwd"`
	Callers   int       `json:"callers"`
	Since     time.Time `json:"since"`
	ID        string    `json:"id"`
	PID       int       `json:"pid,omitzero"`
	Calls     int       `json:"calls"`
	InFlight  int       `json:"inFlight"`
	LastError string    `json:"lastError,omitzero"`
}

// Runs reports whether this is the process of an entry.
func (s Server) Runs(entry *config.Server) bool { return s.ID == idOf(entry) }
