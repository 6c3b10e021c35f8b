package iceberg

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/apache/iceberg-go"

	"daybook.dev/daybook/internal/data/schema"
)

const maxPrecision = 38

var plainTypes = map[schema.Type]iceberg.Type{
	schema.Text:        iceberg.PrimitiveTypes.String,
	schema.Integer:     iceberg.PrimitiveTypes.Int64,
	schema.Float:       iceberg.PrimitiveTypes.Float64,
	schema.Boolean:     iceberg.PrimitiveTypes.Bool,
	schema.Date:        iceberg.PrimitiveTypes.Date,
	schema.Timestamp:   iceberg.PrimitiveTypes.Timestamp,
	schema.TimestampTZ: iceberg.PrimitiveTypes.TimestampTz,
}

// reservedNames are those of the metadata columns in Iceberg's specification. In a table's column of such a name,
// other engines refuse to read it, or give their own values.
var reservedNames = []string{
	"_file", "_pos", "_deleted", "_spec_id", "_partition", "_row_id", "_last_updated_sequence_number",
	"_change_type", "_change_ordinal", "_commit_snapshot_id", "file_path", "pos", "row",
}

// renamedDoc starts the doc of a field that is not stored under its column's name, which follows.
// So each schema says for itself what its fields are, and those of format 1 need no rule of their own.
const renamedDoc = "In Daybook: "

// Assign returns the wanted columns with field ids, and changes nothing. A column that the table has keeps
// its id if its type is the same or a decimal with more digits before the point. Otherwise it gets a fresh
// one, and rewrite is true: the commit must replace every data file, with the old values converted.
func (t *Table) Assign(wanted schema.Columns) (columns schema.Columns, rewrite bool) {
	// An id is never reused: a dropped column's values are still in old files.
	known, lastID := t.columns.ByName(), t.lastFieldID()
	for _, column := range wanted {
		old, exists := known[schema.Fold(column.Name)]
		if exists && promotes(old, column) {
			column.ID = old.ID
		} else {
			lastID++
			column.ID = lastID
			rewrite = rewrite || exists
		}
		columns = append(columns, column)
	}
	return columns, rewrite
}

func (t *Table) lastFieldID() int {
	if !t.state.Exists {
		return 0
	}
	return t.metadata.LastColumnID()
}

func byID(columns schema.Columns) map[int]schema.Column {
	numbered := make(map[int]schema.Column, len(columns))
	for _, column := range columns {
		numbered[column.ID] = column
	}
	return numbered
}

// promotes reports whether Iceberg reads values written as from in a column that is now to.
func promotes(from, to schema.Column) bool {
	return from.Type == to.Type && (from.Type != schema.Decimal || from.Scale == to.Scale && from.Precision <= to.Precision)
}

// checkColumns refuses columns that Assign cannot have returned for this version of the table.
func (t *Table) checkColumns(columns schema.Columns) error {
	if len(columns) == 0 || len(columns.ByName()) != len(columns) || len(byID(columns)) != len(columns) {
		return fmt.Errorf("a table needs columns, each with its own name and field id, and got %q", columns.Names())
	}
	have := byID(t.columns)
	for _, column := range columns {
		if old, kept := have[column.ID]; column.ID <= t.lastFieldID() && (!kept || !promotes(old, column)) {
			return fmt.Errorf("column %q cannot have the field id %d", column.Name, column.ID)
		}
	}
	return nil
}

// storedNames returns, by field id, the names of the columns that are not stored under their own. Such a name
// gains underscores until it is free, and then stays: another engine's query must not come to mean a newer column.
func (t *Table) storedNames(columns schema.Columns) map[int]string {
	names, taken := map[int]string{}, map[string]bool{}
	for _, column := range columns {
		if name, ok := t.renamed[schema.Fold(column.Name)]; ok {
			names[column.ID], taken[schema.Fold(name)] = name, true
		}
	}
	var unnamed schema.Columns
	for _, column := range columns {
		switch folded := schema.Fold(column.Name); {
		case names[column.ID] != "":
		case taken[folded] || slices.Contains(reservedNames, folded):
			unnamed = append(unnamed, column)
		default:
			taken[folded] = true
		}
	}
	for _, column := range unnamed {
		name := column.Name + "_"
		for taken[schema.Fold(name)] {
			name += "_"
		}
		names[column.ID], taken[schema.Fold(name)] = name, true
	}
	return names
}

// renamedIn returns the stored names of a schema's renamed fields, by their columns' folded names.
func renamedIn(fields *iceberg.Schema) map[string]string {
	renamed := map[string]string{}
	for _, field := range fields.Fields() {
		if name := columnName(field); name != field.Name {
			renamed[schema.Fold(name)] = field.Name
		}
	}
	return renamed
}

func columnName(field iceberg.NestedField) string {
	if name, renamed := strings.CutPrefix(field.Doc, renamedDoc); renamed {
		return name
	}
	return field.Name
}

func icebergSchema(columns schema.Columns, storedNames map[int]string) (*iceberg.Schema, error) {
	fields := make([]iceberg.NestedField, len(columns))
	for i, column := range columns {
		fieldType := plainTypes[column.Type]
		if column.Type == schema.Decimal && max(1, column.Scale) <= column.Precision && column.Precision <= maxPrecision {
			fieldType = iceberg.DecimalTypeOf(column.Precision, column.Scale)
		}
		if fieldType == nil {
			return nil, fmt.Errorf("column %q has no type that a table can hold: %+v", column.Name, column)
		}
		fields[i] = iceberg.NestedField{ID: column.ID, Name: cmp.Or(storedNames[column.ID], column.Name), Type: fieldType}
		if fields[i].Name != column.Name {
			fields[i].Doc = renamedDoc + column.Name
		}
	}
	return iceberg.NewSchema(0, fields...), nil
}

func columnsOf(fields *iceberg.Schema, properties iceberg.Properties) (schema.Columns, error) {
	var columns schema.Columns
	for _, field := range fields.Fields() {
		column := schema.Column{ID: field.ID, Name: columnName(field), Reading: properties[readingKey(field.ID)]}
		if decimal, ok := field.Type.(iceberg.DecimalType); ok {
			column.Type, column.Precision, column.Scale = schema.Decimal, decimal.Precision(), decimal.Scale()
		}
		for name, fieldType := range plainTypes {
			if fieldType.Equals(field.Type) {
				column.Type = name
			}
		}
		if column.Type == "" {
			return nil, foreignChange(fmt.Sprintf("given column %q the type %s", field.Name, field.Type))
		}
		columns = append(columns, column)
	}
	return columns, nil
}
