package oauth

import (
	"net/url"
	"strings"
)

// Google and Microsoft Entra need things that their metadata does not declare.
// Each is known by its endpoint's path as well as its host, since Entra runs
// under many domains (national clouds, customers' own), and either may stand
// behind a proxy.

// tenantTemplate stands in the issuer of Entra's endpoints for many tenants.
const tenantTemplate = "{tenantid}"

func (a *authServer) isGoogle() bool {
	return hostOf(a.Issuer) == "accounts.google.com" || strings.Contains(a.AuthorizeURL, "/o/oauth2/")
}

func (a *authServer) isEntra() bool {
	return strings.HasPrefix(hostOf(a.Issuer), "login.microsoftonline.") ||
		strings.Contains(a.Issuer, tenantTemplate) ||
		strings.HasSuffix(a.TokenURL, "/oauth2/v2.0/token")
}

// providerParams returns what the provider needs in an authorization request.
func (a *authServer) providerParams() map[string]string {
	if a.isGoogle() {
		// It gives a refresh token only if asked, and only with a fresh consent.
		return map[string]string{"access_type": "offline", "prompt": "consent"}
	}
	return map[string]string{}
}

// isEntraApplication reports whether a resource is named as Entra names
// applications, and not by its address.
func isEntraApplication(resource string) bool { return strings.HasPrefix(resource, "api://") }

// entraDefaultScope asks for all that the client is registered for. Entra refuses a request with no scope.
func entraDefaultScope(resource string) string {
	return strings.TrimSuffix(resource, "/") + "/.default"
}

// differsOnlyInTenant compares two of Entra's issuers. One tenant goes by
// "common", its domain, its id or the template, in the path's first segment.
func differsOnlyInTenant(a, b *url.URL) bool {
	_, restA, _ := strings.Cut(strings.Trim(a.Path, "/"), "/")
	_, restB, _ := strings.Cut(strings.Trim(b.Path, "/"), "/")
	return restA == restB
}

// isIssuer reports whether a redirect's iss names this server.
func (a *authServer) isIssuer(iss string) bool {
	before, after, isTemplate := strings.Cut(a.Issuer, tenantTemplate)
	if !isTemplate {
		return iss == a.Issuer
	}
	rest, hasStart := strings.CutPrefix(iss, before)
	tenant, hasEnd := strings.CutSuffix(rest, after)
	return hasStart && hasEnd && tenant != "" && !strings.Contains(tenant, "/")
}
