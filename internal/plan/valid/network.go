package valid

import (
	"errors"
	"net/mail"
	"net/netip"
	"net/url"
	"strconv"
	"strings"
	"unicode"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"daybook.dev/daybook/internal/lazy"
	"daybook.dev/daybook/internal/placeholders"
	"daybook.dev/daybook/internal/plan/findings"
)

var hostName = lazy.Regexp(`^[\w-]+(\.[\w-]+)*\.?$`)

// IsHostName reports whether name is a DNS name in ASCII.
func IsHostName(name string) bool { return hostName().MatchString(name) }

func isHost(host string) bool {
	_, err := netip.ParseAddr(host)
	return err == nil || hostName().MatchString(host)
}

// IsWebURL reports whether u is an http or https URL with a valid host, and a port in range if it has one.
func IsWebURL(u *url.URL) bool {
	port, err := strconv.ParseUint(u.Port(), 10, 16)
	return (u.Scheme == "https" || u.Scheme == "http") && isHost(u.Hostname()) && (u.Port() == "" || err == nil && port > 0)
}

// Host checks a server's name or address.
func Host(f *findings.List, path *field.Path, host, example string) {
	switch {
	case strings.Contains(host, "@"):
		f.Conceal(path, "write the host alone: the login goes in the Secret")
	case strings.Contains(host, "://"):
		f.Invalid(path, host, "write the host alone, with no scheme, as in %s", example)
	case !isHost(host):
		f.Invalid(path, host, "write a host name or an address alone: a port goes in port, and a path in a folder")
	}
}

// Address checks an email address, and returns nil after a fault.
func Address(f *findings.List, path *field.Path, text string) *mail.Address {
	address, err := ParseAddress(text)
	if err != nil {
		f.Refuse(path, text, err)
	}
	return address
}

// ParseAddress reads one email address. Its errors say how to fix the text.
func ParseAddress(text string) (*mail.Address, error) {
	if err := placeholders.CheckText(text); err != nil {
		return nil, err
	}
	address, err := mail.ParseAddress(text)
	switch {
	case err != nil:
		return nil, errors.New(`write one address, as ada@shop.example or Ada <ada@shop.example>; a name with a comma needs "quotes"`)
	case placeholders.CheckText(address.Name) != nil:
		return nil, errors.New("the name holds an encoded control character: remove it")
	case strings.ContainsAny(address.Address, "{}"):
		return nil, errors.New("an address is not a template: write it out")
	case strings.ContainsFunc(address.Address, func(r rune) bool { return r > unicode.MaxASCII }):
		return nil, errors.New("only the name before <…> may go beyond ASCII: write an international domain in its xn-- form")
	}
	if _, domain := SplitAddress(address); !hostName().MatchString(domain) {
		return nil, errors.New("write a domain after the @, such as shop.example")
	}
	return address, nil
}

// SplitAddress returns the parts before and after the last @.
func SplitAddress(address *mail.Address) (mailbox, domain string) {
	at := strings.LastIndex(address.Address, "@")
	return address.Address[:at], address.Address[at+1:]
}

var credentialName = lazy.Regexp(`(?i)authorization|^cookie$|(api|access|subscription|auth)[-_]?key|(^|[-_])(token|secret|password)$`)

// IsCredentialName reports whether a header or a parameter has a name that credentials usually have.
func IsCredentialName(name string) bool { return credentialName().MatchString(name) }

// WarnOfCredential warns of a header or a parameter that seems to hold a credential.
func WarnOfCredential(f *findings.List, path *field.Path, name string) {
	if credentialName().MatchString(name) {
		f.Warn(path, "anyone who can read this object sees a credential here: use the Connection's auth and a Secret")
	}
}
