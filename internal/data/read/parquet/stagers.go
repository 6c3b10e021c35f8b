package parquet

import (
	"cmp"
	"io"
	"slices"
	"sync"
	"sync/atomic"

	"daybook.dev/daybook/internal/data/read/scratch"
)

// stage takes a row group apart on the scratch disk, several columns at once. Its error is that of the first column that has one.
func (g *groups) stage(group rowGroup, l layout) error {
	for range l.stagers {
		file, err := g.space.Create()
		if err != nil {
			return err
		}
		g.staged = append(g.staged, file)
	}
	var all sync.WaitGroup
	var taken atomic.Int64
	failures, share := make([]error, len(g.leaves)), l.buffers/l.stagers
	for n, file := range g.staged {
		all.Go(func() {
			t := newThriftReader(io.NewSectionReader(g.thrift.file, 0, g.thrift.file.Size()))
			buffers, out := g.buffers[int64(n)*share:][:share], make([]byte, 0, 2*stagingBytes)
			for i := taken.Add(1) - 1; i < int64(len(g.leaves)); i = taken.Add(1) - 1 {
				failures[i] = guard(func() error {
					if err := g.leaves[i].openChunk(group.chunks[i], t, l.demands[i], buffers[:l.compressed], buffers[l.compressed:]); err != nil {
						return err
					}
					return g.leaves[i].moveTo(file, out, group.rows)
				})
				if failures[i] != nil {
					taken.Store(int64(len(g.leaves)))
				}
			}
		})
	}
	all.Wait()
	return cmp.Or(failures...)
}

// laterRowError is about a row that has so many before it in its row group.
type laterRowError struct {
	error
	before int64
}

func (e laterRowError) Unwrap() error { return e.error }

// moveTo decodes an open leaf to the end of a file, and has it read from there. out is empty room.
func (l *leaf) moveTo(file *scratch.File, out []byte, rows int64) error {
	if !l.isField {
		values, err := l.stage(file, out)
		if err != nil {
			return err
		}
		return l.open(values, batchSize)
	}
	l.staged = &stagedCells{file: file, offset: file.Size()}
	for done := int64(0); done < rows; {
		more, cells, err := l.appendCells(out, stagedBufferBytes/2, rows-done)
		if done += cells; err != nil {
			return laterRowError{err, done}
		}
		if l.staged.sizes, out = append(l.staged.sizes, int32(len(more)-len(out))), more; len(out) >= stagingBytes || done == rows {
			if _, err := file.Write(out); err != nil {
				return err
			}
			out = out[:0]
		}
	}
	l.values = nil
	return nil
}

// stagedCells are a field's tagged cells on the scratch disk, in runs of the given sizes.
type stagedCells struct {
	file   *scratch.File
	offset int64
	sizes  []int32
}

// read puts the next run into an empty buffer.
func (s *stagedCells) read(out []byte) ([]byte, error) {
	size := int(s.sizes[0])
	out = slices.Grow(out, size)[:size]
	_, err := s.file.ReadAt(out, s.offset)
	s.offset, s.sizes = s.offset+int64(size), s.sizes[1:]
	return out, err
}
