package duckdb

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"reflect"
	"slices"
	"time"
	"unsafe"

	bindings "github.com/duckdb/duckdb-go-bindings"
	"github.com/duckdb/duckdb-go/v2"
	"github.com/duckdb/duckdb-go/v2/mapping"

	"daybook.dev/daybook/internal/data/batch"
	"daybook.dev/daybook/internal/data/parquetfile"
	"daybook.dev/daybook/internal/data/schema"
	"daybook.dev/daybook/internal/fault"
)

// maxRowBytes keeps the places in a batch within 32 bits.
const maxRowBytes = 256 << 20

// eachChunk gives a relation's rows to visit as DuckDB holds them. Its SQL must give each column as vectorType says. The driver
// holds a whole answer and boxes each value, so its statement is run through DuckDB's C API, whose handles it does not export.
func (e *Engine) eachChunk(ctx context.Context, r Relation, visit func(vectors []vector, rows int) error) error {
	return explain(ctx, e.conn.Raw(func(conn any) error {
		prepared, err := conn.(*duckdb.Conn).PrepareContext(ctx, r.SQL)
		if err != nil {
			return err
		}
		defer prepared.Close()
		if err := prepared.(*duckdb.Stmt).Bind(namedValues(r.Args)); err != nil {
			return err
		}
		defer interruptWith(ctx, mapping.Connection{Ptr: handleOf(conn, "conn")})()
		var result mapping.Result
		defer mapping.DestroyResult(&result)
		// The bindings have no other call that streams.
		state := bindings.ExecutePreparedStreaming(mapping.PreparedStatement{Ptr: handleOf(prepared, "preparedStmt")}, &result)
		for vectors := make([]vector, len(r.Columns)); state == mapping.StateSuccess && ctx.Err() == nil; {
			chunk := mapping.FetchChunk(result)
			if chunk.Ptr == nil { // That is the end, or a failure.
				break
			}
			for i := range vectors {
				handle := mapping.DataChunkGetVector(chunk, mapping.IdxT(i))
				vectors[i] = vector{mapping.VectorGetData(handle), mapping.VectorGetValidity(handle)}
			}
			err := visit(vectors, int(mapping.DataChunkGetSize(chunk)))
			if mapping.DestroyDataChunk(&chunk); err != nil {
				return err
			}
		}
		if message := mapping.ResultError(&result); message != "" || state != mapping.StateSuccess {
			return &duckdb.Error{Type: duckdb.ErrorType(mapping.ResultErrorType(&result)), Msg: message}
		}
		return ctx.Err()
	}))
}

func handleOf(owner any, field string) unsafe.Pointer {
	return reflect.Indirect(reflect.ValueOf(owner).Elem().FieldByName(field)).FieldByName("Ptr").UnsafePointer()
}

func namedValues(args []any) []driver.NamedValue {
	values := make([]driver.NamedValue, len(args))
	for i, arg := range args {
		values[i] = driver.NamedValue{Ordinal: i + 1, Value: arg}
		if named, ok := arg.(sql.NamedArg); ok {
			values[i].Name, values[i].Value = named.Name, named.Value
		}
	}
	return values
}

// interruptWith interrupts again and again once ctx has ended, since DuckDB forgets it as a statement begins.
func interruptWith(ctx context.Context, conn mapping.Connection) (stop func()) {
	over, stopped := make(chan struct{}), make(chan struct{})
	prevent := context.AfterFunc(ctx, func() {
		defer close(stopped)
		for {
			mapping.Interrupt(conn)
			select {
			case <-over:
				return
			case <-time.After(50 * time.Millisecond):
			}
		}
	})
	return func() {
		if close(over); !prevent() {
			<-stopped
		}
	}
}

// chunkReader copies DuckDB's chunks into batches.
type chunkReader struct {
	columns schema.Columns
	line    *batch.Line
	sizes   []int
}

func (c *chunkReader) read(vectors []vector, rows int) error {
	c.sizes = slices.Grow(c.sizes[:0], rows)[:rows]
	for row := range c.sizes {
		c.sizes[row] = batch.CellBytes * len(c.columns)
	}
	for i, v := range vectors {
		for row := 0; c.columns[i].Type == schema.Text && row < rows; row++ {
			if !v.isNull(row) {
				c.sizes[row] += int(at[text](v, row).length)
			}
		}
	}
	if rows > 0 && slices.Max(c.sizes) > maxRowBytes {
		return fault.Permanentf("a row has more than the limit of %d MiB: select fewer or shorter values", maxRowBytes>>20)
	}
	for done := 0; done < rows; {
		b, n, err := c.line.Take(c.sizes[done:])
		if err != nil {
			return err
		}
		for i, v := range vectors {
			v.copyTo(b, i, done, n)
		}
		done += n
	}
	return nil
}

// vector is one column of a chunk, in DuckDB's memory. Without nulls it may have no validity.
type vector struct{ data, validity unsafe.Pointer }

func at[T any](v vector, row int) *T {
	var value T
	return (*T)(unsafe.Add(v.data, uintptr(row)*unsafe.Sizeof(value)))
}

func (v vector) isNull(row int) bool {
	return v.validity != nil && *(*uint64)(unsafe.Add(v.validity, row>>6<<3))>>(row&63)&1 == 0
}

// text is duckdb_string_t. A short one lies in rest, and a longer one has its address in the last eight bytes.
type text struct {
	length uint32
	rest   [12]byte
}

func (t *text) bytes() []byte {
	if t.length <= uint32(len(t.rest)) {
		return t.rest[:t.length]
	}
	return unsafe.Slice(*(**byte)(unsafe.Pointer(&t.rest[4])), t.length)
}

// copyTo sets a column of a batch's last n rows.
func (v vector) copyTo(b *batch.Batch, column, from, n int) {
	c := b.Columns[column]
	isText, isWide, isDate, isBoolean := c.Type == schema.Text, parquetfile.IsWide(c), c.Type == schema.Date, c.Type == schema.Boolean
	for row := b.Rows - n; row < b.Rows; row, from = row+1, from+1 {
		switch {
		case v.isNull(from):
			b.SetNull(column, row)
		case isText:
			b.SetText(column, row, at[text](v, from).bytes())
		case isWide:
			halves := at[[2]uint64](v, from)
			b.SetWide(column, row, halves[1], halves[0])
		case isDate:
			b.SetNumber(column, row, int64(*at[int32](v, from)))
		case isBoolean:
			b.SetNumber(column, row, int64(*at[uint8](v, from)))
		default:
			b.SetNumber(column, row, *at[int64](v, from))
		}
	}
}
