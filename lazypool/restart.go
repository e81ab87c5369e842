package lazypool

import (
	"cmp"
	"context"
)

// Stop ends the server's run once its calls in flight are done, and forgets a
// failure and its cookies, so that the next touch starts it afresh. It returns
// how many calls the old run still has to finish.
func (s *Server) Stop() (finishing int) {
	s.pool.mu.Lock()
	defer s.pool.mu.Unlock()
	if old := s.retireRun("it was restarted"); old != nil {
		return old.inFlight
	}
	return 0
}

// Restart is Stop, and then starts the server again if this pool has ever done
// so. It waits for that start, whose outcome is in the server's State, unless
// calls in flight have to finish first.
func (s *Server) Restart(ctx context.Context) (finishing int) {
	s.pool.mu.Lock()
	// The background phi has retired a shared server's run already.
	old := cmp.Or(s.retireRun("it was restarted"), s.finishingRun())
	owner := s.owner
	wanted := s.everStarted && s.pool.life.Err() == nil
	if old != nil && old.inFlight > 0 && wanted {
		finishing = old.inFlight
		s.pool.running.Go(func() {
			<-old.gone // it may hold a port or a lock
			s.Warm(owner)
		})
	}
	s.pool.mu.Unlock()

	if wanted && finishing == 0 {
		if l, err := s.acquire(ctx, owner, toList); err == nil {
			l.release()
		}
	}
	return finishing
}

// retireRun returns the run that it has retired, or nil if there was none. It needs pool.mu.
func (s *Server) retireRun(why string) *run {
	s.failure = nil
	s.cookies = nil
	old := s.run
	if old != nil {
		old.retire(why)
	}
	return old
}
