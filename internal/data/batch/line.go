package batch

import (
	"cmp"
	"runtime"

	"daybook.dev/daybook/internal/data/schema"
)

// CellBytes is what a value counts for in the size of a row, besides its text.
const CellBytes = 8

// Size says where a batch ends: before the row that would take it past either limit. It has at least one row.
type Size struct{ Rows, Bytes int }

// Small batches stay in a processor's cache.
var Small = Size{Rows: 1 << 16, Bytes: 1 << 20}

// Encoder is given one batch after another, but not each: a Line has several.
type Encoder interface {
	// Encode runs beside those of the other encoders.
	Encode(*Batch) error
	// Flush follows Encode. One runs at a time, in the order of the rows.
	Flush() error
}

// Line cuts rows into batches, and has some encoded while the next is filled. Where a batch ends follows from the rows
// alone, whatever the memory, the cores and the pieces in which they come.
type Line struct {
	columns    schema.Columns
	size       Size
	newEncoder func() Encoder

	lanes []*lane
	// turn counts the batches that were begun, and filled the bytes of the last.
	turn, filled int
	// last is the result of the latest batch that was sent. Each has the errors of those before it.
	last *result
}

type lane struct {
	Batch
	encoder Encoder
	result  *result
}

type result struct {
	done chan struct{}
	err  error
}

func (r *result) wait() error {
	if r == nil {
		return nil
	}
	<-r.done
	return r.err
}

// NewLine takes at least one column. memory is what the whole process may use.
func NewLine(columns schema.Columns, size Size, memory int64, newEncoder func() Encoder) *Line {
	// A lane holds its batch about three times over, and all get a quarter of the memory. One goroutine cannot fill more than four.
	lanes := min(runtime.GOMAXPROCS(0)+1, 4, int(memory/4)/(3*max(size.Bytes, runBytes)))
	return &Line{columns: columns, size: size, newEncoder: newEncoder, lanes: make([]*lane, max(1, lanes))}
}

// Take is given the sizes of the next rows, and adds the first n of them to the end of a batch. The caller sets their values.
func (l *Line) Take(sizes []int) (b *Batch, n int, _ error) {
	if l.filled > 0 && (l.current().Rows == l.size.Rows || l.filled+sizes[0] > l.size.Bytes) {
		l.send()
	}
	if l.filled == 0 {
		if err := l.begin(); err != nil {
			return nil, 0, err
		}
	}
	b, bytes := &l.current().Batch, sizes[0]
	for n = 1; n < len(sizes) && b.Rows+n < l.size.Rows && l.filled+bytes+sizes[n] <= l.size.Bytes; n++ {
		bytes += sizes[n]
	}
	b.grow(n, bytes-n*CellBytes*len(l.columns))
	l.filled += bytes
	return b, n, nil
}

func (l *Line) current() *lane { return l.lanes[l.turn%len(l.lanes)] }

// begin waits until the current lane is free.
func (l *Line) begin() error {
	if l.current() == nil {
		l.lanes[l.turn%len(l.lanes)] = &lane{Batch: Batch{Columns: l.columns, vectors: make([]vector, len(l.columns))}, encoder: l.newEncoder()}
	}
	next := l.current()
	err := next.result.wait()
	next.Rows, next.bytes = 0, next.bytes[:0]
	return err
}

func (l *Line) send() {
	full, before, own := l.current(), l.last, &result{done: make(chan struct{})}
	full.result, l.last, l.turn, l.filled = own, own, l.turn+1, 0
	go func() {
		defer close(own.done)
		err := full.encoder.Encode(&full.Batch)
		if own.err = cmp.Or(before.wait(), err); own.err == nil {
			own.err = full.encoder.Flush()
		}
	}()
}

// Finish encodes the last rows, unless it is given the failure of what filled them. Either way the encoders have then
// stopped. Without an error, the Line can go on with other rows.
func (l *Line) Finish(failure error) error {
	if failure == nil && l.filled > 0 {
		l.send()
	}
	return cmp.Or(failure, l.last.wait())
}
