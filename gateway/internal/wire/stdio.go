package wire

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"sync"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/phi/phi/lazypool/rpc"
)

const (
	// eofGrace lets quick requests be answered after the input has ended, as in a shell's pipe.
	eofGrace = 700 * time.Millisecond
	// cancelGrace lets the requests that are then cancelled tell their servers.
	cancelGrace = 250 * time.Millisecond
)

// Stdio serves one host until in ends or ctx does.
func (s *Server) Stdio(ctx context.Context, in io.Reader, out io.Writer) error {
	stop := s.start()
	defer stop()
	in, release := pollable(in)
	defer release()
	writer := &lineWriter{out: out}
	c := s.newConn(writer.send)

	// Neither goroutine is waited for, since either may be stuck on the host.
	go c.announce(s.life, s.lists.current(), c.legacyInterest, nil)
	inputEnded := make(chan error, 1)
	go func() { inputEnded <- c.readLines(in) }()

	var err error
	select {
	case err = <-inputEnded:
		s.beginDrain()
		c.peer.Drain(eofGrace)
	case <-ctx.Done():
	}
	c.peer.Close(errHostGone)
	c.peer.Drain(cancelGrace)
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

// A lineWriter writes whole messages, one at a time.
type lineWriter struct {
	mu  sync.Mutex // guards out
	out io.Writer
}

func (w *lineWriter) send(_ context.Context, m rpc.Message) error {
	line, err := m.Encode()
	if err != nil {
		return err
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	_, err = w.out.Write(line)
	return err
}

func (c *conn) readLines(in io.Reader) error {
	lines := rpc.NewLines(in)
	for c.peer.Err() == nil {
		line, err := lines.Next()
		switch {
		case errors.Is(err, rpc.ErrTooLarge):
			c.refuseOversized(line)
		case err != nil:
			return err
		case len(bytes.TrimSpace(line)) > 0:
			c.receiveLine(line)
		}
	}
	return nil
}

func (c *conn) receiveLine(line []byte) {
	m, refusal := decode(line)
	if refusal != nil {
		c.refuse(nullID, refusal)
		return
	}
	c.peer.Receive(context.Background(), m)
}

func (c *conn) refuse(id json.RawMessage, refusal *rpc.Error) {
	_ = c.peer.Send(context.Background(), rpc.Reply(id, nil, refusal))
}

// refuseOversized fails the request, or the question, that an oversized line belongs to.
func (c *conn) refuseOversized(start []byte) {
	id, isAnswer := peekID(start)
	if isAnswer {
		c.peer.Fail(id, rpc.ErrTooLarge)
		return
	}
	c.refuse(id, &rpc.Error{Code: mcp.INVALID_REQUEST, Message: rpc.ErrTooLarge.Error()})
}

// peekID reads the members at the start of a message that is cut off.
func peekID(start []byte) (id json.RawMessage, isAnswer bool) {
	id = nullID
	in := json.NewDecoder(bytes.NewReader(start))
	_, err := in.Token() // the opening brace
	for err == nil {
		name, _ := in.Token()
		if name == "result" {
			isAnswer = true
		}
		var value json.RawMessage
		err = in.Decode(&value)
		if err == nil && name == "id" {
			id = value
		}
	}
	return id, isAnswer
}
