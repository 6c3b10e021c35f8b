package expect

import (
	"cmp"
	"maps"
	"slices"

	"daybook.dev/daybook/internal/fault"
	"daybook.dev/daybook/internal/protocol/report"
)

// fewRows is a loss that is never refused.
const fewRows = 99

// size is a number of rows that a refresh committed.
type size struct {
	Day  day   `json:"d"`
	Rows int64 `json:"r"`
	// Values is how many values the ranges had.
	Values int64 `json:"v,omitempty"`
}

// sizes are in the order of their refreshes. The last is what the table holds, however old it is.
type sizes []size

// last returns the rows of the latest size, or 0 when there is none.
func (all sizes) last() int64 {
	if len(all) == 0 {
		return 0
	}
	return all[len(all)-1].Rows
}

// smallest returns the least of the recent sizes, each scaled down if its ranges had more values than now.
func (all sizes) smallest(now size) int64 {
	var counted []int64
	for i, s := range all {
		if s.Values > now.Values {
			s.Rows = s.Rows * now.Values / s.Values
		}
		if now.Day-s.Day <= remembered || i == len(all)-1 {
			counted = append(counted, s.Rows)
		}
	}
	return slices.Min(counted)
}

// with adds a size, and keeps only the earlier ones that may yet be the smallest.
func (all sizes) with(now size) (kept sizes) {
	for _, s := range all {
		isNeedless := func(other size) bool { return other.Day >= s.Day && other.Rows <= s.Rows && other.Values >= s.Values }
		if now.Day-s.Day <= remembered && !isNeedless(now) && !slices.ContainsFunc(kept, isNeedless) {
			kept = append(kept, s)
		}
	}
	return append(kept, now)
}

const shrinkAdvice = "have it sent again; if it is right, accept it with a Run that has force, or for good raise spec.expect.maxShrink, to 100% for any loss"

func (r Refresh) checkShrink(what string, earlier sizes, now size) error {
	if r.Force || len(earlier) == 0 {
		return nil
	}
	from, share := earlier.smallest(now), r.Rules.MaxShrinkOrDefault()
	if lost := from - now.Rows; lost <= fewRows || 100*lost <= share*from {
		return nil
	}
	return fault.Permanentf("%s would go from %s to %d, which is over %d%% below the %d that recent sizes allow, so the source may be cut short: %s",
		what, report.Count(earlier.last(), "row"), now.Rows, share, from, shrinkAdvice)
}

func (r Refresh) checkBlank(s Source, held int64) error {
	if r.Force || r.Rules.EmptyFiles || held == 0 || !s.isBlank() {
		return nil
	}
	return fault.Permanentf("%s is empty, without even a header, and would take %s from the table: have it sent again; "+
		"if that is meant, accept it with a Run that has force, or for good with spec.expect.emptyFiles", s.Name, report.Count(held, "row"))
}

// CheckBlanks refuses files of no bytes, which is what a failed upload leaves. One that had rows is left to the check of sizes, which counts them.
func (m *Memory) CheckBlanks(r Refresh) error {
	const advice = ": have it sent again; if it stands for no rows, accept it with a Run that has force, or for good with spec.expect.emptyFiles"
	var blank []string
	causes := map[int]string{}
	for i, s := range r.Sources {
		if r.Rules.EmptyFiles || !s.isBlank() || m.excuses(r, s) || !r.Force && m.Parts[digest(s.Name)].last() > 0 {
			continue
		}
		found := s.Name + " is empty, without even a header"
		blank, causes[i] = append(blank, found), found+advice
	}
	if len(blank) == 0 {
		return nil
	}
	_, err := m.settle(r, report.Some(blank, "; "), advice, causes) // The Run already notes an empty file.
	return err
}

// part is a source, or the sources of one key, whose sizes are remembered.
type part struct {
	// name is for messages, and id is its digest.
	name, id string
	source   Source
	// held is what the table has of it, for when the Memory does not go back so far.
	held int64
}

func newPart(name string, s Source, held int64) part { return part{name, digest(name), s, held} }

func (m *Memory) sizesOf(p part) sizes {
	if len(m.Parts[p.id]) == 0 && p.held > 0 {
		return sizes{{Rows: p.held}}
	}
	return m.Parts[p.id]
}

// checkPart compares a part with its own earlier sizes.
func (m *Memory) checkPart(r Refresh, p part) error {
	if p.source.isBlank() {
		return r.checkBlank(p.source, cmp.Or(p.held, m.Parts[p.id].last()))
	}
	return r.checkShrink(p.name, m.sizesOf(p), size{Day: dayOf(r.At), Rows: p.source.rows()})
}

