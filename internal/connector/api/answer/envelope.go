package answer

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"daybook.dev/daybook/internal/data/rawjson"
	"daybook.dev/daybook/internal/lazy"
)

const (
	envelopeDepth  = 4
	envelopeFields = 256
)

// pagingObject names an object that tells of the page, and not of something else that came with it.
var pagingObject = lazy.Regexp(`meta|^pag(e|es|er|ing|ination|inator|einfo|econtext)$|^(links?|info|cursors?|search(information)?|queries)$`)

// envelope is what surrounds an answer's records. It points into the answer.
type envelope []field

// field is a member of an answer, or of an object within it.
type field struct {
	// path is as the answer spells it, with dots, and key its last name in lower case, without punctuation.
	path, key string
	value     rawjson.Value
	// near says that it stands beside the records, above them, or in an object about paging that does.
	near bool
}

// FoldKey keeps only the letters and digits of a name, in lower case.
func FoldKey(key string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, key)
}

// envelopeOf returns the fields of document. If records are a part of it, they are skipped without being read.
func envelopeOf(document, records rawjson.Value) (fields envelope, holdsRecords bool) {
	if document.Kind() != rawjson.Object {
		return nil, false
	}
	w := envelopeWalk{text: document, records: records}
	w.scanner.Reset(document)
	holdsRecords = w.object("", 1)
	return w.fields, holdsRecords
}

type envelopeWalk struct {
	scanner       rawjson.Scanner
	text, records rawjson.Value
	fields        envelope
}

// object reads the object that is next.
func (w *envelopeWalk) object(prefix string, depth int) (holdsRecords bool) {
	for first := true; ; first = false {
		if more, _ := w.scanner.More('}', first); !more {
			return holdsRecords
		}
		name := w.scanner.SkipKey().Text()
		opening := w.scanner.Peek()
		at := w.scanner.Offset()
		f, inner, holds := field{path: prefix + name, key: FoldKey(name), near: true}, len(w.fields), false
		switch {
		case len(w.records) > 0 && &w.text[at] == &w.records[0]:
			w.scanner.Seek(at + len(w.records))
			holds = true
		case opening == '{' && depth < envelopeDepth:
			holds = w.object(f.path+".", depth+1)
		default:
			w.scanner.Skip()
		}
		if holdsRecords = holdsRecords || holds; holds {
			continue
		}
		if inner < len(w.fields) && !pagingObject().MatchString(f.key) {
			for i := inner; i < len(w.fields); i++ {
				w.fields[i].near = false
			}
		}
		if f.value = w.text[at:w.scanner.Offset()]; len(w.fields) < envelopeFields || depth == 1 && len(w.fields) < 2*envelopeFields {
			w.fields = append(w.fields, f)
		}
	}
}

// has reports whether a field near the records has such a key.
func (e envelope) has(key *regexp.Regexp) bool {
	return slices.ContainsFunc(e, func(f field) bool { return f.near && key.MatchString(f.key) })
}

// texts copies the start of each value, by its path.
func (e envelope) texts() map[string]string {
	texts := make(map[string]string, len(e))
	for _, f := range e {
		texts[f.path] = f.start()
	}
	return texts
}

func (f field) start() string { return string(f.value[:min(len(f.value), 256)]) }
