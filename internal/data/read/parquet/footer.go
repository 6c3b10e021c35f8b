package parquet

import (
	"encoding/binary"
	"errors"
	"io"

	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/apache/arrow-go/v18/parquet/metadata"
	pqschema "github.com/apache/arrow-go/v18/parquet/schema"
	"github.com/apache/thrift/lib/go/thrift"

	"daybook.dev/daybook/internal/data/tabular"
)

const (
	magic = "PAR1"
	// maxSchemaBytes bounds the schema as it is stored, and all of its paths written out.
	maxSchemaBytes = 8 << 20
	// A list takes three elements for one column.
	maxElements = 8 * tabular.MaxColumns
)

var errLargeSchema = errors.New("its schema has too many fields, or names that are too long: have it written with fewer columns")

// footer is what is kept of a file's footer. Row groups are read from it one at a time, since there may be any number.
type footer struct {
	schema *pqschema.Schema
	// unknown holds the numbers of the columns whose logical types the library does not know.
	unknown    map[int]bool
	rows       int64
	groups     int
	firstGroup int64
	// writerAt and keyValuesAt are where it has the writer's name and the writer's own entries, or 0.
	writerAt, keyValuesAt int64
}

func readFooter(t *thriftReader) (f footer, _ error) {
	var tail [4 + len(magic)]byte
	end := t.file.Size() - int64(len(tail))
	if _, err := t.file.ReadAt(tail[:], end); err != nil {
		return f, damaged(err)
	}
	if string(tail[4:]) != magic {
		return f, damaged(errors.New("it does not end in " + magic))
	}
	t.seek(end - int64(binary.LittleEndian.Uint32(tail[:])))
	const numRows = 3
	var elements []byte
	f.rows = t.readStruct(func(field thriftField) bool {
		switch field {
		case thriftField{2, thrift.LIST}:
			elements = f.copySchema(t)
		case thriftField{4, thrift.LIST}:
			f.groups = t.list()
			f.firstGroup = t.offset()
			for range t.upTo(f.groups) {
				t.readStruct(nil)
			}
		case thriftField{5, thrift.LIST}:
			f.keyValuesAt = t.offset()
			return false
		case thriftField{6, thrift.STRING}:
			f.writerAt = t.offset()
			return false
		default:
			return false
		}
		return true
	}, numRows).of[numRows]
	if errors.Is(t.err, errLargeSchema) {
		return f, t.err
	}
	if elements == nil || f.firstGroup == 0 {
		t.fail(errors.New("its footer is not whole"))
	}
	if t.err != nil {
		return f, damaged(t.err)
	}
	// The library parses the schema, from a footer of version 1 that has no rows and no row groups.
	parsed, err := metadata.NewFileMetaData(append(append([]byte("\x15\x02\x19"), elements...), "\x16\x00\x19\x0c\x00"...), nil)
	if err != nil {
		return f, damaged(err)
	}
	f.schema = parsed.Schema
	return f, nil
}

// copySchema returns the list of SchemaElements without the logical types that the library would refuse.
func (f *footer) copySchema(t *thriftReader) []byte {
	const longListOfStructs = 0xfc
	count := t.list()
	out := binary.AppendUvarint([]byte{longListOfStructs}, uint64(count))
	// paths has the length of the parent's path for each element that is still to come, with the next one last.
	paths, pathBytes, column := []int64{0}, int64(0), 0
	f.unknown = map[int]bool{}
	for i := range t.upTo(count) {
		e := readElement(t)
		if len(paths) == 0 || e.children < 0 || e.children > int64(count-i-len(paths)) {
			t.fail(errors.New("its schema is no tree"))
			break
		}
		path := paths[len(paths)-1] + e.nameBytes + 1
		if pathBytes += path; count > maxElements || max(pathBytes, int64(len(out))+e.end-e.start) > maxSchemaBytes {
			t.fail(errLargeSchema)
		}
		if t.err != nil {
			break
		}
		paths = paths[:len(paths)-1]
		for range e.children {
			paths = append(paths, path)
		}
		if e.children == 0 {
			f.unknown[column], column = e.isUnknown, column+1
		}
		stored := make([]byte, e.end-e.start)
		_, err := io.ReadFull(io.NewSectionReader(t.file, e.start, e.end-e.start), stored)
		t.fail(err)
		out = append(append(out, stored...), byte(thrift.STOP))
	}
	return out
}

// element is a SchemaElement. The fields to keep are from start to end.
type element struct {
	start, end, nameBytes, children int64
	isUnknown                       bool
}

func readElement(t *thriftReader) element {
	const numChildren, unusedType, lastKnownType = 5, 9, 18
	e := element{start: t.offset()}
	e.children = t.readStruct(func(field thriftField) bool {
		switch field {
		case thriftField{4, thrift.STRING}:
			e.nameBytes = t.skipText()
		case thriftField{10, thrift.STRUCT}:
			// The logical type is the last field, and its header is one byte.
			e.end, e.isUnknown = t.offset()-1, true
			t.readStruct(func(member thriftField) bool {
				e.isUnknown = member.id < 1 || member.id == unusedType || member.id > lastKnownType
				return false
			})
		default:
			return false
		}
		return true
	}).of[numChildren]
	if !e.isUnknown {
		e.end = t.offset() - 1
	}
	return e
}

// rowGroup says where a row group's columns are.
type rowGroup struct {
	rows   int64
	chunks []chunk
	// next is where the footer has the next row group.
	next int64
}

// chunk is one column of a row group.
type chunk struct {
	column *pqschema.Column
	codec  compress.Compression
	// size is that of all its pages, unpacked.
	values, size, start, end int64
}

func (f *footer) readGroup(t *thriftReader, offset int64) (g rowGroup, _ error) {
	const numRows = 3
	t.seek(offset)
	g.rows = t.readStruct(func(field thriftField) bool {
		if field != (thriftField{1, thrift.LIST}) {
			return false
		}
		g.chunks = nil
		for i := range t.upTo(min(t.list(), f.schema.NumColumns()+1)) {
			if i == f.schema.NumColumns() {
				t.fail(errors.New("a row group has too many columns"))
				break
			}
			g.chunks = append(g.chunks, readChunk(t, f.schema.Column(i)))
		}
		return true
	}, numRows).of[numRows]
	if g.next = t.offset(); g.rows > 0 && len(g.chunks) < f.schema.NumColumns() {
		t.fail(errors.New("a row group lacks a column"))
	}
	if t.err != nil {
		return g, damaged(t.err)
	}
	return g, nil
}

func readChunk(t *thriftReader, column *pqschema.Column) chunk {
	const codec, numValues, unpackedBytes, storedBytes, dataOffset, dictionaryOffset = 4, 5, 6, 7, 9, 11
	// Old writers leave the header of the dictionary out of the size.
	const headerBytes = 100
	var n numbers
	t.readStruct(func(field thriftField) bool {
		switch field {
		case thriftField{3, thrift.STRUCT}:
			n = t.readStruct(nil, codec, numValues, storedBytes, dataOffset)
			return true
		case thriftField{8, thrift.STRUCT}:
			t.fail(errors.New("a column is encrypted"))
		}
		return false
	})
	c := chunk{column: column, codec: compress.Compression(n.of[codec]), values: n.of[numValues], size: n.of[unpackedBytes], start: n.of[dataOffset]}
	if first := n.of[dictionaryOffset]; first > 0 && first < c.start {
		c.start = first
	}
	c.end = min(c.start+n.of[storedBytes]+headerBytes, t.file.Size())
	return c
}
