package batch_test

import (
	"context"
	"os"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"daybook.dev/daybook/internal/data/batch"
	"daybook.dev/daybook/internal/data/schema"
)

var _ = Describe("A Sorter with little memory", func() {
	var dir string
	var sorter *batch.Sorter
	// Each row is there twice, and one is longer than a run and than the buffer that reads it back.
	rows := slices.Concat(numbered(3000), []string{string(make([]byte, 200_000))}, numbered(3000))
	BeforeEach(func() {
		dir = GinkgoT().TempDir()
		sorter = batch.NewSorter(dir, schema.Columns{text}, []batch.Key{{Descending: true}}, 1<<20)
		line := batch.NewLine(schema.Columns{text}, batch.Size{Rows: 100, Bytes: 1 << 20}, plenty, sorter.NewEncoder)
		for _, t := range rows {
			Expect(put(line, t)).To(Succeed())
		}
		Expect(line.Finish(nil)).To(Succeed())
	})

	It("gives every row in order, and leaves no file", func(ctx context.Context) {
		want := slices.Sorted(slices.Values(rows))
		slices.Reverse(want)
		Expect(collected(func(line *batch.Line) error { return sorter.Into(ctx, line) })).To(Equal(want))
		Expect(os.ReadDir(dir)).To(BeEmpty())
	})

	It("gives an error, and not fewer rows, when it is stopped", func(ctx context.Context) {
		ctx, stop := context.WithCancel(ctx)
		stop()
		_, err := collected(func(line *batch.Line) error { return sorter.Into(ctx, line) })
		Expect(err).To(MatchError(context.Canceled))
		Expect(sorter.Close()).To(Succeed())
		Expect(os.ReadDir(dir)).To(BeEmpty())
	})
})
