package parquet

import (
	"encoding/base64"
	"math/big"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/thrift/lib/go/thrift"
	flatbuffers "github.com/google/flatbuffers/go"

	"daybook.dev/daybook/internal/data/schema"
	"daybook.dev/daybook/internal/data/tabular"
)

// Parquet has no integers of 128 bits. Polars stores them as plain bytes, the lowest first, and says what they are only
// in the Arrow schema that it adds to the footer. Arrow has none either, so its library refuses such a schema.
const int128Bytes = 16

// arrowType is what matters of a column's type in that schema.
type arrowType struct{ isInt128, isSigned bool }

// findInt128s has the leaves that hold such integers read as numbers. They stay bytes unless the footer is clear about them.
func (f *footer) findInt128s(t *thriftReader, leaves []*leaf) error {
	mayBe := func(l *leaf) bool {
		return l.isBinary && l.column.PhysicalType() == parquet.Types.FixedLenByteArray && l.column.TypeLength() == int128Bytes
	}
	if f.writerAt == 0 || f.keyValuesAt == 0 || !slices.ContainsFunc(leaves, mayBe) {
		return nil
	}
	if !strings.HasPrefix(t.textAt(f.writerAt), "Polars") {
		return nil
	}
	types := arrowTypes(f.valueOf(t, "ARROW:schema"))
	if t.err != nil {
		return damaged(t.err)
	}
	for i, l := range leaves {
		if len(types) == len(leaves) && types[i].isInt128 && mayBe(l) {
			l.readAsInt128(types[i].isSigned)
		}
	}
	return nil
}

// valueOf returns the footer's value for a key, or "".
func (f *footer) valueOf(t *thriftReader, key string) string {
	t.seek(f.keyValuesAt)
	for range t.upTo(t.list()) {
		var at [3]int64
		t.readStruct(func(field thriftField) bool {
			if field == (thriftField{1, thrift.STRING}) || field == (thriftField{2, thrift.STRING}) {
				at[field.id] = t.offset()
			}
			return false
		})
		next := t.offset()
		if at[1] > 0 && at[2] > 0 && t.textAt(at[1]) == key {
			return t.textAt(at[2])
		}
		t.seek(next)
	}
	return ""
}

// arrowTypes returns the type of each field that has no children, or nil if the schema cannot be read.
func arrowTypes(encoded string) (types []arrowType) {
	// These are the places of fields in the tables of Arrow's Message.fbs and Schema.fbs.
	const messageHeader, schemaFields, fieldKind, fieldType, fieldChildren, intBits, intIsSigned = 8, 6, 8, 10, 14, 4, 6
	const prefixBytes, intKind = 8, 2
	message, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil || len(message) < prefixBytes {
		return nil
	}
	message, visited := message[prefixBytes:], 0
	tableAt := func(at flatbuffers.UOffsetT) *flatbuffers.Table {
		return &flatbuffers.Table{Bytes: message, Pos: at + flatbuffers.GetUOffsetT(message[at:])}
	}
	within := func(t *flatbuffers.Table, place flatbuffers.VOffsetT) *flatbuffers.Table {
		return tableAt(t.Pos + flatbuffers.UOffsetT(t.Offset(place)))
	}
	var addFields func(*flatbuffers.Table, flatbuffers.VOffsetT) bool
	addFields = func(parent *flatbuffers.Table, place flatbuffers.VOffsetT) (hasAny bool) {
		list := flatbuffers.UOffsetT(parent.Offset(place))
		for i := 0; list != 0 && i < parent.VectorLen(list) && visited <= maxElements; i++ {
			hasAny, visited = true, visited+1
			switch field := tableAt(parent.Vector(list) + flatbuffers.UOffsetT(i*flatbuffers.SizeUOffsetT)); {
			case addFields(field, fieldChildren):
			case field.GetByteSlot(fieldKind, 0) == intKind:
				integer := within(field, fieldType)
				types = append(types, arrowType{integer.GetInt32Slot(intBits, 0) == 8*int128Bytes, integer.GetBoolSlot(intIsSigned, false)})
			default:
				types = append(types, arrowType{})
			}
		}
		return hasAny
	}
	if guard(func() error { addFields(within(tableAt(0), messageHeader), schemaFields); return nil }) != nil || visited > maxElements {
		return nil
	}
	return types
}

func (l *leaf) readAsInt128(isSigned bool) {
	l.is(tabular.KindNumber, schema.Integer)
	n, span := new(big.Int), new(big.Int).Lsh(big.NewInt(1), 8*int128Bytes)
	l.isBinary, l.decode = false, spelled(func(out []byte, v parquet.FixedLenByteArray) []byte {
		highestFirst := [int128Bytes]byte(v)
		slices.Reverse(highestFirst[:])
		if n.SetBytes(highestFirst[:]); isSigned && highestFirst[0] >= 0x80 {
			n.Sub(n, span)
		}
		return n.Append(out, 10)
	})
}
