package read

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"

	"daybook.dev/daybook/internal/data/infer"
	"daybook.dev/daybook/internal/data/read/format"
	"daybook.dev/daybook/internal/data/read/nondata"
	"daybook.dev/daybook/internal/data/read/scratch"
	"daybook.dev/daybook/internal/data/read/spool"
	"daybook.dev/daybook/internal/data/read/stated"
	"daybook.dev/daybook/internal/data/schema"
	"daybook.dev/daybook/internal/data/tabular"
)

// partReader reads one part, once: each row of data is profiled and spooled.
type partReader struct {
	stage   *Stage
	text    *scratch.Text
	reader  format.Reader
	spool   *spool.Writer
	at      infer.Position
	part    stagedPart
	names   []string
	columns []infer.Profiler
	notes   format.Notes
	// current is the position of the row that is being spooled, and isWritten holds its cells' tags.
	current   infer.Position
	isWritten []bool
	// firstShape is the infer.ShapeOf the first row's first cell.
	firstShape string
	// tallies are empty unless the spec has a trailer or a control file.
	tallies []*stated.Tally
}

func (p *partReader) read(part Part) error {
	s := p.stage
	if part.Format == "" && s.spec.Files != nil {
		part.Format = s.spec.Files.StatedFormat()
	}
	f, err := findFormat(part.Name, part.Format)
	if part.Rows != nil {
		f, err = fileFormat{hasOnlyData: true, open: func(format.Input) (format.Reader, error) { return part.Rows, nil }}, nil
	}
	if err != nil {
		return err
	}
	p.part.name, p.part.sparse = part.Name, f.isSparse
	p.startTallies()
	p.part.lines = s.newLines()
	p.text = scratch.NewText(part.Content, s.scratch, s.Memory)
	defer p.text.Close()
	if f.isStreamed {
		part.Content = p.text
	}
	if p.reader, err = f.open(format.Input{Name: part.Name, Content: part.Content, Spec: s.spec, Known: s.known, Scratch: s.scratch, Memory: s.Memory}); err != nil {
		return err
	}
	if p.names, p.notes, err = s.columnNames(part.Name, p.reader.Header()); err == nil {
		next := p.reader.Next
		if !f.hasOnlyData {
			next = nondata.NewFilter(nondata.Options{
				File: part.Name, Reader: p.reader, Rules: s.spec.Rows, Sparse: f.isSparse, IsText: s.isText, Kept: p, Notes: &p.notes,
			}).Next
		}
		err = p.copyRows(next)
	}
	if p.notes = append(p.notes, p.reader.Close()...); err != nil {
		return err
	}
	return p.record()
}

// grow adds the columns that the header has gained since the last call.
func (p *partReader) grow() error {
	header := p.reader.Header()
	p.columns = slices.Grow(p.columns, max(0, len(header)-len(p.columns)))
	for i := len(p.columns); i < len(header); i++ {
		if i == len(p.names) {
			if schema.IsAdded(header[i]) {
				return reservedName(p.at.File, header[i])
			}
			p.names = append(p.names, header[i])
		}
		p.columns = append(p.columns, p.stage.spec.Profiler(p.names[i]))
	}
	for _, tally := range p.tallies {
		tally.Locate(p.names)
	}
	return nil
}

func (p *partReader) copyRows(next func() (*tabular.Row, error)) error {
	for p.current = p.at; ; {
		row, err := next()
		if err == nil {
			p.text.EndRow()
			err = p.take(row)
		} else if errors.Is(err, io.EOF) {
			return cmp.Or(p.readEnding(), p.grow(), p.spool.EndPart())
		}
		if err != nil {
			return err
		}
	}
}

// take profiles and spools a row of data.
func (p *partReader) take(row *tabular.Row) error {
	w := p.spool
	if len(row.Cells) > w.Width() {
		if err := p.grow(); err != nil {
			return err
		}
		if w.Widen(len(row.Cells)); p.part.Rows == 0 {
			p.firstShape = infer.ShapeOf(row.Cell(0))
		}
	}
	for _, tally := range p.tallies {
		if err := tally.Add(p.part.name, row); err != nil {
			return err
		}
	}
	p.part.lines.add(row)
	at := &p.current
	at.Row, at.Unit, at.Typed = row.Line, row.Unit, row.Kinds != nil
	p.part.Rows, p.part.Typed = p.part.Rows+1, p.part.Typed || at.Typed
	columns := p.columns[:len(row.Cells)]
	if !at.Typed {
		for i, cell := range row.Cells {
			if cell != nil {
				columns[i].Observe(cell, at)
			}
		}
		return w.AddRow(row.Cells, nil)
	}
	p.isWritten = p.isWritten[:0]
	for i, cell := range row.Cells {
		p.isWritten = append(p.isWritten, cell != nil && columns[i].ObserveTyped(cell, row.Kinds[i], at))
	}
	return w.AddRow(row.Cells, p.isWritten)
}

// The next four methods implement nondata.Kept.

func (p *partReader) Rows() int64 { return p.part.Rows }
func (p *partReader) Width() int  { return p.spool.Width() }
func (p *partReader) IsTyped(column int) bool {
	return column < len(p.columns) && p.columns[column].IsTyped()
}
func (p *partReader) Replay(visit func(*tabular.Row) bool) error {
	return p.spool.Replay(p.part.Typed, visit)
}

// record merges what this part showed into the Stage.
func (p *partReader) record() error {
	s, header := p.stage, p.reader.Header()
	s.mutex.Lock()
	defer s.mutex.Unlock()
	// An API's last page is often empty.
	if len(header) == 0 && p.part.Rows == 0 && s.spec.Files != nil {
		p.notes = append(p.notes, format.Note{Kind: "empty", Text: "it is empty"})
	}
	p.part.Columns = make([]spool.Column, len(header))
	if p.part.sparse {
		p.part.full = make([]byte, len(header))
	}
	for i := range p.columns {
		column, at := &p.columns[i], p.at
		if header[i] == "" && column.Values() == 0 {
			p.part.Columns[i].ID = spool.NoColumn
			continue
		}
		if header[i] == "" {
			p.notes = append(p.notes, format.Note{
				Kind: "unnamed " + p.names[i], Text: fmt.Sprintf("column %d has no name, and is read as %s", i+1, p.names[i]),
			})
		}
		at.Row = i
		e, err := s.columns.Ensure(p.names[i], at)
		if err != nil {
			return err
		}
		if typed, ok := p.reader.(format.TypedReader); ok {
			e.AddStated(typed.Types()[i], at)
		}
		p.part.Columns[i] = spool.Column{ID: int16(e.ID), Spelling: e.AddFile(column, p.part.sparse)}
		if p.part.sparse && int64(column.Values()) == p.part.Rows {
			p.part.full[i] = 1
		}
	}
	s.parts++
	s.notes.add(p.at, p.notes)
	return nil
}
