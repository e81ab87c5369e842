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

	"github.com/phi/phi/catalog/config"
	"github.com/phi/phi/catalog/statefile"
	"github.com/phi/phi/gateway"
)

const tokenVariable = "PHI_MCP_TOKEN"

func serveHTTP(s *session, g *gateway.Gateway) error {
	host, port, err := splitAddress(s.String("http"))
	if err != nil {
		return err
	}
	tlsConfig, err := loadCertificate(s)
	if err != nil {
		return err
	}
	token, tokenPlace, err := bearerToken(s)
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", net.JoinHostPort(host, port))
	if err != nil {
		return err
	}
	scheme := "http"
	if tlsConfig != nil {
		scheme = "https"
		listener = tls.NewListener(listener, tlsConfig)
	}

	s.err.Line("Serving at %s://%s/mcp; the bearer token is in %s", scheme, listener.Addr(), tokenPlace)
	onLoopback := listener.Addr().(*net.TCPAddr).IP.IsLoopback()
	if tlsConfig == nil && !onLoopback {
		s.err.Line("Without TLS the token crosses the network in the clear; see --tls-cert.")
	}
	hosts := append(s.StringSlice("allow-host"), host)
	return g.ListenHTTP(s.ctx, listener, gateway.HTTPOptions{Token: token, Hosts: hosts})
}

// splitAddress reads PORT or HOST:PORT. With no host it means loopback.
func splitAddress(address string) (host, port string, err error) {
	if !strings.Contains(address, ":") {
		address = ":" + address
	}
	host, port, err = net.SplitHostPort(address)
	if err == nil {
		_, err = strconv.ParseUint(port, 10, 16)
	}
	if err != nil {
		return "", "", usageError("--http takes a port, or HOST:PORT")
	}
	return cmp.Or(host, "127.0.0.1"), port, nil
}

// loadCertificate returns nil if no flag asks for TLS.
func loadCertificate(s *session) (*tls.Config, error) {
	if !s.IsSet("tls-cert") && !s.IsSet("tls-key") {
		return nil, nil
	}
	certificate, err := tls.LoadX509KeyPair(s.String("tls-cert"), s.String("tls-key"))
	if err != nil {
		return nil, usageError("--tls-cert and --tls-key must name a certificate and its key: %v", err)
	}
	return &tls.Config{Certificates: []tls.Certificate{certificate}, MinVersion: tls.VersionTLS12}, nil
}

// bearerToken returns the token and where it is. Its file holds nothing else, so that a script can use it as it is.
func bearerToken(s *session) (token, place string, err error) {
	token = strings.TrimSpace(os.Getenv(tokenVariable))
	if token != "" {
		return token, tokenVariable, nil
	}
	unlock, err := statefile.Lock(s.ctx, filepath.Join(s.source.Home, "locks", "http-token"))
	if err != nil {
		return "", "", fmt.Errorf("%w; set %s instead", err, tokenVariable)
	}
	defer unlock()

	path := filepath.Join(s.source.Home, "http-token")
	stored, err := config.ReadFile(path)
	if err != nil {
		return "", "", err
	}
	token = strings.TrimSpace(string(stored))
	if token != "" {
		return token, path, nil
	}
	token = rand.Text() + rand.Text()
	return token, path, statefile.Write(path, []byte(token+"\n"))
}
