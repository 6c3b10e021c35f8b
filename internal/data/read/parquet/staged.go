package parquet

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"
	"slices"

	"daybook.dev/daybook/internal/data/read/scratch"
)

// stagedBufferBytes is the memory that a column takes while it is read back from the scratch disk.
const stagedBufferBytes = 16 << 10

// stage decodes all of an open leaf to the end of a file, and returns its values from there. For each batch it writes the
// numbers of entries and of values, the levels that the column has, and then each value after its length.
func (l *leaf) stage(to *scratch.File, out *bufio.Writer) (batchValues, error) {
	start := to.Size()
	var bytes []byte
	for !l.ended() {
		bytes = binary.AppendUvarint(binary.AppendUvarint(bytes[:0], uint64(l.count)), uint64(l.defined))
		for _, levels := range l.levelsOf(l.definitions[:l.count], l.repetitions[:l.count]) {
			bytes, _ = binary.Append(bytes, binary.LittleEndian, levels) // It fails only for other types.
		}
		// The writer keeps its first error for Flush, and gives it again here.
		if _, err := out.Write(bytes); err != nil {
			return nil, err
		}
		for i := range l.defined {
			bytes = l.values.append(bytes[:0], i)
			_, _ = out.Write(binary.AppendUvarint(out.AvailableBuffer(), uint64(len(bytes))))
			_, _ = out.Write(bytes)
		}
		if err := l.refill(); err != nil {
			return nil, err
		}
	}
	err := out.Flush()
	return &stagedValues{leaf: l, in: bufio.NewReaderSize(io.NewSectionReader(to, start, to.Size()-start), stagedBufferBytes)}, err
}

// levelsOf leaves out the levels that are always zero.
func (l *leaf) levelsOf(definitions, repetitions []int16) [2][]int16 {
	if l.column.MaxDefinitionLevel() == 0 {
		definitions = nil
	}
	if l.column.MaxRepetitionLevel() == 0 {
		repetitions = nil
	}
	return [2][]int16{definitions, repetitions}
}

// stagedValues reads what stage wrote. It holds no value, so each must be taken once and in order.
type stagedValues struct {
	leaf *leaf
	in   *bufio.Reader
	// err is returned by the next read, which follows the last value too.
	err error
}

func (s *stagedValues) number() int {
	if s.err != nil {
		return 0
	}
	var n uint64
	n, s.err = binary.ReadUvarint(s.in)
	return int(n)
}

func (s *stagedValues) read(definitions, repetitions []int16) (entries, values int, _ error) {
	if _, err := s.in.Peek(1); s.err == nil && errors.Is(err, io.EOF) {
		return 0, 0, nil
	}
	entries, values = s.number(), s.number()
	for _, levels := range s.leaf.levelsOf(definitions[:entries], repetitions[:entries]) {
		if s.err == nil && len(levels) > 0 {
			s.err = binary.Read(s.in, binary.LittleEndian, levels)
		}
	}
	return entries, values, s.err
}

func (s *stagedValues) append(out []byte, _ int) []byte {
	start, size := len(out), s.number()
	if out = slices.Grow(out, size)[:start+size]; s.err == nil {
		_, s.err = io.ReadFull(s.in, out[start:])
	}
	return out
}
