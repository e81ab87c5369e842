package oauth_test

import (
	"net/http"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/phi/phi/catalog/config"
	"github.com/phi/phi/catalog/statefile"
	"github.com/phi/phi/testdata/fake"
)

func TestARefusedRefreshNeedsALoginAndAnOutageDoesNot(t *testing.T) {
	const (
		asJSON = "application/json"
		asForm = "application/x-www-form-urlencoded"
	)
	for _, test := range []struct {
		status           int
		mediaType, body  string
		isRefusal, heals bool
	}{
		{status: 400, mediaType: asForm, body: `error=invalid_grant&error_description=refresh-1`, isRefusal: true},
		{status: 400, mediaType: asJSON, body: `{"error": "interaction_required"}`, isRefusal: true},
		{status: 200, mediaType: asForm, body: `error=bad_refresh_token`, isRefusal: true},
		{status: 200, mediaType: asJSON, body: `{"ok": false, "error": "token_revoked"}`, isRefusal: true},
		{status: 200, mediaType: asJSON, body: `{"ok": false}`, isRefusal: true, heals: true},
		{status: 403, mediaType: "text/html", body: `<p>no`, isRefusal: true, heals: true},
		{status: 200, mediaType: asJSON, body: `{"ok": false, "error": "ratelimited"}`, heals: true},
		{status: 400, mediaType: asJSON, body: `{"error": "temporarily_unavailable"}`, heals: true},
		{status: 429, mediaType: "text/plain", heals: true},
		{status: 503, mediaType: asJSON, body: `{"error": "invalid_grant"}`, heals: true},
	} {
		p := newProvider(t)
		c := p.client(config.OAuth{})
		must(t, p.login(c))
		p.valid = ""
		p.refuse = answering(test.status, test.mediaType, test.body)
		want := "keeps it for the next try"
		if test.isRefusal {
			want = "LoginError: the login has ended"
		}
		fake.Has(t, p.call(c), want, "!refresh-1")

		p.refuse = nil
		if heals := p.call(c) == "done"; heals != test.heals {
			t.Errorf("%+v: heals is %v", test, heals)
		}
		must(t, p.login(c))
		equal(t, p.call(c), "done")
	}
}

func TestManyProcessesRenewOnce(t *testing.T) {
	p := newProvider(t)
	must(t, p.login(p.client(config.OAuth{})))
	p.valid = ""
	var calls sync.WaitGroup
	for range 10 {
		calls.Go(func() { equal(t, p.call(p.client(config.OAuth{})), "done") })
	}
	calls.Wait()
	equal(t, p.issued, 2)
}

// store writes the login file of the client "phi".
func store(t *testing.T, p *provider, text string) {
	t.Helper()
	path := filepath.Join(p.home, "logins", statefile.Key(serverURL, "phi", "")+".json")
	must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(t, os.WriteFile(path, []byte(text), 0o600))
}

func TestALoginInFormat1IsRenewedWhenDue(t *testing.T) {
	p := newProvider(t)
	store(t, p, `{"version": 1, "data": {"challenge": {"scopes": ["read"]}, "issuer": "https://id.example.org",
		"resource": "`+serverURL+`", "tokenUrl": "https://id.example.org/token", "method": "client_secret_post",
		"accessToken": "old", "refreshToken": "kept",
		"renewAt": "2020-01-01T00:00:00Z", "expiry": "2020-01-01T00:00:30Z"}}`)
	equal(t, p.call(p.client(config.OAuth{ClientSecret: "sesame"})), "done")
	equal(t, p.exchanged.Get("refresh_token"), "kept")
	equal(t, p.exchanged.Get("client_secret"), "sesame")
	equal(t, p.exchanged.Get("resource"), serverURL)
}

func TestADamagedLoginMakesWayForANewOne(t *testing.T) {
	p := newProvider(t)
	store(t, p, `{"version": 1, "da`)
	c := p.client(config.OAuth{})
	fake.Has(t, p.call(c), "LoginError", "damaged")
	must(t, c.DiscardIfDamaged(t.Context()))
	must(t, p.login(c))
	must(t, c.DiscardIfDamaged(t.Context()))
	equal(t, p.call(c), "done")
}

func TestClientCredentialsTakeParams(t *testing.T) {
	p := newProvider(t)
	p.refuse = func(_ http.ResponseWriter, r *http.Request) bool {
		_, secret, _ := r.BasicAuth()
		equal(t, secret, "sesame")
		return false
	}
	c := p.client(config.OAuth{
		Grant:        "client_credentials",
		ClientSecret: "sesame",
		Params:       map[string]config.Text{"audience": "api"},
	})
	equal(t, p.call(c), "done")
	equal(t, p.exchanged.Get("audience"), "api")
}
