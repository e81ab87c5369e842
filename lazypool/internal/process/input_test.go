//go:build linux || darwin

package process

import (
	"os"
	"testing"
)

func TestInputKnowsWhenAnyOfItWasRead(t *testing.T) {
	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer closeAll(reader, writer)
	in := &Input{File: writer}
	if in.WasRead() {
		t.Error("nothing was written")
	}
	_, _ = in.Write([]byte("one\ntwo\n"))
	if in.WasRead() {
		t.Error("nothing was read")
	}
	_, _ = reader.Read(make([]byte, len("one\n")))
	if !in.WasRead() {
		t.Error("the first line was read")
	}
}
