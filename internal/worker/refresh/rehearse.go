package refresh

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/book"
	"daybook.dev/daybook/internal/connector"
	"daybook.dev/daybook/internal/protocol/report"
	"daybook.dev/daybook/internal/worker/refresh/expect"
)

// A dry run of files that have checks is a rehearsal: the real Steps, up to the commit. The new data files stay in the
// scratch folder, and the journal's entries in memory.

func needsRehearsal(t Task) bool {
	files, checks := t.Spec.Files, t.Spec.Expect
	return files != nil && t.Plan.Run.Task == "" &&
		(checks.MinRows > 0 || checks.ChecksRows() || files.CSV.Trailer != nil || files.Control != nil || files.Verify != nil || files.FixedWidth != nil)
}

// rehearse adds to the result of a dry run that has listed such files. It fails as the Run would.
func rehearse(ctx context.Context, t Task, source Source, listed v1alpha1.RunResult) (v1alpha1.RunResult, error) {
	plan := *t.Plan
	plan.Run.DryRun = false
	t.Plan, t.isRehearsal = &plan, true
	dir, err := os.MkdirTemp(t.Env.Scratch, "uploads-")
	if err != nil {
		return listed, err
	}
	t.Table.Store = scratchStore{t.Table.Store, dir}
	t.Table.Divert(t.Table.Store)
	wants := make([]book.Want, len(t.Targets))
	for i, target := range t.Targets {
		wants[i] = target.Want
	}
	for scratch, sifts := t.Env.Scratch, 0; ; {
		if t.Env.Scratch, err = os.MkdirTemp(scratch, "rehearsal-"); err != nil {
			return listed, err
		}
		result, err := Steps(ctx, t, source)
		if err == nil && result.FilesUnchanged > 0 { // With nothing to read, the commit is the first step to need the table's manifests.
			_, err = t.Table.Snapshot(ctx, "")
		}
		switch err = Blame(ctx, t, source, err); {
		case errors.Is(err, ErrNeedsAllFiles) && !t.ReadsAll:
			t.ReadsAll = true
		case errors.Is(err, ErrBadItems) && sifts < maxSifts:
			sifts++
			if t.bad, err = t.Keeper.Book.BadFiles(wants); err != nil {
				return listed, err
			}
		default:
			// What the checks say comes first, since a long report loses its end.
			listed.Found, listed.Notes = slices.Concat(result.Found, listed.Found), result.Notes
			listed.FilesRead, listed.BytesRead, listed.RowsRead = result.FilesRead, result.BytesRead, result.RowsRead
			if listed.Outcome = ""; err != nil && t.Spec.Worker.ShardsOrDefault() > 1 {
				Note(&listed, "a dry run has the memory and the scratch space of one pod, whatever spec.worker.shards is")
			}
			return listed, err
		}
		if err := errors.Join(os.RemoveAll(t.Env.Scratch), os.RemoveAll(dir), os.Mkdir(dir, 0o700)); err != nil {
			return listed, err
		}
	}
}

// describeRehearsal takes the place of the commit. It names no value of a row, since its lines go into the Run's status.
func describeRehearsal(t Task, d draft) v1alpha1.RunResult {
	r := d.result
	say := func(format string, args ...any) { r.Found = append(r.Found, fmt.Sprintf(format, args...)) }
	if r.FilesUnchanged > 0 {
		say("would not read or check %s that the table has", report.Count(r.FilesUnchanged, "unchanged file"))
	}
	if r.FilesRead == 0 {
		return r
	}
	files, rows := report.Count(r.FilesRead, "file"), report.Count(r.RowsWritten, "row")
	say("would read %s from %s, write %d and replace %d", report.Count(r.RowsRead, "row"), files, r.RowsWritten, r.RowsReplaced)
	columns := make([]string, len(d.change.Columns))
	for i, column := range d.change.Columns {
		columns[i] = fmt.Sprintf("%s (%s)", previewCell(column.Name), column.Type)
	}
	say("%s", report.Cut("the columns are "+strings.Join(columns, ", "), previewLineBytes))
	if t.Spec.Files.Verify != nil {
		say("spec.files.verify is met by %s", files)
	}
	if trailer := t.Spec.Files.CSV.Trailer; trailer != nil {
		say("spec.files.csv.trailer is met by %s%s", files, describeFigures(trailer.Figures, r.RowsRead))
	}
	if control := t.Spec.Files.Control; control != nil {
		say("spec.files.control is met by %s%s", files, describeFigures(control.Figures, r.RowsRead))
	}
	met := "is met"
	if len(d.memory.Accepted) > 0 {
		met = "is met, or waived by force,"
	}
	if least := t.Spec.Expect.MinRows; least > 0 {
		name, fewest := shortest(d.batch)
		say("spec.expect.minRows of %d %s by %s: the shortest, %s, has %s", least, met, files, name, report.Count(fewest, "row"))
	}
	if unique := t.Spec.Expect.Unique; len(unique) > 0 {
		say("spec.expect.unique on %s %s by %s", strings.Join(unique, ", "), met, rows)
	}
	for _, rule := range t.Spec.Expect.Rules {
		say("the rule %q %s by %s", rule.Name, met, rows)
	}
	return r
}

func describeFigures(figures v1alpha1.Figures, rows int64) string {
	var agreed []string
	if figures.RowCountField > 0 {
		agreed = append(agreed, "the count of "+report.Count(rows, "row"))
	}
	for _, sum := range figures.Sums {
		agreed = append(agreed, "the sum of "+sum.Column)
	}
	if agreed == nil {
		return ""
	}
	return ", with " + strings.Join(agreed, " and ")
}

func shortest(batch Batch) (name string, fewest int64) {
	for i, origin := range batch.Origins {
		if rows := expect.RowsIn(batch.Stage.Reads(i)); i == 0 || rows < fewest {
			name, fewest = origin.Name, rows
		}
	}
	return name, fewest
}

// scratchStore is a table's store that is only read. What is delivered to it goes into dir, where it can be read back.
type scratchStore struct {
	connector.TableStore
	dir string
}

func (s scratchStore) local(name string) string { return filepath.Join(s.dir, path.Base(name)) }

func (s scratchStore) Deliver(_ context.Context, d connector.Delivery) error {
	return os.Link(d.LocalFile, s.local(d.Path))
}

func (scratchStore) Remove(context.Context, string) error { return nil }

func (scratchStore) CreateIfAbsent(_ context.Context, name string, _ []byte) error {
	return fmt.Errorf("a dry run must not write %s", name)
}

func (s scratchStore) Stat(ctx context.Context, name string) (connector.Entry, error) {
	if info, err := os.Stat(s.local(name)); err == nil {
		return connector.Entry{Path: name, Size: info.Size(), ModTime: info.ModTime()}, nil
	}
	return s.TableStore.Stat(ctx, name)
}

func (s scratchStore) LocalPath(name string) (string, bool) {
	if _, err := os.Stat(s.local(name)); err == nil {
		return s.local(name), true
	}
	return s.TableStore.LocalPath(name)
}

func (s scratchStore) Download(ctx context.Context, entry connector.Entry, w io.Writer) error {
	file, err := os.Open(s.local(entry.Path))
	if err != nil {
		return s.TableStore.Download(ctx, entry, w)
	}
	defer file.Close()
	_, err = io.Copy(w, file)
	return err
}
