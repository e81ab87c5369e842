package oauth

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"github.com/phi/phi/logs"
)

// renewEarly is how long before its expiry a token is renewed, unless it is short-lived.
const renewEarly = 30 * time.Second

// outageCodes are the error codes by which OAuth and Slack say "try later".
var outageCodes = []string{
	"server_error", "temporarily_unavailable", "slow_down",
	"ratelimited", "internal_error", "service_unavailable", "request_timeout",
}

// A tokenError is a token endpoint's answer that holds no token.
type tokenError struct {
	status int
	code   string // OAuth's, such as invalid_grant; GitHub and Slack send it with status 200
	text   string
}

func (e *tokenError) Error() string { return "the authorization server answered " + e.text }

// isOutage reports whether the answer is about the provider, and no refusal of the grant.
func (e *tokenError) isOutage() bool {
	return e.status >= http.StatusInternalServerError ||
		e.status == http.StatusTooManyRequests ||
		e.status == http.StatusRequestTimeout ||
		slices.Contains(outageCodes, e.code)
}

// fetchFirstTokens is fetchTokens for a new login. A server that does not say
// how it takes a secret should take it in a header, but may want it in the body.
func (c *Client) fetchFirstTokens(ctx context.Context, l *login, a *authServer, params url.Values) error {
	err := c.fetchTokens(ctx, l, params)
	answer, answered := errors.AsType[*tokenError](err)
	wasGuess := len(a.AuthMethods) == 0 && l.AuthMethod == secretHeader
	if !answered || answer.isOutage() || !wasGuess {
		return err
	}
	l.AuthMethod = secretInBody
	if c.fetchTokens(ctx, l, params) != nil {
		return err
	}
	return nil
}

// fetchTokens asks the token endpoint for tokens, and puts them in l.
func (c *Client) fetchTokens(ctx context.Context, l *login, params url.Values) error {
	request, err := c.tokenRequest(*l, params)
	if err != nil {
		return err
	}
	token, err := request.Token(context.WithValue(ctx, oauth2.HTTPClient, c.httpClient()))
	if err != nil {
		return readTokenError(err, request)
	}
	l.AccessToken = token.AccessToken
	l.RefreshToken = cmp.Or(token.RefreshToken, l.RefreshToken)
	l.Expiry = token.Expiry
	l.RenewAt = time.Time{}
	if !token.Expiry.IsZero() {
		l.RenewAt = token.Expiry.Add(-min(renewEarly, time.Until(token.Expiry)/4))
	}
	return nil
}

// tokenRequest uses the library's client_credentials type, which takes any grant in its parameters.
func (c *Client) tokenRequest(l login, params url.Values) (*clientcredentials.Config, error) {
	if l.Resource != "" {
		params.Set("resource", l.Resource)
	}
	request := &clientcredentials.Config{
		ClientID:       cmp.Or(l.ClientID, c.config.ClientID),
		ClientSecret:   cmp.Or(l.ClientSecret, c.config.ClientSecret),
		TokenURL:       l.TokenURL,
		EndpointParams: params,
		AuthStyle:      oauth2.AuthStyleInParams,
	}
	switch l.AuthMethod {
	case secretHeader:
		request.AuthStyle = oauth2.AuthStyleInHeader
	case noProof:
		request.ClientSecret = ""
	case signedJWT:
		assertion, err := c.signAssertion(request.ClientID, l.Issuer)
		if err != nil {
			return nil, err
		}
		params.Set("client_assertion_type", "urn:ietf:params:oauth:client-assertion-type:jwt-bearer")
		params.Set("client_assertion", assertion)
	}
	return request, nil
}

// readTokenError returns a *tokenError if the provider answered, and else err.
func readTokenError(err error, request *clientcredentials.Config) error {
	if _, noAnswer := errors.AsType[net.Error](err); noAnswer {
		return err
	}
	answer, hasStatus := errors.AsType[*oauth2.RetrieveError](err)
	if !hasStatus {
		return &tokenError{status: http.StatusOK, text: "with no access token"}
	}
	mask := logs.NewMask(nil, "", map[string]string{
		"secret": request.ClientSecret,
		"token":  request.EndpointParams.Get("refresh_token"),
		"key":    request.EndpointParams.Get("code"),
	})
	status := answer.Response.StatusCode
	text := mask.Apply(fmt.Sprintf("HTTP %d %s %s", status, answer.ErrorCode, answer.ErrorDescription))
	oneLine := strings.Join(strings.Fields(text), " ")
	return &tokenError{status: status, code: answer.ErrorCode, text: fmt.Sprintf("%.400s", oneLine)}
}

func (c *Client) signAssertion(client, audience string) (string, error) {
	now := time.Now()
	claims := jwt.RegisteredClaims{
		Issuer:    client,
		Subject:   client,
		Audience:  []string{audience},
		ID:        rand.Text(),
		IssuedAt:  jwt.NewNumericDate(now),
		ExpiresAt: jwt.NewNumericDate(now.Add(5 * time.Minute)),
	}
	pem := []byte(c.config.PrivateKey)
	if key, err := jwt.ParseECPrivateKeyFromPEM(pem); err == nil && key.Params().BitSize == 256 {
		return jwt.NewWithClaims(jwt.SigningMethodES256, claims).SignedString(key)
	}
	key, err := jwt.ParseRSAPrivateKeyFromPEM(pem)
	if err != nil {
		return "", errors.New("oauth.privateKey is no P-256 or RSA key in PEM form")
	}
	return jwt.NewWithClaims(jwt.SigningMethodRS256, claims).SignedString(key)
}
