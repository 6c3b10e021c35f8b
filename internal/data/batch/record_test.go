package batch

import (
	"bytes"
	"cmp"
	"testing"

	. "github.com/onsi/gomega"

	"daybook.dev/daybook/internal/data/schema"
)

// FuzzRecords holds that records compare as their rows do, and give them back.
func FuzzRecords(f *testing.F) {
	f.Add([]byte("a"), []byte("a\x00"), int64(1), int64(-1), true)
	f.Add([]byte("\x00\xff\x00"), []byte{}, int64(0), int64(0), false)
	f.Fuzz(func(t *testing.T, text, otherText []byte, n, otherN int64, descending bool) {
		g, columns := NewWithT(t), schema.Columns{{Type: schema.Integer}, {Type: schema.Text}}
		l, b := newLayout(columns, []Key{{Column: 1, Descending: descending}}), &Batch{Columns: columns, vectors: make([]vector, 2)}
		b.grow(3, 0)
		b.SetNumber(0, 0, n)
		b.SetText(1, 0, text)
		b.SetNumber(0, 1, otherN)
		b.SetText(1, 1, otherText)
		first, keyBytes := l.appendRecord(nil, b, 0)
		second, _ := l.appendRecord(nil, b, 1)
		byText := bytes.Compare(text, otherText)
		if descending {
			byText = -byText
		}
		g.Expect(bytes.Compare(first, second)).To(Equal(cmp.Or(byText, cmp.Compare(n, otherN))))
		l.setRow(b, 2, first[keyBytes:])
		g.Expect(b.Number(0, 2)).To(Equal(n))
		g.Expect(string(b.Text(1, 2))).To(Equal(string(text)))
	})
}
