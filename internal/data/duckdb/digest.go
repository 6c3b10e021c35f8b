package duckdb

import (
	"bytes"
	"context"
	"crypto/md5"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"math/big"
	"math/bits"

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

type sum struct{ high, low uint64 }

func (s *sum) add(other sum) {
	low, carry := bits.Add64(s.low, other.low, 0)
	s.high, s.low = s.high+other.high+carry, low
}

func (s *sum) String() string {
	n := new(big.Int).SetUint64(s.high)
	return n.Add(n.Lsh(n, 64), new(big.Int).SetUint64(s.low)).String()
}

// hasher adds up the last half of the MD5 of each row's values, each of which follows the hash of its column's name.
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
				text = bytes.TrimSuffix(bytes.TrimRight(text, "0"), []byte("."))
			} else if cell.isFloat {
				text = bytes.TrimSuffix(text, []byte(".0"))
			}
		}
		hash := md5.Sum(text)
		own.add(sum{low: binary.LittleEndian.Uint64(hash[8:])})
	}
	h.row, h.own = text, own
	return h.Encoder.Encode(b)
}

func (h *hasher) Flush() error {
	h.total.add(h.own)
	return h.Encoder.Flush()
}
