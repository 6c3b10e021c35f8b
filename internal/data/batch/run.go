package batch

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"os"
)

const (
	// headerBytes hold the length of a record, and that of its keys.
	headerBytes = 8
	diskBytes   = 256 << 10
)

type record struct {
	bytes    []byte
	keyBytes int
}

// run is a file of records in order.
type run struct {
	path             string
	records, longest int
}

func (r run) bufferBytes() int { return max(diskBytes, headerBytes+r.longest) }

// writeRun returns the file also after a failure.
func writeRun(dir string, each func(add func(record) error) error) (r run, _ error) {
	file, err := os.CreateTemp(dir, "sorted")
	if err != nil {
		return r, err
	}
	r.path = file.Name()
	out, header := bufio.NewWriterSize(file, diskBytes), make([]byte, headerBytes)
	err = each(func(next record) error {
		r.records, r.longest = r.records+1, max(r.longest, len(next.bytes))
		binary.LittleEndian.PutUint64(header, uint64(next.keyBytes)<<32|uint64(len(next.bytes)))
		_, _ = out.Write(header) // The next write reports a failure.
		_, err := out.Write(next.bytes)
		return err
	})
	return r, cmp.Or(err, out.Flush(), file.Close())
}

// cursor is the next record of a run, which lies in the reader's buffer.
type cursor struct {
	record
	head head
	in   *bufio.Reader
	// left counts the records after it.
	left int
}

func (c *cursor) advance() error {
	header, err := c.in.Peek(headerBytes)
	if err == nil {
		lengths := binary.LittleEndian.Uint64(header)
		c.keyBytes = int(lengths >> 32)
		c.bytes, err = c.in.Peek(headerBytes + int(uint32(lengths)))
	}
	if err != nil {
		return fmt.Errorf("reading sorted rows back from scratch: %w", err)
	}
	_, err = c.in.Discard(len(c.bytes))
	c.bytes, c.left = c.bytes[headerBytes:], c.left-1
	c.head = headOf(c.bytes)
	return err
}

func (c *cursor) precedes(other *cursor) bool {
	if c.head != other.head {
		return c.head.compare(other.head) < 0
	}
	return bytes.Compare(c.bytes, other.bytes) < 0
}

// merge visits the records of the runs in order, and removes their files.
func merge(ctx context.Context, runs []run, visit func(record) error) error {
	heap := make([]*cursor, len(runs))
	for i, r := range runs {
		file, err := os.Open(r.path)
		if err != nil {
			return err
		}
		defer os.Remove(r.path)
		defer file.Close()
		heap[i] = &cursor{in: bufio.NewReaderSize(file, r.bufferBytes()), left: r.records}
		if err := heap[i].advance(); err != nil {
			return err
		}
	}
	for i := len(heap) / 2; i >= 0; i-- {
		siftDown(heap, i)
	}
	for len(heap) > 0 && ctx.Err() == nil {
		least := heap[0]
		if err := visit(least.record); err != nil {
			return err
		}
		if least.left == 0 {
			heap[0], heap = heap[len(heap)-1], heap[:len(heap)-1]
		} else if err := least.advance(); err != nil {
			return err
		}
		siftDown(heap, 0)
	}
	return context.Cause(ctx)
}

// siftDown is container/heap's Fix, without an interface between it and each comparison.
func siftDown(heap []*cursor, at int) {
	for child := 2*at + 1; child < len(heap); at, child = child, 2*child+1 {
		if child+1 < len(heap) && heap[child+1].precedes(heap[child]) {
			child++
		}
		if !heap[child].precedes(heap[at]) {
			return
		}
		heap[at], heap[child] = heap[child], heap[at]
	}
}
