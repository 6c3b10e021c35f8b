package archive

import (
	"bufio"
	"bytes"
	"crypto/aes"
	"crypto/hkdf"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/ProtonMail/go-crypto/openpgp"
	"github.com/ProtonMail/go-crypto/openpgp/packet"

	"daybook.dev/daybook/internal/fault"
)

// InsidePGP returns the name of what a file holds, if PGP is its outermost layer.
func (w Wrapping) InsidePGP() (string, bool) {
	outer, inside := item{rest: w.Name}.peel()
	return inside.rest, outer == pgp
}

// Session is the key of a sealed file.
type Session struct {
	cipher      packet.CipherFunction
	key, prefix []byte
}

// Seal encrypts content as Wrap does, but so that the sender can know the file again without a private key: all that
// follows the recipients' packets is the same each time, up to any signature. The session key is derived from the
// content, the name, the recipients, the signer and a secret. So no other content shares it, and without the secret a
// guess at the content cannot be tested.
func (w Wrapping) Seal(out io.Writer, content io.ReadSeeker, secret []byte) (*Session, error) {
	digest := sha256.New()
	if _, err := io.Copy(digest, content); err != nil {
		return nil, err
	}
	if _, err := content.Seek(0, io.SeekStart); err != nil {
		return nil, err
	}
	cipher, keys, err := w.cipherAndKeys()
	if err != nil {
		return nil, err
	}
	purpose := fmt.Sprintf("daybook session key %d %q", cipher, w.Name)
	for _, key := range keys {
		purpose += fmt.Sprintf(" %x", key.Fingerprint)
	}
	if w.Signer != nil {
		purpose += fmt.Sprintf(" signed %x", w.Signer.entity.PrimaryKey.Fingerprint)
	}
	derived, err := hkdf.Key(sha256.New, secret, digest.Sum(nil), purpose, cipher.KeySize()+aes.BlockSize)
	if err != nil {
		return nil, err
	}
	s := &Session{cipher, derived[:cipher.KeySize()], derived[cipher.KeySize():]}
	for _, key := range keys {
		if err := packet.SerializeEncryptedKeyAEAD(out, key, cipher, false, s.key, nil); err != nil {
			return nil, fault.Permanentf("encrypt.publicKey cannot be used: %w", err)
		}
	}
	encrypted, err := packet.SerializeSymmetricallyEncrypted(out, cipher, false, packet.CipherSuite{}, s.key, &packet.Config{Rand: bytes.NewReader(s.prefix)})
	if err != nil {
		return nil, err
	}
	return s, w.fill(encrypted, content)
}

// fill writes the content's packets, and closes encrypted.
func (w Wrapping) fill(encrypted io.WriteCloser, content io.Reader) (err error) {
	inside, _ := w.InsidePGP()
	var literal io.WriteCloser
	if w.Signer == nil {
		literal, err = packet.SerializeLiteral(encrypted, true, inside, 0)
	} else {
		literal, err = openpgp.Sign(encrypted, w.Signer.entity, &openpgp.FileHints{IsBinary: true, FileName: inside}, w.config())
	}
	if err != nil {
		return err
	}
	if _, err := io.Copy(literal, content); err != nil {
		return err
	}
	if err := literal.Close(); err != nil || w.Signer == nil {
		return err
	}
	return encrypted.Close() // Sign leaves it open.
}

// Opens reports whether a file is whole and has the session's key, and so its content, whenever it was signed.
func (s *Session) Opens(file io.ReaderAt, size int64) bool {
	start := SealedFrom(file, size)
	in := bufio.NewReader(io.NewSectionReader(file, start, size-start))
	first, _ := packet.Read(in)
	encrypted, isEncrypted := first.(*packet.SymmetricallyEncrypted)
	if !isEncrypted || !encrypted.IntegrityProtected || !s.Begins(file, size) {
		return false
	}
	content, err := encrypted.Decrypt(s.cipher, s.key)
	if err != nil {
		return false
	}
	// Close checks the integrity.
	if _, err := io.Copy(io.Discard, content); err != nil || content.Close() != nil {
		return false
	}
	_, err = in.Peek(1)
	return errors.Is(err, io.EOF)
}

// Begins reports whether a file's first encrypted block is the session's.
func (s *Session) Begins(file io.ReaderAt, size int64) bool {
	const longestHeader = 7
	block, err := aes.NewCipher(s.key)
	if err != nil {
		return false
	}
	first := make([]byte, aes.BlockSize)
	block.Encrypt(first, first)
	subtle.XORBytes(first, first, s.prefix)
	head, _ := io.ReadAll(io.NewSectionReader(file, SealedFrom(file, size), longestHeader+aes.BlockSize))
	return bytes.Contains(head, first)
}

// cipherAndKeys falls back on AES-128, which every recipient must take.
func (w Wrapping) cipherAndKeys() (cipher packet.CipherFunction, keys []*packet.PublicKey, _ error) {
	cipher = packet.CipherAES256
	for _, recipient := range w.Recipients {
		key, usable := recipient.EncryptionKey(w.Now)
		signature, _ := recipient.PrimarySelfSignature()
		if !usable || signature == nil {
			return 0, nil, fault.Permanentf("encrypt.publicKey cannot be used: the key %016X cannot encrypt", recipient.PrimaryKey.KeyId)
		}
		if keys = append(keys, key.PublicKey); !slices.Contains(signature.PreferredSymmetric, uint8(packet.CipherAES256)) {
			cipher = packet.CipherAES128
		}
	}
	return cipher, keys, nil
}

// SealedFrom returns where the recipients' packets end in a file that Seal may have written.
func SealedFrom(file io.ReaderAt, size int64) (offset int64) {
	const recipientTag = 0xC1
	in := io.NewSectionReader(file, 0, size)
	packets := packet.NewOpaqueReader(in)
	for tag := make([]byte, 1); ; {
		if _, err := file.ReadAt(tag, offset); err != nil || tag[0] != recipientTag {
			return offset
		}
		if _, err := packets.Next(); err != nil {
			return offset
		}
		offset, _ = in.Seek(0, io.SeekCurrent) // It cannot fail.
	}
}
