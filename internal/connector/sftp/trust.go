package sftp

import (
	"net"
	"slices"
	"strings"

	"golang.org/x/crypto/ssh"

	"daybook.dev/daybook/internal/fault"
	"daybook.dev/daybook/internal/plan/hostkey"
)

// trust searches a server's host keys for a pinned one. A handshake shows only one key, and a fingerprint does not say
// which type to ask for, so each refused key narrows what the next handshake offers.
type trust struct {
	pins []hostkey.Pin
	// algorithms are those still to offer, the pinned types first.
	algorithms []string
	refused    []string
}

func newTrust(hostKeys, algorithms []string) (*trust, error) {
	t := &trust{}
	for i, text := range hostKeys {
		pin, err := hostkey.Parse(text)
		if err != nil {
			return nil, fault.Permanentf("hostKeys[%d]: %w", i, err)
		}
		t.pins = append(t.pins, pin)
	}
	t.algorithms = slices.DeleteFunc(slices.Clone(algorithms), func(name string) bool { return strings.Contains(name, "-cert-") })
	slices.SortStableFunc(t.algorithms, func(a, b string) int { return t.rank(a) - t.rank(b) })
	return t, nil
}

func (t *trust) rank(algorithm string) int {
	switch {
	case t.pinsType(keyType(algorithm)):
		return 0
	case algorithm == ssh.KeyAlgoED25519: // The one whose fingerprint ssh shows people.
		return 1
	default:
		return 2
	}
}

func (t *trust) pinsType(name string) bool {
	return slices.ContainsFunc(t.pins, func(p hostkey.Pin) bool { return p.Type == name })
}

func keyType(algorithm string) string {
	if algorithm == ssh.KeyAlgoRSASHA256 || algorithm == ssh.KeyAlgoRSASHA512 {
		return ssh.KeyAlgoRSA
	}
	return algorithm
}

// verify is an ssh.HostKeyCallback.
func (t *trust) verify(_ string, _ net.Addr, key ssh.PublicKey) error {
	if !slices.ContainsFunc(t.pins, func(p hostkey.Pin) bool { return p.Matches(key) }) {
		return unpinnedKey{key}
	}
	return nil
}

// exclude stops offering the key's type, and reports whether that was still offered.
func (t *trust) exclude(key ssh.PublicKey) bool {
	offered := len(t.algorithms)
	t.algorithms = slices.DeleteFunc(slices.Clone(t.algorithms), func(name string) bool { return keyType(name) == key.Type() })
	return len(t.algorithms) < offered
}

// refuse records a key that is not pinned, and reports whether the server may have another that is.
func (t *trust) refuse(key ssh.PublicKey) bool {
	t.refused = append(t.refused, key.Type()+" "+ssh.FingerprintSHA256(key))
	return t.exclude(key) &&
		slices.ContainsFunc(t.algorithms, func(name string) bool { return t.pinsType("") || t.pinsType(keyType(name)) })
}

func (t *trust) mismatch(address string) error {
	return fault.Permanentf("the host key of %s is not in hostKeys, so no login was sent: the server shows %s; "+
		"pin one once its owner has confirmed it", address, strings.Join(t.refused, ", "))
}
