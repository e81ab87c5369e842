package link

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"

	"github.com/phi/phi/lazypool/rpc"
)

// SSE is the HTTP+SSE transport of protocol version 2024-11-05. mcp-go's
// leaves a server's requests unanswered, even a ping.
type SSE struct {
	peer       *rpc.Peer
	endpoint   Endpoint
	expiry     expiry
	unanswered unanswered
	end        context.CancelFunc
	done       chan struct{} // closed when the stream has been read to its end

	ready  chan struct{} // closed once postTo is set
	postTo *url.URL
}

// DialSSE opens the server's event stream, and becomes the peer's way out. The
// peer is closed if the stream drops. ctx covers only the dialing.
func DialSSE(ctx context.Context, peer *rpc.Peer, endpoint Endpoint) (*SSE, error) {
	life, end := context.WithCancel(context.Background())
	defer context.AfterFunc(ctx, end)()
	resp, err := endpoint.get(life, http.Header{"Accept": {"text/event-stream"}}) //nolint:bodyclose // read closes it
	if err != nil {
		end()
		return nil, err
	}
	s := &SSE{
		peer:     peer,
		endpoint: endpoint,
		expiry:   expiry{peer: peer, endpoint: endpoint},
		end:      end,
		done:     make(chan struct{}),
		ready:    make(chan struct{}),
	}
	peer.Send = s.send
	go s.read(resp)
	select {
	case <-s.ready:
		return s, nil
	case <-peer.Life().Done():
		s.Close()
		return nil, peer.Err()
	}
}

func (s *SSE) read(resp *http.Response) {
	defer close(s.done)
	defer resp.Body.Close()
	err := new(eventStream).read(resp.Body, s.handle)
	if s.postTo == nil && !isLabelledEventStream(resp) {
		s.peer.Close(notMCP(resp))
		return
	}
	s.peer.Close(fmt.Errorf("its event stream dropped (%w)", err))
}

func (s *SSE) handle(e event) (more bool) {
	switch {
	case s.postTo == nil && e.name == "endpoint":
		return s.setPostAddress(string(e.data))
	case s.postTo != nil && e.isMessage():
		s.unanswered.received(s.peer, deliver(context.Background(), s.peer, e.data))
	}
	return true
}

func (s *SSE) setPostAddress(address string) bool {
	given, err := s.endpoint.URL.Parse(address)
	if err == nil {
		s.postTo, _ = s.endpoint.ownAddress(given)
	}
	if s.postTo == nil {
		s.peer.Close(fmt.Errorf("it asks for messages at another origin, %w", ErrForeign))
		return false
	}
	close(s.ready)
	return true
}

func (s *SSE) send(ctx context.Context, m rpc.Message) error {
	if err := s.expiry.admit(m); err != nil {
		return err
	}
	s.unanswered.sent(ctx, m)
	resp, err := s.endpoint.post(ctx, s.postTo, nil, m)
	if err == nil {
		_, _ = io.CopyN(io.Discard, resp.Body, 4096) // a drained connection can be used again
		_ = resp.Body.Close()
	}
	return s.expiry.judge(ctx, m, err)
}

// Close drops the event stream, which ends the session.
func (s *SSE) Close() {
	s.end()
	<-s.done
}
