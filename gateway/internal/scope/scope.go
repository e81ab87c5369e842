// Package scope turns the names in a request into servers and tools. A [Scope]
// is what one request can reach: the pool, as one config and one gateway's
// limits let it be seen.
package scope

import (
	"fmt"
	"strings"

	"github.com/phi/phi/catalog"
	"github.com/phi/phi/catalog/config"
	"github.com/phi/phi/catalog/policy"
	"github.com/phi/phi/catalog/search"
	"github.com/phi/phi/gateway/internal/fault"
	"github.com/phi/phi/lazypool"
)

// fewServers is how many an error names, before it points to the list.
const fewServers = 12

// A Scope holds for one request, so that an edit to the config cannot change it halfway.
type Scope struct {
	Judge  *policy.Judge
	Pool   *lazypool.Pool
	Caller *lazypool.Caller
	// Own lists the tools of the server "phi" that the request may use.
	Own *catalog.Listing
}

// A Server is a config entry, and its place in the pool.
type Server struct {
	*config.Server
	Pooled *lazypool.Server
}

// Config returns the config in force.
func (s Scope) Config() *config.Config { return s.Judge.Config() }

// Servers returns all that are configured and seen, usable or not.
func (s Scope) Servers() []Server {
	var servers []Server
	for _, entry := range s.Config().Servers {
		if server, ok := s.configured(entry.Name); ok {
			servers = append(servers, server)
		}
	}
	return servers
}

// Has reports whether a server of that name is configured and seen.
func (s Scope) Has(name string) bool {
	_, ok := s.configured(name)
	return ok
}

func (s Scope) configured(name string) (Server, bool) {
	server := Server{Server: s.Config().Server(name), Pooled: s.Pool.Server(name)}
	return server, server.Server != nil && server.Pooled != nil && s.Judge.Sees(name)
}

// Server returns the server of exactly that name, if its entry is usable.
func (s Scope) Server(name string) (Server, error) {
	server, ok := s.configured(name)
	if !ok {
		return Server{}, s.UnknownServer(name)
	}
	if server.Usable() {
		return server, nil
	}
	if _, failure := server.Pooled.Status(); failure != nil {
		return Server{}, fault.From(failure, fault.Unavailable)
	}
	return server, nil
}

// MayStart refuses a server none of whose tools could be called.
func (s Scope) MayStart(server Server) error {
	if d := s.Judge.Start(server.Server); d.Denied() {
		return fault.Denial(d, server.Name, "")
	}
	return nil
}

// UnknownServer returns the error for a name that is no server's.
func (s Scope) UnknownServer(name string) error {
	e := fault.New(fault.NotFound, "There is no server %.100q.", name)
	for _, err := range s.Config().Errors {
		e.Cause += fmt.Sprintf(" A config file has a fault: %v.", err)
	}
	var names []string
	for _, server := range s.Servers() {
		names = append(names, server.Name)
	}
	if suggestion := search.Suggest(name, names); suggestion != "" {
		return e.With(fault.Same(strings.TrimSpace(suggestion)))
	}
	if len(names) > 0 && len(names) <= fewServers {
		return e.With(fault.Same("The servers are: " + strings.Join(names, ", ") + "."))
	}
	return e.With(fault.Advice{
		ForModel:  "mcp_list {} shows the servers.",
		ForPerson: lazypool.Command("list") + " shows the servers.",
	})
}
