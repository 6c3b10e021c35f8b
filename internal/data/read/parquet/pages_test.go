package parquet

import (
	"encoding/binary"
	"hash/crc32"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/parquet/compress"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"daybook.dev/daybook/internal/fault"
)

var codecs = compress.Codecs

func checkedPage(checksum uint32, text string) []byte {
	return append(fields{1: 0, 2: 4 + len(text), 3: 4 + len(text), 4: int(int32(checksum)), 5: fields{1: 1, 2: 0, 3: 3, 4: 3}}.append(nil), plain(text)...)
}

// hadoopFrame has a block for each part.
func hadoopFrame(parts ...[]byte) []byte {
	out := binary.BigEndian.AppendUint32(nil, uint32(len(slices.Concat(parts...))))
	for _, part := range parts {
		block := compressed(codecs.Lz4Raw, part)
		out = append(binary.BigEndian.AppendUint32(out, uint32(len(block))), block...)
	}
	return out
}

func onePage(codec compress.Compression, values, encoding, size int, stored []byte) handmade {
	return handmade{codec: codec, rows: values, pages: [][]byte{dataPage(values, encoding, size, stored)}}
}

// nullPage is of version 2, with one null and not a byte for values.
func nullPage(codec compress.Compression, encoding int) handmade {
	header := fields{1: 3, 2: 2, 3: 2, 8: fields{1: 1, 2: 1, 3: 1, 4: encoding, 5: 2, 6: 0}}
	return handmade{codec: codec, rows: 1, column: fields{3: 1}, pages: [][]byte{append(header.append(nil), 2, 0)}}
}

// farApart has the largest INT32 and then the smallest, with a delta of 33 bits as DuckDB writes it.
func farApart() handmade {
	deltas := append(binary.AppendVarint(binary.AppendVarint([]byte{0x80, 1, 4, 2}, math.MaxInt32), math.MinInt32-math.MaxInt32), 0, 0, 0, 0)
	h := onePage(codecs.Uncompressed, 2, 5, len(deltas), deltas)
	h.column = fields{1: 1, 10: nil}
	return h
}

