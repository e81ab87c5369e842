package link

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync/atomic"
	"time"

	"github.com/phi/phi/lazypool/rpc"
)

// A Stream sends lines to a reader that may stop reading. With mcp-go's
// transport such a reader blocks every caller for good.
type Stream struct {
	peer  *rpc.Peer
	out   io.Writer
	stall time.Duration
	turn  chan struct{} // held while a line is partly written
	heard atomic.Bool   // the other end has spoken since this was last cleared
}

// NewStream becomes the peer's way out. If the other end neither reads nor
// speaks for stall (0 for no limit) while a line waits, the peer is closed.
func NewStream(peer *rpc.Peer, out io.Writer, stall time.Duration) *Stream {
	s := &Stream{peer: peer, out: out, stall: stall, turn: make(chan struct{}, 1)}
	peer.Send = s.send
	return s
}

func (s *Stream) send(ctx context.Context, m rpc.Message) error {
	line, err := m.Encode()
	if err != nil {
		return err
	}
	select {
	case s.turn <- struct{}{}:
	default:
		select {
		case s.turn <- struct{}{}:
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-s.peer.Life().Done():
			return rpc.Unsent(s.peer.Err())
		}
	}
	if s.setDeadline(time.Now().Add(20 * time.Millisecond)) { // Windows pipes have no deadlines
		n, err := s.out.Write(line)
		if !errors.Is(err, os.ErrDeadlineExceeded) {
			<-s.turn
			if err != nil {
				return rpc.Unsent(errors.New("it closed its input"))
			}
			return nil
		}
		line = line[n:]
	}
	// Half a line cannot be taken back, so the rest follows while the caller
	// is free to give up.
	go func() {
		s.finish(line)
		<-s.turn
	}()
	return nil
}

func (s *Stream) finish(line []byte) {
	for {
		var deadline time.Time
		if s.stall > 0 {
			deadline = time.Now().Add(s.stall)
		}
		s.heard.Store(false)
		s.setDeadline(deadline)
		n, err := s.out.Write(line)
		if !errors.Is(err, os.ErrDeadlineExceeded) {
			return // the reading side reports a closed pipe, with the exit status
		}
		if line = line[n:]; n == 0 && !s.heard.Load() {
			s.peer.Close(fmt.Errorf("it stopped reading its input for %s", s.stall))
			return
		}
	}
}

// Read feeds the peer until in ends, passing lines that are no messages to
// stray. It returns rpc.ErrTooLarge at an oversized line: whose answer that
// was is unknown, so the conversation cannot go on.
func (s *Stream) Read(in io.Reader, stray func([]byte)) error {
	lines := rpc.NewLines(in)
	for {
		line, err := lines.Next()
		if err != nil {
			return err
		}
		s.heard.Store(true)
		if ok, _ := deliver(context.Background(), s.peer, line, nil); !ok {
			stray(s.rescue(line))
		}
	}
}

// rescue delivers a message that follows a banner with no line end, and
// returns the banner.
func (s *Stream) rescue(line []byte) []byte {
	for at, tries := 0, 0; tries < 8; tries++ {
		next := bytes.Index(line[min(at+1, len(line)):], []byte(`{"`))
		if next < 0 {
			break
		}
		at += 1 + next
		if !bytes.Contains(line[at:], []byte(`"jsonrpc"`)) {
			break
		}
		// A server that logs "sent: {…}" must not be taken at its word twice;
		// the peer drops a second answer, but would serve a second request.
		if m, err := rpc.Parse(line[at:]); err == nil && m.Method == "" {
			s.peer.Receive(context.Background(), m)
			return line[:at]
		}
	}
	return line
}

// Wait returns once no write is under way. Close the writer first.
func (s *Stream) Wait() {
	s.turn <- struct{}{}
	<-s.turn
}

func (s *Stream) setDeadline(deadline time.Time) bool {
	out, ok := s.out.(interface{ SetWriteDeadline(time.Time) error })
	return ok && out.SetWriteDeadline(deadline) == nil
}
