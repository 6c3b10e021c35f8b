package parquetfile

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"math"

	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"
)

const batchRows = 1024

var errFewValues = errors.New("it has fewer values than there are rows")

// cursor reads one column of a file from its first row to its last. A nil one gives nulls.
type cursor struct {
	file *stored
	// index is the column's, and group is the next row group to open.
	index, group int
	// widens says that the file has in 32 or 64 bits a decimal that now takes 128.
	widens bool
	// chunk has left more rows, and is nil between two row groups.
	chunk file.ColumnChunkReader
	left  int
}

// isBefore reports whether the next rows, of which there are that many, are just those of a row group.
func (c *cursor) isBefore(rows int) bool {
	return c != nil && c.left == 0 && c.group < c.file.NumRowGroups() && c.file.MetaData().RowGroups[c.group].NumRows == int64(rows)
}

// take reads a row for each entry of keep, and adds those that are kept.
func (c *cursor) take(d *decoder, to *Values, keep []bool) (err error) {
	if c == nil {
		for _, isKept := range keep {
			if isKept {
				to.AddNull()
			}
		}
		return nil
	}
	for len(keep) > 0 {
		for c.left <= 0 {
			if c.group == c.file.NumRowGroups() {
				return errFewValues
			}
			group := c.file.RowGroup(c.group)
			if c.chunk, err = group.Column(c.index); err != nil {
				return err
			}
			c.group, c.left = c.group+1, int(group.NumRows())
		}
		rows, err := d.decode(c, to, keep[:min(len(keep), c.left, batchRows)])
		if err != nil {
			return cmp.Or(c.chunk.Err(), err)
		}
		if keep, c.left = keep[rows:], c.left-rows; c.left == 0 {
			_ = c.chunk.Close() // It was only read.
			c.chunk = nil
		}
	}
	return nil
}

// decoder has room for a batch of values of any type.
type decoder struct {
	levels   [batchRows]int16
	booleans [batchRows]bool
	int32s   [batchRows]int32
	int64s   [batchRows]int64
	floats   [batchRows]float64
	texts    [batchRows]parquet.ByteArray
	wides    [batchRows]parquet.FixedLenByteArray
	// blocks hold the current column's texts, since the next page overwrites the last. The first full ones have no room.
	blocks [][]byte
	full   int
	last   []byte
}

// hold returns a copy that lasts until forget. A text that repeats the last one shares its copy.
func (d *decoder) hold(text []byte) []byte {
	const blockBytes = 1 << 20
	if bytes.Equal(text, d.last) {
		return d.last
	}
	if len(text) > blockBytes/8 {
		d.last = bytes.Clone(text)
		return d.last
	}
	if d.full < len(d.blocks) && len(d.blocks[d.full])+len(text) > blockBytes {
		d.full++
	}
	if d.full == len(d.blocks) {
		d.blocks = append(d.blocks, make([]byte, 0, blockBytes))
	}
	start := len(d.blocks[d.full])
	d.blocks[d.full] = append(d.blocks[d.full], text...)
	d.last = d.blocks[d.full][start:]
	return d.last
}

func (d *decoder) forget() {
	for i, block := range d.blocks {
		d.blocks[i] = block[:0]
	}
	d.full, d.last = 0, []byte{}
}

// decode reads at least one row, and at most one for each entry of keep. It returns how many.
func (d *decoder) decode(c *cursor, to *Values, keep []bool) (int, error) {
	levels, add := d.levels[:len(keep)], to.AddNumber
	if c.widens {
		add = func(n int64) { to.AddWide(uint64(n>>63), uint64(n)) }
	}
	switch chunk := c.chunk.(type) {
	case *file.BooleanColumnChunkReader:
		return addKept(chunk.ReadBatch, d.booleans[:], levels, keep, to, func(v bool) {
			if v {
				add(1)
			} else {
				add(0)
			}
		})
	case *file.Int32ColumnChunkReader:
		return addKept(chunk.ReadBatch, d.int32s[:], levels, keep, to, func(v int32) { add(int64(v)) })
	case *file.Int64ColumnChunkReader:
		return addKept(chunk.ReadBatch, d.int64s[:], levels, keep, to, add)
	case *file.Float64ColumnChunkReader:
		return addKept(chunk.ReadBatch, d.floats[:], levels, keep, to, func(v float64) { add(int64(math.Float64bits(v))) })
	case *file.ByteArrayColumnChunkReader:
		return addKept(chunk.ReadBatchInPage, d.texts[:], levels, keep, to, func(v parquet.ByteArray) { to.AddText(d.hold(v)) })
	case *file.FixedLenByteArrayColumnChunkReader:
		return addKept(chunk.ReadBatchInPage, d.wides[:], levels, keep, to, func(v parquet.FixedLenByteArray) { to.wides = append(to.wides, wide(v)) })
	}
	return 0, fmt.Errorf("it is stored as %s", c.chunk.Type())
}

func addKept[T any](read func(int64, []T, []int16, []int16) (int64, int, error), values []T, levels []int16, keep []bool, to *Values, add func(T)) (int, error) {
	rows, count, err := read(int64(len(keep)), values, levels, nil)
	if err != nil || rows == 0 {
		return 0, cmp.Or(err, errFewValues)
	}
	next := 0
	for i, level := range levels[:rows] {
		switch {
		case level == 0 && keep[i]:
			to.AddNull()
		case keep[i]:
			add(values[next])
		}
		next += int(level)
	}
	if next != count {
		return 0, errFewValues
	}
	return int(rows), nil
}
