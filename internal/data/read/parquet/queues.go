package parquet

const (
	// queueBytes is how far a column is read ahead, while all the queues together hold less than maxQueuedBytes.
	queueBytes, maxQueuedBytes = 600, 16 << 20
	// keptBytes is the largest buffer that a queue uses again.
	keptBytes = 64 << 10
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

// fill refills an empty queue with one cell or more, of the most that are left. With an error it says how many cells came before.
func (q *queues) fill(i int, f *field, most int64) (before int64, _ error) {
	out := q.buffers[i][:0]
	if q.held -= cap(out); cap(out) == 0 || cap(out) > keptBytes {
		out = make([]byte, 0, queueBytes+100)
	}
	if q.held > maxQueuedBytes {
		most = 1
	}
	out, before, err := f.readCells(out, queueBytes, most)
	q.rest[i], q.buffers[i], q.held = out, out, q.held+cap(out)
	return before, err
}

// take returns a queue's next cell, which is valid until it is filled again.
func (q *queues) take(i int) (cell []byte) {
	cell, q.rest[i] = cutCell(q.rest[i])
	return cell
}
