//go:build unix

package control

import (
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/phi/phi/catalog/config"
	"github.com/phi/phi/lazypool"
	"github.com/phi/phi/lazypool/internal/socket"
	"github.com/phi/phi/testdata/fake"
)

func TestMain(m *testing.M) {
	fake.Intercept()
	goleak.VerifyTestMain(m)
}

const twoServers = `{"servers": {"s": {"command": [FAKE]}, "unused": {"command": [FAKE, "-paged"]}}}`

// openGateway has its channel in state, and returns once that answers.
func openGateway(t *testing.T, home fake.Home, state string, mayStart func(string) bool) *lazypool.Pool {
	t.Helper()
	pool := lazypool.New(lazypool.Options{Home: home.State()})
	reload := func() { pool.Configure(config.Source{Home: home.State(), Dir: home.Dir}.Load().Servers) }
	reload()
	before := len(Gateways(t.Context(), state))
	channel := Listen(Gateway{Home: state, Dir: home.Dir, Pool: pool, Reload: reload, MayStart: mayStart})
	channel.SetHost("an editor")
	t.Cleanup(func() {
		channel.Close()
		pool.Close()
	})
	fake.Await(t, "it answers", func() bool { return len(Gateways(t.Context(), state)) > before })
	return pool
}

func start(t *testing.T, pool *lazypool.Pool) (pid int) {
	t.Helper()
	if _, err := pool.Server("s").Live(t.Context(), nil, time.Time{}); err != nil {
		t.Fatal(err)
	}
	return pool.Server("s").State().PID
}

func TestAGatewayIsSeenFromAnyStateFolder(t *testing.T) {
	home := fake.NewHome(t, twoServers)
	long := filepath.Join(home.Dir, strings.Repeat("x", 120))
	unwritable := home.Write("a file", "")
	for _, state := range []string{home.State(), long, unwritable} {
		pid := start(t, openGateway(t, home, state, nil))
		report := Gateways(t.Context(), state)[0]
		if report.PID != os.Getpid() || report.Host != "an editor" || report.Dir != home.Dir {
			t.Errorf("%+v", report)
		}
		if report.Servers[0].PID != pid || report.Servers[1].Status != lazypool.Disconnected {
			t.Errorf("%+v", report.Servers)
		}
		memory := MeasureMemory()
		if memory.Of(pid) == 0 || memory.OfTree(report.PID) < memory.Of(report.PID)+memory.Of(pid) {
			t.Error(memory.Of(pid), memory.OfTree(report.PID))
		}
	}
	if starts := len(home.Journal("start")); starts != 3 {
		t.Errorf("%d starts", starts)
	}
}

func TestRestartReachesEveryGatewayAndObeysTheRules(t *testing.T) {
	home := fake.NewHome(t, twoServers)
	allowed := openGateway(t, home, home.State(), nil)
	denied := openGateway(t, home, home.State(), func(string) bool { return false })
	old := start(t, allowed)
	start(t, denied)

	if reports := Restart(t.Context(), home.State(), "s"); len(reports) != 2 {
		t.Fatalf("%+v", reports)
	}
	if pid := allowed.Server("s").State().PID; pid == 0 || pid == old {
		t.Errorf("process %d, after %d", pid, old)
	}
	fake.Await(t, "only the new process is left", func() bool { return len(home.Running()) == 1 })
}

func TestRestartTakesAnEditOfTheConfig(t *testing.T) {
	home := fake.NewHome(t, twoServers)
	start(t, openGateway(t, home, home.State(), nil))
	home.Configure(`{"servers": {"s": {"command": ["no-such-program"]}}}`)
	state := Restart(t.Context(), home.State(), "s")[0].Servers[0]
	fake.Has(t, state.Cause, "no-such-program")
}

func TestAKilledGatewayLeavesNoGhost(t *testing.T) {
	state := t.TempDir()
	listener, err := socket.Listen(folder(state), "1-killed")
	if err != nil {
		t.Fatal(err)
	}
	_ = listener.Listener.(*net.UnixListener).Close() // as the kernel does, leaving the file
	aWhileAgo := time.Now().Add(-time.Minute)
	_ = os.Chtimes(listener.Path, aWhileAgo, aWhileAgo)
	if reports := Gateways(t.Context(), state); len(reports) > 0 || len(socket.Find(folder(state))) > 0 {
		t.Error(reports, socket.Find(folder(state)))
	}
}

func TestASilentGatewayIsNamed(t *testing.T) {
	state := t.TempDir()
	listener, err := socket.Listen(folder(state), "4242-stopped")
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = listener.Close() }()
	reports := Restart(t.Context(), state, "s")
	if len(reports) != 1 || reports[0].PID != 4242 || !strings.Contains(reports[0].Error, "did not answer") {
		t.Errorf("%+v", reports)
	}
}
