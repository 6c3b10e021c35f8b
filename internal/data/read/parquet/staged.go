package parquet

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"
	"slices"

	"daybook.dev/daybook/internal/data/read/scratch"
)

// A column takes stagedBufferBytes of memory while it is read back from the scratch disk, and is written stagingBytes at a time.
const stagedBufferBytes, stagingBytes = 16 << 10, 128 << 10

// stage decodes all of an open leaf to the end of a file, and returns its values from there. For each batch it writes the
// numbers of entries and of values, the levels that the column has, and then each value after its tag. out is empty room.
func (l *leaf) stage(to *scratch.File, out []byte) (_ batchValues, err error) {
	start := to.Size()
	flushAt := func(size int) {
		if len(out) >= size {
			if err == nil {
				_, err = to.Write(out)
			}
			out = out[:0]
		}
	}
	for err == nil && !l.ended() {
		out = binary.AppendUvarint(binary.AppendUvarint(out, uint64(l.count)), uint64(l.defined))
		for _, levels := range l.levelsOf(l.definitions[:l.count], l.repetitions[:l.count], l.defined) {
			for _, level := range levels {
				out = binary.LittleEndian.AppendUint16(out, uint16(level))
			}
		}
		flushAt(stagingBytes)
		for i := range l.defined {
			out = putTag(l.values.append(append(out, 0), i), len(out))
			flushAt(stagingBytes)
		}
		if err == nil {
			err = l.refill()
		}
	}
	flushAt(0)
	return &stagedValues{leaf: l, in: bufio.NewReaderSize(io.NewSectionReader(to, start, to.Size()-start), stagedBufferBytes)}, err
}

// levelsOf leaves out the levels that say nothing: definitions where each entry has a value, and repetitions outside a list.
func (l *leaf) levelsOf(definitions, repetitions []int16, values int) [2][]int16 {
	if values == len(definitions) {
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
	for i := range entries {
		definitions[i] = s.leaf.full
	}
	for _, levels := range s.leaf.levelsOf(definitions[:entries], repetitions[:entries], values) {
		if s.err == nil && len(levels) > 0 {
			s.err = binary.Read(s.in, binary.LittleEndian, levels)
		}
	}
	return entries, values, s.err
}

func (s *stagedValues) append(out []byte, _ int) []byte {
	start, size := len(out), max(0, s.number()-1)
	if out = slices.Grow(out, size)[:start+size]; s.err == nil {
		_, s.err = io.ReadFull(s.in, out[start:])
	}
	return out
}
