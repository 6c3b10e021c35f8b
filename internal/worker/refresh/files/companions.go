package files

import (
	"bytes"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/connector"
	"daybook.dev/daybook/internal/connector/discover"
	"daybook.dev/daybook/internal/data/archive"
	"daybook.dev/daybook/internal/data/archive/recipients"
	"daybook.dev/daybook/internal/data/read/stated"
	"daybook.dev/daybook/internal/fault"
	"daybook.dev/daybook/internal/plan/resolve"
	"daybook.dev/daybook/internal/worker/refresh"
)

const maxCompanionBytes = 1 << 20

// companionsOf returns what must be beside each file. Of those that are read, a control file is first and a signature last.
func companionsOf(files *v1alpha1.FilesSource) (companions []discover.Companion) {
	if files.MarkerSuffix != "" {
		companions = append(companions, discover.Companion{Suffix: files.MarkerSuffix, IsMarker: true})
	}
	if files.Control != nil {
		companions = append(companions, discover.Companion{Suffix: files.Control.Suffix})
	}
	if files.Verify != nil && files.Verify.SignatureSuffix != "" {
		companions = append(companions, discover.Companion{Suffix: files.Verify.SignatureSuffix})
	}
	return companions
}

// uploadTime is how long after minAge a file that is not ready is taken to be on its way.
const uploadTime = 15 * time.Minute

// noteWaiting keeps a value owed while one of its files is not ready, and others load. Where names hold no date, a file
// that has only just come belongs to the next refresh, or a steady stream of them would always be trouble.
func (f found) noteWaiting(t refresh.Task, ready discover.Readiness, listing *refresh.Listing) {
	isStream := len(f.NotReady) > 0 && !t.IsSnapshot() && keepsItsNames(t)
	for i, files := range f.Waiting {
		if len(files) == 0 || len(f.Matches[i]) == 0 {
			continue
		}
		listing.Edit(f.from+i, func(look *refresh.Look) {
			look.IsPartial = true
			for _, file := range files {
				if !isStream || ready.Now.Sub(file.ModTime).Abs() >= ready.MinAge+uploadTime {
					item := refresh.Item{Entry: file.Entry, Name: file.Name, Combination: f.from + i, Fingerprint: "not ready: " + file.Name}
					look.Waiting = append(look.Waiting, refresh.BadItem{Item: item, Cause: file.WhyNot})
				}
			}
		})
	}
}

// keepsItsNames reports whether a much later refresh would look for the same files.
func keepsItsNames(t refresh.Task) bool {
	later := *t.Plan
	later.Run.At = later.Run.At.AddDate(1, 1, 1).Add(time.Hour + time.Minute)
	then, err := later.ResolveRefresh(later.Run.At.Add(-time.Hour))
	return err == nil && slices.EqualFunc(then.Combinations, t.Resolved.Combinations[:t.Own()], func(a, b resolve.Combination) bool {
		return a.Folder == b.Folder && a.Glob == b.Glob && a.Label == b.Label
	})
}

// provesWhole reports whether the spec asks for something that a file which is cut short would lack.
func provesWhole(files *v1alpha1.FilesSource) bool {
	return files.MarkerSuffix != "" || files.Decrypt != nil || files.Verify != nil || files.Control != nil || files.CSV.Trailer != nil
}

// readCompanions returns nil for each that the spec does not ask for.
func (s *source) readCompanions(ctx context.Context, files *v1alpha1.FilesSource, file refresh.Item) (control *stated.Control, signature *archive.Detached, _ error) {
	for i, entry := range file.Companions {
		content := cappedBuffer{file: file.Path, companion: entry}
		err := s.connection.Download(ctx, entry, &content)
		switch {
		case content.err != nil:
			err = content.err
		case err != nil:
			err = fmt.Errorf("%s: reading its %s: %w", file.Path, path.Base(entry.Path), err)
		case i == 0 && files.Control != nil:
			control, err = stated.ReadControl(files.Control, file.Path, entry.Path, content.data.Bytes())
		default:
			signature = &archive.Detached{Of: strings.TrimSuffix(entry.Path, files.Verify.SignatureSuffix), Content: content.data.Bytes()}
		}
		if err != nil {
			return nil, nil, err
		}
	}
	return control, signature, nil
}

// cappedBuffer holds a companion. It counts bytes as they come, since a listed size may be wrong.
type cappedBuffer struct {
	file      string
	companion connector.Entry
	data      bytes.Buffer
	err       error
}

func (b *cappedBuffer) Write(data []byte) (int, error) {
	if b.data.Len()+len(data) > maxCompanionBytes {
		b.err = fault.Permanentf("%s: its %s is over the limit of %d MiB for a control file or a signature: have it corrected, or change the suffix that names it",
			b.file, path.Base(b.companion.Path), maxCompanionBytes>>20)
		return 0, b.err
	}
	return b.data.Write(data)
}

// newVerifier returns nil without spec.files.verify.
func newVerifier(t refresh.Task) (*archive.Verifier, error) {
	if t.Spec.Files.Verify == nil {
		return nil, nil
	}
	signers, err := recipients.ReadSigners(t.Spec.Files.Verify.PublicKey)
	if err != nil {
		return nil, fault.Permanentf("spec.files.verify.publicKey: %w", err)
	}
	return &archive.Verifier{Signers: signers, Now: t.Env.Now()}, nil
}
