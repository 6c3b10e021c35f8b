package csv

import (
	"bytes"
	"errors"
	"slices"
	"strings"
	"unicode"

	"daybook.dev/daybook/internal/data/infer"
	"daybook.dev/daybook/internal/data/read/header"
	"daybook.dev/daybook/internal/data/read/textfile"
	"daybook.dev/daybook/internal/data/tabular"
	"daybook.dev/daybook/internal/fault"
)

var delimiters = []string{",", ";", "\t", "|"}

// candidate is a file's first rows, as one candidate delimiter splits them.
type candidate struct {
	*header.Sample
	delimiter string
	// short says that more text must be read: the data ended before the file did, and before there were enough rows.
	short bool
}

// trySplit splits the first rows of data, which starts at the given line.
func trySplit(splitter *splitter, data []byte, atEOF bool, line int) *candidate {
	s := &candidate{Sample: new(header.Sample), delimiter: string(splitter.delimiter)}
	s.Rows = make([]header.Row, 0, min(header.SampleRows, bytes.Count(data[:min(len(data), 1<<14)], []byte{'\n'})+1))
	for ; len(s.Rows) < header.SampleRows; line += splitter.lineEnds {
		length, result := splitter.split(data, atEOF)
		if result != splitDone || length == 0 {
			s.short = result == splitShort
			break
		}
		data = data[length:]
		if tabular.FilledWidth(splitter.Cells) > 0 {
			r := header.NewRow(splitter.Texts(), line)
			r.StrayQuote = splitter.strayQuote
			s.Rows = append(s.Rows, r)
		} else if len(s.Rows) > 0 {
			s.Rows[len(s.Rows)-1].BeforeEmpty = true
		}
	}
	s.Measure()
	return s
}

// score ranks a delimiter by how good a table it makes of the rows. Greater is better.
func (s *candidate) score(hasHeader bool, known header.Names) []int {
	if len(s.Rows) == 0 {
		return nil
	}
	titles := 0
	if hasHeader {
		titles, _ = s.Find(known, false)
	}
	table := s.From(titles)
	head, regular := table.Rows[0], 0
	for _, r := range table.Rows {
		if len(r.Cells) > 1 && table.Fits(r) && !r.StrayQuote {
			regular++
		}
	}
	if len(head.Cells) == 1 && table.Width == 1 {
		return nil
	}
	return []int{
		tabular.OneIf(table.Width > 1 && table.Fits(head)), tabular.OneIf(len(head.Cells) > 1), tabular.OneIf(head.AllWords() && head.CommonNames() > 1),
		regular, -titles, tabular.OneIf(s.delimiter == "\t"),
	}
}

// bestCandidate returns the delimiter that scores best, and another if it scores the same.
func bestCandidate(samples []*candidate, hasHeader bool, known header.Names) (best, tied *candidate) {
	if len(samples) == 1 {
		return samples[0], nil
	}
	best, bestScore := samples[0], samples[0].score(hasHeader, known)
	for _, s := range samples[1:] {
		score := s.score(hasHeader, known)
		switch order := slices.Compare(score, bestScore); {
		case order > 0:
			best, bestScore, tied = s, score, nil
		case order == 0 && score != nil:
			tied = s
		}
	}
	return best, tied
}

// otherSeparator returns a character that would split a table of one column into the same fields in most rows.
func (s *candidate) otherSeparator() (string, bool) {
	// The common characters also occur in names and values, so they count only if splitting puts names over numbers or
	// dates.
	const common, never = " :#/@=*$", "\r\n\t\",;|_-.()%&+?'"
	if s.Width != 1 {
		return "", false
	}
	middle, tried := s.Rows[len(s.Rows)/2], map[rune]bool{}
	for _, char := range middle.Text() {
		if tried[char] || unicode.IsLetter(char) || unicode.IsNumber(char) || unicode.IsMark(char) || strings.ContainsRune(never, char) {
			continue
		}
		tried[char] = true
		split := s.splitAt(char, middle)
		switch rows, head := len(split.Rows), split.Rows[0]; {
		case 2*rows <= len(s.Rows) || head.Filled < 2:
		case !strings.ContainsRune(common, char) && (rows > 1 || head.Filled > 2), char != ' ' && rows > 1 && head.CommonNames() > 1 && middle.Class(0) == infer.ClassWord,
			middle.Class(0) == infer.ClassWord && split.StandsOut(0) && (head.Filled > 2 || char != ' ' || strings.Contains(middle.Text(), "  ")):
			return string(char), true
		}
	}
	return "", false
}

// splitAt returns the rows that a character cuts into as many fields as one of them.
func (s *candidate) splitAt(char rune, like header.Row) *header.Sample {
	fields := func(r header.Row) []string {
		if char == ' ' {
			return strings.Fields(r.Text())
		}
		return strings.Split(r.Text(), string(char))
	}
	split, width := &header.Sample{}, len(fields(like))
	for _, r := range s.Rows {
		if cells := fields(r); len(cells) == width {
			split.Rows = append(split.Rows, header.NewRow(cells, r.Line))
		}
	}
	return split
}

// hasLongerSeparator reports a separator such as ~|~, of which only the middle was taken.
func (s *candidate) hasLongerSeparator() bool {
	return s.Width > 1 && slices.ContainsFunc([]string{"~", "^", "#"}, func(mark string) bool {
		return !slices.ContainsFunc(s.Rows, func(r header.Row) bool {
			return !strings.HasSuffix(r.Cell(0), mark) || !strings.HasPrefix(r.Cell(1), mark)
		})
	})
}

func (r *reader) chooseDelimiter(candidates []string, hasHeader bool) (*candidate, error) {
	var samples []*candidate
	for i, delimiter := range candidates {
		// The first is the default, and one that the text lacks can do no better.
		if i == 0 || bytes.Contains(r.window.Data, []byte(delimiter)) {
			samples = append(samples, trySplit(newSplitter(delimiter, r.settings.Quotes), r.window.Data, r.window.AtEOF, r.line))
		}
	}
	best, tied := bestCandidate(samples, hasHeader, r.known)
	if best.short {
		if err := r.window.Fill(); err == nil {
			return r.chooseDelimiter(candidates, hasHeader)
		} else if !errors.Is(err, textfile.ErrFull) {
			return nil, err
		}
	}
	if tied != nil {
		return nil, fault.Permanentf("%s: both %q and %q could be what separates its fields: set %s.delimiter",
			r.name, best.delimiter, tied.delimiter, r.field)
	}
	if len(candidates) > 1 {
		if best.hasLongerSeparator() {
			return nil, fault.Permanentf("%s: its fields seem to be separated by several characters around %q, which cannot be read: "+
				"have it sent with one, or if they belong to the values set %s.delimiter", r.name, best.delimiter, r.field)
		}
		if other, found := best.otherSeparator(); found {
			return nil, fault.Permanentf("%s: it would be one column, but %q may be what separates its fields: "+
				`set %s.delimiter to that, or for one column to ","`, r.name, other, r.field)
		}
	}
	return best, nil
}
