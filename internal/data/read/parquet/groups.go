package parquet

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"daybook.dev/daybook/internal/data/read/scratch"
)

// groups opens the leaves on one row group after another.
type groups struct {
	footer
	thrift *thriftReader
	leaves []*leaf
	space  *scratch.Space
	// opened counts the row groups so far, and next is where the footer has the next.
	opened int
	next   int64
	// buffers holds the pages of any row group, and staged the columns of the current one if that is taken apart.
	buffers []byte
	staged  []*scratch.File
	release func()
}

// reserve waits for the memory that the largest row group takes, or refuses the file before any row is read.
func (g *groups) reserve(shared *scratch.Memory) error {
	var buffers, others, rows int64
	g.next = g.firstGroup
	for i, at := 0, g.next; i < g.groups; i++ {
		group, l, err := g.describe(at)
		if err != nil {
			return err
		}
		buffers, others, rows, at = max(buffers, l.buffers), max(others, l.total-l.buffers), rows+group.rows, group.next
	}
	if rows < g.rows {
		return damaged(errors.New("its row groups have fewer rows than its footer says"))
	}
	if limit := scratch.LimitFor(buffers + others); limit > shared.Limit() {
		return fmt.Errorf("its pages are so large that reading it needs %dMi of memory, and the worker has %dMi: "+
			"raise the memory in spec.worker.resources, or have it sent again with smaller row groups", limit>>20+1, shared.Limit()>>20)
	}
	g.release = shared.Reserve(buffers + others)
	g.buffers = make([]byte, buffers)
	return nil
}

func (g *groups) describe(offset int64) (group rowGroup, l layout, err error) {
	if group, err = g.readGroup(g.thrift, offset); err == nil && group.rows > 0 {
		l, err = group.layOut(g.thrift)
	}
	return group, l, err
}

// open returns how many rows the next row group has, or io.EOF.
func (g *groups) open() (rows int64, _ error) {
	if slices.ContainsFunc(g.leaves, func(l *leaf) bool { return !l.ended() }) {
		return 0, damaged(errors.New("a column has more values than there are rows"))
	}
	if g.closeGroup(); g.opened == g.groups {
		return 0, io.EOF
	}
	group, l, err := g.describe(g.next)
	if g.opened, g.next = g.opened+1, group.next; err != nil || group.rows == 0 {
		return 0, err
	}
	if l.stagers > 0 {
		return group.rows, g.stage(group, l)
	}
	free := g.buffers[l.compressed:]
	for i, leaf := range g.leaves {
		d := l.demands[i]
		if err := leaf.openChunk(group.chunks[i], g.thrift, d, g.buffers[:l.compressed], free); err != nil {
			return 0, err
		}
		free = free[d.dictionary+d.data:]
	}
	return group.rows, nil
}

// openChunk takes the room for the chunk's pages from the start of free.
func (l *leaf) openChunk(c chunk, t *thriftReader, d demand, compressed, free []byte) error {
	pages := &pageReader{chunk: c, thrift: t, compressed: compressed, dictionary: free[:d.dictionary], data: free[d.dictionary:][:d.data]}
	return l.open(l.decode(decodePages(l.column, pages)), d.batch)
}

func (g *groups) closeGroup() {
	for _, leaf := range g.leaves {
		leaf.values, leaf.staged = nil, nil
	}
	for _, file := range g.staged {
		_ = file.Close() // A file that cannot be removed now is removed with the scratch folder.
	}
	g.staged = nil
}

func (g *groups) close() {
	g.closeGroup()
	if g.buffers = nil; g.release != nil {
		g.release()
		g.release = nil
	}
}
