package batch_test

import (
	"os"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"daybook.dev/daybook/internal/data/batch"
	"daybook.dev/daybook/internal/data/schema"
)

var _ = Describe("Groups", func() {
	keys := []string{"b", "", "a\x00", "a"}
	declared := func(memory int) *batch.Groups {
		GinkgoHelper()
		dir := GinkgoT().TempDir()
		groups, err := batch.NewGroups(dir, schema.Columns{text}, schema.Columns{text}, int64(memory), func() error { return nil })
		Expect(err).NotTo(HaveOccurred())
		DeferCleanup(func() {
			Expect(groups.Close()).To(Succeed())
			Expect(os.ReadDir(dir)).To(BeEmpty())
		})
		line := batch.NewLine(schema.Columns{text}, batch.Size{Rows: 1, Bytes: 100}, plenty, groups.Declarer)
		for _, key := range keys {
			Expect(put(line, key)).To(Succeed())
		}
		Expect(line.Finish(nil)).To(Succeed())
		return groups
	}
	fillerOf := func(groups *batch.Groups) *batch.Line {
		return batch.NewLine(schema.Columns{text, text}, batch.Small, plenty, groups.Filler)
	}

	DescribeTable("give each group's rows in their order", func(memory int) {
		groups, want := declared(memory), make([][]string, len(keys))
		line := fillerOf(groups)
		for i, t := range numbered(9000) {
			position, row := min(i%10, len(keys)-1), t+"\x00"+strings.Repeat("x", 500)
			want[position] = append(want[position], row)
			Expect(put(line, row, keys[position])).To(Succeed())
		}
		Expect(line.Finish(nil)).To(Succeed())
		for position, rows := range want {
			Expect(collected(func(line *batch.Line) error { return groups.Into(position, line) })).To(Equal(rows))
		}
	}, Entry("from memory", plenty), Entry("from blocks on the disk, and then from memory", 32<<20))

	It("refuse a row whose group was not declared", func() {
		line := fillerOf(declared(plenty))
		Expect(line.Finish(put(line, "row", "c"))).To(MatchError(ContainSubstring("none of the partitions")))
	})
})
