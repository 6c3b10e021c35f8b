package parquet

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"daybook.dev/daybook/internal/data/read/format"
	"daybook.dev/daybook/test/support/tools"
)

func line(cells [][]byte) string {
	texts := make([]string, len(cells))
	for i, cell := range cells {
		if texts[i] = string(cell); cell == nil {
			texts[i] = "∅"
		}
	}
	return strings.Join(texts, "|")
}

var _ = Describe("A file that PyArrow wrote", Ordered, ContinueOnFailure, func() {
	var dir string
	var want []string
	BeforeAll(func() {
		dir = GinkgoT().TempDir()
		python, err := tools.Python()
		Expect(err).NotTo(HaveOccurred())
		output, err := exec.Command(python, filepath.Join("testdata", "write.py"), dir).CombinedOutput()
		Expect(err).NotTo(HaveOccurred(), "%s", output)
		for i := range 700 {
			id := strconv.Itoa(i)
			list := strings.TrimSuffix(strings.Repeat(fmt.Sprintf(`{"n":%d},`, i), i%3), ",")
			cells := []string{id, strconv.FormatBool(i%3 == 0), strings.Repeat("x", i%4) + strings.Repeat(id, i%2), "[" + list + "]"}
			for column, every := range []int{7, 5, 9} {
				if i%every == 0 {
					cells[column+1] = "∅"
				}
			}
			want = append(want, strings.Join(cells, "|"))
		}
	})
	named := func(name string, memory int64) format.Input {
		content, err := os.ReadFile(filepath.Join(dir, name))
		Expect(err).NotTo(HaveOccurred())
		return input(content, GinkgoT().TempDir(), memory)
	}

	DescribeTable("is read", func(name string) {
		var got []string
		Expect(eachRow(named(name, 1<<30), func(cells [][]byte) { got = append(got, line(cells)) })).To(BeEmpty())
		Expect(got).To(Equal(want))
	}, Entry(nil, "none"), Entry(nil, "snappy"), Entry(nil, "gzip"), Entry(nil, "brotli"), Entry(nil, "zstd"), Entry(nil, "lz4"), Entry(nil, "deltas"))

	DescribeTable("is read with deltas of a fixed length", func(name string) {
		var got, want []string
		for i := range 700 {
			if want = append(want, fmt.Sprintf("%.2f", float64(i-300)/100)); i%5 == 0 {
				want[i] = "∅"
			}
		}
		Expect(eachRow(named(name, 1<<30), func(cells [][]byte) { got = append(got, line(cells)) })).To(BeEmpty())
		Expect(got).To(Equal(want))
	}, Entry(nil, "cents1.0"), Entry(nil, "cents2.0"))

	DescribeTable("is read with texts of any length", func(name string) {
		var got []string
		want := []string{"∅"}
		for _, size := range []int{0, 1, 126, 127, 128, 600, 601, 8192, 8193, 70_000} {
			want = append(want, strings.Repeat("é", size/2)+strings.Repeat("x", size%2))
		}
		Expect(eachRow(named(name, 64<<20), func(cells [][]byte) { got = append(got, line(cells[:1])) })).To(BeEmpty())
		Expect(slices.Equal(got, slices.Repeat(want, 20))).To(BeTrue(), "the texts differ")
	}, Entry("side by side", "sizes"), Entry("taken apart", "sizes-wide"))

	DescribeTable("is refused at its first text that is half of a character", func(name string) {
		in := named(name, 64<<20)
		Expect(eachRow(in, func([][]byte) {})).Error().To(MatchError(ContainSubstring("row 201: a holds bytes that are not UTF-8")))
		Expect(os.ReadDir(in.Scratch.Dir)).To(BeEmpty())
	}, Entry("side by side", "broken"), Entry("taken apart", "broken-wide"))

	It("is refused if a row's cells are too long together", func() {
		Expect(eachRow(named("long-row", 1<<30), func([][]byte) {})).Error().To(MatchError(ContainSubstring("row 2: the row is longer than the limit")))
	})

	It("is read in less memory than a page of each column takes, and leaves no scratch file", func() {
		in, long := named("wide", 64<<20), 0
		var got []string
		Expect(allocatedBy(func() {
			Expect(eachRow(in, func(cells [][]byte) { got, long = append(got, line(cells[:4])), long+len(cells[43]) })).To(BeEmpty())
		})).To(BeNumerically("<", 64<<20))
		Expect(got).To(Equal(want))
		Expect(long).To(Equal(700 * 7000))
		Expect(os.ReadDir(in.Scratch.Dir)).To(BeEmpty())
	})

	It("is taken apart only within the scratch space", func() {
		in := named("wide", 64<<20)
		in.Scratch.Limit = 1 << 20
		Expect(eachRow(in, func([][]byte) {})).Error().To(MatchError(ContainSubstring("raise spec.worker.scratchSize")))
	})

	It("waits while another holds the memory", func() {
		first, second := named("wide", 64<<20), named("wide", 64<<20)
		second.Memory = first.Memory
		r, err := Open(first)
		Expect(err).NotTo(HaveOccurred())
		opened := make(chan format.Reader)
		go func() {
			next, _ := Open(second)
			opened <- next
		}()
		Consistently(opened).ShouldNot(Receive())
		r.Close()
		Eventually(opened, "10s").Should(Receive(&r))
		Expect(r.Close()).To(BeEmpty())
	})
})
