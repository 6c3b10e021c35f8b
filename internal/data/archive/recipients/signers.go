package recipients

import (
	"fmt"
	"slices"
	"time"

	"github.com/ProtonMail/go-crypto/openpgp"
)

// Signers are the public keys whose signatures are accepted.
type Signers = openpgp.EntityList

// ReadSigners is Read for keys that sign.
func ReadSigners(armored string) (Signers, error) {
	keys, err := readPublic(armored)
	if err != nil {
		return nil, err
	}
	for i, key := range keys {
		id := key.PrimaryKey.KeyId
		signature, _ := key.PrimarySelfSignature()
		if signature == nil {
			return nil, errNoKey
		}
		// GnuPG lets a key that has no flags sign, and Bouncy Castle makes such keys by default.
		if !signature.FlagsValid && key.PrimaryKey.PubKeyAlgo.CanSign() {
			signature.FlagsValid, signature.FlagSign = true, true
		}
		switch {
		case slices.ContainsFunc(keys[:i], func(other *openpgp.Entity) bool { return other.PrimaryKey.KeyId == id }):
			// Only the first would count, and the second may be the one that is revoked.
			return nil, fmt.Errorf("it has the key %016X twice: keep only its latest export", id)
		case !signature.FlagSign && !slices.ContainsFunc(key.Subkeys, func(s openpgp.Subkey) bool { return s.Sig.FlagSign }):
			return nil, fmt.Errorf("the key %016X cannot sign: ask the sender for the key that signs their files", id)
		}
	}
	return Signers(keys), nil
}

// MaySign reports whether a key is neither revoked nor expired at a time.
func MaySign(key *openpgp.Entity, now time.Time) bool {
	_, usable := key.SigningKey(now)
	return usable
}
