package expect

import (
	"maps"
	"slices"

	"daybook.dev/daybook/internal/data/read"
	"daybook.dev/daybook/internal/data/read/format"
	"daybook.dev/daybook/internal/fault"
)

// endings are how a sender's files have ended so far.
type endings struct {
	Ended   bool `json:"ended,omitempty"`
	Unended bool `json:"unended,omitempty"`
	// Footers are the labels of the latest footers.
	Footers []string `json:"footers,omitempty"`
}

const (
	keptFooters = 8
	// filesForARule is how many files of a sender's first refresh must end in a line break before the rest must too.
	filesForARule = 2
)

func (e endings) isUnfamiliar(footer read.Footer) bool {
	return footer.FitsColumns && len(e.Footers) > 0 && !slices.Contains(e.Footers, footer.Label)
}

// TakesForData reports whether a source that lacks its footer is accepted, so that its last line is read as a row.
func (m *Memory) TakesForData(r Refresh, s Source, footer read.Footer) bool {
	return !r.Rules.AnyFooter && m.accepts(r, s) && m.Senders[s.Sender].isUnfamiliar(footer)
}

func (m *Memory) accepts(r Refresh, s Source) bool {
	_, accepted := m.Accepted[digest(s.Name, s.Version)]
	return r.Force || accepted
}

// accept remembers a forced file for as long as it stays the same, so that reading it again needs no second force.
func (m *Memory) accept(r Refresh, s Source, id string) {
	if m.Accepted == nil {
		m.Accepted = map[string]day{}
	}
	if s.Version != "" {
		m.Accepted[id] = dayOf(r.At)
	}
}

// CheckEndings refuses a file whose ending differs from that of earlier files with the same list values.
func (m *Memory) CheckEndings(r Refresh) error {
	senders, ended := map[string]endings{}, map[string]int{}
	maps.Copy(senders, m.Senders)
	for _, s := range r.Sources {
		e := senders[s.Sender]
		for _, read := range s.Reads {
			endsLines := !e.Unended && (m.Senders[s.Sender].Ended || ended[s.Sender] >= filesForARule)
			switch err := checkEnding(r, s, read, e, endsLines); {
			case err != nil && !m.accepts(r, s):
				return err
			case err != nil, read.LacksFooter:
				m.accept(r, s, digest(s.Name, s.Version))
			default:
				e.learn(s, read)
				ended[s.Sender]++
			}
		}
		if e.Ended || e.Unended || e.Footers != nil {
			senders[s.Sender] = e
		}
	}
	m.Senders = senders
	maps.DeleteFunc(m.Accepted, func(_ string, read day) bool { return dayOf(r.At)-read > remembered })
	return nil
}

func checkEnding(r Refresh, s Source, got read.Read, e endings, endsLines bool) error {
	const again = "have it sent again; if it is whole, accept it with a Run that has force, or for good with"
	stated := r.Rules.LastLineBreak
	switch isUnended := s.IsPlain && got.LastLine == format.Unended; {
	case isUnended && stated != nil && *stated:
		return fault.Permanentf("%s: it does not end in a line break, as spec.expect.lastLineBreak asks, so it may be cut short: %s false there", got.Name, again)
	case isUnended && stated == nil && endsLines:
		return fault.Permanentf("%s: it does not end in a line break, unlike its sender's other files, so it may be cut short: "+
			"%s spec.expect.lastLineBreak: false", got.Name, again)
	case e.isUnfamiliar(got.Footer) && !r.Rules.AnyFooter:
		return fault.Permanentf("%s, %s: skipFooter would drop it, but it looks like the data and not like the earlier footers, so the file may be "+
			"cut short: have it sent again; if it is data, read it so with a Run that has force; if it is a footer, set spec.expect.anyFooter",
			got.Name, got.Footer.Place)
	default:
		return nil
	}
}

func (e *endings) learn(s Source, got read.Read) {
	if s.IsPlain {
		e.Ended, e.Unended = e.Ended || got.LastLine == format.Ended, e.Unended || got.LastLine == format.Unended
	}
	if footer := got.Footer; footer.IsSure && !slices.Contains(e.Footers, footer.Label) {
		e.Footers = append(slices.Clone(e.Footers[max(0, len(e.Footers)+1-keptFooters):]), footer.Label)
	}
}
