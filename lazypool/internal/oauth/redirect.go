package oauth

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/phi/phi/catalog/config"
)

const defaultRedirectURI = "http://127.0.0.1/callback"

// A redirect waits on a loopback port for the browser to come back from a login.
type redirect struct {
	uri     string
	state   string
	arrived chan url.Values
	web     *http.Server
	serving sync.WaitGroup
}

// listenForRedirect listens at the client's registered redirect. Where that has
// no port, the port is callbackPort or else a free one.
func listenForRedirect(settings config.OAuth, state string) (*redirect, error) {
	written := cmp.Or(settings.RedirectURI, defaultRedirectURI)
	u, err := url.Parse(written)
	if err != nil || u.Scheme != "http" || !isLoopback(u) {
		return nil, fmt.Errorf("oauth.redirectUri must be an http address on localhost or 127.0.0.1, not %q", written)
	}
	listeners, err := listenOnLoopback(u.Hostname(), cmp.Or(u.Port(), strconv.Itoa(int(settings.CallbackPort))))
	if err != nil {
		return nil, fmt.Errorf("cannot listen for the redirect (is another login open?): %w", err)
	}

	r := &redirect{uri: written, state: state, arrived: make(chan url.Values, 1)}
	if u.Port() == "" {
		u.Host = net.JoinHostPort(u.Hostname(), portOf(listeners[0]))
		r.uri = u.String()
	}
	r.web = &http.Server{ReadHeaderTimeout: 10 * time.Second, Handler: r}
	for _, listener := range listeners {
		r.serving.Go(func() { _ = r.web.Serve(listener) }) // it ends with close
	}
	return r, nil
}

// listenOnLoopback takes localhost for both 127.0.0.1 and ::1, as browsers do.
func listenOnLoopback(host, port string) ([]net.Listener, error) {
	isLocalhost := strings.EqualFold(host, "localhost")
	if isLocalhost {
		host = "127.0.0.1"
	}
	first, err := net.Listen("tcp", net.JoinHostPort(host, port))
	if err != nil {
		return nil, err
	}
	if isLocalhost {
		if second, err := net.Listen("tcp", net.JoinHostPort("::1", portOf(first))); err == nil {
			return []net.Listener{first, second}, nil
		}
	}
	return []net.Listener{first}, nil
}

func portOf(listener net.Listener) string { return strconv.Itoa(listener.Addr().(*net.TCPAddr).Port) }

// ServeHTTP takes the redirect. A request without the state is a stranger's, and ends nothing.
func (r *redirect) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	if req.URL.Query().Get("state") != r.state {
		http.Error(w, "This is not the login that phi is waiting for.", http.StatusBadRequest)
		return
	}
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	_, _ = io.WriteString(w, "phi has the answer. Close this page, and see the terminal.\n")
	select {
	case r.arrived <- req.URL.Query():
	default:
	}
}

// awaitCode returns the authorization code of the redirect, as it arrives or is pasted.
func (r *redirect) awaitCode(ctx context.Context, a *authServer, pasted <-chan string) (string, error) {
	var answer url.Values
	select {
	case answer = <-r.arrived:
	case address := <-pasted:
		answer = queryOf(address)
	case <-ctx.Done():
		return "", context.Cause(ctx)
	}

	namesIssuer := answer.Has("iss") || a.SendsIssuer
	switch {
	case answer.Get("state") != r.state:
		return "", errors.New("that is not this login's redirect; paste the whole address from the browser")
	case namesIssuer && !a.isIssuer(answer.Get("iss")):
		return "", fmt.Errorf("the redirect does not come from the issuer %.200q", a.Issuer)
	case answer.Has("error") || answer.Get("code") == "":
		const format = "the login was refused: %.100s %.300s"
		return "", fmt.Errorf(format, answer.Get("error"), answer.Get("error_description"))
	}
	return answer.Get("code"), nil
}

func queryOf(pasted string) url.Values {
	_, query, _ := strings.Cut(strings.Trim(pasted, " \t\r\n\"'"), "?")
	query, _, _ = strings.Cut(query, "#")
	values, _ := url.ParseQuery(query) // awaitCode says what is missing
	return values
}

// close lets the browser's page finish loading, and stops listening.
func (r *redirect) close() {
	ctx, cancel := context.WithTimeout(context.Background(), 200*time.Millisecond)
	defer cancel()
	_ = r.web.Shutdown(ctx)
	_ = r.web.Close()
	r.serving.Wait()
}
