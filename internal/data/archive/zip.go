package archive

import (
	"archive/zip"
	"errors"
	"io"
	"slices"
	"strings"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/data/read"
	"daybook.dev/daybook/internal/fault"
	"daybook.dev/daybook/internal/protocol/report"
)

// maxIndexBytes bounds the memory of a zip's index, which is read whole before its entries can be counted.
const maxIndexBytes = 4 << 20

// openZip needs a scratch file, since a zip's index is at its end. No entry's name ever becomes a path.
func (f *file) openZip(it item, content *layer) error {
	spilled, err := f.Stage.Spill(content)
	if fault.IsPermanent(err) && content.failure() == nil {
		return fault.Permanentf("%s: %w", it.name, err)
	} else if err != nil {
		return err
	}
	defer spilled.Close()
	index := &rationed{ReaderAt: spilled, left: maxIndexBytes}
	archive, err := zip.NewReader(index, spilled.Size())
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return f.within(content, zipped, it).explain(err)
	}
	index.lifted = true
	if f.entries += len(archive.File); f.entries > MaxEntries {
		return fault.Permanentf("%s: it has more than the limit of %d entries: have it sent as several files", it.name, MaxEntries)
	}
	entries := f.choose(it, archive.File)
	switch isEmpty := len(entries) == 0; {
	case isEmpty && it.lacksEncryption(f.Files):
		return notEncrypted(it.name)
	case isEmpty && it.lacksSignature(f.Files):
		return notSigned(it.name)
	case isEmpty:
		return f.hand(read.Part{Name: it.name, Format: v1alpha1.SourceCSV}, content)
	}
	for _, entry := range entries {
		if err := f.checkEntry(it, entry); err != nil {
			return err
		}
	}
	for _, entry := range entries {
		if err := f.openEntry(it.entry(entry), entry, content); err != nil {
			return err
		}
	}
	return nil
}

// choose returns the entries to read, in name order, and notes the others.
func (f *file) choose(it item, all []*zip.File) (entries []*zip.File) {
	slices.SortStableFunc(all, func(a, b *zip.File) int { return strings.Compare(entryName(a), entryName(b)) })
	var passed []string
	for _, entry := range all {
		name := entryName(entry)
		if entry.Mode().IsRegular() && !strings.HasSuffix(name, "/") && !slices.ContainsFunc(strings.Split(name, "/"), isHidden) {
			entries = append(entries, entry)
		} else {
			passed = append(passed, name)
		}
	}
	if shown := min(len(passed), 3); shown > 0 {
		names := strings.Join(passed[:shown], ", ")
		if shown < len(passed) {
			names += " and " + report.Count(len(passed)-shown, "other")
		}
		f.Stage.Note(f.order, it.name, "zip", "folders, links and hidden names are passed over: "+names)
	}
	return entries
}

// entryName undoes the backslashes of some Windows tools.
func entryName(entry *zip.File) string {
	return strings.ToValidUTF8(strings.ReplaceAll(entry.Name, `\`, "/"), "\uFFFD")
}

func isHidden(level string) bool {
	return level == "__MACOSX" || strings.HasPrefix(level, "~$") || strings.HasPrefix(level, ".") && level != "." && level != ".."
}

func (it item) entry(entry *zip.File) item {
	name := it.name + "/" + entryName(entry)
	return item{name: name, rest: name, depth: it.depth, decrypted: it.decrypted, signed: it.signed}
}

func (f *file) checkEntry(archive item, entry *zip.File) error {
	const encryptedFlag = 1
	it := archive.entry(entry)
	switch {
	case entry.Flags&encryptedFlag != 0:
		return fault.Permanentf("%s: the zip is encrypted with a password, which cannot be read: have it sent without one, or with PGP", it.name)
	case entry.Method != zip.Store && entry.Method != zip.Deflate:
		return fault.Permanentf("%s: it is packed with zip method %d, which cannot be read: have it packed with Deflate", it.name, entry.Method)
	case entry.UncompressedSize64 > uint64(f.Limit):
		return tooLarge(it.name, f.Limit)
	default:
		return it.check(f.Files)
	}
}

func (f *file) openEntry(it item, entry *zip.File, archive *layer) error {
	unpacked := f.within(archive, zipped, it)
	content, err := entry.Open()
	if err != nil {
		return unpacked.explain(err)
	}
	defer content.Close()
	unpacked.content = content
	return f.open(it, unpacked)
}

// rationed fails once more than left bytes have been read, unless the limit is lifted.
type rationed struct {
	io.ReaderAt
	left   int
	lifted bool
}

func (r *rationed) ReadAt(p []byte, offset int64) (int, error) {
	if r.left -= len(p); r.left < 0 && !r.lifted {
		return 0, fault.Permanentf("its list of entries is over the limit of %d MiB: have it sent as several files", maxIndexBytes>>20)
	}
	return r.ReaderAt.ReadAt(p, offset)
}
