package duckdb

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/klauspost/compress/s2"

	"daybook.dev/daybook/internal/data/duckdb/sqltext"
	"daybook.dev/daybook/internal/data/schema"
)

const (
	// maxHeldBytes is how much of the rows stays in memory before it moves to scratch, in blocks of about blockBytes.
	maxHeldBytes, blockBytes = 64 << 20, 1 << 20
	spanBytes                = 16
)

// Gathered has each group's rows together, in their order and with only the columns of Rest. It needs no sort and no
// statement for each group, so its cost follows the rows' bytes, however wide they are and however many the groups.
type Gathered struct {
	scratch *Scratch
	// held has the latest rows, as appendRow writes them, and file the earlier ones.
	held     []byte
	heldRows int
	file     *os.File
	size     int64
	groups   []gatheredGroup

	row           Row
	plain, packed []byte
	// unchecked counts the bytes that were visited since scratch was last measured.
	unchecked int
}

// gatheredGroup has a group's compressed blocks in the file, and then its rows among those held.
type gatheredGroup struct{ blocks, rows []span }

type span struct{ start, end int64 }

// Gather reads the rows once. spell turns a relation's values into texts, as Spelled does. joined, unless it is
// empty, is an expression on those, as the relation texts, which is gathered in their place.
func (e *Engine) Gather(ctx context.Context, p *Partitioning, spell func(Relation) Relation, joined string) (*Gathered, error) {
	positions, err := e.positionsOf(ctx, p, spell)
	if err != nil {
		return nil, err
	}
	rows := spell(Relation{
		SQL:  fmt.Sprintf("SELECT %s, %s FROM (%s)", comparableKeys(p.By), sqltext.Identifiers(p.Rest), p.rows.SQL),
		Args: p.rows.Args, Columns: slices.Concat(p.By, p.Rest),
	})
	if joined != "" {
		rows.SQL = fmt.Sprintf("SELECT %s, %s FROM (%s) AS texts", sqltext.Identifiers(p.By), joined, rows.SQL)
		rows.Columns = slices.Concat(p.By, schema.Columns{{Type: schema.Text}})
	}
	limit := int(min(maxHeldBytes, cmp.Or(e.options.MemoryLimit, DefaultMemory)/16))
	g := &Gathered{
		scratch: e.options.Scratch, held: make([]byte, 0, limit+blockBytes), groups: make([]gatheredGroup, len(p.Values)),
		row: make(Row, len(rows.Columns)-len(p.By)),
	}
	if g.file, err = os.Create(e.NewPath("gathered")); err != nil {
		return nil, err
	}
	var key []byte
	// Further threads would hold their rows in memory until it is their turn.
	err = e.OnOneThread(ctx, func() error {
		return e.Stream(ctx, rows, func(row Row) error {
			key = appendRow(key[:0], row[:len(p.By)])
			position, isKnown := positions[string(key)]
			if !isKnown {
				return errors.New("a row belongs to none of the partitions")
			}
			if g.add(position, row[len(p.By):]); len(g.held)+g.heldRows*spanBytes < limit {
				return nil
			}
			return g.spill()
		})
	})
	if err != nil {
		return nil, errors.Join(err, g.Close())
	}
	return g, nil
}

// positionsOf returns each group's position in Values, by its spelled keys.
func (e *Engine) positionsOf(ctx context.Context, p *Partitioning, spell func(Relation) Relation) (map[string]int, error) {
	positions := make(map[string]int, len(p.Values))
	keys := Relation{SQL: fmt.Sprintf("SELECT %s FROM (%s)", comparableKeys(p.By), p.keys().SQL), Columns: p.By}
	err := e.Stream(ctx, spell(keys), func(row Row) error {
		positions[string(appendRow(nil, row))] = len(positions)
		return nil
	})
	if err == nil && len(positions) != len(p.Values) {
		err = errors.New("two partitions are spelled alike")
	}
	return positions, err
}

// comparableKeys selects the columns so that equal values are also spelled alike, which 0 and -0 are not, nor all NaNs.
func comparableKeys(columns schema.Columns) string {
	return sqltext.Join(columns, func(_ int, c schema.Column) string {
		if c.Type != schema.Float {
			return sqltext.Identifier(c.Name)
		}
		return fmt.Sprintf("CASE WHEN %[1]s = 0 THEN 0 WHEN isnan(%[1]s) THEN 'nan'::DOUBLE ELSE %[1]s END AS %[1]s", sqltext.Identifier(c.Name))
	})
}

func (g *Gathered) add(position int, row Row) {
	group, start := &g.groups[position], len(g.held)
	g.held, g.heldRows = appendRow(g.held, row), g.heldRows+1
	group.rows = append(group.rows, span{int64(start), int64(len(g.held))})
}

// spill moves the held rows to the file.
func (g *Gathered) spill() error {
	for i := range g.groups {
		group := &g.groups[i]
		g.plain = g.plain[:0]
		for n, row := range group.rows {
			if g.plain = append(g.plain, g.held[row.start:row.end]...); len(g.plain) < blockBytes && n < len(group.rows)-1 {
				continue
			}
			g.packed, g.plain = s2.Encode(g.packed[:cap(g.packed)], g.plain), g.plain[:0]
			if _, err := g.file.Write(g.packed); err != nil {
				return err
			}
			block := span{g.size, g.size + int64(len(g.packed))}
			group.blocks, g.size = append(group.blocks, block), block.end
		}
		group.rows = nil
	}
	g.held, g.heldRows = g.held[:0], 0
	return g.scratch.Check(0)
}

// Each visits the rows of the group at a position in Values. It stops if what visit writes overfills scratch.
func (g *Gathered) Each(ctx context.Context, position int, visit func(Row) error) (err error) {
	group := g.groups[position]
	for _, block := range group.blocks {
		size := int(block.end - block.start)
		g.packed = slices.Grow(g.packed[:0], size)[:size]
		if _, err = g.file.ReadAt(g.packed, block.start); err == nil {
			g.plain, err = s2.Decode(g.plain[:cap(g.plain)], g.packed)
		}
		if err != nil {
			return fmt.Errorf("reading rows back from scratch: %w", err)
		}
		if err := g.visitAll(ctx, g.plain, visit); err != nil {
			return err
		}
	}
	for _, row := range group.rows {
		if err := g.visitAll(ctx, g.held[row.start:row.end], visit); err != nil {
			return err
		}
	}
	return context.Cause(ctx)
}

func (g *Gathered) visitAll(ctx context.Context, rows []byte, visit func(Row) error) error {
	for g.unchecked += len(rows); len(rows) > 0; {
		for i := range g.row {
			g.row[i], rows = cutValue(rows)
		}
		if err := visit(g.row); err != nil {
			return err
		}
	}
	if g.unchecked < blockBytes {
		return nil
	}
	g.unchecked = 0
	return cmp.Or(context.Cause(ctx), g.scratch.Check(0))
}

// Close frees the scratch space.
func (g *Gathered) Close() error { return errors.Join(g.file.Close(), os.Remove(g.file.Name())) }

// appendRow writes each value after its length plus one, and 0 for null.
func appendRow(out []byte, row Row) []byte {
	for _, value := range row {
		if value == nil {
			out = append(out, 0)
		} else {
			out = append(binary.AppendUvarint(out, uint64(len(value))+1), value...)
		}
	}
	return out
}

// cutValue takes the first value off what appendRow wrote.
func cutValue(rows []byte) (value, rest []byte) {
	length, start := binary.Uvarint(rows)
	if length == 0 {
		return nil, rows[start:]
	}
	end := start + int(length) - 1
	return rows[start:end], rows[end:]
}
