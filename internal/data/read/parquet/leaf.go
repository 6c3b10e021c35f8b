package parquet

import (
	"cmp"
	"errors"
	"fmt"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/parquet/file"
	pqschema "github.com/apache/arrow-go/v18/parquet/schema"

	"daybook.dev/daybook/internal/data/infer"
	"daybook.dev/daybook/internal/data/schema"
	"daybook.dev/daybook/internal/data/tabular"
)

const batchSize = 256

var (
	errLongRow   = fmt.Errorf("the row is longer than the limit of %d MiB", tabular.MaxRowBytes>>20)
	errFewValues = errors.New("a column has fewer values than there are rows")
)

// leaf walks through one stored column. Each entry has two levels, and a value if it is fully defined.
type leaf struct {
	column *pqschema.Column
	kind   tabular.Kind
	stated schema.Column
	decode decoder
	// isBinary says that its bytes become base64, and isVerbatim that they are text already.
	isBinary, isVerbatim bool

	// isField says that it is a field by itself, in no list. If its row group is taken apart, its cells are then staged.
	isField bool
	staged  *stagedCells

	values                   batchValues
	definitions, repetitions [batchSize]int16
	// entry and value are the next of the batch, which has count entries of at most batch, and values for those defined.
	entry, value, count, batch, defined int
	// full is the definition level of an entry that has a value.
	full int16
}

// batchValues holds a batch of a column's values.
type batchValues interface {
	// read returns no entries at the end.
	read(definitions, repetitions []int16) (entries, values int, err error)
	append(out []byte, i int) []byte
}

// decoder returns the values of a column in one row group.
type decoder func(file.ColumnChunkReader) batchValues

// storedAs is batchValues for one physical type.
type storedAs[T any] struct {
	chunk file.ColumnChunkReader
	batch [batchSize]T
	spell func(out []byte, value T) []byte
}

func spelled[T any](spell func([]byte, T) []byte) decoder {
	return func(chunk file.ColumnChunkReader) batchValues { return &storedAs[T]{chunk: chunk, spell: spell} }
}

func (s *storedAs[T]) append(out []byte, i int) []byte { return s.spell(out, s.batch[i]) }

func (s *storedAs[T]) read(definitions, repetitions []int16) (int, int, error) {
	// Within one page, the library copies no strings.
	entries, values, err := s.chunk.(interface {
		ReadBatchInPage(int64, []T, []int16, []int16) (int64, int, error)
	}).ReadBatchInPage(int64(len(definitions)), s.batch[:], definitions, repetitions)
	return int(entries), values, cmp.Or(err, s.chunk.Err())
}

func (l *leaf) open(values batchValues, batch int) error {
	l.values, l.batch, l.full = values, batch, l.column.MaxDefinitionLevel()
	return l.refill()
}

func (l *leaf) refill() (err error) {
	l.entry, l.value = 0, 0
	if l.count, l.defined, err = l.values.read(l.definitions[:l.batch], l.repetitions[:l.batch]); err != nil {
		return damaged(err)
	}
	return nil
}

func (l *leaf) ended() bool       { return l.entry >= l.count }
func (l *leaf) definition() int16 { return l.definitions[l.entry] }

func (l *leaf) repetition() int16 {
	if l.ended() {
		return 0
	}
	return l.repetitions[l.entry]
}

func (l *leaf) advance() error {
	if l.ended() {
		return damaged(errFewValues)
	}
	if l.entry++; l.ended() {
		return l.refill()
	}
	return nil
}

// skip passes an entry that has no value.
func (l *leaf) skip() error {
	if !l.ended() && l.definition() == l.full {
		return damaged(errors.New("the columns of a group differ on whether it is null"))
	}
	return l.advance()
}

// take appends the next value in the canonical spelling of its kind.
func (l *leaf) take(out []byte) ([]byte, error) {
	if l.value >= l.defined || l.definition() != l.full {
		return out, damaged(errFewValues)
	}
	start := len(out)
	out = l.values.append(out, l.value)
	l.value++
	switch {
	case len(out) > tabular.MaxRowBytes:
		return out, errLongRow
	case l.isVerbatim && !utf8.Valid(out[start:]):
		return out, l.notUTF8()
	}
	return out, l.advance()
}

func (l *leaf) notUTF8() error {
	return fmt.Errorf("%s holds bytes that are not UTF-8: have the file corrected", l.column.Path())
}

func (l *leaf) takeJSON(out []byte) ([]byte, error) {
	start := len(out)
	out, err := l.take(out)
	if l.kind == tabular.KindText || l.kind == tabular.KindTime || infer.IsNotFinite(out[start:]) {
		out = appendJSONString(out[:start], string(out[start:]))
	}
	return out, err
}
