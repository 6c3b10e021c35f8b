package infer

import (
	"strings"
	"time"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/data/schema"
	"daybook.dev/daybook/internal/fault"
	"daybook.dev/daybook/internal/placeholders"
)

// Spec is a Datasource's spec, prepared for looking up what it says of a column.
type Spec struct {
	*v1alpha1.DatasourceSpec
	// CSV holds the CSV settings of the files or of the API, and CSVField their path in the spec, for messages.
	CSV      v1alpha1.CSVReading
	CSVField string

	zone *time.Location
	// declared holds the spec's columns by folded name.
	declared map[string]declaration
	// aliases holds columns' names by their folded aliases.
	aliases map[string]string
	// table holds the columns that Remember was given.
	table schema.Columns
}

// declaration is an entry of spec.columns.
type declaration struct {
	v1alpha1.ColumnSpec
	index  int
	layout []placeholders.Token
}

// NewSpec prepares a spec. Times that have no offset are read in zone.
func NewSpec(spec *v1alpha1.DatasourceSpec, zone *time.Location) (*Spec, error) {
	s := &Spec{DatasourceSpec: spec, zone: zone, declared: map[string]declaration{}, aliases: map[string]string{}}
	s.CSV, s.CSVField = spec.CSVReading()
	for i, column := range spec.Columns {
		d := declaration{ColumnSpec: column, index: i}
		if column.Format != "" {
			var err error
			if d.layout, err = placeholders.CompileFormat(column.Format); err != nil {
				return nil, fault.Permanentf("spec.columns[%d].format: %w", i, err)
			}
		}
		s.declared[schema.Fold(column.Name)] = d
		for _, alias := range column.Aliases {
			s.aliases[schema.Fold(alias)] = strings.TrimSpace(column.Name)
		}
	}
	return s, nil
}

// Remember gives the table's columns, whose decimal marks a Total keeps to.
func (s *Spec) Remember(table schema.Columns) { s.table = table }

// Entry returns the index of a column's entry in spec.columns.
func (s *Spec) Entry(column string) (index int, found bool) {
	d, found := s.declared[schema.Fold(column)]
	return d.index, found
}

// DeclaredType returns the type that spec.columns gives a column, or "".
func (s *Spec) DeclaredType(column string) schema.Type {
	return schema.Type(s.declared[schema.Fold(column)].Type)
}

// HasAliases reports whether any column has another name.
func (s *Spec) HasAliases() bool { return len(s.aliases) > 0 }

// Rename resolves an alias to its column's name. It returns any other name as it is.
func (s *Spec) Rename(name string) string {
	if own, isAlias := s.aliases[schema.Fold(name)]; isAlias {
		return own
	}
	return name
}

func (s *Spec) parser(column string) Parser {
	declared := s.declared[schema.Fold(column)]
	return Parser{
		decimal: firstByte(s.CSV.Decimal), thousands: firstByte(s.CSV.Thousands), layout: declared.layout, amounts: schema.Type(declared.Type).IsNumber(),
	}
}

func firstByte(text string) byte {
	if text == "" {
		return 0
	}
	return text[0]
}
