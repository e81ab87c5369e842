package cli

import (
	"github.com/phi/phi/catalog/config"
	"github.com/phi/phi/lazypool"
)

// A serverSet is the configured servers, for commands that look after them and call no tool.
type serverSet struct {
	config *config.Config
	pool   *lazypool.Pool
}

// openServers starts nothing. What is started later is stopped when the command ends.
func (s *session) openServers(c *config.Config) *serverSet {
	pool := lazypool.New(lazypool.Options{Home: s.source.Home, Executable: executable(), Impatient: true})
	pool.Configure(c.Servers)
	s.closers = append(s.closers, pool.Close)
	return &serverSet{config: c, pool: pool}
}
