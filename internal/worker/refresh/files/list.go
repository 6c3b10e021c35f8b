package files

import (
	"context"
	"encoding/hex"
	"path"
	"strings"
	"time"
	"unicode/utf8"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/connector/discover"
	"daybook.dev/daybook/internal/data/archive"
	"daybook.dev/daybook/internal/data/schema"
	"daybook.dev/daybook/internal/fault"
	"daybook.dev/daybook/internal/plan/connections"
	"daybook.dev/daybook/internal/protocol/report"
	"daybook.dev/daybook/internal/worker/refresh"
)

// List gives no items in a dry run, or while the Run waits for late files.
func (s *source) List(ctx context.Context, t refresh.Task) (listing refresh.Listing, _ error) {
	if err := s.connect(ctx, t); err != nil {
		return listing, err
	}
	// A dry run tells of a bad key too.
	if _, err := readKeys(t); err != nil {
		return listing, err
	}
	ready := discover.Readiness{Companions: companionsOf(t.Spec.Files), MinAge: t.Spec.Files.MinAge.Or(0), Now: t.Env.Now()}
	own, err := s.find(ctx, t, refresh.Span{To: t.Own()}, ready, &listing)
	if err != nil {
		return listing, err
	}
	if len(own.files) > 0 || own.policy(t) == v1alpha1.MissingAllow {
		own.Missing = own.owed
	}
	listing.Result = describeGaps(own.Result)
	if gaps, waits, err := s.awaited(ctx, t, own, ready); waits || err != nil {
		listing.Result = describeGaps(gaps)
		if err == nil {
			listing.Result.Outcome = v1alpha1.OutcomeNotReady
		}
		return listing, err
	}
	if t.Own() > 0 {
		err = checkGaps(own.policy(t), t.Spec.Files.DueBy, own.Result)
	}
	if err == nil {
		own.files, err = s.sift(ctx, t, own, &listing)
	}
	if err == nil {
		err = checkOwn(t, own, listing)
	}
	if t.Plan.Run.DryRun {
		listing.Result.Found = describeMatches(own.combinations, own.Matches)
	}
	if err := t.FailUnlessDry(&listing.Result, err); err != nil {
		return listing, err
	}
	if !t.Plan.Run.DryRun && len(own.files) > 0 {
		if err := leaveOutUnchanged(ctx, t, own.files, ready.Now, &listing); err != nil {
			return listing, err
		}
	}
	own.noteHeld(&listing)
	own.noteWaiting(t, ready, &listing)
	err = s.addLate(ctx, t, own, ready, &listing)
	return listing, err
}

// found is the files of some combinations, of which the first has the index from.
type found struct {
	discover.Result
	from         int
	combinations []discover.Combination
	files        []refresh.Item
	// owed is Missing without the values that were loaded before their files were archived.
	owed []string
}

// find lists the files of a span of the combinations, and notes those that have none.
func (s *source) find(ctx context.Context, t refresh.Task, span refresh.Span, ready discover.Readiness, listing *refresh.Listing) (f found, err error) {
	f.from = span.From
	for _, c := range t.Resolved.Combinations[span.From:span.To] {
		f.combinations = append(f.combinations, discover.Combination{Label: c.Label, Folder: c.Folder, Glob: c.Glob, Pattern: c.Pattern})
	}
	if f.Result, err = discover.Find(ctx, s.connection, t.Resolved.FixedFolder, f.combinations, ready); err != nil {
		return f, err
	}
	for _, file := range f.Files {
		f.files = append(f.files, refresh.Item{Entry: file.Entry, Name: file.Name, Combination: f.from + file.Combination, Companions: file.Companions})
	}
	for i, c := range f.combinations {
		if len(f.Matches[i]) > 0 {
			continue
		}
		listing.Edit(f.from+i, func(look *refresh.Look) { look.Missing = path.Join(c.Folder, c.Pattern) })
		if waiting := f.Waiting[i]; len(waiting) > 0 {
			listing.Edit(f.from+i, func(look *refresh.Look) { look.NotReady = waiting[0].WhyNot })
		}
		if target := t.Targets[f.from+i]; !target.IsLoaded || target.Gap != "" || t.IsSnapshot() || target.Time.Equal(t.Plan.Run.At) && c.Label == target.Value {
			f.owed = append(f.owed, c.String())
		}
	}
	f.excuse(t, listing)
	f.noteArchived(t, listing)
	f.noteWritten(t, listing)
	return f, addFingerprints(t, f.files)
}

// sift returns the files that are not known to be bad, and notes the others.
func (s *source) sift(ctx context.Context, t refresh.Task, f found, listing *refresh.Listing) (files []refresh.Item, _ error) {
	for _, file := range f.files {
		err := checkName(t, file)
		if err == nil {
			files = append(files, file)
			continue
		}
		if listing.AddBad(refresh.BadItem{Item: file, Cause: err.Error()}); !t.MayLeaveOut(file) {
			return nil, err
		}
	}
	if t.Plan.Run.DryRun {
		return files, nil
	}
	sifted, err := t.Sift(ctx, s, refresh.Listing{Items: files, Looks: listing.Looks})
	listing.Looks = sifted.Looks
	return sifted.Items, err
}

// noteHeld names, for each combination, a good file that is not read for it. It passes on a bad one that another took.
func (f found) noteHeld(listing *refresh.Listing) {
	names, takers, bad := map[string]string{}, map[string]int{}, map[string]refresh.BadItem{}
	for _, file := range f.Files {
		names[file.Path] = file.Name
	}
	for _, item := range listing.Items {
		takers[item.Path] = item.Combination
	}
	for _, look := range listing.Looks {
		for _, item := range look.Bad {
			bad[item.Path] = item
		}
	}
	for i, paths := range f.Matches {
		for _, path := range paths {
			item, isBad := bad[path]
			if taker, isRead := takers[path]; isBad && item.Combination != f.from+i {
				item.Combination = f.from + i
				listing.AddBad(item)
			} else if !isBad && (!isRead || taker != f.from+i) && listing.Looks[f.from+i].Held == "" {
				listing.Edit(f.from+i, func(look *refresh.Look) { look.Held = names[path] })
			}
		}
	}
}

