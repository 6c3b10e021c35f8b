package archive

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/ProtonMail/go-crypto/openpgp"
	"github.com/ProtonMail/go-crypto/openpgp/armor"
	pgperrors "github.com/ProtonMail/go-crypto/openpgp/errors"
	"github.com/ProtonMail/go-crypto/openpgp/packet"

	"daybook.dev/daybook/internal/fault"
)

// slackBytes is how much a message may hold beside its content, and how much is read past its end.
const slackBytes = 32 << 10

// open opens a message. Its integrity is known only at its end, as is whether its signature is good. With a verifier it
// need not be encrypted, and k may be nil.
func (k *Keys) open(in *bufio.Reader, limit int64, verifier *Verifier) (*message, error) {
	m := &message{file: in, packets: in, armored: isArmored(in), verifier: verifier}
	if m.armored {
		block, err := armor.Decode(in)
		if err != nil || block.Type != openpgp.MessageType {
			return nil, fault.Permanentf("it holds no PGP message: have it encrypted, or its extension taken off")
		}
		m.packets = bufio.NewReaderSize(block.Body, slackBytes)
	}
	// The caller counts the content. This bounds the packets around it, which the caller never sees.
	limit += limit/8 + slackBytes
	ring, config := &askedRing{}, &packet.Config{MaxDecompressedMessageSize: &limit}
	if k != nil {
		ring.EntityList = k.ring
	}
	if verifier != nil {
		ring.signers, config.Time = verifier.Signers, verifier.time
	}
	details, err := openpgp.ReadMessage(m.packets, ring, nil, config)
	_, unsupported := errors.AsType[pgperrors.UnsupportedError](err)
	switch {
	case errors.Is(err, pgperrors.ErrKeyIncorrect) && k == nil:
		return nil, fault.Permanentf(needsKey)
	case errors.Is(err, pgperrors.ErrKeyIncorrect):
		return nil, k.wrongKey(ring.asked)
	case unsupported:
		return nil, fault.Permanentf("%w: have it encrypted with AES and an integrity check, as gpg does by default", err)
	case err != nil:
		return nil, err
	case !details.IsEncrypted && verifier == nil:
		// Without encryption there is no integrity check, so a change would go unnoticed.
		return nil, fault.Permanentf("it is PGP data that is not encrypted: have it encrypted for the key %s", k.ids()[0])
	}
	if m.details = details; verifier == nil || !details.IsSigned {
		m.verifier = nil
		return m, nil
	}
	if details.SignedBy == nil {
		return nil, verifier.judge(nil, details.SignedByKeyId, pgperrors.ErrUnknownIssuer)
	}
	// Of several signatures the library would look for the last, and check it with the key of the one that it knows.
	details.SignedByKeyId = details.SignedBy.PublicKey.KeyId
	return m, nil
}

// askedRing records which keys the library asks for, since it does not name the recipients when it has no key for them.
type askedRing struct {
	openpgp.EntityList
	signers openpgp.EntityList
	asked   []string
}

// KeysByIdUsage is called for a signature, which the keys that decrypt must not vouch for.
func (r *askedRing) KeysByIdUsage(id uint64, usage byte) []openpgp.Key {
	return r.signers.KeysByIdUsage(id, usage)
}

func (r *askedRing) KeysById(id uint64) []openpgp.Key {
	r.note(id)
	return r.EntityList.KeysById(id)
}

// DecryptionKeys is called for a recipient that the sender hid. The library would try only subkeys with key flags.
func (r *askedRing) DecryptionKeys() (keys []openpgp.Key) {
	r.note(0)
	for _, entity := range r.EntityList {
		keys = append(keys, r.EntityList.KeysById(entity.PrimaryKey.KeyId)...)
		for _, subkey := range entity.Subkeys {
			keys = append(keys, r.EntityList.KeysById(subkey.PublicKey.KeyId)...)
		}
	}
	// Subkeys come first, as the likelier ones.
	slices.Reverse(keys)
	return keys
}

func (r *askedRing) note(id uint64) {
	const shown = 20
	if len(r.asked) < shown {
		r.asked = append(r.asked, keyID(id))
	}
}

func (k *Keys) wrongKey(recipients []string) error {
	own := k.ids()
	switch {
	case len(recipients) == 0:
		return fault.Permanentf("it is encrypted for no key, as with gpg --symmetric: have it encrypted for the key %s", own[0])
	case slices.ContainsFunc(recipients, func(id string) bool { return slices.Contains(own, id) }):
		return errors.New("the right key does not open it")
	}
	return fault.Permanentf("it is encrypted for the key %s, and spec.files.decrypt has %s: put that key in the Secret, or give the sender your public key",
		strings.Join(recipients, ", "), strings.Join(own, ", "))
}

// message is decrypted content, after which the file must end: a second message would otherwise be lost unseen.
type message struct {
	details       *openpgp.MessageDetails
	file, packets *bufio.Reader
	armored       bool
	// verifier is set if the message has a signature to check.
	verifier *Verifier
}

func (m *message) Read(p []byte) (int, error) {
	n, err := m.details.UnverifiedBody.Read(p)
	if err != io.EOF { //nolint:errorlint // Only the plain EOF is a clean end.
		return n, err
	}
	if m.verifier != nil {
		if err := m.verifier.judge(m.details.Signature, m.details.SignedByKeyId, m.details.SignatureError); err != nil {
			return 0, err
		}
	}
	if m.goesOn() {
		err = fault.Permanentf("more follows the end of its PGP message: have each message sent as a file of its own")
	}
	return n, err
}

func (m *message) goesOn() bool {
	// Some senders pad a file to a whole block, or end it with a line break.
	if rest, _ := m.packets.Peek(slackBytes); len(bytes.Trim(rest, "\x00\r\n ")) > 0 {
		return true
	}
	if !m.armored {
		return false
	}
	_, err := armor.Decode(m.file)
	return err == nil
}
