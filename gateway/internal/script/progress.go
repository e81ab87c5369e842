package script

import "fmt"

// progress counts finished calls. MCP wants every report higher than the last,
// so a running call's own progress adds a fraction that never reaches the next whole.
type progress struct {
	send     func(progress float64, message string)
	finished int
	ticks    int // since the last call finished
}

func (p *progress) finish(call *Call, made int) {
	p.finished++
	p.ticks = 0
	if p.send != nil {
		p.send(float64(p.finished), fmt.Sprintf("%d of %d calls done: %s", p.finished, made, call.name()))
	}
}

func (p *progress) tick() {
	p.ticks++
	if p.send != nil {
		p.send(float64(p.finished)+float64(p.ticks)/float64(p.ticks+1), "")
	}
}
