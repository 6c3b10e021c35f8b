package parquet

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"maps"
	"runtime"
	"slices"

	"github.com/apache/arrow-go/v18/parquet/compress"

	"daybook.dev/daybook/internal/data/read/format"
	"daybook.dev/daybook/internal/data/read/scratch"
)

// fields is a Thrift struct, for files that no writer at hand makes. Its values are numbers, texts, structs and lists of structs.
type fields map[int]any

func (f fields) append(out []byte) []byte {
	last := 0
	for _, id := range slices.Sorted(maps.Keys(f)) {
		start := func(kind byte) []byte {
			if id-last > 15 {
				return binary.AppendVarint(append(out, kind), int64(id))
			}
			return append(out, byte(id-last)<<4|kind)
		}
		switch v := f[id].(type) {
		case nil:
			continue
		case int:
			out = binary.AppendVarint(start(5), int64(v))
		case int64:
			out = binary.AppendVarint(start(6), v)
		case string:
			out = append(binary.AppendUvarint(start(8), uint64(len(v))), v...)
		case fields:
			out = v.append(start(12))
		case []fields:
			out = binary.AppendUvarint(append(start(9), 0xfc), uint64(len(v)))
			for _, each := range v {
				out = each.append(out)
			}
		}
		last = id
	}
	return append(out, 0)
}

// handmade is a file with one column of text, called a, and one row group.
type handmade struct {
	codec compress.Compression
	rows  int
	pages [][]byte
	// size is what the footer says that the pages unpack to, if that is more than they take.
	size int
	// root and column override fields of the schema's elements.
	root, column fields
}

func (h handmade) bytes() []byte {
	root, column := fields{4: "root", 5: 1}, fields{1: 6, 3: 0, 4: "a", 10: fields{1: fields{}}}
	maps.Copy(root, h.root)
	maps.Copy(column, h.column)
	pages, rows := slices.Concat(h.pages...), int64(h.rows)
	chunk := fields{3: fields{4: int(h.codec), 5: rows, 6: int64(max(h.size, len(pages))), 7: int64(len(pages)), 9: int64(len(magic))}}
	return framed(pages, fields{1: 1, 2: []fields{root, column}, 3: rows, 4: []fields{{1: []fields{chunk}, 3: rows}}}.append(nil))
}

func framed(pages, footer []byte) []byte {
	return slices.Concat([]byte(magic), pages, footer, binary.LittleEndian.AppendUint32(nil, uint32(len(footer))), []byte(magic))
}

func plain(texts ...string) (out []byte) {
	for _, text := range texts {
		out = append(binary.LittleEndian.AppendUint32(out, uint32(len(text))), text...)
	}
	return out
}

// dataPage is of version 1, and says that it unpacks to size.
func dataPage(values, encoding, size int, stored []byte) []byte {
	return append(fields{1: 0, 2: size, 3: len(stored), 5: fields{1: values, 2: encoding, 3: 3, 4: 3}}.append(nil), stored...)
}

func compressed(codec compress.Compression, content []byte) []byte {
	encoder, err := compress.GetCodec(codec)
	if err != nil {
		panic(err)
	}
	return encoder.Encode(nil, content)
}

func input(content []byte, dir string, memory int64) format.Input {
	return format.Input{Name: "a.parquet", Content: bytes.NewReader(content), Scratch: &scratch.Space{Dir: dir, Limit: 1 << 30}, Memory: scratch.NewMemory(memory)}
}

func eachRow(in format.Input, visit func(cells [][]byte)) ([]format.Note, error) {
	r, err := Open(in)
	if err != nil {
		return nil, err
	}
	for {
		row, err := r.Next()
		if errors.Is(err, io.EOF) {
			return r.Close(), nil
		} else if err != nil {
			return r.Close(), err
		}
		visit(row.Cells)
	}
}

func allocatedBy(work func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	work()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}
