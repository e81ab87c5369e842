package lazypool

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/phi/phi/catalog/config"
)

var (
	plainEntry  = config.Entry{}
	idlesAtOnce = config.Entry{IdleTimeoutMs: new(config.Amount(1000))}
)

func TestStarting(t *testing.T) {
	withMemoryServer(t, "a failure is retried, and then remembered", plainEntry, func(t *testing.T, s *memoryServer) {
		s.startError = errors.New("it exited")
		s.request(t, "work", 3500*time.Millisecond, "it exited")
		s.after(t, 29*time.Second, "failed, dials [0s 500ms 1.5s 3.5s], 0 lists, 0 stops")
		s.request(t, "work", 0, "it exited")
		s.startError = nil
		time.Sleep(time.Second)
		s.request(t, "work", 0, noError)
	})
	withMemoryServer(t, "a hopeless one is not retried", plainEntry, func(t *testing.T, s *memoryServer) {
		s.startError = &spawnError{errors.New("not executable")}
		s.request(t, "work", 0, "not executable")
	})
	withMemoryServer(t, "a slow start goes on", plainEntry, func(t *testing.T, s *memoryServer) {
		s.startTakes = 55 * time.Second
		s.request(t, "work", 45*time.Second, "still starting")
		s.request(t, "work", 10*time.Second, noError)
		s.after(t, 0, "connected, dials [0s], 1 lists, 0 stops")
	})
	withMemoryServer(t, "Warm does not wait for it", plainEntry, func(t *testing.T, s *memoryServer) {
		s.startTakes = 3 * time.Second
		s.Warm(nil)
		if !s.State().Starting {
			t.Error(s.State())
		}
		time.Sleep(time.Second)
		s.request(t, "work", 2*time.Second, noError)
	})
	withMemoryServer(t, "an edited entry waits for its old process", plainEntry, func(t *testing.T, s *memoryServer) {
		s.stopTakes = time.Second
		s.request(t, "work", 0, noError)
		s.configure(s.pool, config.Entry{Command: config.Words{"edited"}})
		if reply := s.request(t, "work", time.Second, noError); !reply.Reset || s.State().Calls != 2 {
			t.Error(reply, s.State())
		}
	})
}

func TestIdling(t *testing.T) {
	withMemoryServer(t, "a server stops only until it is called", plainEntry, func(t *testing.T, s *memoryServer) {
		_, _ = s.Listing(t.Context(), nil)
		s.after(t, 9*time.Minute, "connected, dials [0s], 1 lists, 0 stops")
		s.after(t, time.Minute, "disconnected, dials [0s], 1 lists, 1 stops")
		s.request(t, "work", 0, noError)
		s.after(t, 1000*time.Hour, "connected, dials [0s 10m0s], 2 lists, 1 stops")
	})
	withMemoryServer(t, "a warmed server stops", plainEntry, func(t *testing.T, s *memoryServer) {
		s.Warm(nil)
		s.after(t, 9*time.Minute, "connected, dials [0s], 1 lists, 0 stops")
		s.after(t, time.Minute, "disconnected, dials [0s], 1 lists, 1 stops")
	})
	withMemoryServer(t, "each call starts the clock anew", idlesAtOnce, func(t *testing.T, s *memoryServer) {
		for range 5 {
			s.request(t, "work", 0, noError)
			s.after(t, 900*time.Millisecond, "connected, dials [0s], 1 lists, 0 stops")
		}
		s.after(t, 100*time.Millisecond, "disconnected, dials [0s], 1 lists, 1 stops")
	})
	withMemoryServer(t, "no clock runs while a person is asked", idlesAtOnce, func(t *testing.T, s *memoryServer) {
		s.request(t, "ask", 10*time.Minute, noError)
		s.request(t, "hang", time.Minute, "timed out after 1m0s")
		s.after(t, time.Second, "disconnected, dials [0s], 1 lists, 1 stops")
	})
}

func TestLists(t *testing.T) {
	withMemoryServer(t, "one lasts as long as the server says", plainEntry, func(t *testing.T, s *memoryServer) {
		s.ttlMs = "5000"
		for range 4 {
			_, _ = s.Listing(t.Context(), nil)
			time.Sleep(2 * time.Second)
		}
		s.after(t, 0, "connected, dials [0s], 2 lists, 0 stops")
	})
	withMemoryServer(t, "one that cannot be stored is still known", plainEntry, func(t *testing.T, s *memoryServer) {
		inTheWay := filepath.Join(s.pool.opts.Home, "catalog")
		_ = os.WriteFile(inTheWay, nil, 0o600)
		_ = s.Index(t.Context(), nil)
		s.after(t, 0, "disconnected, dials [0s], 1 lists, 1 stops")
		if s.Known() == nil || !strings.Contains(s.State().StoreError, inTheWay) {
			t.Error(s.Known(), s.State())
		}
	})
}

func TestRestart(t *testing.T) {
	withMemoryServer(t, "starts nothing that never ran", plainEntry, func(t *testing.T, s *memoryServer) {
		s.Restart(t.Context())
		s.after(t, time.Hour, "disconnected, dials [], 0 lists, 0 stops")
	})
	withMemoryServer(t, "lets a call finish first", plainEntry, func(t *testing.T, s *memoryServer) {
		go s.request(t, "slow", 20*time.Second, noError)
		synctest.Wait()
		if finishing := s.Restart(t.Context()); finishing != 1 {
			t.Error(finishing)
		}
		if finishing := s.Restart(t.Context()); finishing != 1 || s.State().InFlight != 1 {
			t.Error("the old run is lost from view:", finishing, s.State())
		}
		s.after(t, 19*time.Second, "disconnected, dials [0s], 1 lists, 0 stops")
		s.after(t, time.Second, "connected, dials [0s 20s], 2 lists, 1 stops")
		if reply := s.request(t, "work", 0, noError); !reply.Reset {
			t.Error("the new run's first answer does not say that state was lost")
		}
	})
	withMemoryServer(t, "clears a failure", plainEntry, func(t *testing.T, s *memoryServer) {
		s.startError = &spawnError{errors.New("not executable")}
		s.request(t, "work", 0, "not executable")
		s.startError = nil
		s.Restart(t.Context())
		s.after(t, 0, "connected, dials [0s 0s], 1 lists, 0 stops")
	})
}

func TestState(t *testing.T) {
	withMemoryServer(t, "counts calls and keeps the last error", plainEntry, func(t *testing.T, s *memoryServer) {
		s.request(t, "unknown", 0, "no such method")
		s.request(t, "work", 0, noError)
		go s.request(t, "slow", 20*time.Second, noError)
		synctest.Wait()
		state := s.pool.States()[0]
		if state.Status != Connected || state.Calls != 3 || state.InFlight != 1 || state.LastError != "no such method" {
			t.Errorf("%+v", state)
		}
		time.Sleep(time.Minute)
	})
}
