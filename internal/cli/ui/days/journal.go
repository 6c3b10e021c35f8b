package days

import (
	"fmt"
	"slices"
	"strings"

	"daybook.dev/daybook/internal/book"
	"daybook.dev/daybook/internal/lazy"
	"daybook.dev/daybook/internal/protocol/report"
)

// MaxLines keeps a day of many times and values from swamping the page.
const MaxLines = 1000

// cutMark ends a reason that the book has shortened.
const cutMark = "…"

// runNumber begins the reason of a failure that no worker recorded. The Run's own message lacks it.
var runNumber = lazy.Regexp(`^Run \d+: `)

// Journal returns a line for each thing that a day's entries say was read, was delivered or went wrong.
// A file that was read again as it was has one, and so has a failure that was repeated.
func Journal(entries []book.Entry) (lines []string) {
	seen := map[string]bool{}
	for _, e := range entries {
		if line := lineOf(e); line != "" && (e.Kind == book.Delivered || !seen[line+e.SHA256]) {
			seen[line+e.SHA256] = true
			lines = append(lines, line)
		}
		if e.Kind == book.RolledBack {
			clear(seen) // The same file may be loaded again.
		}
	}
	if earlier := len(lines) - MaxLines; earlier > 0 {
		return slices.Insert(lines[earlier:], 0, "… the history has "+report.Count(earlier, "earlier line"))
	}
	return lines
}

func lineOf(e book.Entry) string {
	switch e.Kind {
	case book.Loaded, book.Delivered:
		if e.ForEach != "" {
			return "" // It only sums up its values' lines.
		}
		line := e.Name + ": " + report.Count(e.Rows, "row")
		if len(e.Recipients) > 0 {
			line += " to " + strings.Join(e.Recipients, ", ")
		}
		if e.Revision > 1 {
			line += fmt.Sprint(", revision ", e.Revision)
		}
		return line
	case book.Failed, book.Invalid, book.Refused, book.RolledBack, book.Dismissed:
		return strings.Join(slices.DeleteFunc([]string{string(e.Kind), e.Name, e.Cause}, func(part string) bool { return part == "" }), ": ")
	default:
		return ""
	}
}

// IsCut reports a reason of which only the journal has the end.
func IsCut(reason string) bool { return strings.HasSuffix(reason, cutMark) }

// WholeReason returns a day's reason as its latest entry gave it.
func WholeReason(reason string, entries []book.Entry) string {
	for _, e := range slices.Backward(entries) {
		if Completes(e.Cause, reason) {
			return e.Cause
		}
	}
	return reason
}

// Completes reports whether a text is the whole of a reason that was cut.
func Completes(text, reason string) bool {
	return IsCut(reason) && strings.Contains(text, Uncut(reason))
}

// Uncut returns the part of a reason that the whole of it has too.
func Uncut(reason string) string {
	return runNumber().ReplaceAllString(strings.TrimSuffix(reason, cutMark), "")
}
