package wire

import (
	"crypto/sha256"
	"crypto/subtle"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

// A guard keeps strangers and web pages away from the HTTP endpoint.
type guard struct {
	tokenDigest  [sha256.Size]byte // comparing digests does not give away the token's length
	allowedHosts []string
}

func newGuard(token string, allowedHosts []string) guard {
	return guard{tokenDigest: sha256.Sum256([]byte(token)), allowedHosts: allowedHosts}
}

// admit reports whether a request may be served. If not, it has answered it.
func (g guard) admit(w http.ResponseWriter, r *http.Request) bool {
	switch {
	case !g.allowsHost(r.Host):
		http.Error(w, "foreign Host; name it with --allow-host", http.StatusForbidden)
	case !g.allowsOrigin(r):
		http.Error(w, "foreign Origin", http.StatusForbidden)
	case !g.hasToken(r):
		w.Header().Set("WWW-Authenticate", `Bearer realm="phi"`)
		http.Error(w, "send phi's token as Authorization: Bearer", http.StatusUnauthorized)
	default:
		return true
	}
	return false
}

// allowsHost accepts the names that DNS rebinding cannot produce, and those that the user gave.
func (g guard) allowsHost(host string) bool {
	name := withoutPort(host)
	return net.ParseIP(name) != nil || strings.EqualFold(name, "localhost") || g.isListed(name)
}

func (g guard) allowsOrigin(r *http.Request) bool {
	header := r.Header.Get("Origin")
	if header == "" {
		return true
	}
	origin, err := url.Parse(header)
	if err != nil {
		return false
	}
	return strings.EqualFold(origin.Host, r.Host) || g.isListed(origin.Hostname())
}

func (g guard) isListed(name string) bool {
	return slices.ContainsFunc(g.allowedHosts, func(host string) bool {
		return strings.EqualFold(withoutPort(host), name)
	})
}

func (g guard) hasToken(r *http.Request) bool {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	given := sha256.Sum256([]byte(strings.TrimSpace(token)))
	return strings.EqualFold(scheme, "Bearer") && subtle.ConstantTimeCompare(given[:], g.tokenDigest[:]) == 1
}

func withoutPort(host string) string {
	address := url.URL{Host: host}
	return address.Hostname()
}
