// Package archive unwraps and wraps the layers that files travel in: gzip, Zstandard, zip and PGP. A file's
// extensions name its layers.
package archive

import (
	"fmt"
	"path"
	"strings"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/data/read"
	"daybook.dev/daybook/internal/fault"
)

// The limits of one source file.
const (
	// MaxDepth also stops a zip that holds itself.
	MaxDepth   = 8
	MaxEntries = 10_000
	// maxWindow is the memory that a .zst may ask of its reader.
	maxWindow = 32 << 20
)

// kind is the format of a layer, as messages name it.
type kind string

const (
	bare      kind = ""
	gzipped   kind = "gzip"
	zstandard kind = "Zstandard"
	zipped    kind = "zip"
	pgp       kind = "PGP"
)

var kinds = map[string]kind{".gz": gzipped, ".zst": zstandard, ".zip": zipped, ".pgp": pgp, ".gpg": pgp}

// item is a file or an entry of a zip, with some of its layers removed.
type item struct {
	// name is for messages: in/a.zip/b.csv.gz.
	name string
	// rest is name without the extensions that have been dealt with.
	rest  string
	depth int
	// decrypted says that one of the layers was PGP.
	decrypted bool
	// signed says that one of them has a signature, which is checked by its end at the latest.
	signed bool
}

// peel returns the outermost layer that is left, and what is inside it.
func (it item) peel() (kind, item) {
	extension := path.Ext(it.rest)
	outer := kinds[strings.ToLower(extension)]
	return outer, item{it.name, strings.TrimSuffix(it.rest, extension), it.depth + 1, it.decrypted || outer == pgp, it.signed}
}

// peelToRead is peel, but knows .asc too. Plain text also goes by that name, so the spec or the rest of the name must
// point to PGP.
func (it item) peelToRead(files *v1alpha1.FilesSource) (kind, item) {
	outer, inside := it.peel()
	if !strings.EqualFold(path.Ext(it.rest), ".asc") {
		return outer, inside
	}
	if needsOwnSignature(files) && !it.signed || !it.decrypted && (files.Decrypt != nil || files.StatedFormat() == "" && path.Ext(inside.rest) != "") {
		outer, inside.decrypted = pgp, true
	}
	return outer, inside
}

// Check refuses a file whose name alone shows that it cannot be read.
func Check(name string, files *v1alpha1.FilesSource) error {
	return item{name: name, rest: name}.check(files)
}

func (it item) check(files *v1alpha1.FilesSource) error {
	switch outer, inside := it.peelToRead(files); {
	case outer == bare && it.lacksEncryption(files):
		return notEncrypted(it.name)
	case outer == bare:
		_, err := it.format(files)
		return err
	case inside.depth > MaxDepth:
		return tooDeep(it.name)
	case outer == pgp && files.Decrypt == nil && (!needsOwnSignature(files) || it.signed):
		return lacksKey(it.name)
	case outer == zipped:
		return nil
	default:
		return inside.check(files)
	}
}

func (it item) lacksEncryption(files *v1alpha1.FilesSource) bool {
	return files.Decrypt != nil && !it.decrypted
}

func tooDeep(name string) error {
	return fault.Permanentf("%s: it is packed more than the limit of %d times over: have it sent with fewer layers", name, MaxDepth)
}

const needsKey = "it is encrypted with PGP: set spec.files.decrypt.secretRef to a Secret that holds privateKey"

func lacksKey(name string) error { return fault.Permanentf("%s: %s", name, needsKey) }

func notEncrypted(name string) error {
	return fault.Permanentf("%s: it is not encrypted, as its name does not end in .pgp, .gpg or .asc, and spec.files.decrypt is set: "+
		"have it sent encrypted, or leave it out with spec.files.pattern", name)
}

func (it item) format(files *v1alpha1.FilesSource) (v1alpha1.SourceFormat, error) {
	found, err := read.FormatOf(it.rest, files.StatedFormat())
	if err != nil && it.rest != it.name {
		err = fmt.Errorf("%s holds %w", it.name, err)
	}
	return found, err
}

// IsWrapped reports whether a file's name shows a layer. Unwrapping one proves that the file is complete.
func IsWrapped(name string) bool { return kinds[strings.ToLower(path.Ext(name))] != bare }
