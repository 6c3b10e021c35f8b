package parquet

import (
	"encoding/binary"
	"errors"

	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"
	pqschema "github.com/apache/arrow-go/v18/parquet/schema"
)

// recodedBytes is the size of a value if the page must be recoded as PLAIN, and otherwise 0. The library reads no
// DELTA_BYTE_ARRAY of a fixed length, nor the deltas of over 32 bits that DuckDB writes for INT32.
func recodedBytes(column *pqschema.Column, encoding parquet.Encoding) int64 {
	switch physical := column.PhysicalType(); {
	case physical == parquet.Types.Int32 && encoding == parquet.Encodings.DeltaBinaryPacked:
		return 4
	case physical == parquet.Types.FixedLenByteArray && encoding == parquet.Encodings.DeltaByteArray:
		return int64(column.TypeLength())
	}
	return 0
}

// appendRecoded has the library decode such a page's values as those of a wider type.
func appendRecoded(out []byte, column *pqschema.Column, h pageHeader, values []byte) ([]byte, error) {
	var wider *pqschema.PrimitiveNode
	var decode decoder
	if column.PhysicalType() == parquet.Types.Int32 {
		wider = pqschema.NewInt64Node("", parquet.Repetitions.Required, -1)
		decode = spelled(func(out []byte, v int64) []byte { return binary.LittleEndian.AppendUint32(out, uint32(v)) })
	} else {
		wider = pqschema.NewByteArrayNode("", parquet.Repetitions.Required, -1)
		decode = spelled(func(out []byte, v parquet.ByteArray) []byte { return append(out, v...) })
	}
	page := file.NewDataPageV1(memory.NewBufferBytes(values), int32(h.values), h.encoding, 0, 0, int32(len(values)))
	decoded := decode(decodePages(pqschema.NewColumn(wider, 0, 0), &singlePage{page: page}))
	levels, size := make([]int16, batchOf(longestBuilt(column, h))), recodedBytes(column, h.encoding)
	for {
		_, count, err := decoded.read(levels, levels)
		if count == 0 || err != nil {
			return out, err
		}
		for i := range count {
			start := len(out)
			if out = decoded.append(out, i); int64(len(out)-start) != size {
				return nil, errors.New("a value is not of its column's length")
			}
		}
	}
}

// singlePage is a column of one page.
type singlePage struct {
	file.PageReader
	page file.Page
}

func (s *singlePage) Next() bool { return s.page != nil }
func (s *singlePage) Err() error { return nil }

func (s *singlePage) Page() (page file.Page) {
	page, s.page = s.page, nil
	return page
}
