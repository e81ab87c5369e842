package shared

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/phi/phi/lazypool/internal/process"
)

// A start may find that another background phi is just coming or going.
const (
	maxStarts     = 8
	dialsPerStart = 30
	dialInterval  = 10 * time.Millisecond
)

// An UnavailableError says why there can be no background phi, as with a full
// or read-only state folder.
type UnavailableError struct{ Err error }

func (e *UnavailableError) Error() string {
	return "the background phi did not start: " + e.Err.Error()
}
func (e *UnavailableError) Unwrap() error { return e.Err }

// BuildOf tells versions of phi apart, by when the executable was written.
func BuildOf(executable string) int64 {
	info, err := os.Stat(executable)
	if err != nil {
		return 0
	}
	return info.ModTime().UnixNano()
}

// dialOrStart connects to the background phi, starting one if none answers.
// Several callers may do so at once; all but one of those that they start exit.
func dialOrStart(ctx context.Context, home, executable string) (net.Conn, error) {
	conn, err := dial(home)
	for try := 0; err != nil && try < maxStarts*dialsPerStart; try++ {
		if try%dialsPerStart != 0 {
			time.Sleep(dialInterval)
		} else if err := start(ctx, home, executable); err != nil && ctx.Err() == nil {
			return nil, &UnavailableError{Err: err}
		}
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		conn, err = dial(home)
	}
	if err != nil {
		return nil, &UnavailableError{Err: err}
	}
	return conn, nil
}

// start runs `phi mcp background HOME`, which calls Detach and exits, so that
// the lasting process is nobody's child.
func start(ctx context.Context, home, executable string) error {
	var stderr strings.Builder
	cmd := command(ctx, executable, home)
	cmd.Stderr = &stderr
	err := cmd.Run()
	if said := strings.TrimSpace(stderr.String()); err != nil && said != "" {
		return errors.New(strings.TrimPrefix(said, "phi: "))
	}
	return err
}

// Detach starts the lasting process, which calls Serve. It returns once that
// listens or has left the job to another, or else with the reason why not.
func Detach(executable, home string) error {
	cmd := command(context.Background(), executable, home, "detached")
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	line, err := bufio.NewReader(stdout).ReadString('\n')
	if err != nil {
		return fmt.Errorf("it exited (%w)", errors.Join(cmd.Wait(), err))
	}
	if line != "\n" {
		return errors.New(strings.TrimSpace(line))
	}
	return nil
}

// reportStart writes the line that Detach waits for.
func reportStart(to io.Writer, err error) {
	if err != nil {
		_, _ = fmt.Fprint(to, err)
	}
	_, _ = fmt.Fprintln(to)
}

func command(ctx context.Context, executable, home string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, executable, append([]string{"mcp", "background", home}, args...)...)
	cmd.Dir = filepath.VolumeName(home) + string(filepath.Separator) // it must hold no project's folder open
	process.Detach(cmd)
	// It serves every caller, so it must see all of a config.
	cmd.Env = slices.DeleteFunc(cmd.Environ(), func(variable string) bool {
		return strings.HasPrefix(variable, "PHI_MCP_SERVERS=")
	})
	return cmd
}
