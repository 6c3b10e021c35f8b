package files

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/connector"
	"daybook.dev/daybook/internal/data/iceberg"
	"daybook.dev/daybook/internal/data/schema"
	"daybook.dev/daybook/internal/plan/resolve"
	"daybook.dev/daybook/internal/version"
	"daybook.dev/daybook/internal/worker/refresh"
)

const fingerprintBytes = 16

// fingerprint stands for a file and its companions as they were listed, and for all else that decides which rows it gives.
type fingerprint [fingerprintBytes]byte

func fingerprintOf(content []byte) fingerprint {
	sum := sha256.Sum256(content)
	return fingerprint(sum[:fingerprintBytes])
}

// readSettings are what decides the rows of every file.
type readSettings struct {
	// Release counts, since another one may read a file otherwise.
	Release    string
	Spec       v1alpha1.DatasourceSpec
	Connection v1alpha1.ConnectionSpec
	// User counts, since an SFTP server may show each one other files at the same paths.
	User   string
	Zone   string
	Params schema.Columns
}

// settingsOf takes out the fields that are known not to count, so that a new one does until it is named here.
// Templates count by what they resolve to for each file.
func settingsOf(spec v1alpha1.DatasourceSpec, source v1alpha1.ConnectionSpec, user string, resolved *resolve.Refresh) readSettings {
	files := *spec.Files
	files.Folder, files.Pattern, files.Missing, files.WaitFor, files.MinAge, files.MarkerSuffix = "", "", "", "", "", ""
	files.IfInvalid = ""
	files.DueBy = ""
	spec.Files, spec.FeedSpec, spec.Table = &files, v1alpha1.FeedSpec{}, v1alpha1.TableSpec{}
	spec.Variables, spec.InitialLastRefresh = nil, ""
	return readSettings{Release: version.Version, Spec: spec, Connection: source, User: user, Zone: resolved.Zone.String(), Params: resolved.Params}
}

func fingerprints(settings readSettings, combinations []resolve.Combination, files []refresh.Item) ([]fingerprint, error) {
	text, err := json.Marshal(settings)
	if err != nil {
		return nil, err
	}
	shared, ofCombination := fingerprintOf(text), make([]fingerprint, len(combinations))
	for i, c := range combinations {
		ofCombination[i] = fingerprintOf(fmt.Appendf(text[:0], "%x %q %q", shared, c.Values, c.Where))
	}
	prints := make([]fingerprint, len(files))
	for i, file := range files {
		text = append(text[:0], ofCombination[file.Combination][:]...)
		text = fmt.Appendf(text, "%q %q %q %d %d.%d", file.Path, file.Name, file.Version, file.Size, file.ModTime.Unix(), file.ModTime.Nanosecond())
		for _, c := range file.Companions {
			text = fmt.Appendf(text, " %q %q %d %d.%d", c.Path, c.Version, c.Size, c.ModTime.Unix(), c.ModTime.Nanosecond())
		}
		prints[i] = fingerprintOf(text)
	}
	return prints, nil
}

func fingerprintOfAll(prints []fingerprint) []byte {
	hash := sha256.New()
	for i := range prints {
		hash.Write(prints[i][:])
	}
	return hash.Sum(nil)[:fingerprintBytes]
}

// A file's time must be this long before the listing.
const (
	fineMargin = 2 * time.Second
	// coarseMargin is for whole seconds with no version. A second is long enough to write a file twice, and SFTP
	// cannot tell how far the server's clock is behind.
	coarseMargin = time.Minute
)

// hasSettled reports whether a file's time is so old that any write after the listing must change it.
func hasSettled(file connector.Entry, listedAt time.Time) bool {
	margin := fineMargin
	if file.Version == "" && file.ModTime.Nanosecond() == 0 {
		margin = coarseMargin
	}
	// A server that keeps no times gives every file the epoch.
	return file.ModTime.Unix() > 0 && file.ModTime.Before(listedAt.Add(-margin))
}

// trustworthy returns the fingerprints that a commit may store: those of the files that had settled when they were listed.
func trustworthy(files []refresh.Item, prints []fingerprint, listedAt time.Time) (sources iceberg.Sources) {
	isFresh := func(companion connector.Entry) bool { return !hasSettled(companion, listedAt) }
	for i, file := range files {
		if hasSettled(file.Entry, listedAt) && !slices.ContainsFunc(file.Companions, isFresh) {
			sources.Each = append(sources.Each, prints[i][:]...)
		}
	}
	if len(sources.Each) == len(files)*fingerprintBytes {
		sources.All = fingerprintOfAll(prints)
	}
	return sources
}

// changedSince returns the files whose fingerprints the last commit did not store.
func changedSince(stored iceberg.Sources, files []refresh.Item, prints []fingerprint) (changed []refresh.Item) {
	if slices.Equal(stored.All, fingerprintOfAll(prints)) {
		return nil
	}
	known := make(map[fingerprint]bool, len(stored.Each)/fingerprintBytes)
	for rest := stored.Each; len(rest) >= fingerprintBytes; rest = rest[fingerprintBytes:] {
		known[fingerprint(rest)] = true
	}
	for i, file := range files {
		if !known[prints[i]] {
			changed = append(changed, file)
		}
	}
	return changed
}
