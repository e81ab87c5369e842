package oauth_test

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync"
	"testing"

	"github.com/phi/phi/catalog/config"
	"github.com/phi/phi/lazypool/internal/oauth"
	"github.com/phi/phi/logs"
)

const serverURL = "https://mcp.example.com/mcp"

// A provider plays an MCP server and its authorization server. It is a
// transport, so it can bear any host name and dials nothing.
type provider struct {
	t    *testing.T
	home string
	mask logs.Mask

	documents map[string]string // by URL
	challenge string
	iss       string                                            // for the redirect, if any
	refuse    func(w http.ResponseWriter, r *http.Request) bool // may answer a token request first

	mu         sync.Mutex // guards the rest
	authorized url.Values // the latest authorization request
	exchanged  url.Values // the latest token request
	valid      string     // the access token that the server takes
	issued     int
}

func newProvider(t *testing.T) *provider {
	p := &provider{t: t, home: t.TempDir(), mask: logs.NewMask(nil, ""), challenge: `Bearer scope="read admin"`}
	p.publish(serverURL, "https://id.example.org", "https://id.example.org/.well-known/oauth-authorization-server", `{
		"issuer": "https://id.example.org", "code_challenge_methods_supported": ["S256"],
		"authorization_endpoint": "https://id.example.org/authorize",
		"token_endpoint": "https://id.example.org/token"}`)
	return p
}

// publish has the server name a resource and an issuer, whose metadata lies at address.
func (p *provider) publish(resource, issuer, address, metadata string) {
	const resourceMetadata = "https://mcp.example.com/.well-known/oauth-protected-resource/mcp"
	p.documents = map[string]string{
		resourceMetadata: fmt.Sprintf(`{"resource": %q, "authorization_servers": [%q]}`, resource, issuer),
		address:          metadata,
	}
}

func (p *provider) RoundTrip(r *http.Request) (*http.Response, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	w := httptest.NewRecorder()
	document, isPublished := p.documents[r.URL.String()]
	switch {
	case isPublished:
		_, _ = io.WriteString(w, document)
	case r.URL.String() == serverURL:
		p.serve(w, r)
	case r.Method == http.MethodPost:
		p.issue(w, r)
	default:
		w.WriteHeader(http.StatusNotFound)
	}
	return w.Result(), nil
}

func (p *provider) serve(w http.ResponseWriter, r *http.Request) {
	if p.valid != "" && r.Header.Get("Authorization") == "Bearer "+p.valid {
		_, _ = io.Copy(w, r.Body)
		return
	}
	w.Header().Set("WWW-Authenticate", p.challenge)
	if strings.Contains(p.challenge, "insufficient_scope") {
		w.WriteHeader(http.StatusForbidden)
	} else {
		w.WriteHeader(http.StatusUnauthorized)
	}
}

func (p *provider) issue(w http.ResponseWriter, r *http.Request) {
	_ = r.ParseForm()
	p.exchanged = r.PostForm
	w.Header().Set("Content-Type", "application/json")
	if p.refuse != nil && p.refuse(w, r) {
		return
	}
	proof := sha256.Sum256([]byte(r.FormValue("code_verifier")))
	isProven := base64.RawURLEncoding.EncodeToString(proof[:]) == p.authorized.Get("code_challenge")
	if r.FormValue("grant_type") == "authorization_code" && !isProven {
		p.t.Error("the code came without its PKCE verifier")
	}
	p.issued++
	p.valid = fmt.Sprint("access-", p.issued)
	const tokens = `{"access_token": %q, "refresh_token": "refresh-%d", "token_type": "user"}`
	_, _ = fmt.Fprintf(w, tokens, p.valid, p.issued)
}

// client returns a new process's client, with the client id "phi" unless the settings have one.
func (p *provider) client(settings config.OAuth) *oauth.Client {
	settings.ClientID = cmp.Or(settings.ClientID, "phi")
	server, _ := url.Parse(serverURL)
	return oauth.New(p.home, config.Launch{OAuth: settings}, server, p, p.mask)
}

// login is turned away first, as phi is, and then plays a person who agrees.
func (p *provider) login(c *oauth.Client) error {
	p.call(c)
	return c.Login(p.t.Context(), p.agree, nil)
}

func (p *provider) agree(address string) {
	page, err := url.Parse(address)
	must(p.t, err)
	p.authorized = page.Query()
	answer := url.Values{"code": {"c"}, "state": {p.authorized.Get("state")}}
	if p.iss != "" {
		answer.Set("iss", p.iss)
	}
	resp, err := http.Get(p.authorized.Get("redirect_uri") + "?" + answer.Encode())
	must(p.t, err)
	must(p.t, resp.Body.Close())
}

// call returns "done", or the error's type and text.
func (p *provider) call(c *oauth.Client) string {
	req, _ := http.NewRequestWithContext(p.t.Context(), http.MethodPost, serverURL, strings.NewReader("done"))
	resp, err := c.RoundTrip(req)
	if err != nil {
		return fmt.Sprintf("%T: %v", err, err)
	}
	defer resp.Body.Close()
	body, _ := io.ReadAll(resp.Body)
	return string(body)
}

// answering returns a refuse that gives every token request this answer.
func answering(status int, mediaType, body string) func(http.ResponseWriter, *http.Request) bool {
	return func(w http.ResponseWriter, _ *http.Request) bool {
		w.Header().Set("Content-Type", mediaType)
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
		return true
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}
