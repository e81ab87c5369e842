package terminal

import (
	"fmt"
	"sync"
	"time"
)

const (
	spinnerFrames   = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"
	spinnerInterval = 100 * time.Millisecond
	clearLine       = "\r\x1b[K"
)

// Spin shows what is under way, on a terminal, until stop is called.
func (o *Output) Spin(status func() string) (stop func()) {
	if !o.colour {
		return func() {}
	}
	done := make(chan struct{})
	var spinner sync.WaitGroup
	spinner.Go(func() { o.spinUntil(done, status) })
	return sync.OnceFunc(func() {
		close(done)
		spinner.Wait()
	})
}

func (o *Output) spinUntil(done <-chan struct{}, status func() string) {
	frames := []rune(spinnerFrames)
	tick := time.Tick(spinnerInterval)
	for drawn := 0; ; drawn++ {
		select {
		case <-tick:
			// A line that wrapped could not be drawn over.
			text, _ := cut(Plain.Cell(status()).printable(), max(20, o.Width()-4))
			o.write(fmt.Sprintf("%s%c %s", clearLine, frames[drawn%len(frames)], text))
		case <-done:
			if drawn > 0 {
				o.write(clearLine)
			}
			return
		}
	}
}
