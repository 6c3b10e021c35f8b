package refresh

import (
	"cmp"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/data/iceberg"
)

// Sum returns a result with a later step's added to it. The first outcome stands.
func Sum(result, more v1alpha1.RunResult) v1alpha1.RunResult {
	result.Outcome = cmp.Or(result.Outcome, more.Outcome)
	result.Missing = cmp.Or(result.Missing, more.Missing)
	result.FilesRead += more.FilesRead
	result.FilesUnchanged += more.FilesUnchanged
	result.PagesRead += more.PagesRead
	result.BytesRead += more.BytesRead
	result.RowsRead += more.RowsRead
	result.RowsReplaced += more.RowsReplaced
	result.RowsWritten += more.RowsWritten
	result.Found = slices.Concat(result.Found, more.Found)
	result.Notes = slices.Concat(result.Notes, more.Notes)
	return result
}

// Note adds a note to a result.
func Note(result *v1alpha1.RunResult, format string, args ...any) {
	result.Notes = append(result.Notes, fmt.Sprintf(format, args...))
}

// scrubNotes takes credentials out of the values that notes quote.
func scrubNotes(result v1alpha1.RunResult, source Source) v1alpha1.RunResult {
	result.Notes = slices.Clone(result.Notes)
	for i, note := range result.Notes {
		result.Notes[i] = source.Scrub(note)
	}
	return result
}

// succeed completes the result of a refresh that has not failed, with its outcome and the table as it now is.
func succeed(result v1alpha1.RunResult, table iceberg.State, dryRun bool) v1alpha1.RunResult {
	if dryRun {
		if result.Outcome == v1alpha1.OutcomeUpToDate {
			Note(&result, "the range is empty, or has caught up with last_refresh: there is nothing to look for")
		}
		result.Outcome = v1alpha1.OutcomeDryRun
	}
	result.Outcome = cmp.Or(result.Outcome, v1alpha1.OutcomeCommitted)
	if table.Exists {
		result.Table = &v1alpha1.TableStatus{Location: table.Location, Snapshot: table.Snapshot, Rows: table.Rows}
	}
	if !table.LastRefresh.IsZero() {
		result.LastRefresh = &metav1.Time{Time: table.LastRefresh}
	}
	return result
}
