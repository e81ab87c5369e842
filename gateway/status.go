package gateway

import (
	"os"
	"path/filepath"
	"sync"

	"github.com/phi/phi/catalog/policy"
	"github.com/phi/phi/lazypool/control"
)

// A statusChannel is the way by which `phi mcp status` and `restart` reach a gateway.
type statusChannel struct {
	once    sync.Once
	channel *control.Channel // nil until it is opened, and if it never is
}

// showInStatus opens the channel. Only a gateway that serves a model does so,
// since a one-off command ends before anyone could ask.
func (c *core) showInStatus() {
	c.status.once.Do(func() {
		if c.off || c.temporary {
			return
		}
		c.status.channel = control.Listen(control.Gateway{
			Home:     c.source.Home,
			Dir:      c.source.Dir,
			Pool:     c.pool,
			Reload:   func() { c.currentConfig() },
			MayStart: c.mayStart,
		})
		if c.serving.Load() == 0 { // the program that embeds phi is the host
			c.status.channel.SetHost(filepath.Base(os.Args[0]))
		}
	})
}

func (c *core) nameHost(name string) {
	c.showInStatus()
	if c.status.channel != nil {
		c.status.channel.SetHost(name)
	}
}

func (c *core) mayStart(server string) bool {
	now := c.currentConfig()
	entry := now.Server(server)
	return entry != nil && !policy.New(now, policy.Limits{}).Start(entry).Denied()
}

func (s *statusChannel) close() {
	s.once.Do(func() {}) // a late call must not open it
	if s.channel != nil {
		s.channel.Close()
	}
}
