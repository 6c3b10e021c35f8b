package api

import (
	"fmt"
	"math"
	"slices"

	"daybook.dev/daybook/internal/connector/api/answer"
	"daybook.dev/daybook/internal/lazy"
)

// isIdentifier matches the quoted name of a field whose sum means nothing.
var isIdentifier = lazy.Regexp(`(?:"|_)(?i:id)"$|[a-z]I[dD]"$`)

// tally is what a call has read so far.
type tally struct {
	// last is the latest page with records, and previous the latest of any kind.
	last, previous *answer.Findings
	// pages counts those with records, asked also the empty ones before last, and empties those after it.
	pages, asked, empties int
	// received counts records, and widest those of the largest page.
	received int64
	widest   int
	// skipped counts the records before the first offset. isPartial says that pages before the first were left out.
	skipped   int64
	isPartial bool
	// overlaps says that last starts with a record of the page before it.
	overlaps bool
	// digests has the number of the page that brought each set of records.
	digests                             map[uint64]int
	total, bareTotal, count, totalPages answer.Figure
	sums                                map[string]float64
}

func (t *tally) add(page *answer.Findings, number int) {
	if t.previous = page; page.Received > 0 || t.last == nil {
		// An empty page past the end often has a total of 0.
		t.total.KeepLower(page.Hints.Total)
		t.bareTotal.KeepLower(page.Hints.BareTotal)
		t.count.KeepLower(page.Hints.Count)
		t.totalPages.KeepLower(page.Hints.Pages)
	}
	if page.Received == 0 {
		t.empties++
		return
	}
	for path, sum := range page.Sums {
		t.sums[path] += sum
	}
	t.overlaps = t.last != nil && slices.Contains(t.last.Hashes, page.Hashes[0])
	t.last, t.digests[page.Digest()] = page, number
	t.pages, t.asked, t.empties = t.pages+1, t.asked+t.empties+1, 0
	t.received, t.widest = t.received+int64(page.Received), max(t.widest, page.Received)
}

// repeated returns the number of the page that had these records, or 0. A server that moves an offset back to
// fill a page sends a short last page again at the end of a longer one.
func (t *tally) repeated(page *answer.Findings, isOffset bool) int {
	if page.Received == 0 || t.last == nil {
		return 0
	}
	if before := len(page.Hashes) - len(t.last.Hashes); isOffset && before > 0 && t.isShort() && slices.Equal(page.Hashes[before:], t.last.Hashes) {
		return t.digests[t.last.Digest()]
	}
	return t.digests[page.Digest()]
}

// stated returns how many records the answers say that there are.
func (t *tally) stated() answer.Figure {
	switch {
	case t.isPartial:
		return answer.Figure{}
	case t.total.Name != "":
		return t.total
	case t.bareTotal.Name != "" && !t.isSum(t.bareTotal):
		return t.bareTotal
	case t.isSum(t.count):
		return answer.Figure{}
	default:
		return t.count
	}
}

// isSum reports whether a figure is what some field of the records adds up to.
func (t *tally) isSum(f answer.Figure) bool {
	// Ones, and a running number, add up to these by themselves.
	if f.Value == t.received || f.Value == t.received*(t.received+1)/2 {
		return false
	}
	for path, sum := range t.sums {
		if math.Abs(sum-float64(f.Value)) < 0.005 && !isIdentifier().MatchString(path) {
			return true
		}
	}
	return false
}

// missingByTotals says how the answers' own figures show that records are missing, if they do.
func (t *tally) missingByTotals() string {
	if stated := t.stated(); t.shortfall() > 0 {
		return fmt.Sprintf("%s, and %d came", stated, t.received)
	}
	if t.received > 0 && !t.isPartial && t.stated().Value != t.received && t.totalPages.Value > int64(t.asked+t.empties) {
		return fmt.Sprintf("%s, and %d came", t.totalPages, t.asked)
	}
	return ""
}

func (t *tally) shortfall() int64 { return t.stated().Value - t.skipped - t.received }

// isComplete reports whether the answers say that nothing more is to come. A count may be that of its page.
func (t *tally) isComplete() bool {
	if t.last == nil || t.last.Hints.More != "" && t.pages == 1 {
		return false
	}
	stated := t.stated()
	return t.last.Hints.IsLast || stated.Name != "" && t.shortfall() == 0 && (stated != t.count || t.pages > 1) ||
		!t.isPartial && t.totalPages.Value == int64(t.asked)
}

// isShort reports whether the last page had fewer records than one before it.
func (t *tally) isShort() bool { return t.last != nil && t.last.Received < t.widest }

// isRound reports whether the records stop where servers often stop paging.
func (t *tally) isRound() bool { return (t.skipped+t.received)%1000 == 0 }
