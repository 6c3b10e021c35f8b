package spool

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

var _ = It("reads a number as strconv does, of any length, with any point, and whatever follows it in memory", func() {
	random := rand.New(rand.NewPCG(1, 2))
	const characters = "0123456789012345678901234567890123456789/:- \xb0\xff"
	for range 20_000 {
		memory := make([]byte, 20)
		for i := range memory {
			memory[i] = characters[random.IntN(len(characters))]
		}
		cell := memory[:1+random.IntN(10)]
		pointAt := 1 + random.IntN(len(cell))
		if pointAt < len(cell) {
			cell[pointAt] = '.'
		}
		want, err := strconv.ParseUint(strings.Replace(string(cell), ".", "", 1), 10, 63)
		for _, cell := range [][]byte{cell, slices.Clip(cell)} {
			got, isNumber := unscaled(cell, pointAt)
			Expect(isNumber).To(Equal(err == nil), "%q", cell)
			if isNumber {
				Expect(got).To(BeEquivalentTo(want), "%q", cell)
			}
		}
	}
})

var _ = It("counts most of a cell's repeats, and nothing after them", func() {
	const date, other = "\x152026-10-17", "\x152026-10-18"
	for times := range 70 {
		for _, after := range []string{"", "\x00", other + strings.Repeat(date, 70)} {
			counted := repeats([]byte(date), []byte(strings.Repeat(date, times)+after))
			Expect(counted).To(And(BeNumerically("<=", times), BeNumerically(">=", (times+1)/2)))
		}
	}
})
