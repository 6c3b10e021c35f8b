package archive

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/ProtonMail/go-crypto/openpgp"
	"github.com/ProtonMail/go-crypto/openpgp/armor"
	pgperrors "github.com/ProtonMail/go-crypto/openpgp/errors"
	"github.com/ProtonMail/go-crypto/openpgp/packet"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/data/archive/recipients"
	"daybook.dev/daybook/internal/fault"
)

// clockSlack is how far a sender's clock may be ahead.
const clockSlack = 10 * time.Minute

// Verifier checks signatures. It is safe for concurrent use.
type Verifier struct {
	Signers recipients.Signers
	Now     time.Time
}

// Detached is a signature that came as a file of its own.
type Detached struct {
	// Of is its path without its suffix. So a.csv.sig is of what a.csv.pgp holds.
	Of      string
	Content []byte
}

func (v *Verifier) time() time.Time { return v.Now.Add(clockSlack) }

func (v *Verifier) ids() string {
	var ids []string
	for _, key := range v.Signers {
		ids = append(ids, keyID(key.PrimaryKey.KeyId))
	}
	return strings.Join(ids, ", ")
}

// needsOwnSignature reports whether a file must have a signature inside it.
func needsOwnSignature(files *v1alpha1.FilesSource) bool {
	return files.Verify != nil && files.Verify.SignatureSuffix == ""
}

func (it item) lacksSignature(files *v1alpha1.FilesSource) bool {
	return files.Verify != nil && !it.signed
}

func notSigned(name string) error {
	return fault.Permanentf("%s: it is not signed, and spec.files.verify is set: have it signed, "+
		"or if its signature is a file beside it, set spec.files.verify.signatureSuffix", name)
}

// judge explains what the library found of a signature by the key id. Its errors are permanent.
func (v *Verifier) judge(signature *packet.Signature, id uint64, found error) error {
	switch {
	case errors.Is(found, pgperrors.ErrUnknownIssuer):
		return fault.Permanentf("it is signed by the key %s, and spec.files.verify.publicKey has %s: "+
			"if the sender confirms that they have a new key, add it there", keyID(id), v.ids())
	case errors.Is(found, pgperrors.ErrKeyRevoked):
		return fault.Permanentf("it is signed by the key %s, which is revoked: have it signed with a new key, and put that in spec.files.verify.publicKey", keyID(id))
	case errors.Is(found, pgperrors.ErrKeyExpired):
		return fault.Permanentf("it is signed by the key %s, which has expired or is not valid yet: ask the sender for their current key, and put that in spec.files.verify.publicKey", keyID(id))
	case errors.Is(found, pgperrors.ErrSignatureExpired):
		return fault.Permanentf("its signature has expired, or is dated in the future: have the sender check their clock and sign it again")
	case found != nil:
		return fault.Permanentf("its signature does not match (%s), so it may have been changed after it was signed: have it sent again", found.Error())
	case signature == nil || signature.SigType != packet.SigTypeBinary && signature.SigType != packet.SigTypeText:
		return fault.Permanentf("its signature is not one of a file: have it signed again")
	default:
		return nil
	}
}

// verify checks a signature, armored or binary, of content.
func (v *Verifier) verify(content io.Reader, signature []byte) (*openpgp.Entity, error) {
	unreadable := fault.Permanentf("its signature is damaged, or not as gpg writes one: have it signed again")
	if in := bufio.NewReader(bytes.NewReader(signature)); isArmored(in) {
		block, err := armor.Decode(in)
		if err != nil {
			return nil, unreadable
		}
		if signature, err = io.ReadAll(block.Body); err != nil {
			return nil, unreadable
		}
	}
	read, _ := packet.NewReader(bytes.NewReader(signature)).Next()
	first, ok := read.(*packet.Signature)
	if !ok || first.IssuerKeyId == nil {
		return nil, unreadable
	}
	checked, signer, err := openpgp.VerifyDetachedSignature(v.Signers, content, bytes.NewReader(signature), &packet.Config{Time: v.time})
	if checked != nil {
		first = checked
	}
	return signer, v.judge(checked, *first.IssuerKeyId, err)
}

