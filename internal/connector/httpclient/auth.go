package httpclient

import (
	"cmp"
	"encoding/base64"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/oauth2"

	"daybook.dev/daybook/internal/connector/redact"
)

// Auth is at most one way to log in.
type Auth struct {
	Bearer string
	// Username and Password are for Basic.
	Username, Password string
	// Key goes into the header KeyHeader, or the query parameter KeyQuery.
	Key, KeyHeader, KeyQuery string
	OAuth2                   *OAuth2
	SigV4                    SigV4
}

func (a Auth) isBasic() bool { return a.Username != "" || a.Password != "" }

func (a Auth) addTo(secrets *redact.Secrets) {
	secrets.Add(a.Bearer, a.Password, a.Key, a.SigV4.SecretAccessKey, a.SigV4.SessionToken)
	secrets.AddWhole(a.SigV4.AccessKeyID)
	if a.isBasic() {
		// Many services take their key as the username, most of them with no password.
		secrets.Add(cmp.Or(a.Password, a.Username), basic(a.Username, a.Password))
		secrets.AddWhole(a.Username)
	}
}

func basic(username, password string) string {
	return base64.StdEncoding.EncodeToString([]byte(username + ":" + password))
}

// sign adds the headers and the login. A Secret made from a file often ends in a line break, which no token holds.
func (c *Client) sign(request *http.Request, header http.Header, token *oauth2.Token) {
	for _, fixed := range []http.Header{c.config.Header, header} {
		for name, values := range fixed {
			request.Header[http.CanonicalHeaderKey(name)] = values
		}
	}
	// The transport decodes a body only when the encoding was its own choice.
	if request.Header.Get("Accept-Encoding") != "identity" {
		request.Header.Del("Accept-Encoding")
	}
	request.Host = cmp.Or(request.Header.Get("Host"), request.Host)
	switch auth := c.config.Auth; {
	case token != nil:
		request.Header.Set("Authorization", "Bearer "+token.AccessToken)
	case auth.Bearer != "":
		request.Header.Set("Authorization", "Bearer "+strings.TrimSpace(auth.Bearer))
	case auth.isBasic():
		request.SetBasicAuth(auth.Username, auth.Password)
	case auth.KeyHeader != "":
		request.Header.Set(auth.KeyHeader, strings.TrimSpace(auth.Key))
	case auth.KeyQuery != "":
		request.URL.RawQuery = SetQuery(request.URL.RawQuery, auth.KeyQuery, strings.TrimSpace(auth.Key))
	}
}

// SetQuery gives a parameter one value, and leaves the order and spelling of the others alone.
func SetQuery(rawQuery, name, value string) string {
	rest := dropParameters(rawQuery, func(other, _ string) bool { return other == name })
	return strings.TrimPrefix(rest+"&"+EscapeQuery(name)+"="+EscapeQuery(value), "&")
}

// EscapeQuery writes a space as %20, which every server reads as one.
func EscapeQuery(text string) string { return strings.ReplaceAll(url.QueryEscape(text), "+", "%20") }

func dropParameters(rawQuery string, drop func(name, rawValue string) bool) string {
	return strings.Join(slices.DeleteFunc(strings.Split(rawQuery, "&"), func(pair string) bool {
		name, value, _ := strings.Cut(pair, "=")
		name, _ = url.QueryUnescape(name)
		return drop(name, value)
	}), "&")
}

func isWeb(u *url.URL) bool { return (u.Scheme == "https" || u.Scheme == "http") && u.Hostname() != "" }

// IsHome reports whether u has the scheme, host and port of BaseURL.
func (c *Client) IsHome(u *url.URL) bool {
	return u.Scheme == c.base.Scheme && strings.EqualFold(u.Hostname(), c.base.Hostname()) && port(u) == port(c.base)
}

func port(u *url.URL) string {
	if u.Scheme == "https" {
		return cmp.Or(u.Port(), "443")
	}
	return cmp.Or(u.Port(), "80")
}
