package parquet

import (
	"encoding/binary"
	"slices"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/parquet"

	"daybook.dev/daybook/internal/data/tabular"
)

// Cells that are read ahead each follow their tag: a varint that is 0 for null, and otherwise the length plus 1.
// Below shortTags it is one byte, and so ASCII.
const nullTag, shortTags = 0, 0x80

// cutCell takes the first of some tagged cells. It is nil for null.
func cutCell(cells []byte) (cell, rest []byte) {
	tag, start := uint64(cells[0]), 1
	if tag >= shortTags {
		tag, start = binary.Uvarint(cells)
	} else if tag == nullTag {
		return nil, cells[1:]
	}
	end := start + int(tag) - 1
	return cells[start:end], cells[end:]
}

// putTag tags the cell that ends out, for which one byte was left at a position.
func putTag(out []byte, at int) []byte {
	tag := len(out) - at
	if tag < shortTags {
		out[at] = byte(tag)
		return out
	}
	var long [binary.MaxVarintLen32]byte
	return slices.Replace(out, at, at+1, binary.AppendUvarint(long[:0], uint64(tag))...)
}

// appendCells appends at most so many tagged cells of a leaf that is in no list, until they take size bytes. One that is
// longer than that comes alone, so that it is not held before its row. With an error, cells is how many came before.
func (l *leaf) appendCells(out []byte, size int, most int64) (_ []byte, cells int64, _ error) {
	start, areShort := len(out), true
	stored, _ := l.values.(*storedAs[parquet.ByteArray])
filling:
	for ; cells < most && len(out)-start < size; cells++ {
		at := len(out)
		switch {
		case l.ended():
			return out, cells, damaged(errFewValues)
		case l.definition() < l.full:
			out = append(out, nullTag)
		case l.value >= l.defined || l.definition() > l.full:
			return out, cells, damaged(errFewValues)
		case l.isVerbatim && stored != nil && len(stored.batch[l.value]) < shortTags-1:
			text := stored.batch[l.value]
			out, l.value = append(append(out, byte(len(text)+1)), text...), l.value+1
		default:
			out = l.values.append(append(out, 0), l.value)
			length := len(out) - at - 1
			if length > size && cells > 0 {
				out = out[:at]
				break filling
			}
			if length > tabular.MaxRowBytes {
				return out, cells, errLongRow
			}
			out, l.value, areShort = putTag(out, at), l.value+1, areShort && length < shortTags-1
		}
		if l.entry++; l.ended() {
			if err := l.refill(); err != nil {
				return out, cells, err
			}
		}
	}
	// ASCII tags keep the cells apart, so they can all be checked at once.
	if l.isVerbatim && (!areShort || !utf8.Valid(out[start:])) {
		if valid := countValid(out[start:]); valid < cells {
			return out, valid, l.notUTF8()
		}
	}
	return out, cells, nil
}

// countValid returns how many cells come before the first that is not UTF-8.
func countValid(cells []byte) (valid int64) {
	for cell := []byte(nil); len(cells) > 0; valid++ {
		if cell, cells = cutCell(cells); !utf8.Valid(cell) {
			break
		}
	}
	return valid
}
