package database

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"io"

	"daybook.dev/daybook/internal/connector/database"
	"daybook.dev/daybook/internal/data/tabular"
	"daybook.dev/daybook/internal/protocol/report"
	"daybook.dev/daybook/internal/worker/refresh"
)

// A chunk ends with the row that takes it to chunkBytes. There are chunksAhead of them, which are used again and again.
const chunkBytes, chunksAhead = 128 << 10, 4

// fetcher reads and hashes a result on one core, while the stage takes its rows on another.
type fetcher struct {
	// full has chunks of whole rows: for each cell its length plus 1, or 0 for null, and its text. That is also what is hashed.
	full, spare chan []byte
	// end and sum are set when full is closed. end is io.EOF after enough rows or a whole result.
	end error
	sum refresh.Sum256
}

func startFetching(result *database.Result, enough int, meter *report.Meter) *fetcher {
	f := &fetcher{full: make(chan []byte, chunksAhead), spare: make(chan []byte, chunksAhead)}
	for range chunksAhead {
		f.spare <- nil
	}
	go func() {
		defer close(f.full)
		hash := sha256.New()
		for chunk := range f.spare {
			var rows int
			chunk, rows, f.end = fill(chunk[:0], result, enough)
			hash.Write(chunk)
			meter.Add(report.Progress{Bytes: int64(len(chunk)), Rows: int64(rows)})
			enough, f.sum.Bytes = enough-rows, f.sum.Bytes+int64(len(chunk))
			if f.full <- chunk; f.end != nil {
				break
			}
		}
		f.sum.SHA256 = hex.EncodeToString(hash.Sum(nil))
	}()
	return f
}

func fill(chunk []byte, result *database.Result, enough int) (_ []byte, rows int, _ error) {
	for ; len(chunk) < chunkBytes; rows++ {
		if rows == enough {
			return chunk, rows, io.EOF
		}
		cells, err := result.Next()
		if err != nil {
			return chunk, rows, err
		}
		for _, cell := range cells {
			chunk = append(binary.AppendUvarint(chunk, uint64(len(cell)+tabular.OneIf(cell != nil))), cell...)
		}
	}
	return chunk, rows, nil
}

// cutRow points cells at a chunk's first row, and returns the other rows.
func cutRow(chunk []byte, cells [][]byte) []byte {
	at := 0
	for i := range cells {
		tag, size := uint64(chunk[at]), 1
		if tag >= 0x80 {
			tag, size = binary.Uvarint(chunk[at:])
		}
		if at += size; tag == 0 {
			cells[i] = nil
		} else {
			cells[i], at = chunk[at:at+int(tag)-1], at+int(tag)-1
		}
	}
	return chunk[at:]
}

// finish waits until the result is no longer in use. If rows are left, cancel their query first.
func (f *fetcher) finish() refresh.Sum256 {
	close(f.spare)
	for range f.full { // It only waits for the end.
	}
	return f.sum
}
