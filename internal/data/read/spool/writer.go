// Package spool keeps rows on the scratch disk as text until their types are known, and then writes them as Parquet.
package spool

import (
	"encoding/binary"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"sync"

	"daybook.dev/daybook/internal/data/infer"
	"daybook.dev/daybook/internal/data/read/scratch"
	"daybook.dev/daybook/internal/data/tabular"
	"daybook.dev/daybook/internal/fault"
)

// File is the spool of one source. Its zero value has no rows.
type File struct {
	path               string
	rows, offset, size int64
	parts              []Part
}

// sharedName is the file that holds all small spools, since creating and removing a file for each would take longer than reading its source.
const sharedName = "rows"

// Part is a run of a spool's rows that have the same columns.
type Part struct {
	Rows int64
	// Columns describe each of a row's cells. An empty part has none.
	Columns []Column
	// Typed says that its cells are in canonical spelling, except those that are tagged as written.
	Typed bool
}

// Column is one column of one part. It is small, since there may be millions.
type Column struct {
	// ID is that of the column's evidence, or NoColumn.
	ID       int16
	Spelling infer.Spelling
}

// NoColumn is the id of a column that is not written, such as one with no name and no value.
const NoColumn = -1

// A spool holds a source's cells as they were written, in blocks of rows that are of one part. A block has its
// size, its number of rows and its number of columns, then each column's size, and then each column's cells.
// Columns that a part gained later are absent. A cell is a tag, as a varint, and its bytes.
const (
	blockBytes, blockRows = 256 << 10, 8192
	blockHeaderBytes      = 12

	// Any other tag is twice the cell's length plus 1, or plus 2 for a cell that is tagged as written.
	nullTag = 0
)

// cutCell takes the first of a column's cells. It is nil for null.
func cutCell(cells []byte) (cell []byte, isWritten bool, rest []byte) {
	tag, start := uint64(cells[0]), 1
	if tag >= 0x80 {
		tag, start = binary.Uvarint(cells)
	} else if tag == nullTag {
		return nil, false, cells[1:]
	}
	end := start + int((tag-1)>>1)
	return cells[start:end], tag&1 == 0, cells[end:]
}

// Writer writes a spool.
type Writer struct {
	*buffers
	source int
	// file is nil while the spool is small.
	file  *os.File
	space *scratch.Space
	// width, rows and pending are the columns, rows and bytes of the block being filled.
	width, rows, pending int
	// size is what the file holds, and partStart where the current part's blocks begin.
	size, partStart int64
}

type buffers struct {
	columns [][]byte
	blocks  []byte
}

var bufferPool = sync.Pool{New: func() any { return new(buffers) }}

// NewWriter starts the spool of a source.
func NewWriter(in *scratch.Space, source int) *Writer {
	return &Writer{source: source, space: in, buffers: bufferPool.Get().(*buffers)}
}

// Width returns how many columns the current part has so far.
func (w *Writer) Width() int { return w.width }

// Widen adds columns, which are null in the rows so far.
func (w *Writer) Widen(width int) {
	for ; w.width < width; w.width++ {
		if w.width == len(w.columns) {
			w.columns = append(w.columns, nil)
		}
		w.columns[w.width] = append(w.columns[w.width][:0], make([]byte, w.rows)...)
		w.pending += w.rows
	}
}

// AddRow adds a row, whose cells are nil for null, as are those that it lacks. isWritten is empty, or tags the cells of
// a typed part that are not in canonical spelling.
func (w *Writer) AddRow(cells [][]byte, isWritten []bool) error {
	// Copying a fixed number of bytes needs no call, and most cells are short.
	const short = 32
	columns, size := w.columns[:w.width], w.width
	for i, cell := range cells {
		column, tag := &columns[i], nullTag
		if cell != nil {
			tag = 2*len(cell) + 1 + tabular.OneIf(i < len(isWritten) && isWritten[i])
		}
		if end := len(*column); len(cell) <= short && cap(cell) >= short && cap(*column)-end > short {
			room := (*[1 + short]byte)((*column)[end : end+1+short])
			copied := [short]byte(cell[:short])
			room[0], *(*[short]byte)(room[1:]) = byte(tag), copied
			*column = (*column)[:end+1+len(cell)]
		} else {
			*column = append(binary.AppendUvarint(*column, uint64(tag)), cell...)
		}
		size += len(cell)
	}
	for i := len(cells); i < len(columns); i++ {
		columns[i] = append(columns[i], nullTag)
	}
	if w.rows, w.pending = w.rows+1, w.pending+size; w.pending < blockBytes && w.rows < blockRows {
		return nil
	}
	return w.endBlock()
}

// EndPart ends a part. The next may have other columns.
func (w *Writer) EndPart() error {
	err := w.endBlock()
	w.width, w.partStart = 0, w.size+int64(len(w.blocks))
	return err
}

func (w *Writer) endBlock() error {
	if w.rows == 0 {
		return nil
	}
	columns, size, held := w.columns[:w.width], 4*w.width, 0
	for _, cells := range columns {
		size, held = size+len(cells), held+cap(cells)
	}
	for _, n := range []int{size, w.rows, w.width} {
		w.blocks = binary.LittleEndian.AppendUint32(w.blocks, uint32(n))
	}
	for _, cells := range columns {
		w.blocks = binary.LittleEndian.AppendUint32(w.blocks, uint32(len(cells)))
	}
	for i, cells := range columns {
		w.blocks, columns[i] = append(w.blocks, cells...), cells[:0]
	}
	// Free large buffers, or a long text in each of many columns would pin them all.
	if held > 4*blockBytes {
		clear(columns)
	}
	if w.rows, w.pending = 0, 0; len(w.blocks) < blockBytes/2 {
		return nil
	}
	return w.flush(sharedName + strconv.Itoa(w.source))
}

// flush appends the finished blocks to the spool's file. If it has none yet, that is the one with this name.
func (w *Writer) flush(name string) (err error) {
	if !w.space.Take(int64(len(w.blocks))) {
		return fault.Permanentf("the rows take more than the %d bytes of scratch space: raise spec.worker.scratchSize", w.space.Limit)
	}
	if w.file == nil {
		if w.file, err = os.OpenFile(filepath.Join(w.space.Dir, name), os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o600); err != nil {
			return err
		}
	}
	n, err := w.file.Write(w.blocks)
	w.size, w.blocks = w.size+int64(n), w.blocks[:0]
	return err
}

// Finish writes what is left and closes the spool. parts describe those that were written, in order.
func (w *Writer) Finish(parts []Part) (File, error) {
	var end int64
	err := w.flush(sharedName)
	if err == nil {
		end, err = w.file.Seek(0, io.SeekCurrent) // Others may have appended to a shared file since it was opened.
	}
	if err != nil {
		w.Abandon()
		return File{}, err
	}
	bufferPool.Put(w.buffers)
	finished := File{path: w.file.Name(), offset: end - w.size, size: w.size, parts: parts}
	for _, part := range parts {
		finished.rows += part.Rows
	}
	return finished, w.file.Close()
}

// Abandon closes a spool that will not be read. Its file goes with the scratch folder.
func (w *Writer) Abandon() { _ = w.file.Close() }
