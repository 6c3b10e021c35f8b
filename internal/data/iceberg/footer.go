package iceberg

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"os"

	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/metadata"

	"daybook.dev/daybook/internal/data/iceberg/bounds"
	"daybook.dev/daybook/internal/data/parquetfile"
	"daybook.dev/daybook/internal/data/schema"
)

// A Parquet file ends with its footer, the footer's length in four bytes, and parquetMagic.
const (
	parquetMagic = "PAR1"
	trailerBytes = 4 + len(parquetMagic)
)

// prepare checks that a local Parquet file's fields match columns, gives them their stored names, and describes the file.
func prepare(localFile string, columns schema.Columns, storedNames map[int]string) (DataFile, error) {
	info, err := os.Stat(localFile)
	if err != nil {
		return DataFile{}, err
	}
	reader, err := file.OpenParquetFile(localFile, false)
	if err != nil {
		return DataFile{}, err
	}
	defer reader.Close()

	footer, known := reader.MetaData(), byID(columns)
	m := metrics{map[int]int64{}, map[int]int64{}, map[int][]byte{}, map[int][]byte{}}
	for i := range footer.Schema.NumColumns() {
		field := footer.Schema.Column(i)
		column, ok := known[int(field.SchemaNode().FieldID())]
		if !ok || !parquetfile.Holds(field, column) {
			return DataFile{}, fmt.Errorf("its field %q (id %d, %s, %s) is not a column of the table",
				field.Name(), field.SchemaNode().FieldID(), field.PhysicalType(), field.LogicalType())
		}
		if err := m.add(footer, i, column); err != nil {
			return DataFile{}, err
		}
	}
	described := DataFile{Rows: footer.NumRows, Size: info.Size(), metrics: m}
	if renameFields(footer, storedNames) {
		described.Size, err = replaceFooter(localFile, info.Size()-int64(footer.Size()+trailerBytes), footer)
	}
	return described, err
}

// renameFields reports whether it has changed the footer, which alone holds a file's names.
func renameFields(footer *metadata.FileMetaData, names map[int]string) (changed bool) {
	for i, field := range footer.GetSchema()[1:] { // The first is the root.
		name, renamed := names[int(field.GetFieldID())]
		if !renamed || name == field.Name {
			continue
		}
		field.Name, changed = name, true
		for _, group := range footer.RowGroups {
			group.Columns[i].MetaData.PathInSchema = []string{name}
		}
	}
	return changed
}

// replaceFooter returns the file's new size.
func replaceFooter(localFile string, start int64, footer *metadata.FileMetaData) (int64, error) {
	var encoded bytes.Buffer
	if _, err := footer.WriteTo(&encoded, nil); err != nil {
		return 0, err
	}
	end := append(binary.LittleEndian.AppendUint32(encoded.Bytes(), uint32(encoded.Len())), parquetMagic...)
	local, err := os.OpenFile(localFile, os.O_WRONLY, 0)
	if err != nil {
		return 0, err
	}
	size := start + int64(len(end))
	_, err = local.WriteAt(end, start)
	return size, errors.Join(err, local.Truncate(size), local.Close())
}

// add sums up one field's statistics over the row groups. A statistic that any row group lacks stays unknown.
func (m metrics) add(footer *metadata.FileMetaData, field int, column schema.Column) error {
	var nulls int64
	var values bounds.Span
	for i := range footer.NumRowGroups() {
		group := footer.RowGroup(i)
		chunk, err := group.ColumnChunk(field)
		if err != nil {
			return err
		}
		stats, err := chunk.Statistics()
		if err != nil {
			return err
		}
		counted := stats != nil && stats.HasNullCount()
		if counted && nulls >= 0 {
			nulls += stats.NullCount()
		} else {
			nulls = -1
		}
		if !counted || stats.NullCount() < group.NumRows() {
			values.Include(column, stats)
		}
	}
	m.Values[column.ID] = footer.NumRows
	if nulls >= 0 {
		m.Nulls[column.ID] = nulls
	}
	if lower, upper, known := values.Encode(column); known {
		m.Lower[column.ID], m.Upper[column.ID] = lower, upper
	}
	return nil
}
