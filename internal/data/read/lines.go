package read

import (
	"encoding/binary"

	"daybook.dev/daybook/internal/data/tabular"
)

// lines remembers where each row of a part stood in its file. Rows that follow each other evenly take no room, and
// others about two bytes each. A nil one keeps nothing.
type lines struct {
	Unit tabular.Unit
	// Runs holds pairs of varints: a number of rows, and how far each is below the one before. Rows and Step are the last pair.
	Runs       []byte `json:",omitempty"`
	Rows, Step int64
	last       int
}

// newLines returns nil unless a check may have to name a row.
func (s *Stage) newLines() *lines {
	if !s.spec.Expect.ChecksRows() {
		return nil
	}
	return new(lines)
}

func (l *lines) add(row *tabular.Row) {
	if l != nil {
		l.extend(row)
	}
}

func (l *lines) extend(row *tabular.Row) {
	if step := int64(row.Line - l.last); step != l.Step {
		l.Runs, l.Rows, l.Step = binary.AppendVarint(binary.AppendVarint(l.Runs, l.Rows), l.Step), 0, step
	}
	l.Unit, l.Rows, l.last = row.Unit, l.Rows+1, row.Line
}

// of returns the line of a row, which counts from 0.
func (l *lines) of(row int64) (line int64) {
	left := row + 1
	for runs := l.Runs; len(runs) > 0 && left > 0; {
		rows, first := binary.Varint(runs)
		step, second := binary.Varint(runs[first:])
		rows = min(rows, left)
		line, left, runs = line+rows*step, left-rows, runs[first+second:]
	}
	return line + left*l.Step
}

// Place is where a row stands in a part, such as an entry of an archive.
type Place struct {
	Part string
	Unit tabular.Unit
	Line int64
}

// PlaceOf returns where one of a source's rows stands. They count from 0. It needs a spec whose expect checks rows.
func (s *Stage) PlaceOf(source int, row int64) Place {
	for _, part := range s.sources[source] {
		switch {
		case row >= part.Rows:
			row -= part.Rows
		case s.spec.API != nil && part.sparse: // The records were taken out of their pages, so their lines are not the API's.
			return Place{part.name, tabular.InRecords, row + 1}
		default:
			return Place{part.name, part.lines.Unit, part.lines.of(row)}
		}
	}
	return Place{}
}
