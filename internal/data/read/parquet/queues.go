package parquet

import "encoding/binary"

const (
	// queueBytes is how far a column is read ahead, while all the queues together hold less than maxQueuedBytes.
	queueBytes, maxQueuedBytes = 600, 16 << 20
	// keptBytes is the largest buffer that a queue uses again.
	keptBytes = 64 << 10
	// A cell follows its tag, which is 0 for null and otherwise its length plus 1.
	tagBytes = 4
)

// queues holds the next few cells of each field. Going to each column's decoder for each row of a wide file would
// miss the processor's cache several times for every cell.
type queues struct {
	// rest is the part of each buffer that is not yet taken, and held the size of all buffers.
	rest, buffers [][]byte
	held          int
}

func newQueues(fields int) queues {
	return queues{rest: make([][]byte, fields), buffers: make([][]byte, fields)}
}

// fill refills an empty queue with one cell or more, but no more than most. With an error it says how many cells came before.
func (q *queues) fill(i int, f *field, most int64) (cells int64, _ error) {
	out := q.buffers[i][:0]
	if q.held -= cap(out); cap(out) == 0 || cap(out) > keptBytes {
		out = make([]byte, 0, queueBytes+100)
	}
	if q.held > maxQueuedBytes {
		most = 1
	}
	for ; cells < most && len(out) < queueBytes; cells++ {
		start := len(out)
		out = append(out, 0, 0, 0, 0)
		cell, err := f.readCell(out[len(out):])
		if err != nil {
			return cells, err
		}
		if cell != nil {
			binary.LittleEndian.PutUint32(out[start:], uint32(len(cell)+1))
			out = append(out, cell...)
		}
	}
	q.rest[i], q.buffers[i], q.held = out, out, q.held+cap(out)
	return cells, nil
}

// take returns a queue's next cell, which is valid until it is filled again.
func (q *queues) take(i int) []byte {
	rest := q.rest[i]
	tag := binary.LittleEndian.Uint32(rest)
	if tag == 0 {
		q.rest[i] = rest[tagBytes:]
		return nil
	}
	q.rest[i] = rest[tagBytes+tag-1:]
	return rest[tagBytes : tagBytes+tag-1]
}
