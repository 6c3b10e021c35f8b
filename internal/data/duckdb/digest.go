package duckdb

import (
	"bytes"
	"context"
	"fmt"
	"hash/crc32"
	"math/bits"

	"github.com/zeebo/xxh3"

	"daybook.dev/daybook/internal/data/batch"
	"daybook.dev/daybook/internal/data/schema"
)

// Digest is a text that two relations share when they have the same rows, in any order. A column of nulls does not
// count, nor do a number's last zeros, so a table's new columns and wider types leave an old day's digest alone.
// Journals and ledgers keep it, so its value must never change.
type Digest struct {
	rows Relation
	text string
}

// NewDigest returns a Digest that is yet to be worked out. A Pass over the same rows, with any further columns, can do that.
func NewDigest(r Relation) *Digest { return &Digest{rows: r} }

// Text reads the rows, unless a Pass has.
func (d *Digest) Text(ctx context.Context, e *Engine) (_ string, err error) {
	if d.text == "" {
		err = e.Encode(ctx, d.rows, Pass{Size: batch.Small, NewEncoder: func() batch.Encoder { return nothing{} }, Digest: d})
	}
	return d.text, err
}

type nothing struct{}

func (nothing) Encode(*batch.Batch) error { return nil }
func (nothing) Flush() error              { return nil }

// sum wraps around.
type sum xxh3.Uint128

func (s *sum) add(other sum) {
	low, carry := bits.Add64(s.Lo, other.Lo, 0)
	s.Hi, s.Lo = s.Hi+other.Hi+carry, low
}

func (s *sum) String() string { return fmt.Sprintf("%016x%016x", s.Hi, s.Lo) }

// hasher adds up the 128-bit XXH3 of each row's values, each of which follows the hash of its column's name.
// DuckDB's own hash may change with its version, and every delivered day would then look outdated.
type hasher struct {
	batch.Encoder
	cells []hashedCell
	row   []byte
	own   sum
	total *sum
}

type hashedCell struct {
	position           int
	tag                []byte
	spell              batch.Speller
	hasPlaces, isFloat bool
}

// before returns an Encoder that hashes a batch and passes it on.
func (d *Digest) before(next batch.Encoder, positions map[string]int, total *sum) batch.Encoder {
	h := &hasher{Encoder: next, total: total}
	for _, c := range d.rows.Columns {
		h.cells = append(h.cells, hashedCell{
			position: positions[c.Name], tag: fmt.Appendf(nil, "%08x", crc32.ChecksumIEEE([]byte(c.Name))), spell: batch.NewSpeller(c, positions[c.Name], true),
			hasPlaces: c.Type == schema.Decimal && c.Scale > 0, isFloat: c.Type == schema.Float,
		})
	}
	return h
}

func (h *hasher) Encode(b *batch.Batch) error {
	text, own := h.row, sum{}
	for row := range b.Rows {
		text = text[:0]
		for i := range h.cells {
			cell := &h.cells[i]
			if b.IsNull(cell.position, row) {
				continue
			}
			if text = cell.spell(append(text, cell.tag...), b, row); cell.hasPlaces {
				text = withoutLastZeros(text)
			} else if cell.isFloat {
				text = bytes.TrimSuffix(text, []byte(".0"))
			}
		}
		own.add(sum(xxh3.Hash128(text)))
	}
	h.row, h.own = text, own
	return h.Encoder.Encode(b)
}

// withoutLastZeros takes a text that ends in a decimal with a point.
func withoutLastZeros(text []byte) []byte {
	end := len(text) - 1
	for text[end] == '0' {
		end--
	}
	if text[end] == '.' {
		end--
	}
	return text[:end+1]
}

func (h *hasher) Flush() error {
	h.total.add(h.own)
	return h.Encoder.Flush()
}
