package sftp

import (
	"context"
	"errors"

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
func scanKeys(ctx context.Context, c Config) (keys []ssh.PublicKey, _ error) {
	unpinned, _ := newTrust(nil, c.algorithms().HostKeys) // Only a pin can make it fail.
	for len(unpinned.algorithms) > 0 {
		_, err := handshake(ctx, c, unpinned, nil)
		shown, isShown := errors.AsType[unpinnedKey](err)
		if _, isExhausted := errors.AsType[*ssh.AlgorithmNegotiationError](err); isExhausted && len(keys) > 0 {
			break
		}
		if !isShown {
			return nil, err
		}
		keys = append(keys, shown.key)
		if !unpinned.exclude(shown.key) {
			break
		}
	}
	return keys, nil
}
