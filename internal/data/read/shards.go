package read

import (
	"encoding/json"
	"fmt"
	"slices"

	"daybook.dev/daybook/internal/data/infer"
	"daybook.dev/daybook/internal/data/read/spool"
	"daybook.dev/daybook/internal/data/schema"
)

// summary is everything that Decide needs from a Stage, without the rows. Each shard of a refresh sends one, so that
// the types are decided once, from all files.
type summary struct {
	// Columns are in the order in which the files first have them.
	Columns []infer.SavedEvidence
	// Layouts are lists of indexes into Columns. Most parts share one.
	Layouts [][]int16
	Parts   []savedPart
	Notes   map[string]fileNote
}

type savedPart struct {
	Source, Layout int
	Name           string
	Rows           int64
	Sparse         bool
	Full           []byte `json:",omitempty"`
	Ending         Ending `json:",omitzero"`
	Lines          *lines `json:",omitempty"`
}

// Summary returns what the sources added so far say of their columns, as JSON. The same sources give the same
// bytes. Each quoted value goes through scrub. Call it before Decide.
func (s *Stage) Summary(scrub func(string) string) ([]byte, error) {
	sum := summary{Notes: map[string]fileNote{}}
	positions := map[int16]int16{spool.NoColumn: spool.NoColumn}
	for i, e := range s.columns.InFileOrder() {
		sum.Columns, positions[int16(e.ID)] = append(sum.Columns, e.Save(scrub)), int16(i)
	}
	var layout []int16
	for source, parts := range s.sources {
		for _, part := range parts {
			layout = layout[:0]
			for _, c := range part.Columns {
				layout = append(layout, positions[c.ID])
			}
			if len(sum.Layouts) == 0 || !slices.Equal(layout, sum.Layouts[len(sum.Layouts)-1]) {
				sum.Layouts = append(sum.Layouts, slices.Clone(layout))
			}
			part.ending.Footer.Label = scrub(part.ending.Footer.Label)
			sum.Parts = append(sum.Parts, savedPart{source, len(sum.Layouts) - 1, part.name, part.Rows, part.sparse, part.full, part.ending, part.lines})
		}
	}
	for kind, n := range s.notes {
		sum.Notes[kind] = fileNote{n.At, scrub(n.Text), n.Files}
	}
	return json.Marshal(sum)
}

// MergeSummary takes in the Summary of a Stage that read other sources of the same refresh. Decide then answers as if
// they had been added here. Their rows are not included.
func (s *Stage) MergeSummary(encoded []byte) error {
	var sum summary
	if err := json.Unmarshal(encoded, &sum); err != nil {
		return fmt.Errorf("reading what a shard found: %w", err)
	}
	ids := map[int16]int16{spool.NoColumn: spool.NoColumn}
	for i, saved := range sum.Columns {
		e, err := s.columns.Ensure(saved.Name, saved.Origin)
		if err != nil {
			return err
		}
		e.Merge(saved)
		ids[int16(i)] = int16(e.ID)
	}
	layouts := make([][]spool.Column, len(sum.Layouts))
	for i, layout := range sum.Layouts {
		for _, column := range layout {
			layouts[i] = append(layouts[i], spool.Column{ID: ids[column]})
		}
	}
	for _, part := range sum.Parts {
		s.sources[part.Source] = append(s.sources[part.Source], stagedPart{
			Part: spool.Part{Rows: part.Rows, Columns: layouts[part.Layout]},
			name: part.Name, sparse: part.Sparse, full: part.Full, ending: part.Ending, lines: part.Lines,
		})
	}
	s.parts += len(sum.Parts)
	for kind, saved := range sum.Notes {
		s.notes.keepFirst(kind, saved)
	}
	return nil
}

// Adopt prepares a shard's Stage to Write under a Decision that was made from the summaries of all shards.
func (s *Stage) Adopt(d *infer.Decision) {
	decided := map[string]bool{}
	for _, c := range d.Columns {
		decided[schema.Fold(c.Name)] = true
	}
	s.forget(func(e *infer.Evidence) bool { return !decided[schema.Fold(e.Name)] })
}

// ReadsAlike reports whether data written with a column's type as decided from some sources is also right for the type
// as decided from all of them.
func ReadsAlike(some, all schema.Column) bool {
	if some.Reading, all.Reading = some.How(), all.How(); some.Reading == "" || some.Type == schema.Text {
		// No value depended on a decimal mark or on the order of day and month.
		some.Reading = all.Reading
	}
	some.Name, all.Name = schema.Fold(some.Name), schema.Fold(all.Name)
	return some == all
}

// FitsUnchanged reports whether a table with these columns takes the Stage's rows with no change to any name, type or
// reading. If that holds for two Stages, it holds for their sources together.
func (s *Stage) FitsUnchanged(columns, added schema.Columns) bool {
	decision, err := s.Decide(infer.Table{Columns: columns}, added)
	return err == nil && slices.EqualFunc(columns, decision.Columns, func(have, want schema.Column) bool {
		want.ID, want.Cause = have.ID, have.Cause
		return have == want
	})
}

// NeedsAllSources reports whether some of the sources, read without the others, might change a column's type. For
// example, +39055 counts as a number only beside one such as -3, which may be in another file.
func (s *Stage) NeedsAllSources(columns schema.Columns) bool {
	return slices.ContainsFunc(columns, func(c schema.Column) bool {
		e, isWhole := s.columns.Named(c.Name), c.Type == schema.Integer || c.Type == schema.Decimal && c.Scale == 0
		return e != nil && isWhole && s.spec.DeclaredType(c.Name) == "" && e.HasCodeLikeNumbers()
	})
}
