// Package answer reads one answer of an API. It extracts the records, recognizes an error that was sent in their
// place, and collects what the answer says of further pages. It makes no request. Answers stay JSON text
// throughout, so numbers keep their digits and keys their order.
package answer

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"daybook.dev/daybook/internal/data/bom"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/connector/redact"
	"daybook.dev/daybook/internal/data/jmespath"
	"daybook.dev/daybook/internal/data/rawjson"
	"daybook.dev/daybook/internal/fault"
)

// ScanCSV reads an answer in CSV by the rules that will load it. It returns the header, and visits each record.
type ScanCSV func(call int, name string, content io.Reader, visit func(cells [][]byte)) (header []string, err error)

// Config says where things are in an answer.
type Config struct {
	Response v1alpha1.APIResponse
	// Pagination is nil when a call has one page.
	Pagination *v1alpha1.Pagination
	ScanCSV    ScanCSV
	// Excerpt makes a server's text short and safe for a message.
	Excerpt func([]byte) string
}

// Reader reads the answers of one Datasource. It is safe for concurrent use, and holds one large answer in memory at a time.
type Reader struct {
	Config
	format                v1alpha1.ResponseFormat
	records, errors, next *jmespath.Expression
	recordsText           string
	explode               []string
	// verifies is false when any answer without records may end a call.
	verifies bool
	memory   memory
}

// NewReader compiles the expressions of config.
func NewReader(config Config) (*Reader, error) {
	response := config.Response
	r := &Reader{
		Config: config, format: cmp.Or(response.Format, v1alpha1.ResponseJSON), recordsText: cmp.Or(response.Records, "@"),
		verifies: true, memory: make(memory, 1),
	}
	r.memory <- nil
	if response.Explode != "" {
		r.explode = strings.Split(response.Explode, ".")
	}
	var problems [3]error
	r.records, problems[0] = compile("response.records", r.recordsText)
	r.errors, problems[1] = compile("response.errors", response.Errors)
	if p := config.Pagination; p != nil {
		r.verifies = p.VerifyEnd == nil || *p.VerifyEnd
		r.next, problems[2] = compile("pagination.path", p.Path)
	}
	return r, errors.Join(problems[:]...)
}

// compile returns nil for an empty expression.
func compile(field, expression string) (*jmespath.Expression, error) {
	if expression == "" {
		return nil, nil
	}
	compiled, err := jmespath.Compile(expression)
	if err != nil {
		return nil, fmt.Errorf("%s is not a JMESPath: %w", field, err)
	}
	return compiled, nil
}

func (r *Reader) show(text []byte) string { return cmp.Or(r.Excerpt(redact.Outline(text)), "nothing") }

func (r *Reader) refuse(shown []byte, format string, args ...any) error {
	return fault.Permanentf("%s; it holds: %s", fmt.Sprintf(format, args...), r.show(shown))
}

// complain is like refuse, for an answer that may only mean that the page does not exist.
func (r *Reader) complain(shown []byte, format string, args ...any) error {
	return NewComplaint(r.refuse(shown, format, args...), http.StatusOK, shown)
}

const (
	// FixNoRecords is the advice for an answer that seems to be a message.
	FixNoRecords = "if that is how the API says that there are no records, put its words in response.noRecords"
	// noRecordsBytes bounds an answer that response.noRecords may match: a larger one has the words by chance.
	noRecordsBytes = 1024
)

func (r *Reader) meansNone(text []byte) bool {
	return r.Response.NoRecords != "" && len(text) <= noRecordsBytes && bytes.Contains(text, []byte(r.Response.NoRecords))
}

// Read reads the answer in a buffer, and leaves its records there. Its error is a *Complaint if the answer may mean
// that there is no such page.
func (r *Reader) Read(ctx context.Context, b *Buffer, status int, header http.Header, options Options) (*Findings, error) {
	found := &Findings{Options: options}
	var err error
	b.lines.reset()
	if b.isCSV = r.format == v1alpha1.ResponseCSV; status != http.StatusNoContent {
		err = r.memory.with(ctx, &b.body, func(text []byte) error { return r.read(text, found, &b.lines) })
	}
	if _, isNamed := errors.AsType[named](err); err != nil && !isNamed {
		err = fmt.Errorf("%s: %w", options.Name, err)
	}
	found.Hints.readHeader(header)
	// A chain of pages would keep them all in memory.
	found.Before = nil
	return found, err
}

