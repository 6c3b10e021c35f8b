package parquet

import (
	"bytes"
	"encoding/base64"
	"os"
	"regexp"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"daybook.dev/daybook/internal/data/read/format"
)

var _ = Describe("Integers of 128 bits", func() {
	var file, arrowSchema []byte
	BeforeEach(func() {
		var err error
		file, err = os.ReadFile("testdata/int128.parquet")
		Expect(err).NotTo(HaveOccurred())
		arrowSchema = regexp.MustCompile(`/////[A-Za-z0-9+/=]{100,}`).Find(file)
	})
	read := func() (lines []string, notes []format.Note) {
		notes, err := eachRow(input(file, GinkgoT().TempDir(), 1<<30), func(cells [][]byte) { lines = append(lines, line(cells)) })
		Expect(err).NotTo(HaveOccurred())
		return lines, notes
	}

	It("are read as Polars wrote them, also in structs and lists", func() {
		lines, notes := read()
		Expect(lines).To(Equal([]string{
			"x|-7|[1,-1267650600228229401496703205376]|MDEyMzQ1Njc4OWFiY2RlZg==|170141183460469231731687303715884105727|340282366920938463463374607431768211455",
			"∅|∅|[]|∅|∅|0",
			"y|18446744073709551616|∅|∅|-170141183460469231731687303715884105728|258",
		}))
		Expect(notes).To(ConsistOf(HaveField("Kind", "binary bytes")))
	})

	DescribeTable("stay bytes, with a note", func(change func()) {
		change()
		lines, notes := read()
		Expect(lines[2]).To(HaveSuffix("|AgEAAAAAAAAAAAAAAAAAAA=="))
		Expect(notes).To(ContainElement(HaveField("Kind", "binary unsigned")))
	},
		Entry("from another writer, whose order of bytes is not known", func() { file = bytes.ReplaceAll(file, []byte("Polars"), []byte("Others")) }),
		Entry("without Arrow's schema", func() { file = bytes.ReplaceAll(file, []byte("ARROW:"), []byte("OTHER:")) }),
		Entry("if that is damaged", func() { copy(arrowSchema[12:], "////////") }),
	)

	It("have a schema in which no damage leads to a panic or to endless fields", func() {
		message, err := base64.StdEncoding.DecodeString(string(arrowSchema))
		Expect(err).NotTo(HaveOccurred())
		for i := range len(message) - 4 {
			for _, word := range []string{"\x00\x00\x00\x00", "\xff\xff\xff\x7f", "\xe0\xff\xff\xff"} {
				changed := slices.Concat(message[:i], []byte(word), message[i+4:])
				Expect(len(arrowTypes(base64.StdEncoding.EncodeToString(changed)))).To(BeNumerically("<=", maxElements))
			}
		}
	})
})
