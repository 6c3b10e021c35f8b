package spool

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"daybook.dev/daybook/internal/data/read/scratch"
	"daybook.dev/daybook/internal/data/tabular"
)

// block is some rows of a spool, in memory.
type block struct {
	source int
	part   *Part
	rows   int
	// columns holds the cells of each of the part's columns that the block has.
	columns [][]byte
}

// reader reads the spools of all sources in order, and removes each at its end.
type reader struct {
	space *scratch.Space
	files []File
	// source is the one being read, or else the next. file is nil between two.
	source int
	// shared holds the small spools, and stays open until the end. sharedBytes of it have been read.
	file, shared *os.File
	sharedBytes  int64
	buffered     *bufio.Reader
	// rowsLeft are those of the source, and partRows those read of its current part.
	rowsLeft, partRows int64
	part               int
}

// more reports whether any row is left.
func (r *reader) more() bool {
	for r.file == nil && r.source < len(r.files) && r.files[r.source].rows == 0 {
		r.source++
	}
	return r.source < len(r.files)
}

// isBetweenSources reports whether the last block ended its source.
func (r *reader) isBetweenSources() bool { return r.file == nil }

// next appends a block's bytes to memory. It may be called only after more has said so.
func (r *reader) next(memory []byte) (block, []byte, error) {
	if r.file == nil {
		if err := r.open(); err != nil {
			return block{}, memory, err
		}
	}
	b, memory, err := r.read(memory)
	if err != nil {
		return b, memory, fmt.Errorf("reading rows back from the scratch disk: %w", err)
	}
	parts := r.files[r.source].parts
	for r.partRows == parts[r.part].Rows {
		r.part, r.partRows = r.part+1, 0
	}
	b.source, b.part = r.source, &parts[r.part]
	if r.partRows, r.rowsLeft = r.partRows+int64(b.rows), r.rowsLeft-int64(b.rows); r.rowsLeft == 0 {
		err = r.endSource()
	}
	return b, memory, err
}

func (r *reader) open() (err error) {
	spool := r.files[r.source]
	isShared := filepath.Base(spool.path) == sharedName
	if r.file = r.shared; !isShared || r.file == nil {
		if r.file, err = os.Open(spool.path); err != nil {
			return err
		}
	}
	if isShared {
		r.shared = r.file
	}
	if r.buffered == nil {
		r.buffered = bufio.NewReader(nil)
	}
	r.buffered.Reset(io.NewSectionReader(r.file, spool.offset, spool.size))
	r.rowsLeft, r.part, r.partRows = spool.rows, 0, 0
	return nil
}

func (r *reader) read(memory []byte) (block, []byte, error) {
	var header [blockHeaderBytes]byte
	if _, err := io.ReadFull(r.buffered, header[:]); err != nil {
		return block{}, memory, err
	}
	number := func(data []byte, i int) int { return int(binary.LittleEndian.Uint32(data[4*i:])) }
	start, size := len(memory), number(header[:], 0)
	memory = slices.Grow(memory, size)[:start+size]
	if _, err := io.ReadFull(r.buffered, memory[start:]); err != nil {
		return block{}, memory, err
	}
	b := block{rows: number(header[:], 1), columns: make([][]byte, number(header[:], 2))}
	rest := memory[start+4*len(b.columns):]
	for i := range b.columns {
		length := number(memory[start:], i)
		b.columns[i], rest = rest[:length], rest[length:]
	}
	return b, memory, nil
}

func (r *reader) endSource() (err error) {
	if size := r.files[r.source].size; r.file == r.shared {
		r.sharedBytes += size
	} else {
		err = r.remove(r.file, size)
	}
	if r.source, r.file = r.source+1, nil; r.shared != nil && !r.more() {
		err = errors.Join(err, r.remove(r.shared, r.sharedBytes))
	}
	return err
}

func (r *reader) remove(file *os.File, size int64) error {
	r.space.Free(size)
	return errors.Join(file.Close(), os.Remove(file.Name()))
}

// close may be called with files that are nil or closed.
func (r *reader) close() { _, _ = r.file.Close(), r.shared.Close() }

// Scan visits the cells of each row of a spool, and removes it. They are valid until the next row, and nil for null.
func Scan(in *scratch.Space, file File, visit func(cells [][]byte)) error {
	r := reader{space: in, files: []File{file}}
	defer r.close()
	for memory := []byte(nil); r.more(); {
		b, grown, err := r.next(memory[:0])
		if memory = grown; err != nil {
			return err
		}
		b.eachRow(false, func(each *tabular.Row) bool {
			visit(each.Cells)
			return true
		})
	}
	return nil
}

// Replay visits the rows of the part that is being written, until visit returns false. A cell's kind is KindNumber if
// it is in canonical spelling, and otherwise KindText.
func (w *Writer) Replay(isTyped bool, visit func(*tabular.Row) bool) error {
	if w.partStart < w.size+int64(len(w.blocks)) {
		stored := io.NewSectionReader(w.file, w.partStart, max(0, w.size-w.partStart))
		waiting := bytes.NewReader(w.blocks[max(0, w.partStart-w.size):])
		blocks := reader{buffered: bufio.NewReader(io.MultiReader(stored, waiting))}
		for memory := []byte(nil); ; {
			b, grown, err := blocks.read(memory[:0])
			if memory = grown; errors.Is(err, io.EOF) {
				break
			}
			if err != nil || !b.eachRow(isTyped, visit) {
				return err
			}
		}
	}
	block{rows: w.rows, columns: slices.Clone(w.columns[:w.width])}.eachRow(isTyped, visit)
	return nil
}

// eachRow uses up the block, and reports whether visit took all of its rows.
func (b block) eachRow(isTyped bool, visit func(*tabular.Row) bool) bool {
	r := tabular.Row{Cells: make([][]byte, len(b.columns)), Kinds: make([]tabular.Kind, len(b.columns))}
	for range b.rows {
		for i := range b.columns {
			var isWritten bool
			r.Cells[i], isWritten, b.columns[i] = cutCell(b.columns[i])
			if r.Kinds[i] = tabular.KindText; isTyped && !isWritten {
				r.Kinds[i] = tabular.KindNumber
			}
		}
		if !visit(&r) {
			return false
		}
	}
	return true
}
