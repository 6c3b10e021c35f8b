package fixed

import (
	"errors"
	"io"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/data/infer"
	"daybook.dev/daybook/internal/data/read/format"
	"daybook.dev/daybook/internal/fault"
)

const layout = "fixedWidth: {columns: [{name: city, from: 1, to: 6}, {name: net, from: 8, to: 13, decimals: 2}]}"

// readFixed returns the rows, with | between cells, / between rows and ∅ for null. changes are fields of spec.files.
func readFixed(content, changes string) (string, error) {
	var files v1alpha1.FilesSource
	if err := errors.Join(yaml.UnmarshalStrict([]byte(layout), &files), yaml.UnmarshalStrict([]byte(changes), &files)); err != nil {
		return "", err
	}
	spec, err := infer.NewSpec(&v1alpha1.DatasourceSpec{Files: &files}, time.UTC)
	if err != nil {
		return "", err
	}
	r, err := Open(format.Input{Name: "a.dat", Content: strings.NewReader(content), Spec: spec})
	if err != nil {
		return "", err
	}
	defer r.Close()
	var lines []string
	for {
		row, err := r.Next()
		if errors.Is(err, io.EOF) {
			r.End()
			return strings.Join(lines, " / "), nil
		} else if err != nil {
			return "", err
		}
		cells := row.Texts()
		for i := range cells {
			if row.Cells[i] == nil {
				cells[i] = "∅"
			}
		}
		lines = append(lines, strings.Join(cells, "|"))
	}
}

var _ = Describe("A fixed-width file", func() {
	const rows, want = "Forlì  001250\nBari   00005-\n", "Forlì|12.50 / Bari|-0.05"

	DescribeTable("gives the same rows", func(content, changes string) {
		Expect(readFixed(content, changes)).To(Equal(want))
	},
		Entry("plain", rows, ""),
		Entry("from Windows", "Forl\xec  001250\r\n\r\nBari   00005-\r\n\x1a", "csv: {encoding: windows-1252}"),
		Entry("padded in bytes", "Forlì 001250\nBari   00005-", "fixedWidth: {unit: Bytes}"),
		Entry("with spaces in place of zeros", "Forlì   +1250  \nBari   -    5\n", ""),
		Entry("below titles and a header", "Sales of 17 October\n\nCITY      NET\n------ ------\n"+rows, ""),
		Entry("on pages", "Sales\nCity   Net\nForlì  001250\n\fSales\nCity   Net\nBari   00005-\n", ""),
		Entry("below a header with other names", "Città  Netto\n"+rows, "csv: {header: true}"),
		Entry("between lines that are skipped", "H20261017\n"+rows+"END\n", "csv: {skipRows: 1, skipFooter: 1}"),
	)

	It("has nulls for blanks, for nullValues and past the end of a short line", func() {
		Expect(readFixed("       000000\nBari      n/a\nRoma\n", "{csv: {nullValues: [n/a]}, fixedWidth: {shortLines: true}}")).To(Equal("∅|0.00 / Bari|∅ / Roma|∅"))
	})

	It("writes decimals with the mark that is set", func() {
		Expect(readFixed(rows, `csv: {decimal: ","}`)).To(Equal("Forlì|12,50 / Bari|-0,05"))
	})

	It("has all the rows of many windows", func() {
		Expect(readFixed(strings.Repeat(rows, 20_000), "")).To(Equal(want + strings.Repeat(" / "+want, 19_999)))
	})

	DescribeTable("is refused", func(content, changes, message string) {
		Expect(readFixed(content, changes)).Error().To(And(MatchError(ContainSubstring(message)), Satisfy(fault.IsPermanent)))
	},
		Entry("when cut in a number", rows+"Roma   0012", "", "line 3: it ends at position 11, and the columns at 13"),
		Entry("when a value is too wide", rows+"Bologna 001250\n", "", "line 3: it has text in positions 7 to 7"),
		Entry("with more text", rows+"Roma   0012500\n", "", "after position 13"),
		Entry("when padded in bytes", "Forlì 001250\n", "", "set spec.files.fixedWidth.unit"),
		Entry("when padded in bytes, past the columns", "Bari   00005-  \nForlì   1250  \n", "", "set spec.files.fixedWidth.unit"),
		Entry("with a tab for spaces", "Bari\t001250\n", "fixedWidth: {shortLines: true}", "has a tab"),
		Entry("with a mark among implied decimals", rows+"Roma    12.50\n", "", `"12.50" in column net is not digits`),
		Entry("in another encoding", "Forl\xec  001250\n", "", "set spec.files.csv.encoding"),
		Entry("below an unknown header", "Città  Netto \n"+rows, "", "could be a title, a header or data"),
		Entry("below a padded header record", "H1017        \n"+rows, "", "could be a title, a header or data"),
		Entry("without the header that it should have", rows, "csv: {header: true}", "the header may be missing"),
	)
})

func FuzzFixedWidth(f *testing.F) {
	for _, seed := range []string{"Forlì  001250\n", "T\ncity   net\r\n---\n\fé", "\xff\xfea\x00"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, content string) {
		for _, changes := range []string{"", "{fixedWidth: {unit: Bytes, shortLines: true}, csv: {skipFooter: 2, trailer: {startsWith: T}}}"} {
			if rows, err := readFixed(content, changes); err != nil && !fault.IsPermanent(err) || !utf8.ValidString(rows) {
				t.Fatalf("got %q, %v", rows, err)
			}
		}
	})
}
