package parquet

import (
	"errors"
	"strings"

	"github.com/apache/arrow-go/v18/parquet"
	pqschema "github.com/apache/arrow-go/v18/parquet/schema"

	"daybook.dev/daybook/internal/data/rawjson"
	"daybook.dev/daybook/internal/data/tabular"
)

// field is a node of a file's schema, which puts nested values together again from its leaves' levels.
type field struct {
	name     string
	children []*field
	leaves   []*leaf
	// definition is the level from which the field is present, and repetition that of its next element.
	definition, repetition int16
	repeated               bool
	// wrapper says that the group stands for its only child, and entry that it is a map's key and value.
	wrapper, entry bool
}

// addChildren describes a group's fields. leaves begin with the group's first.
func (f *field) addChildren(group *pqschema.GroupNode, leaves []*leaf, depth int) error {
	if depth > rawjson.MaxDepth {
		return rawjson.ErrTooDeep
	}
	converted := group.ConvertedType()
	isList := converted == pqschema.ConvertedTypes.List
	isMap := converted == pqschema.ConvertedTypes.Map || converted == pqschema.ConvertedTypes.MapKeyValue && !f.repeated
	used := 0
	for i := range group.NumFields() {
		node := group.Field(i)
		child := &field{name: strings.TrimSpace(node.Name()), repeated: node.RepetitionType() == parquet.Repetitions.Repeated}
		child.definition = f.definition + int16(tabular.OneIf(node.RepetitionType() != parquet.Repetitions.Required))
		child.repetition = f.repetition + int16(tabular.OneIf(child.repeated))
		if inner, isGroup := node.(*pqschema.GroupNode); !isGroup {
			child.leaves = leaves[used : used+1]
		} else if err := child.addChildren(inner, leaves[used:], depth+1); err != nil {
			return err
		} else if len(child.leaves) == 0 {
			return damaged(errors.New("a group has no fields"))
		}
		f.children, used = append(f.children, child), used+len(child.leaves)
	}
	f.leaves = leaves[:used]
	if f.wrapper = (isList || isMap) && len(f.children) == 1 && f.children[0].repeated; f.wrapper {
		// In lists by older writers, the repeated group is itself the element.
		middle := f.children[0]
		isElement := middle.name == "array" || middle.name == f.name+"_tuple" || len(middle.children) != 1 || middle.children[0].repeated
		middle.wrapper, middle.entry = middle.wrapper || !isElement, isMap && len(middle.children) == 2
	}
	return nil
}

func (f *field) isScalar() bool { return f.children == nil && !f.repeated }

// readCells puts at most so many tagged cells into an empty buffer, until they take size bytes. With an error, cells is how
// many came before.
func (f *field) readCells(out []byte, size int, most int64) (_ []byte, cells int64, err error) {
	if l := f.leaves[0]; l.staged != nil {
		out, err = l.staged.read(out)
		return out, 0, err
	} else if l.isField {
		return l.appendCells(out, size, most)
	}
	for ; cells < most && len(out) < size; cells++ {
		at := len(out)
		if out = append(out, nullTag); f.leaves[0].definition() < f.definition-int16(tabular.OneIf(f.repeated)) {
			err = f.skip()
		} else {
			var cell []byte
			cell, err = f.appendJSON(out[len(out):])
			out = putTag(append(out, cell...), at)
		}
		if err != nil {
			break
		}
	}
	return out, cells, err
}

// skip passes a field that is null or empty.
func (f *field) skip() error {
	for _, leaf := range f.leaves {
		if err := leaf.skip(); err != nil {
			return err
		}
	}
	return nil
}

func (f *field) appendJSON(out []byte) (_ []byte, err error) {
	absent, brackets := f.leaves[0].definition() < f.definition, "[]"
	if f.entry {
		brackets = "{}"
	}
	switch {
	case len(out) > tabular.MaxRowBytes:
		return out, errLongRow
	case absent && f.repeated:
		return append(out, brackets...), f.skip()
	case absent:
		return append(out, "null"...), f.skip()
	case !f.repeated:
		return f.appendElement(out)
	}
	for before := brackets[0]; ; before = ',' {
		if out, err = f.appendElement(append(out, before)); err != nil || f.leaves[0].repetition() != f.repetition {
			return append(out, brackets[1]), err
		}
	}
}

func (f *field) appendElement(out []byte) (_ []byte, err error) {
	switch {
	case f.children == nil:
		return f.leaves[0].takeJSON(out)
	case f.wrapper:
		return f.children[0].appendJSON(out)
	case f.entry:
		start := len(out)
		if out, err = f.children[0].appendJSON(out); err != nil {
			return out, err
		}
		if out[start] != '"' {
			out = appendJSONString(out[:start], string(out[start:]))
		}
		return f.children[1].appendJSON(append(out, ':'))
	}
	before := byte('{')
	for _, child := range f.children {
		if out, err = child.appendJSON(append(appendJSONString(append(out, before), child.name), ':')); err != nil {
			return out, err
		}
		before = ','
	}
	return append(out, '}'), nil
}

// appendJSONString escapes only what it must, where encoding/json would also escape HTML's characters.
func appendJSONString(out []byte, text string) []byte {
	const hexDigits = "0123456789abcdef"
	out = append(out, '"')
	for i := range len(text) {
		b := text[i]
		switch short := strings.IndexByte("\"\\\n\r\t", b); {
		case short >= 0:
			out = append(out, '\\', `"\nrt`[short])
		case b < ' ':
			out = append(out, '\\', 'u', '0', '0', hexDigits[b>>4], hexDigits[b&0xf])
		default:
			out = append(out, b)
		}
	}
	return append(out, '"')
}
