package oauth

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/phi/phi/catalog/config"
)

// offlineAccess is the scope that asks for a refresh token. It opens no data.
const offlineAccess = "offline_access"

// prepare finds the authorization server, and returns a login that lacks only
// a client of its own and tokens.
func (c *Client) prepare(ctx context.Context, old login) (login, *authServer, error) {
	resource, err := c.findResource(ctx, old.Challenge.Metadata)
	if err != nil {
		return login{}, nil, err
	}
	a, err := c.findAuthServer(ctx, resource)
	if err != nil {
		return login{}, nil, err
	}
	if err := c.checkAddress(a.TokenURL); err != nil {
		return login{}, nil, err
	}

	hasMoved := old.Issuer != "" && old.Issuer != a.Issuer && old.TokenURL != a.TokenURL
	hasCredentials := c.config.ClientSecret != "" || c.config.PrivateKey != ""
	if hasMoved && hasCredentials {
		const format = "its authorization server has changed from %s to %s, where phi will not send " +
			"the old client's credentials; if that is right, run `phi mcp logout` on this server first"
		return login{}, nil, fmt.Errorf(format, old.Issuer, a.Issuer)
	}
	if hasMoved {
		old.Scopes = nil
	}
	l := login{
		Challenge:  old.Challenge,
		Issuer:     a.Issuer,
		Resource:   c.resourceParam(resource, a),
		TokenURL:   a.TokenURL,
		AuthMethod: c.authMethod(a),
		Scopes:     c.chooseScopes(old, resource, a),
	}
	return l, a, nil
}

// resourceParam returns the resource to name in requests, or "" for none.
func (c *Client) resourceParam(resource protectedResource, a *authServer) string {
	switch {
	case c.config.Resource == config.NoResource:
		return ""
	case c.config.Resource != "":
		return string(c.config.Resource)
	case a.isEntra() || isEntraApplication(resource.Resource):
		return "" // Entra takes the resource from the scopes, and refuses any other
	}
	return resource.Resource
}

// configuredScopes takes "read write" as it takes ["read", "write"].
func (c *Client) configuredScopes() []string {
	return strings.Fields(strings.Join(c.config.Scopes, " "))
}

// chooseScopes returns what to ask for. Configured scopes are a ceiling, which
// no challenge raises.
func (c *Client) chooseScopes(old login, resource protectedResource, a *authServer) []string {
	scopes := c.configuredScopes()
	if len(scopes) == 0 {
		scopes = old.Challenge.Scopes
		if len(scopes) == 0 {
			scopes = resource.Scopes
		}
		scopes = slices.Concat(scopes, old.Scopes) // a step up must not lose what was granted
	}
	if len(scopes) == 0 && a.isEntra() {
		scopes = []string{entraDefaultScope(resource.Resource)}
	}

	offersRefresh := slices.Contains(a.Scopes, offlineAccess) || a.isEntra()
	if offersRefresh && len(scopes) > 0 && !c.isUnattended() {
		scopes = append(scopes, offlineAccess)
	}
	slices.Sort(scopes)
	return slices.Compact(scopes)
}

// The ways in which a client proves itself to a token endpoint.
const (
	noProof      = "none"
	secretHeader = "client_secret_basic"
	secretInBody = "client_secret_post"
	signedJWT    = "private_key_jwt"
)

func (c *Client) authMethod(a *authServer) string {
	switch {
	case c.config.PrivateKey != "":
		return signedJWT
	case c.config.ClientSecret != "":
		return a.secretMethod()
	}
	return noProof
}

// secretMethod returns how the server takes a client's secret.
func (a *authServer) secretMethod() string {
	if len(a.AuthMethods) == 0 || slices.Contains(a.AuthMethods, secretHeader) {
		return secretHeader
	}
	return secretInBody
}
