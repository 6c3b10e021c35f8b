package archive

import (
	"archive/zip"
	"errors"
	"io"
	"time"

	"github.com/ProtonMail/go-crypto/openpgp"
	pgperrors "github.com/ProtonMail/go-crypto/openpgp/errors"
	"github.com/ProtonMail/go-crypto/openpgp/packet"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"daybook.dev/daybook/internal/data/archive/recipients"
	"daybook.dev/daybook/internal/fault"
)

// ZipEpoch is the first time that a zip can hold. It stands in for the clock, so that a retry gives the same bytes.
var ZipEpoch = time.Date(1980, time.January, 1, 0, 0, 0, 0, time.UTC)

// Wrapping says what a file is put into.
type Wrapping struct {
	// Name is the finished file's. Its extensions give the layers.
	Name string
	// Recipients can open a .pgp or .gpg. Their keys must be valid at Now.
	Recipients recipients.Keys
	Now        time.Time
	// Signer, if set, signs what is encrypted.
	Signer *Signer
}

// Bare reports whether the name asks for no layer.
func (w Wrapping) Bare() bool { return !IsWrapped(w.Name) }

// Wrap writes to out what fill writes, inside the layers. Only PGP gives other bytes each time.
func (w Wrapping) Wrap(out io.Writer, fill func(io.Writer) error) error {
	outer, inside := item{rest: w.Name}.peel()
	if outer == bare {
		return fill(out)
	}
	content, err := w.open(out, outer, inside.rest)
	if err != nil {
		return err
	}
	w.Name = inside.rest
	if err := w.Wrap(content, fill); err != nil {
		_ = content.Close() // The file is given up.
		return err
	}
	return content.Close()
}

func (w Wrapping) open(out io.Writer, outer kind, inside string) (io.WriteCloser, error) {
	switch outer {
	case gzipped:
		packer := gzip.NewWriter(out)
		packer.ModTime = time.Unix(0, 0) // In gzip, 0 means no time.
		return packer, nil
	case zstandard:
		return zstd.NewWriter(out, zstd.WithEncoderConcurrency(1), zstd.WithZeroFrames(true))
	case zipped:
		archive := zip.NewWriter(out)
		header := &zip.FileHeader{Name: inside, Method: zip.Deflate, Modified: ZipEpoch}
		header.SetMode(0o644)
		entry, err := archive.CreateHeader(header)
		return struct {
			io.Writer
			io.Closer
		}{entry, archive}, err
	default:
		return w.encrypt(out, inside)
	}
}

func (w Wrapping) encrypt(out io.Writer, inside string) (io.WriteCloser, error) {
	var signer *openpgp.Entity
	if w.Signer != nil {
		signer = w.Signer.entity
	}
	content, err := openpgp.Encrypt(out, w.Recipients, signer, &openpgp.FileHints{IsBinary: true, FileName: inside}, w.config())
	if _, refused := errors.AsType[pgperrors.InvalidArgumentError](err); refused {
		return nil, fault.Permanentf("encrypt.publicKey cannot be used: %w", err)
	}
	return content, err
}

func (w Wrapping) config() *packet.Config {
	return &packet.Config{DefaultCipher: packet.CipherAES256, Time: func() time.Time { return w.Now }}
}
