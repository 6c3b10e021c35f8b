package report

import (
	"fmt"
	"strings"

	"daybook.dev/daybook/api/v1alpha1"
)

// shown is how many items a sentence names.
const shown = 10

// Count returns "1 file" or "3 files".
func Count[N int | int32 | int64](n N, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// Missing returns "1 value without a file: day=2026-10-15 (in/sales_20261015.csv)".
func Missing(m *v1alpha1.MissingValues) string {
	sentence := Count(m.Count, "value") + " without a file"
	if len(m.Sample) == 0 {
		return sentence
	}
	return sentence + ": " + firstOf(m.Sample, int(m.Count), "; ")
}

// Some returns the first few items, and how many more there are.
func Some(items []string, separator string) string { return firstOf(items, len(items), separator) }

func firstOf(sample []string, count int, separator string) string {
	sample = sample[:min(shown, len(sample))]
	list := strings.Join(sample, separator)
	if more := count - len(sample); more > 0 {
		list += fmt.Sprintf("%sand %d more", separator, more)
	}
	return list
}

// Summary says in one line what a successful Run did.
func Summary(r *v1alpha1.RunResult) string {
	switch r.Outcome {
	case v1alpha1.OutcomeCommitted:
		return committed(r)
	case v1alpha1.OutcomeUpToDate:
		return "up to date: nothing new since the last refresh"
	case v1alpha1.OutcomeNoData:
		return "found nothing to read; the table is as it was"
	case v1alpha1.OutcomeNotReady:
		return "not all files are there yet"
	case v1alpha1.OutcomeDelivered:
		return "wrote " + Count(r.RowsWritten, "row") + destination(r.Written)
	case v1alpha1.OutcomeSkipped:
		return "wrote nothing"
	case v1alpha1.OutcomeDryRun:
		if WouldFail(r) != nil {
			return "dry run: a real run would fail; nothing was changed"
		}
		return "dry run: nothing was changed"
	case v1alpha1.OutcomeNotified:
		return "sent the message"
	default:
		return "succeeded"
	}
}

func committed(r *v1alpha1.RunResult) string {
	sentence := "read " + Count(r.RowsRead, "row")
	if r.FilesRead > 0 {
		sentence += " from " + Count(r.FilesRead, "file")
	}
	if r.PagesRead > 0 {
		sentence += " from " + Count(r.PagesRead, "page")
	}
	sentence += fmt.Sprintf(", wrote %d, replaced %d", r.RowsWritten, r.RowsReplaced)
	if r.FilesUnchanged > 0 {
		sentence += "; " + Count(r.FilesUnchanged, "file") + " unchanged"
	}
	if r.Table != nil {
		sentence += "; the table has " + Count(r.Table.Rows, "row")
	}
	return sentence
}

func destination(written []string) string {
	switch len(written) {
	case 0:
		return ""
	case 1:
		return " to " + written[0]
	default:
		return " to " + written[0] + " and others"
	}
}

// Success is Summary, followed by any values that had no file.
func Success(r *v1alpha1.RunResult) string {
	if r.Missing == nil {
		return Summary(r)
	}
	return Summary(r) + "; " + Missing(r.Missing)
}
