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
		ends := []string{"", "", ".0", ".5", ".00", ".50", ".25", ".125", "e3"}
		kinds := []tabular.Kind{tabular.KindNumber, tabular.KindDecimal, tabular.KindNumber, tabular.KindDecimal, tabular.KindFloat, tabular.KindText}
		for range 2000 {
			var fast, slow Profiler
			for row := range 12 {
				cell, kind := []byte(wholes[random.IntN(len(wholes))]+ends[random.IntN(len(ends))]), kinds[random.IntN(len(kinds))]
				Expect(fast.ObserveTyped(cell, kind, &Position{Row: row})).To(Equal(slow.observeTyped(cell, kind, &Position{Row: row})))
			}
			Expect(fast.profile).To(Equal(slow.profile))
		}
	})
})
