package batch

import (
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/klauspost/compress/s2"

	"daybook.dev/daybook/internal/data/schema"
)

const (
	// maxHeldBytes is how much of the rows stays in memory before it moves to a file, in blocks of about blockBytes.
	maxHeldBytes, blockBytes = 64 << 20, 1 << 20
	spanBytes                = 16
)

// Groups has each group's rows together, in their order. It needs no sort, so its cost follows the rows' bytes, however
// wide they are and however many the groups.
type Groups struct {
	rows, keys layout
	// positions has each group's place in groups, by the record of its keys.
	positions map[string]int
	groups    []group
	// check is called as the bytes on disk may have grown.
	check func() error

	// held has the latest rows, each as its length and its record, and file the earlier ones.
	held            []byte
	heldRows, limit int
	file            *os.File
	size            int64

	plain, packed []byte
	// unchecked counts the bytes that were given out since check was last called.
	unchecked int
}

// group has its compressed blocks in the file, and then its rows among those held.
type group struct{ blocks, rows []span }

type span struct{ start, end int64 }

// NewGroups keeps a file in dir. memory is what the whole process may use.
func NewGroups(dir string, columns, keys schema.Columns, memory int64, check func() error) (*Groups, error) {
	limit := int(min(maxHeldBytes, memory/16))
	file, err := os.CreateTemp(dir, "groups")
	return &Groups{
		rows: newLayout(columns, nil), keys: newLayout(keys, nil), positions: map[string]int{}, check: check,
		held: make([]byte, 0, limit+blockBytes), limit: limit, file: file,
	}, err
}

// Close frees the disk.
func (g *Groups) Close() error { return errors.Join(g.file.Close(), os.Remove(g.file.Name())) }

// Declarer returns an Encoder for batches of only the keys. Each row begins the next group.
func (g *Groups) Declarer() Encoder { return &declarer{to: g} }

type declarer struct {
	to *Groups
	*Batch
}

func (d *declarer) Encode(b *Batch) error {
	d.Batch = b
	return nil
}

func (d *declarer) Flush() error {
	g := d.to
	for row := range d.Rows {
		g.positions[string(g.keys.appendFields(nil, d.Batch, 0, row))], g.groups = len(g.groups), append(g.groups, group{})
	}
	if len(g.positions) != len(g.groups) {
		return errors.New("two partitions are spelled alike")
	}
	return nil
}

// Filler returns an Encoder for batches of the columns and then the keys, once the groups are declared.
func (g *Groups) Filler() Encoder { return &filler{to: g} }

type filler struct {
	to           *Groups
	key, records []byte
	rows         []placed
}

// placed is a row's group, and the end of its record.
type placed struct{ group, end int }

func (f *filler) Encode(b *Batch) error {
	g := f.to
	for row := range b.Rows {
		f.key = g.keys.appendFields(f.key[:0], b, len(g.rows.kinds), row)
		position, isKnown := g.positions[string(f.key)]
		if !isKnown {
			return errors.New("a row belongs to none of the partitions")
		}
		f.records = g.rows.appendFields(f.records, b, 0, row)
		f.rows = append(f.rows, placed{position, len(f.records)})
	}
	return nil
}

func (f *filler) Flush() error {
	start := 0
	for _, row := range f.rows {
		if err := f.to.add(row.group, f.records[start:row.end]); err != nil {
			return err
		}
		start = row.end
	}
	f.records, f.rows = f.records[:0], f.rows[:0]
	return nil
}

func (g *Groups) add(position int, record []byte) error {
	to, start := &g.groups[position], len(g.held)
	g.held, g.heldRows = append(binary.AppendUvarint(g.held, uint64(len(record))), record...), g.heldRows+1
	if to.rows = append(to.rows, span{int64(start), int64(len(g.held))}); len(g.held)+g.heldRows*spanBytes < g.limit {
		return nil
	}
	return g.spill()
}

// spill moves the held rows to the file.
func (g *Groups) spill() error {
	for i := range g.groups {
		from := &g.groups[i]
		g.plain = g.plain[:0]
		for n, row := range from.rows {
			if g.plain = append(g.plain, g.held[row.start:row.end]...); len(g.plain) < blockBytes && n < len(from.rows)-1 {
				continue
			}
			g.packed, g.plain = s2.EncodeSnappy(g.packed[:cap(g.packed)], g.plain), g.plain[:0]
			if _, err := g.file.Write(g.packed); err != nil {
				return err
			}
			block := span{g.size, g.size + int64(len(g.packed))}
			from.blocks, g.size = append(from.blocks, block), block.end
		}
		from.rows = nil
	}
	g.held, g.heldRows = g.held[:0], 0
	return g.check()
}

// Into gives one group's rows to a Line. That can be done once.
func (g *Groups) Into(position int, line *Line) (err error) {
	from := g.groups[position]
	for _, block := range from.blocks {
		size := int(block.end - block.start)
		g.packed = slices.Grow(g.packed[:0], size)[:size]
		if _, err = g.file.ReadAt(g.packed, block.start); err == nil {
			g.plain, err = s2.Decode(g.plain[:cap(g.plain)], g.packed)
		}
		if err != nil {
			return fmt.Errorf("reading rows back from scratch: %w", err)
		}
		if err := g.give(g.plain, line); err != nil {
			return err
		}
	}
	for _, row := range from.rows {
		if err := g.give(g.held[row.start:row.end], line); err != nil {
			return err
		}
	}
	return nil
}

func (g *Groups) give(rows []byte, line *Line) error {
	for g.unchecked += len(rows); len(rows) > 0; {
		length, start := binary.Uvarint(rows)
		if err := g.rows.addTo(line, rows[start:][:length]); err != nil {
			return err
		}
		rows = rows[start:][length:]
	}
	if g.unchecked < blockBytes {
		return nil
	}
	g.unchecked = 0
	return g.check()
}
