package deliver

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"daybook.dev/daybook/internal/book"
	"daybook.dev/daybook/internal/connector"
	"daybook.dev/daybook/internal/data/archive"
	"daybook.dev/daybook/internal/data/write/format"
	"daybook.dev/daybook/internal/fault"
	"daybook.dev/daybook/internal/plan/connections"
)

// existing says what is already on the store under the file's name.
type existing int

const (
	// replaceable is no file, a file that may be overwritten, or half an upload.
	replaceable existing = iota
	// identical has the bytes that are to be written: an earlier attempt got that far.
	identical
	different
	// ambiguous is the beginning of the new file, and may be a finished one or what a killed attempt left.
	ambiguous
)

const (
	// uploadStep is one TLS record and half an SFTP request, so an upload that is cut off leaves a multiple of it.
	uploadStep = 16 << 10
	// recipientsSlack is by how much the recipients' packets of two PGP files with one content may differ in length.
	recipientsSlack = 4096
)

// prefix is what is known of a file that holds the first bytes of the new one.
type prefix struct {
	size int64
	// isText says that the format has lines, and endsLine that the file stops where one does.
	isText, endsLine bool
	// lacksMarker says that the spec asks for a marker, and there is none.
	lacksMarker bool
}

// classify takes a file for half an upload only on two signs, since a finished one must never be overwritten.
func (p prefix) classify() existing {
	midLine, midUpload := p.size > 0 && !p.endsLine, p.size%uploadStep == 0
	switch {
	case p.size > 0 && !p.isText: // Such a format has a trailer, which the file lacks.
		return replaceable
	case !midLine && !midUpload:
		return different
	case midLine && midUpload, p.lacksMarker:
		return replaceable
	default:
		return ambiguous
	}
}

// stat asks the store only if ifExists needs to know, since drop boxes deny it.
func (d fileDestination) stat(ctx context.Context, store connector.Store) (entry connector.Entry, found bool, err error) {
	if d.mayOverwrite() {
		return entry, false, nil
	}
	if entry, err = store.Stat(ctx, d.path()); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return entry, false, fmt.Errorf("spec.file.ifExists is %s, which needs to see whether the file is there: %w", d.spec.IfExists, err)
	}
	return entry, err == nil, nil
}

// inspect compares what is on the store with the new file at local.
func (d fileDestination) inspect(ctx context.Context, store connector.Store, local string) (existing, error) {
	entry, found, err := d.stat(ctx, store)
	if !found {
		return replaceable, err
	}
	ours, err := os.Open(local)
	if err != nil {
		return replaceable, err
	}
	defer ours.Close()
	info, err := ours.Stat()
	if err != nil {
		return replaceable, err
	}
	var slack int64
	if _, sealed := d.sealed(); sealed {
		slack = recipientsSlack
	}
	least := info.Size() - slack
	if d.writesDirectly() {
		least = 0
	}
	if entry.IsDir || !d.mayHave(entry, least, info.Size()+slack) {
		return different, nil
	}
	switch theirs, err := d.compare(ctx, store, entry, ours, info.Size()); {
	case errors.Is(err, fs.ErrPermission) && (entry.Size < least || entry.Size > info.Size()+slack):
		return different, nil // The size is all that there is to go by.
	case err != nil:
		return replaceable, fmt.Errorf("%s is already there, and cannot be compared with the new file: %w", d.path(), err)
	case theirs.matches && theirs.end == info.Size():
		return identical, nil
	case theirs.matches && d.writesDirectly():
		return d.inspectPrefix(ctx, store, ours, theirs.size)
	default:
		return different, nil
	}
}

// mayHave reports whether a file's real size may lie in a range. An SFTP server may state less than it holds, and more
// if the Connection says so.
func (d fileDestination) mayHave(entry connector.Entry, least, most int64) bool {
	if _, spec := d.plan.Destination(); spec.SFTP != nil {
		return entry.Size <= most || spec.SFTP.EstimatedSizes
	}
	return least <= entry.Size && entry.Size <= most
}

// storedFile is the file on the store, as it was downloaded.
type storedFile struct {
	size int64
	// matches says that it has our bytes as far as it goes, which is to end in ours.
	matches bool
	end     int64
}

