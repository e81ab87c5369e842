package link

import (
	"context"
	"io"
	"net"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/phi/phi/lazypool/rpc"
)

const nullError = `{"jsonrpc":"2.0","id":null,"error":{"code":-32602,"message":"no such shelf"}}`

// A streamRig is a Stream whose server is played by the test.
type streamRig struct {
	t     *testing.T
	peer  *rpc.Peer
	far   net.Conn
	stray chan string
}

func onStream(t *testing.T, name string, test func(streamRig)) {
	t.Run(name, func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) {
			near, far := net.Pipe()
			defer func() { _ = near.Close() }()
			rig := streamRig{t: t, peer: rpc.NewPeer(), far: far, stray: make(chan string, 8)}
			defer rig.peer.Close(io.EOF)
			stream := NewStream(rig.peer, near, time.Minute)
			go func() { _ = stream.Read(near, func(line []byte) { rig.stray <- string(line) }) }()
			test(rig)
		})
	})
}

func (r streamRig) keepReading() {
	go func() { _, _ = io.Copy(io.Discard, r.far) }()
}

// call starts a request, and returns where its result or its error's text will come.
func (r streamRig) call(ctx context.Context, method string) <-chan string {
	outcome := make(chan string, 1)
	go func() {
		result, err := r.peer.Call(ctx, method, nil, nil)
		if err != nil {
			result = []byte(err.Error())
		}
		outcome <- string(result)
	}()
	synctest.Wait()
	return outcome
}

func (r streamRig) say(lines ...string) {
	_, _ = io.WriteString(r.far, strings.Join(lines, "\n")+"\n")
}

func answerTo(id string) string { return `{"jsonrpc":"2.0","id":` + id + `,"result":` + done + `}` }

func TestAnErrorWithANullID(t *testing.T) {
	const refused = "error -32602: no such shelf"
	onStream(t, "ends the only call", func(r streamRig) {
		r.keepReading()
		r.call(r.t.Context(), methodListen)
		outcome := r.call(r.t.Context(), "tools/call")
		r.say(nullError)
		expect(r.t, <-outcome, refused)
	})
	onStream(t, "may lack the id altogether", func(r streamRig) {
		r.keepReading()
		outcome := r.call(r.t.Context(), "tools/call")
		r.say(`{"error":{"message":"only a log line"}}`, strings.Replace(nullError, `"id":null,`, "", 1))
		expect(r.t, <-outcome, refused)
	})
	onStream(t, "is logged if it may answer a notification", func(r streamRig) {
		r.keepReading()
		_ = r.peer.Notify(r.t.Context(), "notifications/initialized", nil)
		outcome := r.call(r.t.Context(), "tools/list")
		r.say(nullError, answerTo("1"))
		expect(r.t, <-outcome, done)
		expect(r.t, <-r.stray, nullError)
	})
	onStream(t, "ends a call once the server is past its notifications", func(r streamRig) {
		r.keepReading()
		_ = r.peer.Notify(r.t.Context(), "notifications/initialized", nil)
		list := r.call(r.t.Context(), "tools/list")
		r.say(answerTo("1"))
		<-list
		outcome := r.call(r.t.Context(), "tools/call")
		r.say(nullError)
		expect(r.t, <-outcome, refused)
	})
	onStream(t, "ends neither of two calls", func(r streamRig) {
		r.keepReading()
		first := r.call(r.t.Context(), "tools/call")
		second := r.call(r.t.Context(), "tools/call")
		r.say(nullError, answerTo("1"), answerTo("2"))
		expect(r.t, <-first+<-second, done+done)
	})
}

func TestUntidyOutput(t *testing.T) {
	onStream(t, "a banner with no line end", func(r streamRig) {
		r.keepReading()
		outcome := r.call(r.t.Context(), "initialize")
		r.say(`Ready {"v":1} ` + answerTo("1"))
		expect(r.t, <-outcome, done)
		expect(r.t, <-r.stray, `Ready {"v":1} `)
	})
	onStream(t, "an answer that is not JSON", func(r streamRig) {
		r.keepReading()
		outcome := r.call(r.t.Context(), "tools/call")
		r.say(`{"jsonrpc": "2.0", "id": 1, "result": {"mean": NaN}}`)
		expect(r.t, strings.HasPrefix(<-outcome, "its answer is not valid JSON"), "true")
	})
	onStream(t, "a batch with the id as a string", func(r streamRig) {
		r.keepReading()
		outcome := r.call(r.t.Context(), "tools/call")
		r.say("[" + answerTo(`"1"`) + "]")
		expect(r.t, <-outcome, done)
	})
}

func TestAServerThatStopsReading(t *testing.T) {
	onStream(t, "holds up no caller, and is dropped", func(r streamRig) {
		ctx, cancel := context.WithTimeout(r.t.Context(), time.Second)
		defer cancel()
		expect(r.t, <-r.call(ctx, "tools/call"), context.DeadlineExceeded.Error())
		<-r.peer.Life().Done()
		expect(r.t, r.peer.Err(), "it stopped reading its input for 1m0s")
	})
}
