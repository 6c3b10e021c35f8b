package answer

import (
	"bytes"
	"hash/maphash"
	"slices"
	"strconv"

	"daybook.dev/daybook/internal/data/rawjson"
)

const (
	maxFields = 256
	// SummedRecords is how many of a call's records are added up, to tell a sum of money from a count.
	SummedRecords = 5000
)

var seed = maphash.MakeSeed()

// Options say how to read one answer.
type Options struct {
	// Call and Name say which answer it is.
	Call int
	Name string
	// Before is the page before this one. The first has none.
	Before *Findings
	// Cells, unless it is nil, is filled with how often each cell of the records occurs, by its hash.
	Cells map[uint64]int
	// Sums, unless it is nil, is filled with the sum of each numeric field, if the answer states a total.
	Sums map[string]float64
}

// Findings are what a Reader learns of an answer, apart from its records. They stay valid after the Buffer is reused.
type Findings struct {
	Options
	// Rows counts after explode, and Received what the server sent: before explode, and before any filter.
	Rows, Received int
	// Hashes has a hash of each record received. The rest of the answer is left out: it may hold the time or the page's number.
	Hashes []uint64
	// FirstCells are the first cell of each record, if Cells is set.
	FirstCells []string
	// Flattened is whether the records were gathered from lists within a list.
	Flattened bool
	// HasBlank is whether CSV has a row without values.
	HasBlank bool
	// top has the folded lines of CSV down to its header.
	top []string
	// Next is what pagination.path found, unless that is empty.
	Next rawjson.Value
	// HasNext is whether pagination.path found anything, even a null.
	HasNext bool
	Hints   Hints
	// texts has the start of each value in the envelope, by its path.
	texts map[string]string
	// Fields are the folded names in the header or in the first record.
	Fields []string
	// isList is whether the records came in a list.
	isList bool
	// Ambiguous outlines an answer that could be either a message or data: one object, or text in one column or on one line.
	Ambiguous string
	// IsProse says that it reads as a message.
	IsProse bool
}

// addRecord notes a record as the server sent it.
func (f *Findings) addRecord(record rawjson.Value) {
	if len(f.Hashes) == 0 && f.Fields == nil {
		f.Fields = fieldsOf(record)
	}
	f.Hashes = append(f.Hashes, maphash.Bytes(seed, record))
	if f.Cells != nil {
		for cell := range bytes.FieldsFuncSeq(record, func(r rune) bool { return r == 0 || r == ',' || r == '{' || r == '}' }) {
			if f.Cells[maphash.Bytes(seed, bytes.Trim(cell, rawjson.Space))]++; len(f.FirstCells) < len(f.Hashes) {
				f.FirstCells = append(f.FirstCells, string(cell[:min(len(cell), 64)]))
			}
		}
	}
	if f.Sums == nil || len(f.Hashes) > SummedRecords || f.Hints.BareTotal.Name == "" && f.Hints.Count.Name == "" {
		return
	}
	f.addUp("", record, 2)
}

func (f *Findings) addUp(path string, v rawjson.Value, depth int) {
	if kind := v.Kind(); kind == rawjson.Object && depth > 0 {
		for key, member := range v.Members() {
			f.addUp(path+string(key), member, depth-1)
		}
	} else if kind == rawjson.Number || kind == rawjson.String && len(v) > 2 && (v[1] == '-' || v[1] >= '0' && v[1] <= '9') {
		if n, err := strconv.ParseFloat(v.Text(), 64); err == nil {
			f.Sums[path] += n
		}
	}
}

// Digest is the same for two pages with the same records.
func (f *Findings) Digest() uint64 {
	var h maphash.Hash
	h.SetSeed(seed)
	for _, p := range f.Hashes {
		maphash.WriteComparable(&h, p)
	}
	return h.Sum64()
}

func fieldsOf(record rawjson.Value) (fields []string) {
	for key := range record.Members() {
		if fields = append(fields, FoldKey(key.Text())); len(fields) == maxFields {
			break
		}
	}
	return fields
}

// CountKnown returns how many of fields are among known.
func CountKnown(fields, known []string) (n int) {
	for _, name := range fields {
		if slices.Contains(known, name) {
			n++
		}
	}
	return n
}
