package rules

import (
	"fmt"
	"iter"
	"sort"

	"daybook.dev/daybook/internal/worker/refresh/expect"
)

// span is where a source's rows begin: among those that were read, and among those that spec.where has kept.
type span struct{ read, kept int64 }

// findSpans runs only once a row has failed.
func (r *Rows) findSpans() {
	var next span
	for source := range r.Sources {
		r.spans = append(r.spans, next)
		rows := expect.RowsIn(r.Stage.Reads(source))
		if len(r.Passed) == 0 {
			next.kept += rows
		}
		for range r.kept(next.read, next.read+rows) {
			next.kept++
		}
		next.read += rows
	}
	r.spans = append(r.spans, next)
}

// kept yields the rows that Passed has, among those that were read from one up to another.
func (r *Rows) kept(from, to int64) iter.Seq[int64] {
	return func(yield func(int64) bool) {
		var start int64
		for _, file := range r.Passed {
			for row := max(from, start); row < min(to, start+file.Rows); row++ {
				if file.Has(row-start) && !yield(row) {
					return
				}
			}
			start += file.Rows
		}
	}
}

func (r *Rows) sourceOf(number int64) int {
	if r.spans == nil {
		r.findSpans()
	}
	return sort.Search(r.Sources, func(source int) bool { return number < r.spans[source+1].kept })
}

// placeOf returns, for example, "sales.csv, line 7".
func (r *Rows) placeOf(number int64) string {
	source := r.sourceOf(number)
	own, next := r.spans[source], r.spans[source+1]
	row := number - own.kept
	before := row
	for read := range r.kept(own.read, next.read) {
		if before--; before < 0 {
			row = read - own.read
			break
		}
	}
	place := r.Stage.PlaceOf(source, row)
	return fmt.Sprintf("%s, %s %d", place.Part, place.Unit, place.Line)
}
