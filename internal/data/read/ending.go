package read

import (
	"bytes"
	"slices"
	"strconv"
	"strings"

	"daybook.dev/daybook/internal/data/infer"
	"daybook.dev/daybook/internal/data/read/format"
	"daybook.dev/daybook/internal/data/read/words"
	"daybook.dev/daybook/internal/data/tabular"
	"daybook.dev/daybook/internal/protocol/report"
)

// Ending describes how a part ends. The refresh compares it with earlier files, to notice one that was cut short.
type Ending struct {
	// IsBlank says that it has no header and no record, and does not say that it has no rows, as [] does.
	IsBlank  bool            `json:",omitempty"`
	LastLine format.LastLine `json:",omitempty"`
	Footer   Footer          `json:",omitzero"`
	// LacksFooter says that a line which skipFooter would have dropped was taken for data.
	LacksFooter bool `json:",omitempty"`
}

// Footer is the first of the lines that skipFooter left out. It is zero when there are none.
type Footer struct {
	// Place is for messages, such as "line 4".
	Place string
	// Label is the words that the footer starts with, which stay the same from one file to the next.
	Label string
	// FitsColumns says that it could be a row of data. IsSure says that there is other evidence that it is a footer.
	FitsColumns, IsSure bool
}

// Read is the result of reading one part.
type Read struct {
	Name string
	Rows int64
	Ending
}

// Reads returns the parts of a source, in their order.
func (s *Stage) Reads(source int) []Read {
	reads := make([]Read, len(s.sources[source]))
	for i, part := range s.sources[source] {
		reads[i] = Read{part.name, part.Rows, part.ending}
	}
	return reads
}

// readEnding is called after the last row. It examines the rows that skipFooter held back, in any format, and spools
// those that turn out to be data.
func (p *partReader) readEnding() error {
	ending, end := &p.part.ending, p.reader.End()
	ending.IsBlank, ending.LastLine = end.IsBlank, end.LastLine
	for rows := end.Footer; len(rows) > 0; rows = rows[1:] {
		footer := p.describeFooter(rows[0], len(p.reader.Header()))
		if !footer.FitsColumns || p.stage.TakesForData == nil || !p.stage.TakesForData(p.at.Source, footer) {
			ending.Footer = footer
			p.notes.Add("footer", "skipped %s at the end, from %s", report.Count(len(rows), rows[0].Unit.String()), footer.Place)
			break
		}
		ending.LacksFooter = true
		p.notes.Add("no footer", "it lacks its footer, so %s is read as data", footer.Place)
		if err := p.take(rows[0]); err != nil {
			return err
		}
	}
	return p.checkTrailer(end.Trailer)
}

func (p *partReader) describeFooter(r *tabular.Row, width int) Footer {
	leading := r.FirstFilled()
	first := r.Cell(leading)
	first = first[:min(len(first), words.LongestLabel)]
	footer := Footer{Place: r.Unit.String() + " " + strconv.Itoa(r.Line), FitsColumns: len(r.Cells) == width}
	for i := range min(width, len(r.Cells)) {
		if cell := r.Cell(i); p.IsTyped(i) && infer.ClassOf(cell) == infer.ClassWord && !infer.IsNullMarker(string(cell)) {
			footer.FitsColumns = false
		}
	}
	if words.LabelOf(first, nil) >= words.WholeLabel || words.IsClosingLine(first) {
		footer.FitsColumns = false
	}
	footer.Label = strings.Repeat(",", leading) + strings.Join(words.Split(string(first)), " ")
	switch {
	case len(first) > 2 && len(bytes.Trim(first, "9")) == 0:
		footer.Label += "9"
	case !footer.FitsColumns && footer.Label == "":
		// An empty label would also match every row that starts with a number.
		footer.Label = "?"
	}
	count := []byte(strconv.FormatInt(p.part.Rows, 10))
	countsRows := slices.ContainsFunc(r.Cells, func(cell []byte) bool { return bytes.Equal(bytes.TrimLeft(tabular.Trim(cell), "0"), count) })
	footer.IsSure = footer.Label != "" && (!footer.FitsColumns || countsRows || infer.ShapeOf(r.Cell(0)) != p.firstShape)
	return footer
}
