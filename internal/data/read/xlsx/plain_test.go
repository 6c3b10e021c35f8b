package xlsx

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

var _ = Describe("The fast paths", func() {
	It("give the cells and the errors that the scanner gives", func() {
		random := rand.New(rand.NewPCG(1, 2))
		pick := func(of ...string) string { return of[random.IntN(len(of))] }
		text := func() string {
			if random.IntN(3) > 0 {
				return pick("0", "1")
			}
			return pick("", " ", "46312", "a", "é", "_", "&amp;", "\r") + pick("", "\n", "\u00a0", ".50", "_x0041_", "x0041_", ">", "<!-- -->", "\xff")
		}
		element := func() string {
			return pick("<t>", "<t>", `<t xml:space="preserve">`, `<t a='>'>`, "<t/><t>") + text() + "</t>"
		}
		// A prefix changes nothing, but keeps an element from its fast path.
		prefixed := strings.NewReplacer("<c", "<x:c", "<si", "<x:si", "<row", "<x:row")
		outcome := func(b book) string { return fmt.Sprint(b.cells()) }
		read := 0
		for range 1000 {
			b := book{builtIn: 14, strings: "<si>" + element() + "</si><si>" + element() + "</si>"}
			for row := range 2 {
				b.rows += "<row" + pick("", fmt.Sprintf(` r="%d"`, 2*row+1), fmt.Sprintf(` spans="1:2" r="%d" x:a="/>"`, 2*row+2), ` r='1'`) + ">"
				for column := range random.IntN(3) {
					name := fmt.Sprintf(` r="%s"`, cellName(2*column+random.IntN(3), 2*row+1))
					b.rows += "<c" + pick("", name, name) + pick("", "", ` s="1"`, ` s='1'`, ` cm="1"`, ` z=">"`) +
						pick("", "", ` t="s"`, ` t="s"`, ` t="str"`, ` t="inlineStr"`, ` t="b"`, ` t="d"`) +
						pick("/>", "></c>", "><v>"+text()+"</v></c>", "><v>"+text()+"</v></c>", "><is>"+element()+"</is></c>", "><f>1</f><v>"+text()+"</v></c>")
				}
				b.rows += pick("", "", "\n", "<e><c><v>1</v></c></e>") + "</row>" + pick("", "", "", "<row/><c><v>1</v></c>")
			}
			fast := outcome(b)
			Expect(outcome(book{builtIn: 14, rows: prefixed.Replace(b.rows), strings: prefixed.Replace(b.strings)})).To(Equal(fast), "%+v", b)
			if strings.HasSuffix(fast, "<nil>") {
				read++
			}
		}
		Expect(read).To(BeNumerically(">", 300))
	})

	It("round a number as its float rounds", func() {
		random := rand.New(rand.NewPCG(1, 2))
		rounded := 0
		for range 100_000 {
			value := float64(random.Int64N(1<<random.IntN(60))) / math.Pow10(random.IntN(20)) * float64(1-2*random.IntN(2))
			stored := strconv.AppendFloat(nil, math.Nextafter(value, value+float64(random.IntN(3)-1)), 'f', random.IntN(22), 64)
			if fast, ok := appendRounded(nil, stored); ok {
				rounded++
				if slow, _ := appendAsFloat(nil, stored); string(fast) != string(slow) {
					Fail(fmt.Sprintf("%s is spelled %s, not %s", stored, fast, slow))
				}
			}
		}
		Expect(rounded).To(BeNumerically(">", 30_000))
	})
})
