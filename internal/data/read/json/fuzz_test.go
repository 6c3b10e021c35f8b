package json

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"daybook.dev/daybook/internal/data/infer"
	"daybook.dev/daybook/internal/data/rawjson"
)

// FuzzJSON compares the reader with encoding/json, and checks that a record cut anywhere only asks for more.
func FuzzJSON(f *testing.F) {
	for _, seed := range []string{`-1.5e+3`, `"a\u00ec\ud83d\ude00\n"`, `[1, {"a": null}, true]`, `{"b":{"c":"ì"},"d":{}}`, `"\ud83d"`, `01`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, value string) {
		data := []byte(`{"a":` + value + `}`)
		r := newRecord(new(infer.Spec).Rename)
		if err := r.read(data); err != nil {
			isSyntax := errors.Is(err, rawjson.ErrShort) || strings.Contains(err.Error(), "not JSON")
			if isSyntax && json.Valid(data) {
				t.Fatalf("valid JSON is refused: %v", err)
			}
			return
		}
		if data = data[:r.scanner.Offset()]; !json.Valid(data) || !utf8.Valid(data) {
			t.Fatal("invalid JSON is taken")
		}
		var text *string
		if json.Unmarshal([]byte(value), &text) == nil && text != nil && (r.Cells[0] == nil || string(r.Cells[0]) != *text) {
			t.Fatalf("got %q for the string %q", r.Cells[0], *text)
		}
		var compact bytes.Buffer
		if json.Compact(&compact, []byte(value)) == nil && compact.Bytes()[0] == '[' && !bytes.Equal(r.Cells[0], compact.Bytes()) {
			t.Fatalf("got %s for the list %s", r.Cells[0], &compact)
		}
		for end := 1; end < min(len(data), 200); end++ {
			if err := r.read(data[:end]); !errors.Is(err, rawjson.ErrShort) {
				t.Fatalf("cut after %d bytes: %v", end, err)
			}
		}
	})
}

// FuzzUsual checks that what a record has learned from the one before changes nothing.
func FuzzUsual(f *testing.F) {
	const usual = `{"a":1,"b": "x","c":{"d":-2.5,"e":"y"},"A":{}}`
	f.Add(`{"a":1,"b":2}`, `{"a":1{"a":1,"b":2}`)
	f.Add(`{"a":1,"b":2}`, `{"b":1,"a":1,"b":2}`)
	f.Add(`{"a":1}`, `{"A":1,"a":2}`)
	for _, value := range []string{`0`, `-0`, `01`, `-`, `1.`, `1.5.`, `1.5e3`, `1E3`, `123456789012.5`, `""`, `"a long plain text"`, `"long and\nnot"`,
		`"città di Bari"`, "\"a long\ttext\"", "\"a long\xfftext\"", `null`, ` 1`, `[1]`, `{"d":1}`} {
		for _, old := range []string{`1`, `"x"`, `-2.5`, `{"d":-2.5,"e":"y"}`} {
			f.Add(strings.Replace(usual, "A", "f", 1), strings.Replace(usual, old, value, 1))
			f.Add(strings.Replace(usual, "A", "f", 1), strings.Replace(strings.Replace(usual, "A", "f", 1), old, value, 1))
		}
	}
	f.Fuzz(func(t *testing.T, before, text string) {
		if !strings.HasPrefix(before, "{") || !strings.HasPrefix(text, "{") {
			return
		}
		fast, slow := newRecord(new(infer.Spec).Rename), newRecord(new(infer.Spec).Rename)
		for _, each := range []string{before, text[:1+len(text)/2], text, text} {
			forget(&slow.root)
			if got, want := outcome(fast, each), outcome(slow, each); got != want {
				t.Fatalf("%s gives %s, not %s", each, got, want)
			}
		}
	})
}

func forget(m *member) {
	m.first, m.next = guess{}, guess{}
	for _, child := range m.children {
		forget(child)
	}
}

func outcome(r *record, text string) string {
	err := r.read([]byte(text))
	return fmt.Sprintf("%v at %d: %q %#v %v", err, r.scanner.Offset(), r.names, r.Cells, r.Kinds)
}
