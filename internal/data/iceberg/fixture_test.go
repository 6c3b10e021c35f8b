package iceberg_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"daybook.dev/daybook/internal/data/schema"
	"daybook.dev/daybook/test/support/readers"
)

// The tables in testdata are never written again: every release must open them as they are.
var _ = Describe("A table of stored format 1", func() {
	It("opens and takes a commit", func() {
		s := fixture("format1")
		t := s.open()

		Expect(t.State()).To(And(
			HaveField("FormatVersion", 1), HaveField("Rows", int64(3)),
			HaveField("LatestAt", noon.AddDate(0, 0, 2)), HaveField("LastRefresh", noon.AddDate(0, 0, 1)),
		))
		Expect(t.Columns()).To(Equal(schema.Columns{
			{ID: 4, Name: "code", Type: schema.Text},
			{ID: 2, Name: "amount", Type: schema.Decimal, Precision: 18, Scale: 2, Reading: "comma"},
			{ID: 3, Name: "_file", Type: schema.Text},
		}))
		result, _, err := t.FindRun(ctx, "run-2")
		Expect(err).NotTo(HaveOccurred())
		Expect(result).To(MatchJSON(`{"rowsWritten": 1}`))
		Expect(s.current().Files[0].Stats[3]).To(Equal(between("17.csv", "19.csv", 0)))
		stored := []string{"1|12.50|17.csv", "2|NULL|18.csv", "007|0.05|19.csv"}
		Expect(lines(s.outside(readers.Request{Moved: true}))).To(ConsistOf(stored))

		s.add(t.Columns(), "('008', 1, '20.csv')")

		Expect(lines(s.outside(readers.Request{}))).To(ConsistOf(append(stored, "008|1.00|20.csv")))

		By("checking what was written since")
		file := s.newest(".parquet")
		s.put(file, flipped(s.get(file), 100))
		Expect(s.readAll("")).To(damageOf(file))
	})

	It("opens when an earlier release has copied a checksum that it does not know", func() {
		s := fixture("format1")
		file := s.newest(".metadata.json")
		s.put(file, strings.Replace(s.get(file), `"properties":{`, `"properties":{"daybook.checksum":"0123abcd",`, 1))
		Expect(s.get(file)).To(ContainSubstring("0123abcd"))
		Expect(s.readAll("")).To(Succeed())
	})

	It("opens with checksums, verifies them, and takes a commit", func() {
		s := fixture("format1-checksums")
		Expect(s.readAll("")).To(Succeed())
		result, _, err := s.open().FindRun(ctx, "run-1")
		Expect(result, err).To(MatchJSON(`{"rowsWritten": 2}`))
		for _, suffix := range []string{".parquet", "-m0.avro", "-list.avro", "-record.json", ".metadata.json"} {
			file := s.newest(suffix)
			whole := s.get(file)
			s.put(file, flipped(whole, 8*len(whole)/2))
			Expect(s.readAll("")).To(damageOf(file))
			s.put(file, whole)
		}

		s.add(idAndName, "(4, 'd')")

		Expect(lines(s.outside(readers.Request{}))).To(ConsistOf("1|a", "2|NULL", "3|c", "4|d"))
	})
})

var _ = Describe("A table with reserved names", func() {
	own := []string{"id", "_Pos", "_pos_", "_file_", "_file", "_file_modified_at"}
	stored := []string{"id", "_Pos__", "_pos_", "_file_", "_file__", "_file_modified_at"}
	row := func(id int) string {
		return fmt.Sprintf("(%d, 'p%[1]d', 'q%[1]d', 'f%[1]d', '%d.csv', NULL)", id, max(1, id-1))
	}
	expectWhole := func(s site, rows ...int64) {
		GinkgoHelper()
		t := s.open()
		Expect(t.Lineage()).To(HaveLen(len(rows)))
		for i, commit := range t.Lineage() {
			snapshot := must(t.Snapshot(ctx, commit.Snapshot))
			Expect([]int64{commit.Sequence, snapshot.Rows}).To(Equal([]int64{int64(i + 1), rows[i]}))
			Expect(snapshot.Columns.Names()).To(Equal(own))
			Expect(t.Fetch(ctx, snapshot.Files, "")).Error().NotTo(HaveOccurred())
		}
	}
	expectRenamed := func(s site, rows int) {
		GinkgoHelper()
		var want []OmegaMatcher
		for id := 1; id <= rows; id++ {
			want = append(want, HavePrefix("%d|p%[1]d|q%[1]d|f%[1]d|%d.csv|", id, max(1, id-1)))
		}
		read := s.outside(readers.Request{})
		Expect(namesIn(read)).To(Equal(stored))
		Expect(lines(read)).To(ConsistOf(want))
		Expect(read.Properties).To(And(HaveKeyWithValue("gc.enabled", "false"), HaveKeyWithValue("daybook.format-version", "2")))
	}

	It("of format 1 has them renamed by its next commit, which rewrites no data file", func() {
		s := fixture("format1-reserved")
		expectWhole(s, 2, 3)
		t, files := s.open(), s.names("data")
		columns := t.Columns()

		Expect(t.Commit(ctx, change(columns))).To(HaveField("FormatVersion", 2))

		Expect(s.open().Columns()).To(Equal(columns))
		Expect(s.names("data")).To(ConsistOf(files))
		Expect(s.fieldNames(s.current().Files[0])).To(Equal(own))
		expectWhole(s, 2, 3, 3)
		expectRenamed(s, 3)
	})

	// The sample is format1-reserved after two more commits, of which the first also merged files.
	It("of format 2 opens with its older snapshots, and takes a commit", func() {
		s := fixture("format2")
		Expect(s.open().State().FormatVersion).To(Equal(2))
		expectWhole(s, 2, 3, 4, 5)

		s.add(s.open().Columns(), row(6))

		expectWhole(s, 2, 3, 4, 5, 6)
		expectRenamed(s, 6)
	})
})

func fixture(name string) site {
	dir := GinkgoT().TempDir()
	Expect(os.CopyFS(filepath.Join(dir, folder), os.DirFS(filepath.Join("testdata", name)))).To(Succeed())
	return volumeAt(dir)
}
