package cli

import (
	"github.com/phi/phi/catalog"
	"github.com/phi/phi/catalog/config"
	"github.com/phi/phi/catalog/policy"
	"github.com/phi/phi/cli/internal/rulecheck"
	"github.com/phi/phi/lazypool"
)

// A serverSet is the configured servers, for commands that look after them and call no tool.
type serverSet struct {
	config *config.Config
	pool   *lazypool.Pool
	judge  *policy.Judge
}

// openServers starts nothing. What is started later is stopped when the command ends.
func (s *session) openServers(c *config.Config) *serverSet {
	pool := lazypool.New(lazypool.Options{Home: s.source.Home, Executable: executable(), Impatient: true})
	pool.Configure(c.Servers)
	s.closers = append(s.closers, pool.Close)
	return &serverSet{config: c, pool: pool, judge: policy.New(c, policy.Limits{})}
}

// listing returns what a server is known to offer, or nil if it was never listed. It starts nothing.
func (set *serverSet) listing(entry *config.Server) *catalog.Listing {
	return set.pool.Server(entry.Name).Known()
}

// ruleChecker compares rules with the tools that are known now.
func (set *serverSet) ruleChecker() *rulecheck.Checker { return rulecheck.New(set.config, set.listing) }
