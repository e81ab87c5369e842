package lazypool

import (
	"context"
	"errors"

	"github.com/phi/phi/lazypool/internal/link"
	"github.com/phi/phi/lazypool/internal/process"
	"github.com/phi/phi/lazypool/rpc"
)

// dialInProcess connects to a server in phi's own process.
func dialInProcess(ctx context.Context, a *attempt, dial Dialer) (hangUp func(), err error) {
	conn, err := dial(ctx)
	if err != nil {
		return nil, err
	}
	peer := a.session.Peer
	stream := link.NewStream(peer, conn, a.entry.RequestTimeout)
	done := process.Concurrently(func() {
		err := stream.Read(conn, a.log.Stray)
		if !errors.Is(err, rpc.ErrTooLarge) {
			err = errors.New("it closed the connection")
		}
		peer.Close(err)
	})
	return func() {
		_ = conn.Close()
		<-done
		stream.Wait()
	}, nil
}
