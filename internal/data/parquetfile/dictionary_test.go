package parquetfile

import (
	"bytes"
	"math/rand/v2"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

var _ = It("gives each distinct text one entry, whatever bytes follow it in memory", func() {
	distinct := []string{"", "\x00", "a", "a\x00", "ab", "abcdefg", "abcdefh", "abcdef\xff", "abcdefg\x00", "abcdefgh", "abcdefghi"}
	random := rand.New(rand.NewPCG(1, 2))
	texts := make([][]byte, 3*trialValues)
	for i := range texts {
		text := distinct[random.IntN(len(distinct))]
		memory := append([]byte(text), bytes.Repeat([]byte{byte(i)}, 8)...)
		texts[i] = memory[: len(text) : len(text)+random.IntN(9)]
	}
	var d dictionary
	Expect(d.ofTexts(texts)).To(BeTrue())
	Expect(d.firsts).To(HaveLen(len(distinct)))
	for i, index := range d.indexes {
		Expect(texts[d.firsts[index]]).To(Equal(texts[i]))
	}
})
