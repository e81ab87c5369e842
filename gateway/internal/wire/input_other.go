//go:build !unix

package wire

import "io"

// pollable returns in itself, since only Unix can poll an inherited pipe.
func pollable(in io.Reader) (_ io.Reader, release func()) {
	return in, func() {}
}
