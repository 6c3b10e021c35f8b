package archive

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"io"

	"daybook.dev/daybook/internal/data/tabular"
	"daybook.dev/daybook/internal/fault"
)

// The lines around a clear-signed text and its signature.
const (
	clearStart     = "-----BEGIN PGP SIGNED MESSAGE-----"
	signatureStart = "-----BEGIN PGP SIGNATURE-----"
	signatureEnd   = "-----END PGP SIGNATURE-----"
)

// clearText gives what the signature of a clear-signed message covers: its lines, without the spaces at their ends and
// the last line break. The library's decoder would hold the whole file in memory three times.
type clearText struct {
	lines *bufio.Scanner
	// signature is set, armored, once the text has ended.
	signature       []byte
	inText, hasLine bool
	pending         bytes.Buffer
}

func newClearText(in io.Reader) *clearText {
	lines := bufio.NewScanner(in)
	lines.Buffer(nil, tabular.MaxRowBytes)
	return &clearText{lines: lines}
}

func (c *clearText) Read(p []byte) (int, error) {
	for c.pending.Len() < len(p) && c.signature == nil {
		if !c.lines.Scan() {
			return 0, cmp.Or(c.lines.Err(), io.ErrUnexpectedEOF)
		}
		if err := c.take(bytes.TrimRight(c.lines.Bytes(), " \t\r")); err != nil {
			return 0, err
		}
	}
	return c.pending.Read(p)
}

func (c *clearText) take(line []byte) error {
	switch {
	case !c.inText:
		if c.inText = len(line) == 0; !c.inText && string(line) != clearStart && !bytes.HasPrefix(line, []byte("Hash:")) {
			return errors.New("an unknown line stands above its text")
		}
	case string(line) == signatureStart:
		return c.readSignature()
	default:
		if c.hasLine {
			c.pending.WriteByte('\n')
		}
		// An escaped line of nothing but spaces has lost the space of its escape.
		if c.hasLine = true; string(line) != "-" || !bytes.HasPrefix(c.lines.Bytes(), []byte("- ")) {
			c.pending.Write(bytes.TrimPrefix(line, []byte("- ")))
		}
	}
	return nil
}

func (c *clearText) readSignature() error {
	signature, isWhole := []byte(signatureStart+"\n"), false
	for c.lines.Scan() {
		switch line := bytes.TrimSpace(c.lines.Bytes()); {
		case isWhole && len(line) > 0:
			return fault.Permanentf("more follows its signature, which does not cover that: have it sent as it was signed")
		case len(signature) > slackBytes:
			return errors.New("its signature is too long")
		case !isWhole:
			signature, isWhole = append(append(signature, line...), '\n'), string(line) == signatureEnd
		}
	}
	if err := c.lines.Err(); err != nil || !isWhole {
		return cmp.Or(err, io.ErrUnexpectedEOF)
	}
	c.signature = signature
	return nil
}
