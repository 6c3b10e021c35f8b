package parquetfile

import (
	"fmt"
	"math"
	"os"
	"strings"

	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"
	pqschema "github.com/apache/arrow-go/v18/parquet/schema"

	"daybook.dev/daybook/internal/data/schema"
)

// stored is a data file that is open for reading.
type stored struct {
	*file.Reader
	content *os.File
	// isOwn says that a Writer made it. Readers judge statistics by a file's writer, so only then can a chunk move to another.
	isOwn bool
}

func open(path string) (*stored, error) {
	content, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	properties := parquet.NewReaderProperties(nil)
	properties.BufferedStreamEnabled, properties.MaxCompressedPageSize, properties.MaxUncompressedPageSize = true, math.MaxInt32, math.MaxInt32
	reader, err := file.NewParquetReader(content, file.WithReadProps(properties))
	if err != nil {
		_ = content.Close() // It was only read.
		return nil, err
	}
	return &stored{reader, content, strings.HasPrefix(reader.MetaData().GetCreatedBy(), "parquet-go ")}, nil
}

// supply gives a cursor to each column that has none yet, and whose field id the file has.
func (s *stored) supply(cursors []*cursor, columns schema.Columns) error {
	fields, byID := s.MetaData().Schema, map[int]int{}
	for i := range fields.NumColumns() {
		byID[int(fields.Column(i).SchemaNode().FieldID())] = i
	}
	for i, c := range columns {
		index, has := byID[c.ID]
		if !has || cursors[i] != nil {
			continue
		}
		f := fields.Column(index)
		if !Holds(f, c) || !isReadable(f, c) {
			return fmt.Errorf("column %s is stored as %s, %s", c.Name, f.PhysicalType(), f.LogicalType())
		}
		cursors[i] = &cursor{file: s, index: index, widens: IsWide(c) && f.PhysicalType() != parquet.Types.FixedLenByteArray}
	}
	return nil
}

// isReadable holds for all that a Writer or DuckDB writes.
func isReadable(field *pqschema.Column, c schema.Column) bool {
	if field.MaxDefinitionLevel() != 1 || field.MaxRepetitionLevel() != 0 {
		return false
	}
	switch field.PhysicalType() {
	case parquet.Types.FixedLenByteArray:
		return IsWide(c) && field.TypeLength() == len(wide{})
	case parquet.Types.ByteArray:
		return c.Type == schema.Text
	}
	return true
}

// Holds reports whether a Parquet field is stored as Iceberg requires for the column's type. A decimal may have fewer digits.
func Holds(field *pqschema.Column, column schema.Column) bool {
	switch logical := field.LogicalType().(type) {
	case pqschema.StringLogicalType:
		return column.Type == schema.Text
	case pqschema.DateLogicalType:
		return column.Type == schema.Date
	case pqschema.DecimalLogicalType:
		return column.Type == schema.Decimal && int(logical.Scale()) == column.Scale && int(logical.Precision()) <= column.Precision
	case pqschema.TimestampLogicalType:
		wanted := schema.Timestamp
		if logical.IsAdjustedToUTC() {
			wanted = schema.TimestampTZ
		}
		return column.Type == wanted && logical.TimeUnit() == pqschema.TimeUnitMicros
	case pqschema.IntLogicalType:
		return column.Type == schema.Integer && logical.IsSigned() && field.PhysicalType() == parquet.Types.Int64
	}
	plain := map[parquet.Type]schema.Type{
		parquet.Types.Int64: schema.Integer, parquet.Types.Double: schema.Float, parquet.Types.Boolean: schema.Boolean,
	}
	return field.LogicalType().IsNone() && plain[field.PhysicalType()] == column.Type
}
