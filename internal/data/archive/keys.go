package archive

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/ProtonMail/go-crypto/openpgp"
	"github.com/ProtonMail/go-crypto/openpgp/armor"

	"daybook.dev/daybook/internal/data/bom"
	"daybook.dev/daybook/internal/fault"
)

// Keys are unlocked PGP private keys. They are safe for concurrent use.
type Keys struct{ ring openpgp.EntityList }

// ReadKeys reads one or more private keys, armored or binary. No error repeats any of its input.
func ReadKeys(privateKey, passphrase []byte) (*Keys, error) {
	const fix = "give what gpg --export-secret-keys --armor prints, not encoded again in base64"
	ring, err := readRing(privateKey)
	if err != nil || len(ring) == 0 {
		return nil, fault.Permanentf("privateKey is not a whole PGP key: %s", fix)
	}
	ring = slices.DeleteFunc(ring, func(e *openpgp.Entity) bool { return e.PrivateKey == nil })
	if len(ring) == 0 {
		return nil, fault.Permanentf("privateKey holds only a public key: %s", fix)
	}
	for _, entity := range ring {
		switch err := entity.DecryptPrivateKeys(passphrase); {
		case err != nil && len(passphrase) == 0:
			return nil, fault.Permanentf("the key %s is locked: add passphrase", keyID(entity.PrimaryKey.KeyId))
		case err != nil:
			return nil, fault.Permanentf("passphrase does not unlock the key %s", keyID(entity.PrimaryKey.KeyId))
		}
	}
	return &Keys{ring}, nil
}

// Signer is an unlocked key that can sign.
type Signer struct{ entity *openpgp.Entity }

// Signer returns the one key that can sign at a time.
func (k *Keys) Signer(now time.Time) (*Signer, error) {
	able := slices.DeleteFunc(slices.Clone(k.ring), func(e *openpgp.Entity) bool {
		key, usable := e.SigningKey(now)
		return !usable || key.PrivateKey == nil || key.PrivateKey.Dummy()
	})
	switch len(able) {
	case 0:
		return nil, fault.Permanentf("the key %s cannot sign: it has expired, is revoked or not yet valid, or its part for signing is missing: give a current one",
			keyID(k.ring[0].PrimaryKey.KeyId))
	case 1:
		return &Signer{able[0]}, nil
	default:
		return nil, fault.Permanentf("privateKey holds %d keys that can sign: export only the one that the receiver knows", len(able))
	}
}

func readRing(text []byte) (ring openpgp.EntityList, err error) {
	in := bufio.NewReader(bytes.NewReader(text))
	if !isArmored(in) {
		return openpgp.ReadKeyRing(in)
	}
	for {
		block, err := armor.Decode(in)
		if errors.Is(err, io.EOF) {
			return ring, nil
		} else if err != nil {
			return nil, err
		}
		more, err := openpgp.ReadKeyRing(block.Body)
		if err != nil {
			return nil, err
		}
		ring = append(ring, more...)
	}
}

// isArmored tells text from binary packets, whose first bit is set. It skips a byte order mark.
func isArmored(in *bufio.Reader) bool {
	head, _ := in.Peek(len(bom.Mark))
	if string(head) == bom.Mark {
		_, _ = in.Discard(len(head))
		return true
	}
	return len(head) > 0 && head[0] < 0x80
}

func (k *Keys) ids() (ids []string) {
	for _, entity := range k.ring {
		ids = append(ids, keyID(entity.PrimaryKey.KeyId))
		for _, subkey := range entity.Subkeys {
			if subkey.PrivateKey != nil && !subkey.PrivateKey.Dummy() {
				ids = append(ids, keyID(subkey.PublicKey.KeyId))
			}
		}
	}
	return ids
}

func keyID(id uint64) string { return fmt.Sprintf("%016X", id) }
