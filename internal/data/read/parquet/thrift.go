package parquet

import (
	"bufio"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"iter"
	"math"

	"github.com/apache/thrift/lib/go/thrift"
)

// thriftReader reads footers and page headers in place. The Parquet library would allocate whatever their counts say.
// After its first error it reads nothing more.
type thriftReader struct {
	*thrift.TCompactProtocol
	file *io.SectionReader
	in   *bufio.Reader
	err  error
}

// thriftField is a field's id in parquet.thrift, and its type.
type thriftField struct {
	id   int16
	kind thrift.TType
}

func newThriftReader(file *io.SectionReader) *thriftReader {
	in := bufio.NewReaderSize(file, 1024)
	return &thriftReader{TCompactProtocol: thrift.NewTCompactProtocolConf(&thrift.StreamTransport{Reader: in}, nil), file: file, in: in}
}

func (t *thriftReader) fail(err error) { t.err = cmp.Or(t.err, err) }

func (t *thriftReader) seek(offset int64) {
	_, err := t.file.Seek(offset, io.SeekStart)
	t.in.Reset(t.file)
	t.fail(err)
}

func (t *thriftReader) offset() int64 {
	at, _ := t.file.Seek(0, io.SeekCurrent) // It fails only before the start.
	return at - int64(t.in.Buffered())
}

// skipText returns the text's length.
func (t *thriftReader) skipText() int64 {
	size, err := binary.ReadUvarint(t.in)
	if err == nil {
		_, err = t.in.Discard(int(min(size, math.MaxInt32)))
	}
	t.fail(err)
	return int64(size)
}

// textAt reads a text that has been passed before, and so is whole. It returns "" for one that is longer than a schema may be.
func (t *thriftReader) textAt(offset int64) string {
	t.seek(offset)
	size, err := binary.ReadUvarint(t.in)
	if t.fail(err); t.err != nil || size > maxSchemaBytes {
		return ""
	}
	text := make([]byte, size)
	_, err = io.ReadFull(t.in, text)
	t.fail(err)
	return string(text)
}

// ReadString is how thrift.Skip passes a text.
func (t *thriftReader) ReadString(context.Context) (string, error) {
	t.skipText()
	return "", t.err
}

// list reads the start of a list of structs, and returns its length.
func (t *thriftReader) list() int {
	kind, size, err := t.ReadListBegin(context.Background())
	if t.fail(err); size > 0 && kind != thrift.STRUCT {
		t.fail(errors.New("a list has the wrong type"))
	}
	return size
}

// upTo counts from 0 to n, and stops at an error.
func (t *thriftReader) upTo(n int) iter.Seq[int] {
	return func(yield func(int) bool) {
		for i := 0; i < n && t.err == nil; i++ {
			if !yield(i) {
				return
			}
		}
	}
}

// numbers holds the integers and booleans of a struct, by their ids.
type numbers struct {
	of             [16]int64
	isSet, isFalse [16]bool
}

// readStruct offers each field that is no number to read, which may be nil, and skips it unless read returns true.
func (t *thriftReader) readStruct(read func(thriftField) bool, required ...int) (n numbers) {
	ctx := context.Background()
	_, err := t.ReadStructBegin(ctx)
	for t.fail(err); t.err == nil; t.fail(err) {
		var f thriftField
		if _, f.kind, f.id, err = t.ReadFieldBegin(ctx); err != nil || f.kind == thrift.STOP {
			t.fail(cmp.Or(err, t.ReadStructEnd(ctx)))
			break
		}
		isKept := f.id >= 0 && int(f.id) < len(n.of)
		switch {
		case isKept && n.isSet[f.id]:
			err = errors.New("a field comes twice")
		case isKept && (f.kind == thrift.I32 || f.kind == thrift.I64):
			n.of[f.id], err = t.ReadI64(ctx)
			n.isSet[f.id] = true
		case isKept && f.kind == thrift.BOOL:
			var value bool
			value, err = t.ReadBool(ctx)
			n.isFalse[f.id] = !value
		case read == nil || !read(f):
			err = thrift.SkipDefaultDepth(ctx, t, f.kind)
		}
	}
	for _, id := range required {
		if !n.isSet[id] || n.of[id] < 0 {
			t.fail(errors.New("a count is missing or negative"))
		}
	}
	return n
}
