package parquet

import (
	"encoding/binary"
	"errors"
	"math/bits"

	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"
	pqschema "github.com/apache/arrow-go/v18/parquet/schema"
)

// maxDeltaBlock is far above the 128 to 2,048 values that writers put in a block.
const maxDeltaBlock = 1 << 15

var errDeltas = errors.New("a page's deltas have an impossible count")

// afterLevels returns the part of a data page that holds its values.
func afterLevels(column *pqschema.Column, h pageHeader, content []byte) ([]byte, error) {
	if h.kind == file.PageTypeDataPageV2 {
		return content[h.definitionBytes+h.repetitionBytes:], nil
	}
	encodings := [...]parquet.Encoding{h.repetitions, h.definitions}
	for i, most := range [...]int16{column.MaxRepetitionLevel(), column.MaxDefinitionLevel()} {
		size := (h.values*int64(bits.Len16(uint16(most))) + 7) / 8
		if most > 0 && encodings[i] == parquet.Encodings.RLE && len(content) >= 4 {
			size = 4 + int64(binary.LittleEndian.Uint32(content))
		}
		if size > int64(len(content)) {
			return nil, errPageSize
		}
		content = content[size:]
	}
	return content, nil
}

// checkDeltas bounds the blocks of the delta encodings, for which the library allocates whatever size they state.
func checkDeltas(encoding parquet.Encoding, values []byte) (err error) {
	switch encoding {
	case parquet.Encodings.DeltaByteArray: // The prefixes' lengths come before the suffixes'.
		if values, err = skipDeltas(values); err != nil {
			return err
		}
		fallthrough
	case parquet.Encodings.DeltaBinaryPacked, parquet.Encodings.DeltaLengthByteArray:
		if block, _ := binary.Uvarint(values); block > maxDeltaBlock {
			return errDeltas
		}
	}
	return nil
}

// skipDeltas returns what follows a run of numbers in the encoding DELTA_BINARY_PACKED.
func skipDeltas(in []byte) ([]byte, error) {
	isWhole := true
	number := func() uint64 {
		n, size := binary.Uvarint(in)
		in, isWhole = in[max(size, 0):], isWhole && size > 0
		return n
	}
	cut := func(size uint64) (head []byte) {
		if isWhole = isWhole && size <= uint64(len(in)); isWhole {
			head, in = in[:size], in[size:]
		}
		return head
	}
	block, parts, count, _ := number(), number(), number(), number()
	if block > maxDeltaBlock || parts == 0 || parts > block {
		return nil, errDeltas
	}
	for done := uint64(1); done < count && isWhole; {
		number()
		for _, width := range cut(parts) {
			if done < count {
				cut(block / parts * uint64(width) / 8)
				done += block / parts
			}
		}
	}
	if !isWhole {
		return nil, errDeltas
	}
	return in, nil
}
