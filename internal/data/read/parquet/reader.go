// Package parquet reads Parquet files. Structs are flattened into columns, and lists and maps become JSON text.
package parquet

import (
	"errors"
	"fmt"
	"io"
	"io/fs"

	"daybook.dev/daybook/internal/data/read/format"
	"daybook.dev/daybook/internal/data/read/scratch"
	"daybook.dev/daybook/internal/data/schema"
	"daybook.dev/daybook/internal/data/tabular"
	"daybook.dev/daybook/internal/fault"
)

// reader reads a page of each column at a time. It reads the columns themselves and not Arrow's arrays of
// them, which cannot hold the INT96 timestamps of the year 9999 that warehouses write for "no end".
type reader struct {
	tabular.Row
	name    string
	spilled *scratch.File
	groups  groups
	// fields, names and stated have an entry for each cell.
	fields []*field
	names  []string
	stated []schema.Column
	// left counts the rows left in the row group.
	left   int64
	queues queues
}

var _ format.TypedReader = (*reader)(nil)

// Open reads the file's schema, and waits for the memory that its pages need.
func Open(in format.Input) (format.Reader, error) {
	spilled, err := in.Scratch.Spill(in.Content)
	if err != nil {
		return nil, err
	}
	r := &reader{name: in.Name, spilled: spilled, Row: tabular.Row{Unit: tabular.InParquetRows}}
	if spilled.Size() == 0 {
		return r, nil
	}
	r.groups = groups{thrift: newThriftReader(io.NewSectionReader(spilled, 0, spilled.Size())), space: in.Scratch}
	if err = guard(r.readSchema); err == nil && len(r.fields) > 0 {
		err = guard(func() error { return r.groups.reserve(in.Memory) })
	}
	if err != nil {
		r.Close()
		return nil, failure(r.name, err)
	}
	return r, nil
}

// failure is permanent unless the scratch disk is at fault.
func failure(where string, err error) error {
	if isOfDisk(err) {
		return fmt.Errorf("%s: %w", where, err)
	}
	return fault.Permanentf("%s: %w", where, err)
}

func isOfDisk(err error) bool { return errors.As(err, new(*fs.PathError)) }

// guard turns the library's panics over a damaged file into errors.
func guard(read func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = damaged(fmt.Errorf("%v", cause))
		}
	}()
	return read()
}

// damaged does not wrap its cause, which may be an io.EOF that is not the end of the rows.
func damaged(cause error) error {
	switch {
	case isOfDisk(cause):
		return cause
	case errors.Is(cause, errPageChecksum):
		return fmt.Errorf("it is damaged: %w: have it sent again", cause)
	}
	return fmt.Errorf("it cannot be read as Parquet (%s): have it sent again, whole and without Parquet's own encryption", cause.Error())
}

func (r *reader) readSchema() (err error) {
	if r.groups.footer, err = readFooter(r.groups.thrift); err != nil {
		return err
	}
	tree := r.groups.schema
	if tree.NumColumns() > tabular.MaxColumns {
		return fmt.Errorf("it has more than the limit of %d columns", tabular.MaxColumns)
	}
	for i := range tree.NumColumns() {
		r.groups.leaves = append(r.groups.leaves, newLeaf(tree.Column(i)))
	}
	if err := r.groups.findInt128s(r.groups.thrift, r.groups.leaves); err != nil {
		return err
	}
	root := &field{}
	if err := root.addChildren(tree.Root(), r.groups.leaves, 1); err != nil {
		return err
	}
	r.flatten(root, "")
	r.Cells, r.queues = make([][]byte, len(r.fields)), newQueues(len(r.fields))
	return nil
}

// flatten makes a column of each field that is not a plain struct.
func (r *reader) flatten(parent *field, prefix string) {
	for _, f := range parent.children {
		if f.children != nil && !f.repeated && !f.wrapper {
			r.flatten(f, prefix+f.name+".")
			continue
		}
		k, stated := tabular.KindText, schema.Column{Type: schema.Text}
		if f.isScalar() {
			k, stated, f.leaves[0].isField = f.leaves[0].kind, f.leaves[0].stated, true
		}
		r.fields, r.names = append(r.fields, f), append(r.names, prefix+f.name)
		r.Kinds, r.stated = append(r.Kinds, k), append(r.stated, stated)
	}
}

func (r *reader) Header() []string       { return r.names }
func (r *reader) Types() []schema.Column { return r.stated }
func (r *reader) End() format.End        { return format.End{IsBlank: len(r.names) == 0} }

func (r *reader) Next() (*tabular.Row, error) {
	if len(r.fields) == 0 {
		return nil, io.EOF
	}
	r.Line++
	err := guard(r.readRow)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, failure(fmt.Sprintf("%s, row %d", r.name, r.Line), err)
	}
	return &r.Row, err
}

func (r *reader) readRow() (err error) {
	for r.left <= 0 {
		if r.left, err = r.groups.open(); err != nil {
			if late, ok := errors.AsType[laterRowError](err); ok {
				r.Line += int(late.before)
			}
			return err
		}
	}
	size := 0
	for i, f := range r.fields {
		if len(r.queues.rest[i]) == 0 {
			if before, err := r.queues.fill(i, f, r.left); err != nil {
				r.Line += int(before)
				return err
			}
		}
		cell := r.queues.take(i)
		if r.Cells[i], size = cell, size+len(cell); size > tabular.MaxRowBytes {
			return errLongRow
		}
	}
	r.left--
	return nil
}

func (r *reader) Close() (notes []format.Note) {
	r.groups.close()
	for i, leaf := range r.groups.leaves {
		path := leaf.column.Path()
		if r.groups.unknown[i] {
			notes = append(notes, format.Note{Kind: "unknown " + path, Text: path + " has a logical type that is not known, and is read as it is stored"})
		}
		if leaf.isBinary {
			notes = append(notes, format.Note{Kind: "binary " + path, Text: fmt.Sprintf("%s holds bytes, which are read as text in base64", path)})
		}
	}
	// A file that cannot be removed now is removed with the scratch folder.
	_ = r.spilled.Close()
	return notes
}
