package refresh_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/test/support/readers"
	"daybook.dev/daybook/test/support/rig"
)

var _ = Describe("Rows that fill several row groups and data files", func() {
	const header = "id,store,net,big,ratio,paid,day,at,note\n"
	var r *rig.Datasource
	var want []string

	BeforeEach(func() {
		random, files := rand.New(rand.NewPCG(3, 4)), rig.Files{}
		want = nil
		for i, rows := range []int{135_000, 3, 0, 9000} {
			lines := []string{header}
			for range rows {
				at := time.UnixMicro(random.Int64N(4e15) - 2e15).UTC()
				cells := []string{
					fmt.Sprint(len(want)), fmt.Sprintf("%03d", len(want)/40%300), fmt.Sprintf("%d.%02d", 1+random.IntN(9), random.IntN(100)),
					fmt.Sprintf("-1%020d.5", random.Uint64()), fmt.Sprintf("%de-%d", 1+random.IntN(9), 10+random.IntN(9)), fmt.Sprint(random.IntN(2) == 0),
					at.AddDate(2026-at.Year(), 0, 0).Format(time.DateOnly), at.Format("2006-01-02T15:04:05.999999"), fmt.Sprintf("n%x", random.Uint32()),
				}
				cells[1+random.IntN(len(cells)-1)] = ""
				want, lines = append(want, strings.Join(cells, ",")), append(lines, strings.Join(cells, ",")+"\n")
			}
			files[fmt.Sprint(i, ".csv")] = strings.Join(lines, "")
		}
		r = rig.NewDatasource("{mode: Append, keys: [_file]}").Holding(files)
	})

	joined := func(rows [][]*string) (lines []string) {
		for _, row := range rows {
			lines = append(lines, strings.NewReplacer("|", ",", "∅", "").Replace(rig.RowLine(row[:9])))
		}
		return lines
	}

	It("read back in order, and the same in PyIceberg", func(ctx context.Context) {
		r.Refresh()
		Expect(r.LiveFiles()).To(HaveLen(2))
		columns, rows := r.Cells()
		Expect(strings.Join(columns, " ")).To(Equal("id:integer store:text net:decimal big:decimal ratio:float paid:boolean day:date at:timestamp note:text"))
		Expect(slices.Equal(joined(rows), want)).To(BeTrue())
		outside, err := readers.PyIceberg(ctx, readers.Request{
			Location: filepath.Join(r.Dir, v1alpha1.DefaultTableClaim, "shop", "sales"), Filter: "id >= 122000",
		})
		Expect(err).NotTo(HaveOccurred())
		Expect(slices.Equal(slices.Sorted(slices.Values(joined(outside.Rows))), want[122_000:])).To(BeTrue())
	})

	It("keep their values in PyIceberg when a key is replaced in one row group, and another is copied as it is", func(ctx context.Context) {
		r.With("{keys: [id]}").Refresh()
		Expect(r.CSV(header + want[122_500] + "\n").Refresh().RowsReplaced).To(BeEquivalentTo(1))
		outside, err := readers.PyIceberg(ctx, readers.Request{
			Location: filepath.Join(r.Dir, v1alpha1.DefaultTableClaim, "shop", "sales"), Filter: "id >= 122000 and id < 135000",
		})
		Expect(err).NotTo(HaveOccurred())
		Expect(outside.Files).To(Equal(2))
		Expect(slices.Equal(slices.Sorted(slices.Values(joined(outside.Rows))), want[122_000:135_000])).To(BeTrue())
	})
})
