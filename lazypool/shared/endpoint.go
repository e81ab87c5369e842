package shared

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/phi/phi/catalog/statefile"
	"github.com/phi/phi/lazypool/internal/socket"
)

// lockWait lets a background phi that is on its way out let go of the lock.
const lockWait = 200 * time.Millisecond

var errTaken = errors.New("another background phi runs")

// An endpoint is what makes a process the user's one background phi: the lock,
// the socket, and the file that says where the socket is.
type endpoint struct {
	*socket.Listener
	address statefile.File[string]
	unlock  func()
}

func folder(home string) string { return filepath.Join(home, "shared") }

func addressFile(home string) statefile.File[string] {
	return statefile.File[string]{Path: filepath.Join(folder(home), "address.json"), Version: 1}
}

// openEndpoint returns errTaken if another process has it.
func openEndpoint(ctx context.Context, home string) (*endpoint, error) {
	ctx, cancel := context.WithTimeout(ctx, lockWait)
	defer cancel()
	unlock, err := statefile.Lock(ctx, filepath.Join(folder(home), "lock"))
	if errors.Is(err, context.DeadlineExceeded) {
		return nil, errTaken
	}
	if err != nil {
		return nil, err
	}
	listener, err := socket.Listen(folder(home), "socket")
	if err != nil {
		unlock()
		return nil, err
	}
	e := &endpoint{Listener: listener, address: addressFile(home), unlock: unlock}
	if err := e.address.Save(listener.Path); err != nil {
		e.close()
		return nil, err
	}
	return e, nil
}

// intact reports whether a caller would find this endpoint.
func (e *endpoint) intact() bool {
	address, _ := e.address.Load()
	return address == e.Path && e.Reachable()
}

// close leaves the files alone if they have become a successor's.
func (e *endpoint) close() {
	if e.intact() {
		_ = os.Remove(e.address.Path)
	}
	_ = e.Close()
	e.unlock()
}
