package batch

import (
	"daybook.dev/daybook/internal/data/parquetfile"
	"daybook.dev/daybook/internal/data/schema"
)

const groupRows = 122_880

// RowGroup is the size of a Parquet file's row groups. With many columns they are larger, which keeps the footer small.
func RowGroup(columns schema.Columns) Size { return rowGroup(columns, 16<<20) }

// ScratchGroup is RowGroup for a file that only this Run reads, where little memory counts for more than a small file.
func ScratchGroup(columns schema.Columns) Size { return rowGroup(columns, 2<<20) }

func rowGroup(columns schema.Columns, leastBytes int) Size {
	return Size{Rows: groupRows, Bytes: min(32<<20, max(leastBytes, len(columns)<<14))}
}

// ToParquet returns an Encoder that makes a row group of each batch's first columns, and gives it to add.
func ToParquet(columns schema.Columns, add func(*parquetfile.Group) error) Encoder {
	return &parquetEncoder{add: add, columns: columns}
}

type parquetEncoder struct {
	add     func(*parquetfile.Group) error
	columns schema.Columns
	group   parquetfile.Group
}

func (p *parquetEncoder) Encode(b *Batch) error {
	for i, c := range p.columns {
		isText, isWide := c.Type == schema.Text, parquetfile.IsWide(c)
		for row := range b.Rows {
			switch {
			case b.IsNull(i, row):
				p.group.AddNull()
			case isText:
				p.group.AddText(b.Text(i, row))
			case isWide:
				p.group.AddWide(b.Wide(i, row))
			default:
				p.group.AddNumber(b.Number(i, row))
			}
		}
		p.group.Encode(c)
	}
	return nil
}

func (p *parquetEncoder) Flush() error { return p.add(&p.group) }
