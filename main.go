// Command phi is an MCP gateway: any number of servers behind three tools.
package main

import (
	"os"

	"github.com/phi/phi/cli"
	"github.com/phi/phi/gateway/worker"
)

func main() {
	worker.Main()
	os.Exit(cli.Main(os.Args[1:]))
}