func (m *Memory) recordPart(r Refresh, p part) {
	if m.Parts == nil {
		m.Parts = map[string]sizes{}
	}
	m.Parts[p.id] = m.sizesOf(p).with(size{Day: dayOf(r.At), Rows: p.source.rows()})
}

// Rebuild is a refresh of a Snapshot.
type Rebuild struct {
	// Held and Rows are the table's, before and after.
	Held, Rows int64
	// Values is how many values the ranges have.
	Values int64
	// EndsAppend says that the table was an Append's, whose size says nothing of one reading.
	EndsAppend bool
}

// CheckSnapshot refuses a refresh that takes too much from the table, or from one of its sources.
func (m *Memory) CheckSnapshot(r Refresh, b Rebuild) error {
	listed, allBlank := map[string]bool{}, len(r.Sources) > 0
	for _, s := range r.Sources {
		p := newPart(s.Name, s, 0)
		listed[p.id], allBlank = true, allBlank && s.isBlank()
		// A blank file under a new name may stand in the place of one that had rows.
		if m.Parts[p.id] == nil {
			if err := r.checkBlank(s, max(0, b.Held-b.Rows)); err != nil {
				return err
			}
		}
		// An only source is measured as the table, below.
		if len(r.Sources) == 1 && !s.isBlank() {
			delete(m.Parts, p.id)
		}
		if err := m.checkPart(r, p); err != nil {
			return err
		}
		m.recordPart(r, p)
	}
	maps.DeleteFunc(m.Parts, func(id string, _ sizes) bool { return !listed[id] })

	earlier, now := m.Table, size{Day: dayOf(r.At), Rows: b.Rows, Values: b.Values}
	if len(earlier) == 0 && b.Held > 0 && !b.EndsAppend {
		earlier = sizes{{Rows: b.Held, Values: b.Values}}
	}
	if meantEmpty := allBlank && r.Rules.EmptyFiles; !meantEmpty {
		if err := r.checkTable(b, earlier, now); err != nil {
			return err
		}
	}
	m.Table = earlier.with(now)
	return nil
}

func (r Refresh) checkTable(b Rebuild, earlier sizes, now size) error {
	if b.Rows == 0 && b.Held > 0 && !r.Force && r.Rules.MaxShrinkOrDefault() < 100 {
		return fault.Permanentf("the table would go from %s to none, so the source may be cut short: %s", report.Count(b.Held, "row"), shrinkAdvice)
	}
	what := "the table"
	if len(r.Sources) == 1 && r.Sources[0].Version != "" {
		what = r.Sources[0].Name + ": the table"
	}
	return r.checkShrink(what, earlier, now)
}

// Key is one value of a key made of added columns, such as _file or _param_day. Its sources replace all of its old rows.
type Key struct {
	// Name is empty when the key has _file, and so just one source.
	Name string
	// Sources are indexes into Refresh.Sources.
	Sources []int
	// Held is how many rows the table has with it.
	Held int64
}

// parts returns the key's sources, and then all of them together.
func (k Key) parts(sources []Source) (parts []part) {
	if k.Name == "" {
		s := sources[k.Sources[0]]
		return []part{newPart(s.Name, s, k.Held)}
	}
	var all Source
	for _, i := range k.Sources {
		s := sources[i]
		parts, all.Name, all.Reads = append(parts, newPart(s.Name, s, 0)), s.Name, append(all.Reads, s.Reads...)
	}
	return append(parts, newPart("the rows of "+k.Name, all, k.Held))
}

// CheckKeys refuses an Append in which a source, or a key, comes again with too few rows, or a file under another key.
func (m *Memory) CheckKeys(r Refresh, keys []Key, folder string) error {
	hasMoved := m.Folder != "" && m.Folder != folder+"/"
	m.Folder = folder + "/"
	for _, key := range keys {
		for _, p := range key.parts(r.Sources) {
			switch {
			case key.Held > 0:
				if err := m.checkPart(r, p); err != nil {
					return err
				}
			case hasMoved && !r.Force && key.Name == "" && m.Parts[p.id].last() > 0:
				return fault.Permanentf("%s is in the table under another _file, since the fixed part of spec.files.folder has changed, so its rows "+
					"would be doubled: put that part back and move the rest into the pattern, or accept it with a Run that has force", p.name)
			}
			m.recordPart(r, p)
		}
	}
	maps.DeleteFunc(m.Parts, func(_ string, all sizes) bool { return len(all) == 0 || dayOf(r.At)-all[len(all)-1].Day > remembered })
	return nil
}

// CheckSources refuses a source of an Append that comes again with too few rows. Unlike CheckKeys, it needs no table.
func (m *Memory) CheckSources(r Refresh) error {
	for _, s := range r.Sources {
		if err := m.checkPart(r, newPart(s.Name, s, 0)); err != nil {
			return err
		}
	}
	return nil
}
