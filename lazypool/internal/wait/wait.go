// Package wait has the pauses that end early when there is nothing left to wait for.
package wait

import (
	"context"
	"time"
)

// Sleep reports whether d passed before ctx ended.
func Sleep(ctx context.Context, d time.Duration) bool { return !For(ctx.Done(), d) }

// For reports whether done was closed within limit.
func For(done <-chan struct{}, limit time.Duration) bool {
	select {
	case <-done:
		return true
	case <-time.After(limit):
		return false
	}
}
