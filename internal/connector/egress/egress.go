// Package egress opens each connection to an outside service: directly, or through an HTTP or SOCKS5 proxy.
//
// Its errors repeat nothing that a proxy has said, so they hold no login.
package egress

import (
	"context"
	"net"
	"net/netip"
	"net/url"
	"time"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/fault"
	"daybook.dev/daybook/internal/plan/ambient"
	"daybook.dev/daybook/internal/plan/connections"
)

const (
	connectTimeout = 30 * time.Second
	// lookupTimeout is short, since behind a proxy there may be no answer for outside names.
	lookupTimeout = 2 * time.Second
)

var (
	direct  = net.Dialer{Timeout: connectTimeout}
	guarded = net.Dialer{Timeout: connectTimeout, Control: ambient.Guard}
)

// Dialer is safe for concurrent use. The zero value goes direct, but for a Transport in an environment that names a proxy.
type Dialer struct {
	spec               v1alpha1.Proxy
	username, password string
	// loginAdvice says where the login goes, if that is not a Secret.
	loginAdvice string
}

// For returns a Connection's Dialer. It takes a login from the Secret only if the Connection says so.
func For(spec v1alpha1.ConnectionSpec, secret map[string]string) (d Dialer) {
	if spec.Proxy != nil {
		d.spec = *spec.Proxy
	}
	if d.spec.Login {
		d.username, d.password = secret[connections.ProxyUsername], secret[connections.ProxyPassword]
	}
	return d
}

// Through returns the Dialer of a command that has no Connection. With no URL it goes direct.
func Through(proxyURL, username, password, loginAdvice string) Dialer {
	return Dialer{v1alpha1.Proxy{URL: proxyURL, Login: username != ""}, username, password, loginAdvice}
}

// IsProxied reports whether a host is reached through the Connection's proxy, which then resolves its name.
func (d Dialer) IsProxied(host string) bool {
	return d.spec.URL != "" && !connections.Bypasses(d.spec.NoProxy, host)
}

// Dial connects to a host and a port. Through a proxy, the connection's RemoteAddr is still that address, as text.
func (d Dialer) Dial(ctx context.Context, network, address string) (net.Conn, error) {
	return d.dial(ctx, &direct, network, address)
}

func (d Dialer) dial(ctx context.Context, unproxied *net.Dialer, network, address string) (net.Conn, error) {
	host, _, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	switch proxy, err := d.route(ctx, host); {
	case err != nil:
		return nil, err
	case proxy == nil:
		return unproxied.DialContext(ctx, network, address)
	default:
		return d.tunnel(ctx, proxy, address)
	}
}

// route decides which proxy to ask for a host, if any.
func (d Dialer) route(ctx context.Context, host string) (*url.URL, error) {
	if !d.IsProxied(host) {
		return nil, nil
	}
	proxy, err := connections.ParseProxyURL(d.spec.URL)
	if err != nil {
		return nil, refuse("proxy.url: %w", err)
	}
	return proxy, guard(ctx, host)
}

var lookUp = func(ctx context.Context, host string) ([]netip.Addr, error) {
	return net.DefaultResolver.LookupNetIP(ctx, "ip", host)
}

// guard keeps a proxy from being asked for a metadata service.
func guard(ctx context.Context, host string) error {
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	resolved, _ := lookUp(ctx, host) // Only the proxy may know the name.
	if err := ambient.GuardProxied(host, resolved); err != nil {
		return refuse("%w", err)
	}
	return nil
}

// Refusal is a permanent error of a proxy, or of what it would have been asked for.
type Refusal struct{ error }

func (r Refusal) Unwrap() error { return r.error }

func refuse(format string, args ...any) error { return Refusal{fault.Permanentf(format, args...)} }

// LoginRefusal returns the error for a proxy that wants a login, or another one.
func (d Dialer) LoginRefusal() error {
	const keys = connections.ProxyUsername + " and " + connections.ProxyPassword
	if d.loginAdvice != "" {
		return refuse("the proxy wants a login, or another one: %s", d.loginAdvice)
	}
	if d.spec.Login {
		return refuse("the proxy refused the login: check %s in the Secret", keys)
	}
	return refuse("the proxy wants a login: set proxy.login, and put %s in the Secret", keys)
}

// Secrets returns what to hide in an answer that may be a proxy's error page, which can quote the request.
func (d Dialer) Secrets() []string {
	if !d.spec.Login {
		return nil
	}
	return []string{d.password, d.basicLogin()}
}
