package database

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"hash"
	"io"
	"slices"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/connector/database"
	"daybook.dev/daybook/internal/data/read/format"
	"daybook.dev/daybook/internal/data/schema"
	"daybook.dev/daybook/internal/data/tabular"
	"daybook.dev/daybook/internal/protocol/report"
	"daybook.dev/daybook/internal/worker/refresh"
)

// hashedAtOnce is how many bytes are gathered for the hash, which is slow on single cells.
const hashedAtOnce = 32 << 10

// rows is a result as a format.TypedReader. It hashes what passes: for each cell its length plus 1, or 0 for null, and its text.
type rows struct {
	result *database.Result
	names  []string
	types  []schema.Column
	row    tabular.Row
	enough int
	// flags are the columns of integers that are declared as boolean, which is all the boolean that MySQL has.
	flags []int
	// failure is the database's error, as opposed to one of the stage.
	failure error

	hash     hash.Hash
	unhashed []byte
	bytes    int64
	meter    *report.Meter
	metered  int
}

var flagWords = map[string][]byte{"0": []byte("false"), "1": []byte("true")}

func newRows(result *database.Result, declared []v1alpha1.ColumnSpec, enough int, meter *report.Meter) *rows {
	r := &rows{result: result, enough: enough, hash: sha256.New(), meter: meter, row: tabular.Row{Unit: tabular.InParquetRows}}
	for i, f := range result.Fields {
		r.names, r.types, r.row.Kinds = append(r.names, f.Name), append(r.types, f.Column), append(r.row.Kinds, f.Kind)
		isOwn := func(name string) bool { return schema.Fold(name) == schema.Fold(f.Name) }
		if f.Type == schema.Integer && slices.ContainsFunc(declared, func(c v1alpha1.ColumnSpec) bool {
			return schema.Type(c.Type) == schema.Boolean && (isOwn(c.Name) || slices.ContainsFunc(c.Aliases, isOwn))
		}) {
			r.flags, r.row.Kinds[i] = append(r.flags, i), tabular.KindText
		}
	}
	return r
}

func (r *rows) Header() []string       { return r.names }
func (r *rows) Types() []schema.Column { return r.types }
func (r *rows) End() format.End        { return format.End{} }

func (r *rows) Next() (*tabular.Row, error) {
	if r.row.Line == r.enough {
		return nil, io.EOF
	}
	cells, err := r.result.Next()
	if err != nil {
		if !errors.Is(err, io.EOF) {
			r.failure = err
		}
		return nil, err
	}
	r.row.Cells, r.row.Line = cells, r.row.Line+1
	for _, cell := range cells {
		r.unhashed = append(binary.AppendUvarint(r.unhashed, uint64(len(cell)+tabular.OneIf(cell != nil))), cell...)
	}
	if len(r.unhashed) >= hashedAtOnce {
		r.flush()
	}
	for _, i := range r.flags {
		if word, isFlag := flagWords[string(cells[i])]; isFlag {
			cells[i] = word
		}
	}
	return &r.row, nil
}

func (r *rows) flush() {
	r.hash.Write(r.unhashed)
	r.meter.Add(report.Progress{Bytes: int64(len(r.unhashed)), Rows: int64(r.row.Line - r.metered)})
	r.bytes, r.unhashed, r.metered = r.bytes+int64(len(r.unhashed)), r.unhashed[:0], r.row.Line
}

func (r *rows) sum() refresh.Sum256 {
	r.flush()
	return refresh.Sum256{Bytes: r.bytes, SHA256: hex.EncodeToString(r.hash.Sum(nil))}
}

func (r *rows) Close() []format.Note { return nil }
