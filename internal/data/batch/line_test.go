package batch_test

import (
	"errors"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"daybook.dev/daybook/internal/data/batch"
)

var _ = Describe("A Line", func() {
	DescribeTable("ends a batch before either limit, and keeps the order", func(memory int) {
		var batches [][]string
		line := lineTo(batch.Size{Rows: 3, Bytes: 40}, int64(memory), func(texts []string) error {
			batches = append(batches, texts)
			return nil
		})
		long, half := strings.Repeat("x", 100), strings.Repeat("y", 12)
		want := [][]string{{"a", "", "c"}, {"d"}, {long}, {half, half}, {"e"}}
		for _, t := range slices.Concat(want...) {
			Expect(put(line, t)).To(Succeed())
		}
		Expect(line.Finish(nil)).To(Succeed())
		Expect(batches).To(Equal(want))
	}, Entry("with one encoder", 1), Entry("with several", plenty))

	DescribeTable("reports a failure, and flushes nothing after it", func(failing int) {
		full, rows := errors.New("full"), numbered(20)
		var flushed []string
		line := lineTo(batch.Size{Rows: 1, Bytes: 100}, plenty, func(texts []string) error {
			if texts[0] == rows[failing] {
				return full
			}
			flushed = append(flushed, texts...)
			return nil
		})
		var err error
		for i := 0; err == nil && i < len(rows); i++ {
			err = put(line, rows[i])
		}
		Expect(line.Finish(err)).To(MatchError(full))
		Expect(flushed).To(Equal(rows[:failing]))
	}, Entry("early on", 2), Entry("in the last batch but one", 18), Entry("in the last", 19))
})
