// Package read turns the files of a refresh into Parquet data files. Its entry point is the Stage:
//
//   - Add reads each file once. The format's reader gives rows of text, package nondata leaves out those that are
//     not data, package infer observes each cell, and package spool keeps the cells on disk.
//   - Decide gives each column the type that all of its values fit.
//   - Write converts the spooled cells to those types, so that no file is parsed twice.
//
// Each format is a package below this one, and an entry of the table in formats.go.
package read

import (
	"context"
	"io"
	"iter"
	"os"
	"sync"
	"time"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/data/infer"
	"daybook.dev/daybook/internal/data/parquetfile"
	"daybook.dev/daybook/internal/data/read/format"
	"daybook.dev/daybook/internal/data/read/header"
	"daybook.dev/daybook/internal/data/read/scratch"
	"daybook.dev/daybook/internal/data/read/spool"
	"daybook.dev/daybook/internal/data/read/stated"
	"daybook.dev/daybook/internal/data/schema"
)

// Stage is the staging area of one refresh. It holds the rows on disk, and the evidence on their columns in memory.
type Stage struct {
	// TakesForData, if set, says that a line which skipFooter would drop is a source's last row. It is called concurrently.
	TakesForData func(source int, footer Footer) bool
	// Memory is shared by the sources that are added at once. Default: that of a worker with 1 GiB.
	Memory *scratch.Memory

	spec    *infer.Spec
	scratch *scratch.Space
	// known are the names that the spec and the table have, and texts those of their text columns.
	known, texts header.Names
	// sources and spools have an entry for each source, which only that source's Add writes.
	sources [][]stagedPart
	spools  []spool.File
	// tallies has one too, if the spec has a control file.
	tallies []*stated.Tally

	// mutex guards the fields below it while sources are added.
	mutex   sync.Mutex
	parts   int
	columns infer.Columns
	notes   fileNotes
}

// stagedPart is what is remembered of a Part once it is read.
type stagedPart struct {
	spool.Part
	name string
	// sparse says that its records may leave out their nulls, so that it may lack a column by chance.
	sparse bool
	// full is set for a sparse part. It has a byte for each column, which is 1 if every record has a value there.
	full   []byte
	ending Ending
	lines  *lines
}

// NewStage returns a Stage for a number of sources, which writes at most limit bytes into the existing folder dir.
func NewStage(spec *v1alpha1.DatasourceSpec, zone *time.Location, sources int, dir string, limit int64) (*Stage, error) {
	prepared, err := infer.NewSpec(spec, zone)
	if err != nil {
		return nil, err
	}
	s := &Stage{
		spec: prepared, scratch: &scratch.Space{Dir: dir, Limit: limit}, known: header.Names{}, texts: header.Names{},
		sources: make([][]stagedPart, sources), spools: make([]spool.File, sources), notes: fileNotes{}, Memory: scratch.NewMemory(1 << 30),
	}
	if spec.Files != nil && spec.Files.Control != nil {
		s.tallies = make([]*stated.Tally, sources)
	}
	for _, column := range spec.Columns {
		name := schema.Fold(column.Name)
		s.known[name], s.texts[name] = true, schema.Type(column.Type) == schema.Text
		for _, alias := range column.Aliases {
			s.known[schema.Fold(alias)] = true
		}
	}
	return s, nil
}

// Expect gives the table's columns, which help to find headers and sheets. Call it before the first Add.
func (s *Stage) Expect(columns schema.Columns) {
	s.spec.Remember(columns)
	for _, c := range columns {
		if name := schema.Fold(c.Name); !schema.IsAdded(name) {
			s.known[name] = true
			s.texts[name] = s.texts[name] || c.Type == schema.Text && c.Reading != schema.ReadingNone
		}
	}
}

func (s *Stage) isText(column string) bool { return s.texts[schema.Fold(s.spec.Rename(column))] }

// Add reads a source's parts, each before it asks for the next, and returns how many rows they have. order is the
// source's number, from 0. Sources may be added concurrently, and the result does not depend on which is first.
func (s *Stage) Add(order int, parts iter.Seq2[Part, error]) (rows int64, _ error) {
	w := spool.NewWriter(s.scratch, order)
	if s.tallies != nil {
		s.tallies[order] = stated.NewTally(s.spec, &s.spec.Files.Control.Figures, stated.ControlBlock)
	}
	var staged []stagedPart
	var written []spool.Part
	for part, err := range parts {
		p := partReader{stage: s, spool: w, at: infer.Position{File: part.Name, Source: order, Part: int32(len(staged))}}
		if err == nil {
			err = p.read(part)
		}
		if err != nil {
			w.Abandon()
			return 0, err
		}
		rows, staged, written = rows+p.part.Rows, append(staged, p.part), append(written, p.part.Part)
	}
	file, err := w.Finish(written)
	if err != nil {
		return 0, err
	}
	s.sources[order], s.spools[order] = staged, file
	return rows, nil
}

// Spill copies all of content into a scratch file, which counts against the Stage's limit until it is closed.
func (s *Stage) Spill(content io.Reader) (*scratch.File, error) { return s.scratch.Spill(content) }

// Scan visits the rows that Add would take from a part of a source, returns the names of their columns, and
// keeps nothing. A row's cells are valid until the next, and nil for null.
func (s *Stage) Scan(order int, part Part, visit func(cells [][]byte)) (names []string, _ error) {
	dir, err := os.MkdirTemp(s.scratch.Dir, "scan-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	trial := &Stage{
		spec: s.spec, scratch: &scratch.Space{Dir: dir, Limit: s.scratch.Limit}, known: s.known, texts: s.texts,
		sources: make([][]stagedPart, 1), spools: make([]spool.File, 1), notes: fileNotes{}, Memory: s.Memory,
	}
	if s.TakesForData != nil {
		trial.TakesForData = func(_ int, footer Footer) bool { return s.TakesForData(order, footer) }
	}
	if _, err := trial.Add(0, Only(part)); err != nil {
		return nil, err
	}
	for _, column := range trial.columns.ByID {
		names = append(names, column.Name)
	}
	return names, spool.Scan(trial.scratch, trial.spools[0], visit)
}

// Write calls use with Parquet files that hold all rows, in order and with the decided types. It can be called once.
func (s *Stage) Write(ctx context.Context, d *infer.Decision, o spool.Output, use func(parquetfile.File) error) error {
	positions := make([]int, len(s.columns.ByID))
	for i, c := range d.Columns {
		if e := s.columns.Named(c.Name); e != nil {
			positions[e.ID] = i
		}
	}
	return spool.Rows{Space: s.scratch, Files: s.spools, Decision: d, Positions: positions}.Write(ctx, o, use)
}

// Part is one table within a source: a file, an entry of an archive or a page of an API. A source is one file that the
// refresh found, or one call of an API.
type Part struct {
	// Name is for messages.
	Name string
	// Format is by default that of the spec, or else that of the name's extension.
	Format  v1alpha1.SourceFormat
	Content io.Reader
	// Rows takes the place of those two for a source that is no file. All of them are data.
	Rows format.Reader
}

// Only returns the parts of a source that has just one.
func Only(part Part) iter.Seq2[Part, error] {
	return func(yield func(Part, error) bool) { yield(part, nil) }
}
