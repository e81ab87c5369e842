package gateway

import (
	"sync"

	"github.com/phi/phi/catalog"
	"github.com/phi/phi/gateway/internal/args"
	"github.com/phi/phi/gateway/internal/scope"
)

// A schemaCache keeps the compiled schemas of each server's latest listing.
type schemaCache struct {
	mu      sync.Mutex // guards servers
	servers map[string]compiledListing
}

type compiledListing struct {
	listing *catalog.Listing
	schemas map[*catalog.Tool]func() *args.Schema
}

// get compiles outside the lock, so that one large schema delays no other call.
func (c *schemaCache) get(server string, tool scope.Tool) *args.Schema {
	return c.compiler(server, tool)()
}

func (c *schemaCache) compiler(server string, tool scope.Tool) func() *args.Schema {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.servers == nil {
		c.servers = map[string]compiledListing{}
	}
	if c.servers[server].listing != tool.Listing {
		c.servers[server] = compiledListing{listing: tool.Listing, schemas: map[*catalog.Tool]func() *args.Schema{}}
	}
	schemas := c.servers[server].schemas
	if schemas[tool.Tool] == nil {
		schemas[tool.Tool] = sync.OnceValue(func() *args.Schema { return args.Compile(tool.Definition) })
	}
	return schemas[tool.Tool]
}

func (c *schemaCache) clear() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.servers = nil
}
