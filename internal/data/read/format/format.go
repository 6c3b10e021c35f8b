// Package format defines the interfaces that the reader of each file format implements.
package format

import (
	"fmt"
	"io"
	"slices"

	"daybook.dev/daybook/internal/data/infer"
	"daybook.dev/daybook/internal/data/read/header"
	"daybook.dev/daybook/internal/data/read/scratch"
	"daybook.dev/daybook/internal/data/read/textfile"
	"daybook.dev/daybook/internal/data/schema"
	"daybook.dev/daybook/internal/data/tabular"
)

// Input is a file to read, and what the refresh knows about it beforehand.
type Input struct {
	// Name is for messages.
	Name    string
	Content io.Reader
	Spec    *infer.Spec
	// Known are the column names that the spec and the table have. They help to find the header.
	Known   header.Names
	Scratch *scratch.Space
	Memory  *scratch.Memory
}

// Reader reads one file as rows. Its errors name the file, and are permanent where the file is at fault.
type Reader interface {
	// Header returns the columns' names as the file has them. An empty file has none.
	// Names may be added at its end as rows are read, and a row has a cell for each name so far.
	Header() []string
	// Next returns io.EOF after the last row.
	Next() (*tabular.Row, error)
	// End describes how the file ended. It is called once, after Next has returned io.EOF.
	End() End
	// Close frees the reader, and says what it skipped or guessed.
	Close() []Note
}

// TypedReader is a Reader whose file states its columns' types. They are used for columns that have no values.
type TypedReader interface {
	// Types has an entry for each name in the header. A zero entry states nothing.
	Types() []schema.Column
}

// TitledReader is a Reader whose file may have titles above its header.
type TitledReader interface {
	// Titles returns the rows that were skipped as titles, so that they are recognised if they come again.
	Titles() []header.Row
}

// End is what a reader knows once it has read all rows.
type End struct {
	// IsBlank says that the file has no header and no record, and does not say that it has no rows, as [] does.
	IsBlank  bool
	LastLine LastLine
	// Footer holds the rows that skipFooter left out. One that cannot be data has more or fewer cells than the header.
	Footer []*tabular.Row
	// Trailer is set if the spec asks for one, and the format can have it. It is not in Footer.
	Trailer *Trailer
}

// Trailer is the line that a file's sender ends it with. If it is missing, it is the last line that the file has.
type Trailer struct {
	textfile.Line
	IsMissing bool
	// Delimiter is that of the rows, if they have one.
	Delimiter string
}

// LastLine says whether a text file ends in a line break.
type LastLine uint8

// The values of LastLine. NoLine is for a format that does not report it, and for a file with no text.
const (
	NoLine LastLine = iota
	Ended
	Unended
)

// Note is a sentence about one file. Files with the same kind of note share one on the Run.
type Note struct{ Kind, Text string }

// Notes keeps a file's first note of each kind.
type Notes []Note

// Add adds a note, unless there is one of its kind.
func (notes *Notes) Add(kind, format string, args ...any) {
	if !slices.ContainsFunc(*notes, func(n Note) bool { return n.Kind == kind }) {
		*notes = append(*notes, Note{kind, fmt.Sprintf(format, args...)})
	}
}
