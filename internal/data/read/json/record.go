package json

import (
	"bytes"
	"fmt"
	"strings"

	"daybook.dev/daybook/internal/data/rawjson"
	"daybook.dev/daybook/internal/data/schema"
	"daybook.dev/daybook/internal/data/tabular"
)

// unnamedKey stands for the key "" in a column's name.
const unnamedKey = "unnamed"

// unassigned is the column of a key that has none yet.
const unassigned = -1

var scalarKinds = [...]tabular.Kind{
	rawjson.Null: tabular.KindText, rawjson.Boolean: tabular.KindBoolean, rawjson.Number: tabular.KindNumber, rawjson.String: tabular.KindString,
}

// member is a key at one path in the records, such as to.city.
type member struct {
	name, path string
	children   map[string]*member
	// first is the child that came first the last time, and next the key that came after this one. Records mostly keep
	// their order, which saves a map lookup.
	first, next guess
	// column is unassigned for as long as the key has held only objects.
	column int
	// seen is the value of record.readings when the key last came. It shows a key that comes twice.
	seen int
}

// guess is the key that came at some place the last time.
type guess struct {
	key *member
	// lead is all that stood before the key's value, from the brace or the value before it on. It is empty if that was long.
	lead []byte
}

const longestLead = 64

// record flattens one record at a time into a row, and gains columns as it meets them.
type record struct {
	scanner rawjson.Scanner
	tabular.Row
	root member
	// rename gives the column of a key's path.
	rename func(string) string
	names  []string
	byName map[string]int
	// writers holds, for each cell, the key that has filled it in this record.
	writers   []*member
	text      []byte
	lists     []byte
	readings  int
	pathBytes int
}

func newRecord(rename func(string) string) *record {
	return &record{rename: rename, byName: map[string]int{}, Row: tabular.Row{Kinds: []tabular.Kind{}}}
}

// read takes the object at the start of data. After rawjson.ErrShort it may be called again with more.
func (r *record) read(data []byte) error {
	r.scanner.Reset(data)
	r.text, r.lists = data, r.lists[:0]
	r.readings++
	clear(r.Cells)
	clear(r.writers)
	return r.object(&r.root, 1)
}

func (r *record) object(parent *member, depth int) error {
	if depth > rawjson.MaxDepth {
		return rawjson.ErrTooDeep
	}
	for expected, first := &parent.first, true; ; first = false {
		if after := r.usualMembers(expected); after != expected {
			expected, first = after, false
		}
		start := r.scanner.Offset()
		more, err := r.scanner.More('}', first)
		if err == nil && !more && first && parent != &r.root {
			return r.fill(parent, nil, tabular.KindText)
		}
		if !more {
			return err
		}
		name, err := r.scanner.Key()
		if err != nil {
			return err
		}
		key := expected.key
		if key == nil || key.name != string(name) {
			if key, err = r.child(parent, name); err != nil {
				return err
			}
		}
		r.scanner.Peek()
		expected.key, expected.lead = key, expected.lead[:0]
		if lead := r.text[start:r.scanner.Offset()]; len(lead) <= longestLead {
			expected.lead = append(expected.lead, lead...)
		}
		if err := r.readValue(key, depth); err != nil {
			return err
		}
		expected = &key.next
	}
}

// usualMembers is a fast path for members that are written as they were the last time, but for a plain value. It returns
// the guess after the last of them.
func (r *record) usualMembers(expected *guess) *guess {
	text, at := r.text, r.scanner.Offset()
	for len(expected.lead) > 0 && bytes.HasPrefix(text[at:], expected.lead) {
		key := expected.key
		value, kind, end := rawjson.PlainScalar(text, at+len(expected.lead))
		if end == 0 || key.column == unassigned || key.seen == r.readings || r.writers[key.column] != nil {
			break
		}
		r.Cells[key.column], r.Kinds[key.column], r.writers[key.column] = value, scalarKinds[kind], key
		key.seen, at, expected = r.readings, end, &key.next
	}
	r.scanner.Seek(at)
	return expected
}

func (r *record) child(parent *member, name []byte) (*member, error) {
	if key := parent.children[string(name)]; key != nil {
		return key, nil
	}
	key := &member{name: string(name), column: unassigned}
	if key.path = strings.TrimSpace(key.name); key.path == "" {
		key.path = unnamedKey
	}
	if parent != &r.root {
		key.path = parent.path + "." + key.path
	}
	// Keys that differ only in case or spaces share a column, so the limit on columns does not bound them.
	const keyBytes = 128
	if r.pathBytes += keyBytes + len(key.name) + len(key.path); r.pathBytes > tabular.MaxRowBytes {
		return nil, fmt.Errorf("its keys take more than the limit of %d MiB: have them shortened", tabular.MaxRowBytes>>20)
	}
	if parent.children == nil {
		parent.children = map[string]*member{}
	}
	parent.children[key.name] = key
	return key, nil
}

func (r *record) readValue(key *member, depth int) (err error) {
	if key.seen == r.readings {
		return fmt.Errorf("the key %s comes twice in one object: have one removed or renamed", tabular.Quote(key.path))
	}
	key.seen = r.readings
	switch r.scanner.Peek() {
	case '{':
		return r.object(key, depth+1)
	case '[':
		start := len(r.lists)
		if r.lists, err = r.scanner.AppendCompact(r.lists, depth+1); err != nil {
			return err
		}
		return r.fill(key, r.lists[start:], tabular.KindText)
	default:
		value, k, err := r.scanner.Scalar()
		if err != nil {
			return err
		}
		return r.fill(key, value, scalarKinds[k])
	}
}

func (r *record) fill(key *member, value []byte, k tabular.Kind) error {
	if key.column == unassigned {
		name := r.rename(key.path)
		column, known := r.byName[schema.Fold(name)]
		if !known {
			if column = len(r.names); column == tabular.MaxColumns {
				return fmt.Errorf("with %s the records have more than the limit of %d columns: "+
					"if its keys are data, such as ids, have them sent as a list", tabular.Quote(key.path), tabular.MaxColumns)
			}
			r.byName[schema.Fold(name)], r.names = column, append(r.names, name)
			r.Cells, r.Kinds, r.writers = append(r.Cells, nil), append(r.Kinds, tabular.KindText), append(r.writers, nil)
		}
		key.column = column
	}
	if other := r.writers[key.column]; other != nil {
		return fmt.Errorf("the keys %s and %s would both be the column %s: have one renamed", tabular.Quote(other.name), tabular.Quote(key.name), r.names[key.column])
	}
	r.Cells[key.column], r.Kinds[key.column], r.writers[key.column] = value, k, key
	return nil
}
