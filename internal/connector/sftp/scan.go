package sftp

import (
	"context"
	"errors"
	"net"
	"slices"

	"golang.org/x/crypto/ssh"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/connector/egress"
)

// Scan is what a server shows before any login.
type Scan struct {
	// Keys are its host keys, Ed25519 first.
	Keys []ssh.PublicKey
	// NeedsLegacyAlgorithms says that the server offers no modern algorithms.
	NeedsLegacyAlgorithms bool
}

// ScanHost asks a server for each of its host keys. The answer is not authenticated.
func ScanHost(ctx context.Context, dialer egress.Dialer, host string, port int) (Scan, error) {
	c := Config{SFTPConnection: v1alpha1.SFTPConnection{Host: host, Port: int32(port)}, Dialer: dialer}
	keys, err := scanKeys(ctx, c)
	if _, c.LegacyAlgorithms = errors.AsType[*ssh.AlgorithmNegotiationError](err); c.LegacyAlgorithms {
		keys, err = scanKeys(ctx, c)
	}
	if err != nil {
		return Scan{}, describeHandshake(c, err)
	}
	return Scan{keys, c.LegacyAlgorithms}, nil
}

// scanKeys starts one handshake for each key, and aborts it once the key is shown.
func scanKeys(ctx context.Context, c Config) (keys []ssh.PublicKey, err error) {
	algorithms := c.algorithms()
	unpinned, err := newTrust(nil, algorithms.HostKeys)
	if err != nil {
		return nil, err
	}
	for offered := unpinned.algorithms; len(offered) > 0; {
		_, err := handshake(ctx, c, &ssh.ClientConfig{
			Config:            ssh.Config{KeyExchanges: algorithms.KeyExchanges, Ciphers: algorithms.Ciphers, MACs: algorithms.MACs},
			HostKeyAlgorithms: offered,
			HostKeyCallback:   func(_ string, _ net.Addr, key ssh.PublicKey) error { return unpinnedKey{key} },
		})
		shown, isShown := errors.AsType[unpinnedKey](err)
		if _, isExhausted := errors.AsType[*ssh.AlgorithmNegotiationError](err); isExhausted && len(keys) > 0 {
			break
		}
		if !isShown {
			return nil, err
		}
		keys = append(keys, shown.key)
		rest := slices.DeleteFunc(slices.Clone(offered), func(name string) bool { return keyType(name) == shown.key.Type() })
		if len(rest) == len(offered) {
			break
		}
		offered = rest
	}
	return keys, nil
}
