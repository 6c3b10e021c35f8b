package read

import (
	"fmt"

	"daybook.dev/daybook/internal/data/read/format"
	"daybook.dev/daybook/internal/data/read/stated"
	"daybook.dev/daybook/internal/fault"
)

// Tally returns the count and the sums of a source that has been added, for spec.files.control.
func (s *Stage) Tally(source int) *stated.Tally { return s.tallies[source] }

// startTallies gives the part the tallies that its rows go into: that of its source, and last that of its trailer.
func (p *partReader) startTallies() {
	s := p.stage
	if s.tallies != nil {
		p.tallies = append(p.tallies, s.tallies[p.at.Source])
	}
	if trailer := s.spec.CSV.Trailer; trailer != nil {
		p.tallies = append(p.tallies, stated.NewTally(s.spec, &trailer.Figures, s.spec.CSVField+".trailer"))
	}
}

// checkTrailer is called after the last row.
func (p *partReader) checkTrailer(found *format.Trailer) error {
	const cut = "so it may be cut short: have it sent again"
	want, name, block := p.stage.spec.CSV.Trailer, p.part.name, p.stage.spec.CSVField
	switch {
	case want == nil:
		return nil
	case found == nil:
		return fault.Permanentf("%s: only CSV and fixed-width files can have the trailer that %s.trailer asks for: "+
			"leave it out with spec.files.pattern, or use spec.files.control", name, block)
	case found.Number == 0:
		return fault.Permanentf("%s: it is empty, without even a trailer, %s", name, cut)
	case found.IsMissing:
		return fault.Permanentf("%s: it has no trailer that starts with %q (it ends at line %d, with %.12q…), %s; "+
			"if lines follow the trailer, count them and it in %s.skipFooter", name, want.StartsWith, found.Number, found.Text, cut, block)
	}
	return p.tallies[len(p.tallies)-1].Check(stated.Statement{
		File: name, Place: fmt.Sprintf("its trailer, on line %d,", found.Number), Fields: stated.Split(found.Text, found.Delimiter, want.Fields),
	})
}
