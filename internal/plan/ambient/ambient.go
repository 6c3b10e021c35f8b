// Package ambient says where a pod's own cloud credentials may be sent, and which addresses issue them. No Secret guards
// them, so a spec alone must not be enough to reach them.
package ambient

import (
	"errors"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"syscall"

	"daybook.dev/daybook/internal/lazy"
)

const region = `[a-z]{2}(-gov)?-[a-z]+-\d`

// amazonS3 names S3's own hosts alone: anyone can rent others below amazonaws.com.
var amazonS3 = lazy.Regexp(`^([a-z0-9.-]+\.)?` +
	`(s3(-fips|-accelerate|-accesspoint|-accesspoint-fips|-external-1|-` + region + `)?|s3express-[a-z0-9-]+)` +
	`(\.dualstack)?(\.` + region + `(\.vpce)?)?\.amazonaws\.com(\.cn)?(:443)?$`)

// IsAmazonS3 reports whether an endpoint is Amazon S3 over TLS, as the empty one is.
func IsAmazonS3(endpoint string) bool {
	parsed, err := url.Parse(endpoint)
	return endpoint == "" || err == nil && parsed.Scheme == "https" && amazonS3().MatchString(strings.ToLower(parsed.Host))
}

// EndpointVariable names another store for a pod's identity. A spec cannot set a pod's variables.
const EndpointVariable = "AWS_ENDPOINT_URL_S3"

// MayReceive reports whether an S3 endpoint may be sent the identity of a pod whose EndpointVariable is trusted.
func MayReceive(endpoint, trusted string) bool {
	return IsAmazonS3(endpoint) || isTrusted(endpoint, trusted)
}

func isTrusted(endpoint, trusted string) bool {
	return trusted != "" && strings.EqualFold(strings.TrimSuffix(endpoint, "/"), strings.TrimSuffix(trusted, "/"))
}

// metadata holds the addresses at which clouds give a node's or a pod's credentials to whoever asks.
var metadata = []netip.Prefix{
	netip.MustParsePrefix("169.254.0.0/16"), netip.MustParsePrefix("fe80::/10"), // link-local, as most clouds have it
	netip.MustParsePrefix("fd00:ec2::/64"),          // Amazon
	netip.MustParsePrefix("fd20:ce::254/128"),       // Google
	netip.MustParsePrefix("168.63.129.16/32"),       // Azure
	netip.MustParsePrefix("100.100.100.200/32"),     // Alibaba
	netip.MustParsePrefix("fd00:c1::a9fe:a9fe/128"), // Oracle
}

// ErrMetadata refuses such an address.
var ErrMetadata = errors.New("this is the address of a cloud's metadata service, which holds the pod's own credentials: name another host")

// IsMetadata reports whether a host is written as such an address. Only Guard sees what a name stands for.
func IsMetadata(host string) bool {
	address, err := netip.ParseAddr(host)
	if err != nil {
		return strings.EqualFold(strings.TrimSuffix(host, "."), "metadata.google.internal")
	}
	return slices.ContainsFunc(metadata, func(prefix netip.Prefix) bool { return prefix.Contains(address.WithZone("").Unmap()) })
}

// Guard is a net.Dialer's Control. It checks the address that is about to be dialled, so no name, link or redirect
// can bypass it.
func Guard(_, address string, _ syscall.RawConn) error {
	target, err := netip.ParseAddrPort(address)
	if err == nil && IsMetadata(target.Addr().String()) {
		return ErrMetadata
	}
	return err
}

var (
	plainHost = lazy.Regexp(`^[\w.:-]+$`)
	// numericEnd marks a host that resolvers take for an address, such as 0x7f.1 or 2130706433.
	numericEnd = lazy.Regexp(`(?i)(^|\.)(\d+|0x[[:xdigit:]]*)\.*$`)
)

// ErrUnclearHost refuses a host that a proxy might read otherwise than it is read here.
var ErrUnclearHost = errors.New("a proxy is asked only for a name in ASCII, or for an address in its usual form")

// GuardProxied is Guard for a host that a proxy is to dial. resolved are the addresses that the pod finds for it, if any.
func GuardProxied(host string, resolved []netip.Addr) error {
	_, err := netip.ParseAddr(host)
	switch {
	case IsMetadata(host), slices.ContainsFunc(resolved, func(address netip.Addr) bool { return IsMetadata(address.String()) }):
		return ErrMetadata
	case err != nil && numericEnd().MatchString(host), !plainHost().MatchString(host):
		return ErrUnclearHost
	default:
		return nil
	}
}