func (d fileDestination) compare(ctx context.Context, store connector.Store, entry connector.Entry, ours *os.File, size int64) (storedFile, error) {
	if err := d.scratch.Check(entry.Size); err != nil {
		return storedFile{}, err
	}
	theirs, err := os.CreateTemp(d.env.Scratch, "existing-")
	if err != nil {
		return storedFile{}, err
	}
	defer os.Remove(theirs.Name())
	defer theirs.Close()
	if err := store.Download(ctx, entry, theirs); err != nil {
		return storedFile{}, err
	}
	length, err := theirs.Seek(0, io.SeekCurrent)
	if err != nil {
		return storedFile{}, err
	}
	switch {
	case d.signed == nil:
	case d.signed.Opens(theirs, length):
		return storedFile{length, true, size}, nil
	case d.signed.Begins(theirs, length):
		return storedFile{size: length, matches: true}, nil
	}
	var ourStart, theirStart int64
	if _, sealed := d.sealed(); sealed {
		ourStart, theirStart = archive.SealedFrom(ours, size), archive.SealedFrom(theirs, length)
	}
	shared := length - theirStart
	here, there := sha256.New(), sha256.New()
	_, ourErr := io.Copy(here, io.NewSectionReader(ours, ourStart, shared))
	_, theirErr := io.Copy(there, io.NewSectionReader(theirs, theirStart, shared))
	return storedFile{length, bytes.Equal(here.Sum(nil), there.Sum(nil)), ourStart + shared}, errors.Join(ourErr, theirErr)
}

// describeStored puts the stored file's size and SHA-256 into an entry, where they differ from those of an identical one.
func (d fileDestination) describeStored(ctx context.Context, store connector.Store, e *book.Entry) error {
	if _, sealed := d.sealed(); !sealed {
		return nil
	}
	theirs, err := os.CreateTemp(d.env.Scratch, "existing-")
	if err != nil {
		return err
	}
	defer os.Remove(theirs.Name())
	defer theirs.Close()
	entry, err := store.Stat(ctx, d.path())
	if err == nil {
		err = store.Download(ctx, entry, theirs)
	}
	if err != nil {
		return err
	}
	return describeFile(e, d.path(), theirs.Name())
}

// inspectPrefix is for directWrite, under which an attempt that is killed leaves the file's beginning under its name.
func (d fileDestination) inspectPrefix(ctx context.Context, store connector.Store, ours io.ReaderAt, size int64) (existing, error) {
	layout := d.file.Layout
	p := prefix{size: size, isText: format.Named(layout.Format).HasLines && archive.Wrapping{Name: layout.Name}.Bare()}
	if suffix := d.spec.MarkerSuffix; suffix != "" {
		// An attempt removes the marker before it writes, so with a marker the file is complete.
		if _, err := store.Stat(ctx, d.path()+suffix); !errors.Is(err, fs.ErrNotExist) {
			return different, err
		}
		p.lacksMarker = true
	}
	// A last line may be whole without its line break. In UTF-16 a break takes two bytes.
	width := int64(1)
	if layout.CSV.Encoding != nil {
		width = 2
	}
	around, err := io.ReadAll(io.NewSectionReader(ours, max(0, size-width), 2*width))
	p.endsLine = bytes.ContainsAny(around, "\r\n")
	return p.classify(), err
}

// find tells by the hidden file and by the bytes under the name. A file that is gone may have been collected.
func (d fileDestination) find(ctx context.Context, intent book.Entry) (finding, error) {
	store, err := openStore(ctx, d.job)
	if err != nil {
		return cannotTell, err
	}
	defer store.Close()
	found, err := d.findIn(ctx, store, intent)
	if fault.IsPermanent(err) { // A drop box lets no one look.
		d.env.Log.Info("the destination cannot be asked", "error", err)
		return cannotTell, nil
	}
	return found, err
}

func (d fileDestination) findIn(ctx context.Context, store connector.Store, intent book.Entry) (finding, error) {
	_, spec := d.plan.Destination()
	if _, err := store.Stat(ctx, hiddenFileOf(intent)); !errors.Is(err, fs.ErrNotExist) {
		return notArrived, err
	}
	sum := sha256.New()
	entry, err := store.Stat(ctx, intent.Name)
	if err == nil && d.mayHave(entry, intent.Bytes, intent.Bytes) {
		if err = store.Download(ctx, entry, sum); errors.Is(err, fs.ErrPermission) && entry.Size != intent.Bytes && entry.Size > 0 {
			err = nil // The size is all that there is to go by.
		}
	}
	isThere := err == nil && hex.EncodeToString(sum.Sum(nil)) == intent.SHA256
	switch {
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return cannotTell, err
	case !isThere && (connections.KindOf(&spec).NoFolders || err == nil && d.writesDirectly()):
		return notArrived, nil
	case !isThere:
		return cannotTell, nil
	}
	return findCompanions(ctx, store, d.companionsOf(intent))
}

// findCompanions is for a data file that has arrived.
func findCompanions(ctx context.Context, store connector.Store, files []companion) (finding, error) {
	for _, file := range files {
		theirs, ours := sha256.New(), sha256.Sum256([]byte(file.content))
		entry, err := store.Stat(ctx, file.path)
		if err == nil && file.content != "" {
			err = store.Download(ctx, entry, theirs)
		}
		if errors.Is(err, fs.ErrNotExist) || err == nil && !bytes.Equal(theirs.Sum(nil), ours[:]) {
			return harmless, nil
		} else if err != nil {
			return cannotTell, err
		}
	}
	return arrived, nil
}