// read fills found, and writes the records of a JSON or NDJSON answer to lines.
func (r *Reader) read(whole []byte, found *Findings, lines *spool) error {
	err := r.readText(whole, found, lines)
	// If the answer has a list of records, the words are only part of a record.
	if (err != nil && found.Received == 0 || found.Ambiguous != "") && r.meansNone(whole) {
		*found = Findings{}
		lines.reset()
		return nil
	}
	return err
}

func (r *Reader) readText(whole []byte, found *Findings, lines *spool) error {
	text := bytes.Trim(bom.Trim(whole), rawjson.Space)
	out := &recordWriter{Reader: r, lines: lines, found: found}
	switch {
	case strings.HasPrefix(http.DetectContentType(text), "text/html"):
		return r.refuse(text, "the answer is a web page, perhaps a login form, and not %s: check baseURL, path and auth", r.format)
	case r.format == v1alpha1.ResponseCSV:
		return r.readCSV(whole, text, found)
	case r.format == v1alpha1.ResponseNDJSON:
		number, rest := 0, len(text)
		for line := range bytes.Lines(text) {
			if number, rest = number+1, rest-len(line); len(bytes.Trim(line, rawjson.Space)) == 0 {
				continue
			}
			if err := r.readDocument(line, rest == 0, out); err != nil && found.Received > 0 {
				// Not a Complaint: a stream that breaks off cannot mean that there is no such page.
				return fault.Permanentf("line %d: %s", number, err)
			} else if err != nil {
				return fmt.Errorf("line %d: %w", number, err)
			}
		}
		return nil
	case len(text) == 0 && found.Before != nil:
		return nil
	case len(text) == 0:
		return r.complain(text, "the answer is empty, and only an empty list or object, or the status 204, means no records")
	default:
		return r.readDocument(text, true, out)
	}
}

// readDocument reads a JSON answer, or a line of NDJSON. Of those only the last is searched for hints and faults.
func (r *Reader) readDocument(text []byte, isLast bool, out *recordWriter) error {
	document, err := rawjson.Parse(text)
	switch {
	case errors.Is(err, rawjson.ErrTooDeep):
		return r.complain(text, "the answer is nested past the limit of %d levels", rawjson.MaxDepth)
	case errors.Is(err, rawjson.ErrNotUTF8):
		return r.complain(text, "the answer is not in UTF-8, as JSON must be")
	case err != nil:
		return r.complain(text, "the answer is not JSON (%s): check the path and response.format", err)
	}
	if err := r.checkErrors(document); err != nil {
		return err
	}
	var next rawjson.Value
	if r.next != nil {
		found, err := r.next.Search(document)
		if err != nil {
			return r.refuse(document, "pagination.path fails on the answer: %s", err)
		}
		next = found.Value
		out.found.HasNext = out.found.HasNext || next != nil
		if next.Truthy() {
			out.found.Next = bytes.Clone(next)
		}
	}
	found, err := r.records.Search(document)
	if err != nil {
		return r.refuse(document, "response.records fails on the answer: %s", err)
	}
	records := found.Value
	d := inspection{Reader: r, Findings: out.found, document: document, records: records, source: found.Source}
	switch isLine := r.format == v1alpha1.ResponseNDJSON; {
	case records.Kind() == rawjson.Null && isLine && next.Truthy():
		return nil
	case records.Kind() == rawjson.Null || !isLine && d.isUnlikeRecords():
		return d.checkLacking()
	case isLast:
		if err := d.check(); err != nil {
			return err
		}
	}
	return out.writeAll(records, found.Source)
}

func (r *Reader) checkErrors(document rawjson.Value) error {
	if r.errors == nil {
		return nil
	}
	reported, err := r.errors.Search(document)
	if err != nil {
		return r.refuse(document, "response.errors fails on the answer: %s", err)
	}
	// A count or a code of 0 says that there are none.
	if !reported.Value.Truthy() || rawjson.Equal(reported.Value, rawjson.Value("0")) {
		return nil
	}
	return fault.Permanentf("the answer reports errors: %s", r.Excerpt(redact.OutlineFailure(reported.Value)))
}

// keysOf lists the answer's keys, since an excerpt may be too short to show them all.
func (r *Reader) keysOf(document rawjson.Value) string {
	var names []byte
	for key := range document.Members() {
		names = append(append(names, ", "...), key.Text()...)
	}
	if names == nil {
		return ""
	}
	return ", whose keys are " + r.Excerpt(names[2:])
}