// describeGaps tells of the files that are missing or not ready.
func describeGaps(found discover.Result) (result v1alpha1.RunResult) {
	if len(found.Missing) > 0 {
		result.Missing = &v1alpha1.MissingValues{Count: int32(len(found.Missing)), Sample: found.Missing}
	}
	if len(found.NotReady) > 0 {
		refresh.Note(&result, "%s not ready: %s", report.Count(len(found.NotReady), "file"), report.Some(found.NotReady, "; "))
	}
	return result
}

// describeMatches returns a line for each combination that has files.
func describeMatches(combinations []discover.Combination, matches [][]string) (lines []string) {
	for i, paths := range matches {
		if len(paths) == 0 {
			continue
		}
		line := report.Some(paths, ", ")
		if label := combinations[i].Label; label != "" {
			line = label + ": " + line
		}
		lines = append(lines, line)
	}
	return lines
}

// checkGaps applies spec.files.missing. A file that is still uploading may be whole by the next attempt.
func checkGaps(policy v1alpha1.MissingPolicy, dueBy string, found discover.Result) error {
	needsAll, needsOne := policy == v1alpha1.MissingFail, policy != v1alpha1.MissingAllow
	switch gaps := describeGaps(found); {
	case len(found.NotReady) > 0 && (needsAll || needsOne && len(found.Files) == 0):
		return fault.Transientf("%s: to wait for uploads, set or raise spec.files.waitFor", gaps.Notes[0])
	case len(found.Files) == 0 && needsOne:
		advice := "check spec.files.folder and pattern, or set spec.files.missing to Allow"
		if dueBy != "" {
			advice = "ask the sender for what is due by " + dueBy + ", or check spec.files.folder and pattern"
		}
		return fault.Permanentf("no file was found: %s: %s", strings.TrimSuffix(report.Missing(gaps.Missing)+"; "+found.Hint, "; "), advice)
	case len(found.Missing) > 0 && needsAll:
		return fault.Permanentf("spec.files.missing is Fail, and there is a gap: %s", report.Missing(gaps.Missing))
	default:
		return nil
	}
}

// checkName refuses what a name alone shows to be wrong.
func checkName(t refresh.Task, file refresh.Item) error {
	if err := archive.Check(file.Path, t.Spec.Files); err != nil || utf8.ValidString(file.Name) {
		return err
	}
	return fault.Permanentf("the name %q is not UTF-8, so the column _file cannot hold it: have the file renamed", file.Path)
}

// checkOwn refuses the Run's own files if all are bad, or if they are too large.
func checkOwn(t refresh.Task, own found, listing refresh.Listing) error {
	files := own.files
	if len(files) == 0 && len(own.Files) > 0 && t.Spec.Files.IfInvalid != v1alpha1.IfInvalidSkip {
		return fault.Permanentf("%s", listing.Looks[own.Files[0].Combination].Bad[0].Cause)
	}
	shares := 1
	if t.Env.Shard != nil || t.Plan.Run.DryRun {
		shares = t.Spec.Worker.ShardsOrDefault()
	}
	var largest int64
	for _, share := range refresh.Divide(files, shares) {
		largest = max(largest, bytesOf(files[share.From:share.To]))
	}
	if largest > t.ScratchSize() {
		return fault.Permanentf("the files hold %d bytes, more than the %d of scratch space: raise spec.worker.scratchSize", largest, t.ScratchSize())
	}
	return nil
}

func bytesOf(files []refresh.Item) (size int64) {
	for _, file := range files {
		size += file.Size
	}
	return size
}

// addFingerprints gives each file its fingerprint.
func addFingerprints(t refresh.Task, files []refresh.Item) error {
	connection, user := t.Plan.Connections[t.Spec.Files.ConnectionRef.Name], ""
	if len(files) == 0 {
		return nil
	}
	if connections.KindOf(&connection).PerUserFiles {
		login, err := t.Env.Login(connection)
		if err != nil {
			return err
		}
		user = login["username"]
	}
	prints, err := fingerprints(settingsOf(*t.Spec, connection, user, t.Resolved), t.Resolved.Combinations, files)
	for i, print := range prints {
		files[i].Fingerprint = hex.EncodeToString(print[:])
	}
	return err
}

// leaveOutUnchanged lists those of the Run's own files that must be read, with the fingerprints of all.
func leaveOutUnchanged(ctx context.Context, t refresh.Task, files []refresh.Item, listedAt time.Time, listing *refresh.Listing) error {
	prints := make([]fingerprint, len(files))
	for i, file := range files {
		if _, err := hex.Decode(prints[i][:], []byte(file.Fingerprint)); err != nil {
			return err
		}
	}
	listing.Items, listing.Fingerprints = files, trustworthy(files, prints, listedAt)
	// One file can be skipped by itself only where no file's rows replace another's.
	if t.IsSnapshot() || !t.Spec.HasKey(schema.FileColumn) {
		listing.Fingerprints.Each = nil
	}
	if t.Plan.Run.Force || t.ReadsAll {
		return nil
	}
	stored, err := t.Table.Sources(ctx)
	listing.Items = changedSince(stored, files, prints)
	listing.Result.FilesUnchanged = int64(len(files) - len(listing.Items))
	return err
}
