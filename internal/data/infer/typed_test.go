package infer

import (
	"math/rand/v2"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"daybook.dev/daybook/internal/data/tabular"
)

var _ = Describe("The fast path for typed cells", func() {
	It("leaves the same profile as the slow one", func() {
		random := rand.New(rand.NewPCG(1, 2))
		wholes := []string{"0", "7", "-7", "10", "123", "007", "123456789012", "99999999999999999999"}
		texts := []string{"a", "a b", "é", "7", "true", "", " ", " a", "a\u00a0"}
		ends := []string{"", "", ".0", ".5", ".00", ".50", ".25", ".125", "e3"}
		kinds := []tabular.Kind{tabular.KindNumber, tabular.KindDecimal, tabular.KindNumber, tabular.KindDecimal, tabular.KindFloat, tabular.KindText}
		for range 2000 {
			var fast, slow Profiler
			for row := range 12 {
				cell, kind := append(make([]byte, 0, 32*(row%2)), wholes[random.IntN(len(wholes))]+ends[random.IntN(len(ends))]...), kinds[random.IntN(len(kinds))]
				Expect(fast.ObserveTyped(cell, kind, &Position{Row: row})).To(Equal(slow.observeTyped(cell, kind, &Position{Row: row})))
			}
			for row := range 14 {
				cell := []byte(texts[random.IntN(1+row*(len(texts)-1)/13)])
				Expect(fast.ObserveTyped(cell, tabular.KindText, &Position{Row: row})).To(Equal(slow.observeTyped(cell, tabular.KindText, &Position{Row: row})))
			}
			Expect(fast.profile).To(Equal(slow.profile))
		}
	})

	It("does so for strings and dates, among other cells", func() {
		random := rand.New(rand.NewPCG(1, 2))
		cells := []string{"a", "2026-10-17", "2026-10-18", "2026-02-30", "2026-10-17T09:00:00Z", "17/10/2026", "007", "7", " a", ""}
		kinds := []tabular.Kind{tabular.KindString, tabular.KindString, tabular.KindText, tabular.KindTime}
		for range 1000 {
			var fast, slow Profiler
			usual, kind := cells[random.IntN(len(cells))], kinds[random.IntN(len(kinds))]
			for row := range 30 {
				if random.IntN(8) == 0 {
					usual, kind = cells[random.IntN(len(cells))], kinds[random.IntN(len(kinds))]
				}
				if usual != "" || kind != tabular.KindTime {
					Expect(fast.ObserveTyped([]byte(usual), kind, &Position{Row: row})).To(Equal(slow.observeTyped([]byte(usual), kind, &Position{Row: row})))
				}
			}
			Expect(fast.profile).To(Equal(slow.profile))
		}
	})
})
