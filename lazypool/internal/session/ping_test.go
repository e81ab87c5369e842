package session

import (
	"errors"
	"testing"
)

func TestAServerThatKeepsTimingOut(t *testing.T) {
	for name, c := range map[string]struct {
		calls, ping handler
		want        error
	}{
		"and answers no ping is dropped":      {calls: hangs, ping: hangs, want: errHung},
		"and answers a ping is kept":          {calls: hangs, ping: answers("{}")},
		"and refuses a ping is kept":          {calls: hangs, ping: refuses(-32601, "")},
		"but not twice in a row is not tried": {calls: inTurn(hangs, answers(done), hangs), ping: hangs},
	} {
		withRig(t, name, func(r *rig) {
			r.handlers["tools/call"] = c.calls
			r.handlers["ping"] = c.ping
			r.openLegacy(`{}`)
			expect(r.t, r.call(nil), "timed out after 1m0s")
			expect(r.t, r.Peer.Err(), "<nil>")
			r.call(nil)
			r.call(nil)
			if err := r.Peer.Err(); !errors.Is(err, c.want) {
				r.t.Error(err)
			}
		})
	}
	withRig(t, "is probed in a version that has no ping", func(r *rig) {
		r.handlers["tools/call"] = hangs
		r.handlers[methodDiscover] = inTurn(answers(modernHello), hangs)
		r.mustOpen()
		r.call(nil)
		r.call(nil)
		expect(r.t, r.Peer.Err(), errHung.Error())
	})
}
