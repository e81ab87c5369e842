package lazypool

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/phi/phi/catalog/config"
	"github.com/phi/phi/catalog/rawjson"
	"github.com/phi/phi/catalog/statefile"
	"github.com/phi/phi/lazypool/internal/link"
	"github.com/phi/phi/lazypool/internal/process"
	"github.com/phi/phi/lazypool/rpc"
)

// A caller opens a connection to the background phi with one of these
// requests. After methodAttach it speaks legacy MCP, as if to the server itself.
const (
	methodAttach = "phi/attach"
	methodStatus = "phi/status"
	methodStop   = "phi/stop"
	noticeEnded  = "phi/ended" // the server is gone, for the reason in the parameters

	codeFailure  = -32001 // the error's data is a Failure
	codeReplaced = -32002 // the caller's phi is newer, and should start its own
)

// An attachment asks for a shared server.
type attachment struct {
	Build  int64          `json:"build"` // when the caller's phi was written
	Entry  *config.Server `json:"entry"`
	Launch config.Launch  `json:"launch"`
}

// A SharedServer is one that the background phi runs.
type SharedServer struct {
	Name    string    `json:"name"`
	Dir     string    `json:"cwd"`
	Callers int       `json:"callers"`
	Since   time.Time `json:"since"`
	ID      string    `json:"id"`
}

// identify digests what makes a shared process the same: its command, its
// entry's own env and its folder. An entry that is to inherit nothing does not
// get a process that has.
func identify(l config.Launch) string {
	parts := append([]string{l.Dir, strconv.FormatBool(l.InheritEnv)}, l.Command...)
	for _, name := range slices.Sorted(maps.Keys(l.Env)) {
		parts = append(parts, "\x00"+name+"="+l.Env[name])
	}
	return statefile.Key(parts...)
}

// Runs reports whether this is the process of an entry.
func (s SharedServer) Runs(entry *config.Server) bool {
	launch, _ := entry.Expand()
	return s.ID == identify(launch)
}

// addressFile says where the background phi listens.
func addressFile(home string) statefile.File[string] {
	return statefile.File[string]{Path: filepath.Join(home, "shared", "address.json"), Version: 1}
}

func (p *Pool) executable() (string, error) {
	if p.opts.Executable != "" {
		return p.opts.Executable, nil
	}
	return exec.LookPath("phi")
}

func buildOf(executable string) int64 {
	info, err := os.Stat(executable)
	if err != nil {
		return 0
	}
	return info.ModTime().UnixNano()
}

// Detach starts `phi mcp background` with args, in a session of its own.
func Detach(executable, home string, args ...string) (*exec.Cmd, error) {
	cmd := exec.Command(executable, append([]string{"mcp", "background", home}, args...)...)
	cmd.Dir = filepath.VolumeName(home) + string(filepath.Separator) // it must hold no project's folder open
	process.Detach(cmd)
	return cmd, cmd.Start()
}

// dialBackground links the peer to the background phi, if one listens.
func dialBackground(home string, peer *rpc.Peer) (hangUp func(), err error) {
	address, err := addressFile(home).Load()
	if err != nil {
		return nil, err
	}
	conn, err := net.Dial("unix", address)
	if err != nil {
		return nil, err
	}
	stream := link.NewStream(peer, conn, 0)
	done := process.Concurrently(func() {
		_ = stream.Read(conn, func([]byte) {})
		peer.Close(errors.New("the background phi that ran it has ended"))
	})
	return func() {
		_ = conn.Close()
		<-done
		stream.Wait()
	}, nil
}

// dialShared attaches to a server in the background phi, starting one if none
// answers. Several callers may do so at once; all but one of those exit.
func (p *Pool) dialShared(ctx context.Context, a *attempt, phi string) (hangUp func(), err error) {
	peer := a.session.Peer
	notice := peer.Notice
	peer.Notice = func(m rpc.Message) {
		if params, _ := rawjson.ParseObject(m.Params); m.Method == noticeEnded {
			peer.Close(errors.New(params.Text("cause")))
		}
		notice(m)
	}
	launch := a.launch
	launch.Inherited = environment(launch)
	raw, err := json.Marshal(attachment{buildOf(phi), a.entry, launch})
	if err != nil {
		return nil, err
	}
	request, _ := rawjson.ParseObject(raw)
	for spawned := (time.Time{}); ; {
		if hangUp, err = dialBackground(p.opts.Home, peer); err == nil {
			break
		}
		if time.Since(spawned) > 500*time.Millisecond {
			// That process starts the lasting one and exits, so nothing is left to wait for.
			cmd, err := Detach(phi, p.opts.Home)
			if err == nil {
				err = cmd.Wait()
			}
			if err != nil {
				return nil, &spawnError{fmt.Errorf("the background phi did not start: %w", err)}
			}
			spawned = time.Now()
		}
		if !sleep(ctx, 5*time.Millisecond) {
			return nil, context.Cause(ctx)
		}
	}
	result, err := peer.Call(ctx, methodAttach, request, nil)
	if err != nil {
		hangUp()
		if refusal, ok := errors.AsType[*rpc.Error](err); ok && refusal.Code == codeFailure {
			f := new(Failure)
			if json.Unmarshal(refusal.Data, f) == nil {
				return nil, f
			}
		} else if ok && refusal.Code == codeReplaced {
			return nil, errReplaced
		}
		return nil, err
	}
	attached, _ := rawjson.ParseObject(result)
	a.reset, a.greeting.Legacy = string(attached.Get("reset")) == "true", true
	return hangUp, nil
}

var errReplaced = errors.New("the background phi was an older one, and has made way")

// askBackground reports false if no background phi runs.
func askBackground(ctx context.Context, home, method string) (json.RawMessage, bool, error) {
	peer := rpc.NewPeer()
	hangUp, err := dialBackground(home, peer)
	if err != nil {
		return nil, false, nil // nobody listens, which is an answer
	}
	defer hangUp()
	ctx, cancel := withTimeout(ctx, 10*time.Second)
	defer cancel()
	result, err := peer.Call(ctx, method, nil, nil)
	return result, true, err
}

// SharedServers returns what the background phi runs. It starts nothing.
func SharedServers(ctx context.Context, home string) ([]SharedServer, error) {
	servers := []SharedServer{}
	result, running, err := askBackground(ctx, home, methodStatus)
	if running && err == nil {
		err = json.Unmarshal(result, &servers)
	}
	return servers, err
}

// StopShared ends the background phi and its servers, and reports whether one ran.
func StopShared(ctx context.Context, home string) (bool, error) {
	_, running, err := askBackground(ctx, home, methodStop)
	return running, err
}
