package session

import (
	"context"
	"errors"
	"io"
	"testing"
	"time"

	"github.com/phi/phi/catalog/rawjson"
	"github.com/phi/phi/lazypool/internal/wait"
)

const modernHello = `{"supportedVersions":["2099-01-01","2026-07-28"]}`

// takesOnly is a server that refuses every version but one.
func takesOnly(version, refusalData string) handler {
	return func(ctx context.Context, nth int, params rawjson.Object) (string, error) {
		if params.Text("protocolVersion") != version {
			return refuses(-32602, refusalData)(ctx, nth, params)
		}
		return `{"protocolVersion":"` + version + `"}`, nil
	}
}

func startsSlowly(then handler) handler {
	return func(ctx context.Context, nth int, params rawjson.Object) (string, error) {
		wait.Sleep(ctx, 5*time.Second)
		return then(ctx, nth, params)
	}
}

func TestTheHandshakeFindsAVersion(t *testing.T) {
	for name, c := range map[string]struct {
		discover, initialize handler
		version              string
		initializes          int
	}{
		"modern":                           {discover: answers(modernHello), version: "2026-07-28"},
		"modern, with no list of versions": {discover: answers(`{"resultType":"complete"}`), version: "2026-07-28"},
		"modern, and slow to start": {
			discover: inTurn(startsSlowly(answers(modernHello)), answers(modernHello)),
			version:  "2026-07-28", initializes: 4,
		},
		"the probe names only legacy versions": {
			discover: refuses(-32022, `{"supported":["2025-11-25"]}`), initialize: answers(`{}`),
			version: "2025-11-25", initializes: 1,
		},
		"every request gets an empty result": {
			discover: answers(`{}`), initialize: answers(`{}`), version: "2025-11-25", initializes: 1,
		},
		"silent on the probe": {discover: hangs, initialize: answers(`{}`), version: "2025-11-25", initializes: 1},
		"every field has the wrong type": {
			initialize: answers(`{"protocolVersion":1,"capabilities":[],"serverInfo":"x","instructions":{}}`),
			version:    "2025-11-25", initializes: 1,
		},
		"an unknown version": {
			initialize: answers(`{"protocolVersion":"2024-10-07"}`), version: "2024-10-07", initializes: 1,
		},
		"a version that is no date": {
			initialize: answers(`{"protocolVersion":"3.0"}`), version: "2025-11-25", initializes: 1,
		},
		"a refusal that names a version": {
			initialize: takesOnly("2025-03-26", `{"supported":["2025-03-26"]}`), version: "2025-03-26", initializes: 2,
		},
		"a refusal that names an unknown one": {
			initialize: takesOnly("2024-10-07", `{"supported":["2024-10-07"]}`), version: "2024-10-07", initializes: 2,
		},
		"a refusal that names none": {initialize: takesOnly("2024-11-05", ""), version: "2024-11-05", initializes: 4},
	} {
		withRig(t, name, func(r *rig) {
			r.handlers[methodDiscover] = c.discover
			r.handlers["initialize"] = c.initialize
			legacy, err := r.open()
			initializes := len(r.got("initialize"))
			if err != nil || r.version != c.version || legacy == r.Modern() || initializes != c.initializes {
				r.t.Errorf("%q after %d initializes, legacy: %v, %v", r.version, initializes, legacy, err)
			}
		})
	}
}

func TestAServerThatWasLegacyMayHaveMovedOn(t *testing.T) {
	withRig(t, "it is probed after a refusal", func(r *rig) {
		r.handlers["initialize"] = refuses(-32022, `{"supported":["2026-07-28"]}`)
		r.handlers[methodDiscover] = answers(modernHello)
		legacy, err := r.Open(r.t.Context(), Greeting{Legacy: true, Caller: Anyone})
		if err != nil || legacy || !r.Modern() {
			r.t.Error(legacy, err)
		}
	})
}

func TestAFailedHandshake(t *testing.T) {
	expectProbeError := func(r *rig, after string) {
		r.t.Helper()
		_, err := r.open()
		if _, ok := errors.AsType[*ProbeError](err); !ok {
			r.t.Error(err)
		}
		expect(r.t, r.elapsed(), after)
	}
	withRig(t, "silence may be a slow start, and gets the whole time", func(r *rig) {
		r.handlers[methodDiscover] = hangs
		r.handlers["initialize"] = hangs
		expectProbeError(r, "1m0s")
	})
	withRig(t, "silence after an answer does not", func(r *rig) {
		r.handlers["initialize"] = hangs
		expectProbeError(r, "10s")
	})
	withRig(t, "nor does silence once the program reads its input", func(r *rig) {
		r.handlers[methodDiscover] = hangs
		r.handlers["initialize"] = hangs
		r.hasRead = func() bool { return r.elapsed() >= 30*time.Second }
		expectProbeError(r, "40s")
	})
	withRig(t, "a refusal of everything is blamed on the probe", func(r *rig) { expectProbeError(r, "0s") })
	withRig(t, "an exit is blamed on the probe", func(r *rig) {
		r.handlers[methodDiscover] = func(ctx context.Context, nth int, params rawjson.Object) (string, error) {
			r.Peer.Close(io.EOF)
			return hangs(ctx, nth, params)
		}
		expectProbeError(r, "0s")
	})
	withRig(t, "the first refusal is the one reported", func(r *rig) {
		r.handlers["initialize"] = inTurn(refuses(1, ""), refuses(2, ""))
		_, err := r.open()
		expect(r.t, err, "error 1: no")
	})
}
