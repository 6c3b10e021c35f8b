package csv

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"strings"

	"daybook.dev/daybook/internal/data/read/header"
	"daybook.dev/daybook/internal/data/tabular"
	"daybook.dev/daybook/internal/fault"
	"daybook.dev/daybook/internal/lazy"
	"daybook.dev/daybook/internal/protocol/report"
)

// separatorLine is how Excel names the delimiter in a file's first line.
var separatorLine = lazy.Regexp(`^"?(?i:sep)=([^"])"?[,;\s]*$`)

// readTop reads all that stands above the first row of data.
func (r *reader) readTop() error {
	candidates, err := r.skipLines()
	if err != nil {
		return err
	}
	hasHeader := r.settings.Header == nil || *r.settings.Header
	s, err := r.chooseDelimiter(candidates, hasHeader)
	if err != nil {
		return err
	}
	if len(s.Rows) == 1 && s.Rows[0].Filled == 1 && slices.Contains(r.settings.NullValues, s.Rows[0].First()) && hasHeader {
		r.saysNoRows = true
		return io.EOF
	}
	r.splitter = newSplitter(s.delimiter, r.settings.Quotes)
	if hasHeader {
		if err := r.skipTitles(s.Sample); err != nil {
			return err
		}
	}
	if err := r.read(); err != nil {
		return err
	}
	r.headerLine, r.pending = r.splitter.Line, !hasHeader
	if r.names = r.splitter.Texts(); !hasHeader {
		r.names = header.PositionalNames(len(r.names))
	}
	return nil
}

// skipLines passes a sep= line and skipRows, and returns the delimiters that are still possible.
func (r *reader) skipLines() ([]string, error) {
	first, _, err := r.window.PeekLine()
	if err != nil {
		return nil, err
	}
	if err := r.refuseOtherText(first); err != nil {
		return nil, err
	}
	candidates, skip := delimiters, int(r.settings.SkipRows)
	if match := separatorLine().FindSubmatch(first); match != nil {
		candidates, skip = []string{string(match[1])}, max(skip, 1)
	}
	if r.settings.Delimiter != "" {
		candidates = []string{strings.Replace(r.settings.Delimiter, `\t`, "\t", 1)}
	}
	for ; r.line <= skip; r.line++ {
		_, length, err := r.window.PeekLine()
		if err != nil {
			return nil, err
		}
		r.window.Data = r.window.Data[length:]
	}
	return candidates, nil
}

func (r *reader) skipTitles(s *header.Sample) error {
	titles, ambiguity := s.Find(r.known, r.settings.Header != nil || r.settings.SkipRows > 0)
	if ambiguity != header.Certain && r.settings.Header == nil {
		// If the bytes are not text, that error is clearer.
		if err := r.read(); err != nil {
			return err
		}
		return fault.Permanentf("%s: %w", r.name, ambiguity.Explain(s.Rows[titles], tabular.InLines, r.field, r.known))
	}
	r.titleRows = s.Rows[:titles]
	for range titles {
		if err := r.read(); err != nil {
			return err
		}
	}
	if titles > 0 {
		r.notes.Add("title", "skipped %s above the header, from %s", report.Count(titles, "title line"), tabular.Quote(s.Rows[0].First()))
	}
	return nil
}

var element = lazy.Regexp(`^<[\w:]+[^<>]*>\s*(<[\w:]|[^<,;]*</)`)

// refuseOtherText refuses the page or the message that a server sends in a file's place.
func (r *reader) refuseOtherText(firstLine []byte) error {
	text := bytes.TrimSpace(r.window.Data)
	if len(text) == 0 || !strings.ContainsRune("<{[", rune(text[0])) {
		return nil
	}
	sniffed := http.DetectContentType(text)
	switch {
	case strings.HasPrefix(sniffed, "text/html"), strings.HasPrefix(sniffed, "text/xml"), element().Match(text[:min(len(text), 512)]):
		return fault.Permanentf("%s: it is an HTML or XML page, such as a server sends for an error, and no CSV: have it sent again", r.name)
	case json.Valid(firstLine), json.Valid(text):
		return fault.Permanentf("%s: it is JSON, and no CSV: if it is a server's error have it sent again, and otherwise set %s to JSON",
			r.name, strings.TrimSuffix(r.field, "csv")+"format")
	default:
		return nil
	}
}
