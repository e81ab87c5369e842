package gateway_test

import (
	"fmt"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"github.com/phi/phi/gateway"
	"github.com/phi/phi/gateway/worker"
	"github.com/phi/phi/testdata/fake"
)

func TestMain(m *testing.M) {
	worker.Main()
	fake.Intercept()
	goleak.VerifyTestMain(m, // but for the tokenizer's clock, and the sessions that the SDK's server is made to forget
		goleak.IgnoreAnyFunction("github.com/dlclark/regexp2/v2.runClock"),
		goleak.IgnoreAnyFunction("github.com/modelcontextprotocol/go-sdk/internal/jsonrpc2.(*Connection).readIncoming"))
}

const oneServer = `{"servers": {"s": {"command": [FAKE]}}}`

var has = fake.Has

// A rig is a gateway with a home folder of its own.
type rig struct {
	*gateway.Gateway
	fake.Home
	t testing.TB
}

func start(t testing.TB, config string, opts ...gateway.Options) rig {
	t.Helper()
	return startIn(t, fake.NewHome(t, config), opts...)
}

func startIn(t testing.TB, home fake.Home, opts ...gateway.Options) rig {
	t.Helper()
	o := append(opts, gateway.Options{})[0]
	o.Home = home.State()
	if o.Dir == "" {
		o.Dir = home.Dir
	}
	g, err := gateway.New(o)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = g.Close()
		if len(home.Running()) > 0 && o.Executable == "" {
			t.Error("left running:", home.Running())
		}
	})
	return rig{g, home, t}
}

func envelope(name, args string) string {
	server, tool, _ := strings.Cut(name, "/")
	return fmt.Sprintf(`{"server": %q, "tool": %q, "args": %s}`, server, tool, args)
}

// ok runs a tool that must succeed, and returns its text.
func (r rig) ok(tool, arguments string) string {
	r.t.Helper()
	return r.run(tool, arguments, false)
}

// refused runs a tool that must fail, and returns its text.
func (r rig) refused(tool, arguments string) string {
	r.t.Helper()
	return r.run(tool, arguments, true)
}

func (r rig) run(tool, arguments string, fails bool) string {
	r.t.Helper()
	result := r.Call(r.t.Context(), tool, []byte(arguments))
	if result.IsError != fails {
		r.t.Errorf("%s %.200s: isError is %v: %.2000s", tool, arguments, result.IsError, result.Text())
	}
	return result.Text()
}

// call is ok for an mcp_call to "server/tool", as fails is refused.
func (r rig) call(name, args string) string {
	r.t.Helper()
	return r.ok("mcp_call", envelope(name, args))
}

func (r rig) fails(name, args string) string {
	r.t.Helper()
	return r.refused("mcp_call", envelope(name, args))
}

func (r rig) starts(want int) {
	r.t.Helper()
	if got := len(r.Journal("start")); got != want {
		r.t.Errorf("%d processes were started, want %d", got, want)
	}
}

func equal[T comparable](t testing.TB, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got  %.600s\nwant %.600s", fmt.Sprint(got), fmt.Sprint(want))
	}
}

func servers(n int, entry string) string {
	entries := make([]string, n)
	for i := range entries {
		entries[i] = fmt.Sprintf(`"s%d": %s`, i, strings.ReplaceAll(entry, "#", fmt.Sprint(i)))
	}
	return `{"servers": {` + strings.Join(entries, ",") + `}}`
}
