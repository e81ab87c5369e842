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

const (
	// quickWrite is how long a caller waits for its own line to be written.
	quickWrite = 20 * time.Millisecond
	// maxRescueTries bounds the places in a stray line at which a message is looked for.
	maxRescueTries = 8
)

// A Stream carries one message a line, to a reader that may stop reading.
// With mcp-go's transport such a reader blocks a caller past its deadline, and
// a banner with no line end swallows the answer after it.
type Stream struct {
	peer       *rpc.Peer
	out        io.Writer
	stall      time.Duration
	turn       chan struct{} // held while a line is partly written
	heard      atomic.Bool   // the other end has spoken since this was last cleared
	unanswered unanswered
}

// NewStream becomes the peer's way out. If out has write deadlines, and the
// other end neither reads nor speaks for stall while a line waits, the peer is
// closed. A stall of 0 means no limit.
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
	if err := s.takeTurn(ctx); err != nil {
		return err
	}
	s.unanswered.sent(ctx, m)
	rest, err := s.writeQuickly(line)
	if len(rest) == 0 {
		<-s.turn
		return err
	}
	// Half a line cannot be taken back, so the rest follows while the caller
	// is free to give up.
	go func() {
		s.writeSlowly(rest)
		<-s.turn
	}()
	return nil
}

func (s *Stream) takeTurn(ctx context.Context) error {
	select {
	case s.turn <- struct{}{}: // a free turn wins, so that a cancellation gets out after Close
		return nil
	default:
	}
	select {
	case s.turn <- struct{}{}:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-s.peer.Life().Done():
		return rpc.Unsent(s.peer.Err())
	}
}

// writeQuickly writes what the other end takes at once, and returns the rest.
func (s *Stream) writeQuickly(line []byte) (rest []byte, err error) {
	if !s.setDeadline(time.Now().Add(quickWrite)) {
		return line, nil
	}
	n, err := s.out.Write(line)
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return line[n:], nil
	}
	if err != nil {
		return nil, rpc.Unsent(errors.New("it closed its input"))
	}
	return nil, nil
}

func (s *Stream) writeSlowly(line []byte) {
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
		if n == 0 && !s.heard.Load() {
			s.peer.Close(fmt.Errorf("it stopped reading its input for %s", s.stall))
			return
		}
		line = line[n:]
	}
}

// setDeadline reports false for a writer that has none, such as a Windows pipe.
func (s *Stream) setDeadline(deadline time.Time) bool {
	out, ok := s.out.(interface{ SetWriteDeadline(time.Time) error })
	return ok && out.SetWriteDeadline(deadline) == nil
}

// Read feeds the peer until in ends, and passes to stray what the peer has no
// use for. It returns rpc.ErrTooLarge at an oversized line: whose answer that
// was is unknown, so the conversation cannot go on.
func (s *Stream) Read(in io.Reader, stray func([]byte)) error {
	lines := rpc.NewLines(in)
	for {
		line, err := lines.Next()
		if err != nil {
			return err
		}
		s.heard.Store(true)
		d := deliver(context.Background(), s.peer, line)
		if s.unanswered.received(s.peer, d) {
			stray(line)
		} else if d.malformed {
			stray(s.rescue(line))
		}
	}
}

// rescue delivers an answer that follows a banner with no line end, and
// returns the banner.
func (s *Stream) rescue(line []byte) []byte {
	start := 0
	for range maxRescueTries {
		from := min(start+1, len(line))
		offset := bytes.Index(line[from:], []byte(`{"`))
		if offset < 0 {
			break
		}
		start = from + offset
		candidate := line[start:]
		if !bytes.Contains(candidate, []byte(`"jsonrpc"`)) {
			break
		}
		// Only answers are rescued. A server may log "sent: {…}", and the peer
		// drops a second answer but would serve a second request.
		if m, err := rpc.Parse(candidate); err == nil && m.Method == "" {
			s.unanswered.received(s.peer, deliver(context.Background(), s.peer, candidate))
			return line[:start]
		}
	}
	return line
}

// Wait returns once no write is under way. Close the writer first.
func (s *Stream) Wait() {
	s.turn <- struct{}{}
	<-s.turn
}
