package parquetfile

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"daybook.dev/daybook/internal/data/schema"
)

// Join fills a row group up to these, since a reader holds one for each thread. A value counts as 8 bytes beside its text.
const joinedRows, joinedBytes, valueBytes = 122_880, 16 << 20, 8

// Original is a data file to be copied.
type Original struct {
	Path string
	// Keeps reports whether a row is copied. They count from 0. Default: all are.
	Keeps func(row int64) bool
	// Converted are files with the same rows in the same order, and with columns that the original lacks.
	Converted []string
}

// Copy writes, in dir, a file with the given columns and the rows that are kept, in their order and row groups. Columns go by
// field id, and one that no file has is null. It holds one column of one row group at a time, and does not decode what is unchanged.
func Copy(ctx context.Context, dir string, columns schema.Columns, o Original) (File, error) {
	return copyInto(dir, columns, func(c *copier) error {
		runs, err := c.runsOf(o)
		for i := 0; err == nil && i < len(runs); i++ {
			err = c.appendGroup(ctx, runs[i:i+1])
		}
		return err
	})
}

// Join is like Copy for all rows of several files, whose small row groups it unites.
func Join(ctx context.Context, dir string, columns schema.Columns, paths []string) (File, error) {
	return copyInto(dir, columns, func(c *copier) error {
		var all []run
		for _, path := range paths {
			runs, err := c.runsOf(Original{Path: path})
			if err != nil {
				return err
			}
			all = append(all, runs...)
		}
		first, rows, bytes := 0, 0, 0
		for i, r := range all {
			size, err := c.measure(r)
			if err != nil {
				return err
			}
			if rows, bytes = rows+r.kept, bytes+size; rows > joinedRows || bytes > joinedBytes {
				if err := c.appendGroup(ctx, all[first:i]); err != nil {
					return err
				}
				first, rows, bytes = i, r.kept, size
			}
		}
		return c.appendGroup(ctx, all[first:])
	})
}

func copyInto(dir string, columns schema.Columns, fill func(*copier) error) (File, error) {
	w, err := Create(dir, columns)
	if err != nil {
		return File{}, err
	}
	c := &copier{Writer: w, columns: columns}
	defer func() {
		for _, f := range c.opened {
			_ = f.Close() // It was only read.
		}
	}()
	if err := withoutPanic(func() error { return fill(c) }); err != nil {
		w.Abandon()
		return File{}, fmt.Errorf("copying a data file: %w", err)
	}
	return w.Finish()
}

// withoutPanic is for arrow-go, which panics over some damaged files.
func withoutPanic(work func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%v", cause)
		}
	}()
	return work()
}

// run is the rows of one row group of an Original.
type run struct {
	// cursors has an entry for each column. The runs of a file share them, so they must be read in order.
	cursors []*cursor
	group   int
	// keep has an entry for each row, of which kept are true.
	keep []bool
	kept int
}

func (c *copier) runsOf(o Original) (runs []run, _ error) {
	cursors, first := make([]*cursor, len(c.columns)), len(c.opened)
	for _, path := range slices.Concat([]string{o.Path}, o.Converted) {
		f, err := open(path)
		if err != nil {
			return nil, err
		}
		if c.opened = append(c.opened, f); f.NumRows() != c.opened[first].NumRows() {
			return nil, errors.New("its converted columns have another number of rows")
		}
		if err := f.supply(cursors, c.columns); err != nil {
			return nil, err
		}
	}
	footer, rows := c.opened[first].MetaData(), int64(0)
	for _, group := range footer.RowGroups {
		rows += group.NumRows
	}
	if rows != footer.NumRows {
		return nil, errors.New("its row groups do not have the rows that its footer says")
	}
	var row int64
	for number, group := range footer.RowGroups {
		r := run{cursors: cursors, group: number, keep: make([]bool, group.NumRows)}
		for i := range r.keep {
			if r.keep[i], row = o.Keeps == nil || o.Keeps(row), row+1; r.keep[i] {
				r.kept++
			}
		}
		runs = append(runs, r)
	}
	return runs, nil
}

// measure returns about the bytes that a run takes once it is decoded. It reads the texts that a dictionary holds only once.
func (c *copier) measure(r run) (int, error) {
	size := valueBytes * len(r.keep) * len(c.columns)
	for i, column := range c.columns {
		from := r.cursors[i]
		if from == nil || column.Type != schema.Text {
			continue
		}
		if chunk := from.file.MetaData().RowGroups[r.group].Columns[from.index].MetaData; !chunk.IsSetDictionaryPageOffset() {
			size += int(chunk.TotalUncompressedSize)
			continue
		}
		ahead := cursor{file: from.file, index: from.index, group: r.group}
		if err := ahead.take(&c.decoder, &c.group.Values, r.keep); err != nil {
			return 0, fmt.Errorf("column %s: %w", column.Name, err)
		}
		for _, text := range c.group.texts {
			size += len(text)
		}
		c.forgetValues()
	}
	return size, nil
}
