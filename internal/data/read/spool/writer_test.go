package spool

import (
	"errors"
	"os"
	"strconv"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"golang.org/x/sync/errgroup"

	"daybook.dev/daybook/internal/data/read/scratch"
	"daybook.dev/daybook/internal/data/tabular"
)

var _ = Describe("A spool", func() {
	// Enough rows for some blocks on disk, one waiting to be written and one being filled.
	const rows = 5*blockRows + 1
	var (
		space *scratch.Space
		w     *Writer
		want  []string
	)
	BeforeEach(func() {
		space, want = &scratch.Space{Dir: GinkgoT().TempDir(), Limit: 1 << 20}, nil
		w = NewWriter(space, 0)
		w.Widen(1)
		for i := range rows {
			want = append(want, strconv.Itoa(i))
			Expect(w.AddRow([][]byte{[]byte(want[i])}, nil)).To(Succeed())
		}
	})

	It("replays the rows of the part that is being written", func() {
		defer w.Abandon()
		var got []string
		Expect(w.Replay(false, func(r *tabular.Row) bool {
			got = append(got, string(r.Cells[0]))
			return true
		})).To(Succeed())
		Expect(got).To(Equal(want))
	})

	It("frees its scratch space once it is read", func() {
		Expect(w.EndPart()).To(Succeed())
		file, err := w.Finish([]Part{{Rows: rows}})
		Expect(err).NotTo(HaveOccurred())
		var got []string
		Expect(Scan(space, file, func(cells [][]byte) { got = append(got, string(cells[0])) })).To(Succeed())
		Expect(got).To(Equal(want))
		Expect(os.ReadDir(space.Dir)).To(BeEmpty())
		Expect(space.Take(space.Limit)).To(BeTrue())
	})
})

var _ = Describe("Small spools", func() {
	It("share one file, are read back in the order of their sources, and leave nothing behind", func() {
		space := &scratch.Space{Dir: GinkgoT().TempDir(), Limit: 1 << 20}
		// Source 2 is large and source 5, the last, is empty. They are written at once.
		counts, files := []int{3, 1, 5 * blockRows, 2, 40, 0}, make([]File, 6)
		var writers errgroup.Group
		for source, count := range counts {
			writers.Go(func() (err error) {
				w := NewWriter(space, source)
				w.Widen(1)
				for range count {
					err = errors.Join(err, w.AddRow([][]byte{[]byte("source " + strconv.Itoa(source))}, nil))
				}
				if err = errors.Join(err, w.EndPart()); err == nil {
					files[source], err = w.Finish([]Part{{Rows: int64(count)}})
				}
				return err
			})
		}
		Expect(writers.Wait()).To(Succeed())
		Expect(os.ReadDir(space.Dir)).To(HaveLen(2))

		got := make([]int, len(counts))
		for r := (reader{space: space, files: files}); r.more(); {
			b, _, err := r.next(nil)
			Expect(err).NotTo(HaveOccurred())
			b.eachRow(false, func(row *tabular.Row) bool {
				got[b.source] += tabular.OneIf(string(row.Cells[0]) == "source "+strconv.Itoa(b.source))
				return true
			})
		}
		Expect(got).To(Equal(counts))
		Expect(os.ReadDir(space.Dir)).To(BeEmpty())
		Expect(space.Take(space.Limit)).To(BeTrue())
	})
})
