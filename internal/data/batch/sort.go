package batch

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"os"
	"slices"
	"sync"

	"daybook.dev/daybook/internal/data/schema"
)

// runBytes is how much an encoder gathers before it sorts that into a file.
const runBytes = 16 << 20

// Sorter orders rows by some keys, and then by all columns with nulls last, so the order in which they came does not
// show. DuckDB's sort holds thousands of rows at a time, however wide they are; this one holds a fixed number of bytes.
type Sorter struct {
	dir    string
	layout layout
	// runBytes and mergeBytes bound the memory of the two steps.
	runBytes, mergeBytes int

	gatherers []*gatherer
	mutex     sync.Mutex
	runs      []run
}

// NewSorter keeps its files in dir. memory is what the whole process may use.
func NewSorter(dir string, columns schema.Columns, keys []Key, memory int64) *Sorter {
	return &Sorter{dir: dir, layout: newLayout(columns, keys), runBytes: min(runBytes, int(memory/32)), mergeBytes: int(memory / 16)}
}

// NewEncoder returns an Encoder that gives its rows to the Sorter.
func (s *Sorter) NewEncoder() Encoder {
	g := &gatherer{sorter: s}
	s.gatherers = append(s.gatherers, g)
	return g
}

// Into gives all the rows to a Line, in order, once the encoders have stopped.
func (s *Sorter) Into(ctx context.Context, line *Line) error {
	for _, g := range s.gatherers {
		if err := g.spill(); err != nil {
			return err
		}
	}
	s.gatherers = nil
	for n := s.mergeable(); n < len(s.runs); n = s.mergeable() {
		few := s.runs[:n]
		if err := s.addRun(func(add func(record) error) error { return merge(ctx, few, add) }); err != nil {
			return err
		}
		s.runs = s.runs[n:]
	}
	return merge(ctx, s.runs, func(r record) error { return s.layout.addTo(line, r.bytes[r.keyBytes:]) })
}

// mergeable returns how many of the first runs can be read at once.
func (s *Sorter) mergeable() int {
	held := 0
	for n, r := range s.runs {
		if held += r.bufferBytes(); held > s.mergeBytes && n >= 2 {
			return n
		}
	}
	return len(s.runs)
}

func (s *Sorter) addRun(each func(add func(record) error) error) error {
	r, err := writeRun(s.dir, each)
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.runs = append(s.runs, r)
	return err
}

// Close removes the files that a failure has left.
func (s *Sorter) Close() (err error) {
	for _, r := range s.runs {
		if failure := os.Remove(r.path); !errors.Is(failure, os.ErrNotExist) {
			err = cmp.Or(err, failure)
		}
	}
	return err
}

// gatherer holds records until they make a run.
type gatherer struct {
	sorter  *Sorter
	records []byte
	entries []entry
}

// entry is the place of a record. Its head decides most comparisons.
type entry struct {
	head                 head
	start, end, keyBytes uint32
}

const entryBytes = 32

// head is a record's first sixteen bytes.
type head struct{ high, low uint64 }

func headOf(record []byte) head {
	var first [16]byte
	copy(first[:], record)
	return head{binary.BigEndian.Uint64(first[:]), binary.BigEndian.Uint64(first[8:])}
}

func (h head) compare(other head) int {
	if h.high != other.high {
		return cmp.Compare(h.high, other.high)
	}
	return cmp.Compare(h.low, other.low)
}

func (g *gatherer) Encode(b *Batch) error {
	for row := range b.Rows {
		start, keyBytes := len(g.records), 0
		if start > cap(g.records)/8*7 { // Doubling leaves less garbage than append does.
			g.records = slices.Grow(g.records, min(start, g.sorter.runBytes/4*5-start))
		}
		g.records, keyBytes = g.sorter.layout.appendRecord(g.records, b, row)
		g.entries = append(g.entries, entry{headOf(g.records[start:]), uint32(start), uint32(len(g.records)), uint32(keyBytes)})
		if len(g.records)+entryBytes*len(g.entries) < g.sorter.runBytes {
			continue
		}
		if err := g.spill(); err != nil {
			return err
		}
	}
	return nil
}

func (*gatherer) Flush() error { return nil }

func (g *gatherer) spill() error {
	records, entries := g.records, g.entries
	if g.records, g.entries = records[:0], entries[:0]; len(entries) == 0 {
		return nil
	}
	slices.SortFunc(entries, func(a, b entry) int {
		if a.head != b.head {
			return a.head.compare(b.head)
		}
		return bytes.Compare(records[a.start:a.end], records[b.start:b.end])
	})
	return g.sorter.addRun(func(add func(record) error) error {
		for _, e := range entries {
			if err := add(record{records[e.start:e.end], int(e.keyBytes)}); err != nil {
				return err
			}
		}
		return nil
	})
}