var _ = Describe("A page", func() {
	abc := plain("a", "b", "c")
	linesOf := func(h handmade) (lines []string, err error) {
		_, err = eachRow(input(h.bytes(), GinkgoT().TempDir(), 1<<30), func(cells [][]byte) { lines = append(lines, line(cells)) })
		return lines, err
	}

	It("must match its checksum, if it has one", func() {
		sum := crc32.ChecksumIEEE(plain("a"))
		Expect(linesOf(handmade{rows: 1, pages: [][]byte{checkedPage(sum, "a")}})).To(Equal([]string{"a"}))
		Expect(linesOf(handmade{rows: 1, pages: [][]byte{checkedPage(sum, "b")}})).Error().To(MatchError(errPageChecksum))
		Expect(linesOf(handmade{rows: 1, pages: [][]byte{checkedPage(0, "b")}})).To(Equal([]string{"b"}))
	})

	DescribeTable("is read", func(h handmade, want ...string) { Expect(linesOf(h)).To(Equal(want)) },
		Entry("in LZ4 with no framing", onePage(codecs.Lz4, 3, 0, 15, compressed(codecs.Lz4Raw, abc)), "a", "b", "c"),
		Entry("in LZ4 with Hadoop's", onePage(codecs.Lz4, 3, 0, 15, append(hadoopFrame(abc[:4]), hadoopFrame(abc[4:9], abc[9:])...)), "a", "b", "c"),
		Entry("with no values, in Snappy", nullPage(codecs.Snappy, 0), "∅"),
		Entry("with no values, in gzip and as deltas", nullPage(codecs.Gzip, 7), "∅"),
		Entry("with deltas that are wider than its numbers", farApart(), "2147483647", "-2147483648"),
		Entry("after an index page", handmade{rows: 3, pages: [][]byte{append(fields{1: 1, 2: 2, 3: 2}.append(nil), 7, 7), dataPage(3, 0, 15, abc)}}, "a", "b", "c"),
		Entry("after one with no rows", handmade{rows: 3, pages: [][]byte{dataPage(0, 0, 0, nil), dataPage(3, 0, 15, abc)}}, "a", "b", "c"),
	)

	It("may be as large as the memory allows, and else the file is refused with what it needs", func() {
		content := plain(slices.Repeat([]string{strings.Repeat("x", 1<<20)}, 70)...)
		file, size := onePage(codecs.Uncompressed, 70, 0, len(content), content).bytes(), 0
		_, err := Open(input(file, GinkgoT().TempDir(), 100<<20))
		Expect(err).To(And(Satisfy(fault.IsPermanent), MatchError(ContainSubstring("needs 113Mi of memory, and the worker has 100Mi"))))
		Expect(eachRow(input(file, GinkgoT().TempDir(), 113<<20), func(cells [][]byte) { size += len(cells[0]) })).To(BeEmpty())
		Expect(size).To(Equal(70 << 20))
	})

	It("is blamed at the row of its bad value, though columns are read ahead", func() {
		content := plain("a", "b", "\xff")
		Expect(linesOf(onePage(codecs.Uncompressed, 3, 0, len(content), content))).Error().
			To(MatchError(ContainSubstring("a.parquet, row 3: a holds bytes that are not UTF-8")))
	})

	It("cannot end a character with the length of the next text", func() {
		content := plain("\xc3", strings.Repeat("x", 0xa8))
		Expect(linesOf(onePage(codecs.Uncompressed, 2, 0, len(content), content))).Error().To(MatchError(ContainSubstring("row 1: a holds bytes")))
	})

	It("of an unknown logical type is read as it is stored, or by its older annotation", func() {
		h := onePage(codecs.Uncompressed, 1, 0, 5, plain("a"))
		h.column = fields{10: fields{2555: fields{}}}
		Expect(linesOf(h)).To(Equal([]string{"YQ=="}))
		h.column[6] = 0
		Expect(linesOf(h)).To(Equal([]string{"a"}))
		Expect(eachRow(input(h.bytes(), GinkgoT().TempDir(), 1<<30), func([][]byte) {})).
			To(ConsistOf(HaveField("Text", ContainSubstring("a has a logical type that is not known"))))
	})

	// A run of deltas begins with its block size, the parts of a block, its count and its first value.
	hugeBlocks := append(binary.AppendUvarint(nil, 1<<31), 1, 2, 0, 0, 0)
	bomb := func(codec compress.Compression) func() []byte {
		return func() []byte { return onePage(codec, 3, 0, 15, compressed(codec, make([]byte, 32<<20))).bytes() }
	}
	DescribeTable("or a footer with false counts is refused in little memory", func(file func() []byte, want string) {
		in := input(file(), GinkgoT().TempDir(), 1<<30)
		var err error
		Expect(allocatedBy(func() { _, err = eachRow(in, func([][]byte) {}) })).To(BeNumerically("<", 16<<20))
		Expect(err).To(And(Satisfy(fault.IsPermanent), MatchError(ContainSubstring(want))))
	},
		Entry("its size", onePage(codecs.Snappy, 3, 0, math.MaxInt32, abc).bytes, "impossible count"),
		Entry("its size, in the footer too", handmade{
			codec: codecs.Snappy, rows: 3, size: math.MaxInt32, pages: [][]byte{dataPage(3, 0, math.MaxInt32, abc)},
		}.bytes, "needs 3277Mi of memory"),
		Entry("its kind", handmade{rows: 3, pages: [][]byte{fields{1: 9, 2: 0, 3: 0}.append(nil), dataPage(3, 0, 15, abc)}}.bytes, "neither"),
		Entry("the size within Snappy", onePage(codecs.Snappy, 3, 0, 15, binary.AppendUvarint(nil, 1<<31)).bytes, "not of the size"),
		Entry("the size within Zstandard", bomb(codecs.Zstd), "cannot be read as Parquet"),
		Entry("the size within gzip", bomb(codecs.Gzip), "cannot be read as Parquet"),
		Entry("its lengths", onePage(codecs.Uncompressed, math.MaxInt32, 6, 15, abc).bytes, "of memory"),
		Entry("its blocks of deltas", onePage(codecs.Uncompressed, 2, 6, len(hugeBlocks), hugeBlocks).bytes, "impossible count"),
		Entry("its suffixes' blocks", onePage(codecs.Uncompressed, 2, 7, 5+len(hugeBlocks), append([]byte{0x80, 1, 4, 1, 0}, hugeBlocks...)).bytes, "impossible count"),
		Entry("a dictionary's entries", handmade{rows: 3, pages: [][]byte{
			fields{1: 2, 2: 0, 3: 0, 7: fields{1: math.MaxInt32, 2: 0}}.append(nil), dataPage(3, 8, 15, abc),
		}}.bytes, "impossible count"),
		Entry("a group's fields", handmade{root: fields{5: math.MaxInt32}}.bytes, "no tree"),
		Entry("the row groups", func() []byte { return framed(nil, binary.AppendUvarint([]byte("\x49\xfc"), 90_000_000)) }, "cannot be read as Parquet"),
	)
})

func FuzzParquetFile(f *testing.F) {
	f.Add(handmade{rows: 1, pages: [][]byte{checkedPage(crc32.ChecksumIEEE(plain("a")), "a")}}.bytes())
	f.Add(onePage(codecs.Lz4, 1, 0, 5, hadoopFrame(plain("a"))).bytes())
	f.Add(onePage(codecs.Uncompressed, 1, 7, 11, []byte{0x80, 1, 4, 1, 0, 0x80, 1, 4, 1, 2, 'a'}).bytes())
	f.Add(nullPage(codecs.Snappy, 0).bytes())
	f.Add(farApart().bytes())
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, file []byte) {
		allocated := allocatedBy(func() {
			r, err := Open(input(file, dir, 16<<20))
			if err != nil {
				return
			}
			defer r.Close()
			// A few bytes can hold any number of rows.
			for i := 0; i < 10 && err == nil; i++ {
				_, err = r.Next()
			}
		})
		if allocated > 128<<20 {
			t.Fatalf("it allocated %d bytes", allocated)
		}
	})
}