// openVerified copies content to scratch space, and goes on only if a signature of all of it is good. signature is
// called once content has ended. end is added to the content.
func (f *file) openVerified(it item, content *layer, signature func() []byte, end string) error {
	spilled, err := f.Stage.Spill(content)
	if fault.IsPermanent(err) && content.failure() == nil {
		return fault.Permanentf("%s: %w", it.name, err)
	} else if err != nil {
		return err
	}
	defer spilled.Close()
	signer, err := f.Verifier.verify(io.NewSectionReader(spilled, 0, spilled.Size()), signature())
	if err != nil {
		return fault.Permanentf("%s: %w", it.name, err)
	}
	f.noteSigner(it, signer)
	it.signed = true
	return f.open(it, &layer{content: io.MultiReader(io.NewSectionReader(spilled, 0, spilled.Size()), strings.NewReader(end)), stopped: f.stopped})
}

func (f *file) noteSigner(it item, signer *openpgp.Entity) {
	text := fmt.Sprintf("it is signed by the key %X", signer.PrimaryKey.Fingerprint)
	f.Stage.Note(f.order, it.name, text, text)
}

// isSignedHere reports whether the detached signature is of this layer: the one that it names, or else the last before
// the data or a zip's entries.
func (f *file) isSignedHere(it item, outer kind) bool {
	return f.detached != nil && !it.signed && (it.rest == f.signedName || outer == bare || outer == zipped)
}

// layerOf returns the name of the layer that the signature is of. If it names none, that is the file as it came.
func (d *Detached) layerOf(name string, files *v1alpha1.FilesSource) string {
	for it := (item{rest: name}); d != nil; {
		outer, inside := it.peelToRead(files)
		if it.rest == d.Of {
			return d.Of
		}
		if it = inside; outer == bare {
			break
		}
	}
	return name
}

// openSigned opens a layer of PGP, in a file that must have a signature inside it and has shown none yet.
func (f *file) openSigned(it, inside item, content *layer) error {
	unpacked := f.within(content, pgp, inside)
	in := bufio.NewReaderSize(content, slackBytes)
	isBinary := !isArmored(in)
	head, _ := in.Peek(len(clearStart))
	switch outer, _ := it.peelToRead(f.Files); {
	case content.failure() != nil:
		return content.failure()
	case string(head) == clearStart:
		text := newClearText(in)
		unpacked.content, inside.decrypted = text, it.decrypted
		if err := f.checkEncrypted(inside); err != nil {
			return err
		}
		return f.openVerified(inside, unpacked, func() []byte { return text.signature }, "\n")
	case outer == bare && !startsMessage(head), !isBinary && !bytes.HasPrefix(head, []byte(armorStart)) && !bytes.Contains(peekAll(in), []byte(armorStart)):
		return notSigned(it.name)
	}
	m, err := f.Keys.open(in, f.Limit, f.Verifier)
	if err != nil {
		return unpacked.explain(err)
	}
	unpacked.content, inside.decrypted, inside.signed = m, it.decrypted || m.details.IsEncrypted, m.details.IsSigned
	if err := f.checkEncrypted(inside); err != nil {
		return err
	}
	err = f.open(inside, unpacked)
	if !inside.signed {
		return err
	}
	// An error may quote the content, which must not be shown unless the signature at its end is good.
	if failure := unpacked.drain(); failure != nil {
		return failure
	}
	f.noteSigner(it, m.details.SignedBy.Entity)
	return err
}

func peekAll(in *bufio.Reader) []byte {
	head, _ := in.Peek(in.Size())
	return head
}

// startsMessage reports the start of a message that is armored, compressed or signed in one pass.
func startsMessage(head []byte) bool {
	const oldCompressed, oldOnePass, compressed, onePass = 0xA0, 0x90, 0xC8, 0xC4
	if len(head) < 3 {
		return false
	}
	isPacket := head[0]&^3 == oldCompressed || head[0]&^3 == oldOnePass || head[0] == compressed || head[0] == onePass
	// Those bytes also start letters such as Č, but no text goes on with a control character.
	return bytes.HasPrefix(head, []byte(armorStart)) || isPacket && bytes.ContainsAny(head[1:min(len(head), 7)], "\x00\x01\x02\x03")
}

// checkEncrypted refuses a message that is only signed, unless a layer inside it may be encrypted.
func (f *file) checkEncrypted(inside item) error {
	if err := inside.check(f.Files); err != nil && inside.lacksEncryption(f.Files) {
		return fault.Permanentf("%s: it is PGP data that is not encrypted: have it encrypted, or remove spec.files.decrypt", inside.name)
	}
	return nil
}
