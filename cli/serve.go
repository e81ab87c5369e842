package cli

import (
	"cmp"
	"crypto/rand"
	"crypto/tls"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/phi/phi/catalog/config"
	"github.com/phi/phi/catalog/statefile"
	"github.com/phi/phi/gateway"
)

func serveCommand() command {
	return command{
		name: "serve", summary: "Run the gateway as an MCP server", run: serve,
		help:     "A host starts this, and speaks to it on standard input and output.\nWith --http, clients need the bearer token in PHI_MCP_TOKEN or, if that is unset, in ~/.phi/http-token.",
		examples: []string{"serve", "serve --http 8080"},
		flags: []cli.Flag{
			configFlag(),
			stringFlag("dir", "work in the folder `DIR`, and find the project's config from there"),
			&cli.UintFlag{Name: "max-result-chars", Usage: "store and page results over `N` characters; 0 for no limit", DefaultText: "the config's, else 32000"},
			boolFlag("read-only", "let through only tools annotated read-only"),
			boolFlag("string-args", "declare mcp_call's args as a JSON string, for providers that empty free-form objects"),
			stringFlag("http", "serve at http://`ADDR`/mcp; a bare port binds to loopback"),
			&cli.StringSliceFlag{Name: "allow-host", Usage: "accept `NAME` in Host and Origin, beside localhost and IP addresses"},
			stringFlag("tls-cert", "serve HTTPS with the certificate in `FILE`"),
			stringFlag("tls-key", "the certificate's key, in `FILE`"),
		},
	}
}

func serve(s *session) error {
	limit := int(min(s.Uint("max-result-chars"), 1<<30))
	if s.IsSet("max-result-chars") && limit == 0 {
		limit = -1
	}
	g, err := s.open(gateway.Options{MaxResultChars: limit, ReadOnly: s.Bool("read-only"), StringArgs: s.Bool("string-args")})
	switch {
	case err != nil:
		return err
	case s.IsSet("http"):
		return serveHTTP(s, g)
	case s.IsSet("tls-cert") || s.IsSet("tls-key") || s.IsSet("allow-host"):
		return usageError("--tls-cert, --tls-key and --allow-host go with --http")
	case s.interactive():
		s.err.Line("phi is waiting for an MCP host on standard input. `phi mcp install HOST` sets one up; Ctrl-C ends this.")
	}
	return g.Serve(s.ctx, os.Stdin, os.Stdout)
}

func serveHTTP(s *session, g *gateway.Gateway) error {
	address := s.String("http")
	if !strings.Contains(address, ":") {
		address = ":" + address
	}
	host, port, err := net.SplitHostPort(address)
	if _, portErr := strconv.ParseUint(port, 10, 16); err != nil || portErr != nil {
		return usageError("--http takes a port, or HOST:PORT")
	}
	host = cmp.Or(host, "127.0.0.1")
	var secure *tls.Config
	if s.IsSet("tls-cert") || s.IsSet("tls-key") {
		pair, err := tls.LoadX509KeyPair(s.String("tls-cert"), s.String("tls-key"))
		if err != nil {
			return usageError("--tls-cert and --tls-key must name a certificate and its key: %v", err)
		}
		secure = &tls.Config{Certificates: []tls.Certificate{pair}, MinVersion: tls.VersionTLS12}
	}
	token, from, err := bearerToken(s)
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", net.JoinHostPort(host, port))
	if err != nil {
		return err
	}
	scheme := "http"
	if secure != nil {
		scheme, listener = "https", tls.NewListener(listener, secure)
	}
	s.err.Line("Serving at %s://%s/mcp; the bearer token is in %s", scheme, listener.Addr(), from)
	if secure == nil && !listener.Addr().(*net.TCPAddr).IP.IsLoopback() {
		s.err.Line("Without TLS the token crosses the network in the clear; see --tls-cert.")
	}
	return g.ListenHTTP(s.ctx, listener, gateway.HTTPOptions{Token: token, Hosts: append(s.StringSlice("allow-host"), host)})
}

// bearerToken returns the token and where it is. Its file holds nothing else,
// so that a script can use it as it is.
func bearerToken(s *session) (token, from string, err error) {
	if token = strings.TrimSpace(os.Getenv("PHI_MCP_TOKEN")); token != "" {
		return token, "PHI_MCP_TOKEN", nil
	}
	path := filepath.Join(s.source.Home, "http-token")
	unlock, err := statefile.Lock(s.ctx, filepath.Join(s.source.Home, "locks", "http-token"))
	if err != nil {
		return "", "", fmt.Errorf("%w; set PHI_MCP_TOKEN instead", err)
	}
	defer unlock()
	raw, err := config.ReadFile(path)
	if token = strings.TrimSpace(string(raw)); token == "" && err == nil {
		token = rand.Text() + rand.Text()
		err = statefile.Write(path, []byte(token+"\n"))
	}
	return token, path, err
}
