// Package recipients reads the PGP public keys that a file is encrypted for, or signed by. It stands apart from
// package archive so that the checker can use it without the data libraries.
package recipients

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/ProtonMail/go-crypto/openpgp"
	"github.com/ProtonMail/go-crypto/openpgp/armor"
	"github.com/ProtonMail/go-crypto/openpgp/packet"
)

const (
	blockStart = "-----BEGIN "
	fix        = "give what gpg --export --armor prints"
)

var (
	errPrivate = errors.New("it holds a private key, which anyone who can read this object could use: " + fix)
	errNoKey   = errors.New("it is not a whole PGP public key of a known kind: " + fix)
)

// Keys are public keys, each of which was made to encrypt.
type Keys []*openpgp.Entity

// Read reads every key of one or more armored blocks. No error repeats any of its input.
func Read(armored string) (Keys, error) {
	keys, err := readPublic(armored)
	for _, key := range keys {
		if completeFlags(key); len(encrypting(key)) == 0 {
			return nil, fmt.Errorf("the key %016X can only sign: ask its owner for one with a subkey for encryption", key.PrimaryKey.KeyId)
		}
	}
	return keys, err
}

func readPublic(armored string) (Keys, error) {
	if strings.Contains(armored, "PRIVATE KEY") {
		return nil, errPrivate
	}
	var keys Keys
	for _, block := range strings.Split(armored, blockStart)[1:] {
		more, err := readBlock(blockStart + block)
		if err != nil {
			return nil, err
		}
		keys = append(keys, more...)
	}
	if len(keys) == 0 {
		return nil, errNoKey
	}
	for _, key := range keys {
		if key.PrivateKey != nil || slices.ContainsFunc(key.Subkeys, func(s openpgp.Subkey) bool { return s.PrivateKey != nil }) {
			return nil, errPrivate
		}
	}
	return keys, nil
}

// readBlock does not use openpgp.ReadKeyRing, which passes over a key that it cannot read and so drops a recipient.
func readBlock(text string) (keys Keys, _ error) {
	block, err := armor.Decode(strings.NewReader(text))
	if err != nil || block.Type != openpgp.PublicKeyType || !strings.Contains(text, "-----END ") {
		return nil, errNoKey
	}
	packets := packet.NewReader(block.Body)
	for {
		key, err := openpgp.ReadEntity(packets)
		if errors.Is(err, io.EOF) && len(keys) > 0 {
			return keys, nil
		} else if err != nil {
			return nil, errNoKey
		}
		keys = append(keys, key)
	}
}

// completeFlags lets a key encrypt where GnuPG would and the library would not: when it is marked only for storage,
// or has no key flags, as Bouncy Castle makes it by default. A part that is marked for messages is always preferred.
func completeFlags(key *openpgp.Entity) {
	if len(encrypting(key)) > 0 {
		return
	}
	for _, part := range capable(key) {
		if !part.Sig.FlagsValid || part.Sig.FlagEncryptStorage {
			part.Sig.FlagsValid, part.Sig.FlagEncryptCommunications = true, true
		}
	}
}

// capable returns the parts of a key whose algorithm can encrypt.
func capable(key *openpgp.Entity) []openpgp.Subkey {
	signature, _ := key.PrimarySelfSignature()
	parts := append([]openpgp.Subkey{{PublicKey: key.PrimaryKey, Sig: signature}}, key.Subkeys...)
	return slices.DeleteFunc(parts, func(part openpgp.Subkey) bool { return part.Sig == nil || !part.PublicKey.PubKeyAlgo.CanEncrypt() })
}

// encrypting returns the parts of a key that were made to encrypt, whether or not they still may.
func encrypting(key *openpgp.Entity) []openpgp.Subkey {
	return slices.DeleteFunc(capable(key), func(part openpgp.Subkey) bool { return !part.Sig.FlagEncryptCommunications })
}

// UsableAt says why nothing can be encrypted for one of the keys at a time.
func (keys Keys) UsableAt(now time.Time) error {
	for _, key := range keys {
		if _, usable := key.EncryptionKey(now); !usable {
			return fmt.Errorf("the key %016X %s: ask its owner for a current one", key.PrimaryKey.KeyId, whyUnusable(key, now))
		}
	}
	return nil
}

func whyUnusable(key *openpgp.Entity, now time.Time) string {
	signature, _ := key.PrimarySelfSignature()
	parts := encrypting(key)
	slices.Reverse(parts) // The newest subkey is the last.
	for _, part := range slices.Insert(parts, 0, openpgp.Subkey{PublicKey: key.PrimaryKey, Sig: signature, Revocations: key.Revocations}) {
		made := part.PublicKey.CreationTime.UTC()
		switch {
		case part.Revoked(now):
			return "is revoked"
		case made.After(now):
			return "is not valid until " + made.Format(time.RFC3339)
		case part.Sig != nil && part.PublicKey.KeyExpired(part.Sig, now):
			return "expired on " + made.Add(time.Duration(*part.Sig.KeyLifetimeSecs)*time.Second).Format(time.DateOnly)
		}
	}
	return "is not valid for encryption"
}
