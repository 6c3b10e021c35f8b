package stated

import (
	"math/big"
	"regexp"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/data/infer"
	"daybook.dev/daybook/internal/data/tabular"
	"daybook.dev/daybook/internal/fault"
)

// checkSum compares a figure with the sum of some values.
func checkSum(settings v1alpha1.CSVReading, values []string, figure string, decimals int32) error {
	spec, err := infer.NewSpec(&v1alpha1.DatasourceSpec{Files: &v1alpha1.FilesSource{CSV: settings}}, time.UTC)
	if err != nil {
		return err
	}
	tally := NewTally(spec, &v1alpha1.Figures{Sums: []v1alpha1.StatedSum{{Field: 1, Column: "Amount", Decimals: decimals}}}, "trailer")
	tally.Locate([]string{"amount"})
	for i, value := range values {
		if err := tally.Add("a.csv", &tabular.Row{Cells: [][]byte{[]byte(value)}, Line: i + 1}); err != nil {
			return err
		}
	}
	return tally.Check(Statement{File: "a.csv", Place: "it", Fields: []string{figure}})
}

var _ = Describe("A sum", func() {
	DescribeTable("agrees with its figure, and with no other", func(values, right, wrong, sum string) {
		Expect(checkSum(v1alpha1.CSVReading{}, strings.Split(values, "|"), right, 0)).To(Succeed())
		Expect(checkSum(v1alpha1.CSVReading{}, strings.Split(values, "|"), wrong, 0)).To(
			MatchError(ContainSubstring("states a sum of " + wrong + " for Amount, but the rows add up to " + sum + ":")))
	},
		Entry("where floats would not", "0.1|0.2", "0.3", "0.30000000000000004", "0.3"),
		Entry("past 64 bits", "99999999999999999999.99|0.01|0.01", "100000000000000000000.01", "100000000000000000000.00", "100000000000000000000.01"),
		Entry("with other places", "1|2.5|0.125||", "3.6250", "3.63", "3.625"),
		Entry("with a decimal comma", "1.234,50|0,5", "1.235,00", "1,235", "1235,00"),
		Entry("with the other mark in the figure", "12,50|0,25", "12.75", "12.76", "12,75"),
		Entry("with groups", "1,250.00|1'000.00|1 000.00", "3,250", "3.250", "3250.00"),
		Entry("of whole numbers", "1000|234", "1,234", "1235", "1234"),
		Entry("with zeros in front", "000012.50|000000.25", "+0000012.75", "0000012.57", "12.75"),
		Entry("with signs", "10.00+|12.50-|(1.00)|3-|+1", "000005.50-", "5.50", "-5.50"),
		Entry("of zero", "1.50|-1.50", "0", "0.01", "0.00"),
	)

	It("keeps to the marks that are set", func() {
		Expect(checkSum(v1alpha1.CSVReading{Decimal: ","}, []string{"1.250", "1"}, "1251", 0)).To(Succeed())
		Expect(checkSum(v1alpha1.CSVReading{Decimal: ","}, []string{"1.250", "1"}, "2.250", 0)).To(MatchError(ContainSubstring("add up to 1251")))
	})

	DescribeTable("of values that fit both marks must not agree under just one", func(figure string, decimals int32) {
		Expect(checkSum(v1alpha1.CSVReading{}, []string{"1,250", "2,000"}, figure, decimals)).To(
			MatchError(ContainSubstring("(they add up to 3250 with a decimal point, and to 3,250 with a decimal comma): set spec.files.csv.decimal")))
		Expect(checkSum(v1alpha1.CSVReading{}, []string{"1,250", "2,000"}, "3,250", 0)).To(Succeed())
	}, Entry(nil, "3250", int32(0)), Entry(nil, "3,25", int32(0)), Entry(nil, "3,250.00", int32(0)), Entry(nil, "325", int32(2)))

	It("may be stated in cents", func() {
		Expect(checkSum(v1alpha1.CSVReading{}, []string{"10.50", "20.25"}, "0003075", 2)).To(Succeed())
		Expect(checkSum(v1alpha1.CSVReading{}, []string{"3075"}, "0003075", 2)).NotTo(Succeed())
	})

	It("names what is no number", func() {
		Expect(checkSum(v1alpha1.CSVReading{}, []string{"1.5", "2,5"}, "4", 0)).To(MatchError(ContainSubstring(`line 2: "2,5" in column Amount`)))
		Expect(checkSum(v1alpha1.CSVReading{}, []string{"0"}, "", 0)).To(MatchError(ContainSubstring(`should have a sum in field 1, and has "" there`)))
	})
})

var _ = Describe("A control file", func() {
	const md5OfA, sha256OfA = "0cc175b9c0f1b6a831c399e269772661", "ca978112ca1bbdcafac231b39a23dc4da786eff8147c4e72b9807785afee48bb"

	DescribeTable("gives a checksum", func(content string) {
		for data, want := range map[string]OmegaMatcher{"a": Succeed(), "b": MatchError(ContainSubstring("its control file a.sum states the "))} {
			control, err := ReadControl(&v1alpha1.ControlFile{}, "in/a.csv", "in/a.sum", []byte(content))
			Expect(err).NotTo(HaveOccurred())
			control.Hash.Write([]byte(data))
			Expect(control.Check(NewTally(nil, &v1alpha1.Figures{}, ""))).To(want)
		}
	},
		Entry("alone, in capitals", strings.ToUpper(sha256OfA)+"\r\n"),
		Entry("under an earlier name", md5OfA+" *out.tmp\n"),
		Entry("among others", strings.Repeat("0", 32)+"  ba.csv\n"+md5OfA+"  ./out/a.csv\n"),
		Entry("with a tag", "SHA256 (a.csv) = "+sha256OfA),
		Entry("from openssl", "SHA2-256(a.csv)= "+sha256OfA),
		Entry("from certutil", "MD5 hash of a.csv:\r\n"+md5OfA+"\r\nCertUtil: -hashfile command completed successfully.\r\n"),
	)

	DescribeTable("that has no checksum for the file is refused", func(content string) {
		Expect(ReadControl(&v1alpha1.ControlFile{}, "a.csv", "a.sum", []byte(content))).Error().To(MatchError(ContainSubstring("has no checksum for it")))
	},
		Entry("when blank", "\n"),
		Entry("when cut short", sha256OfA[:50]),
		Entry("when it lists others", md5OfA+"  b.csv\n"+md5OfA+"  c.csv\n"),
	)

	DescribeTable("gives its fields", func(startsWith, content string) {
		control, err := ReadControl(&v1alpha1.ControlFile{StartsWith: startsWith, Figures: v1alpha1.Figures{RowCountField: 2}}, "a.csv", "a.ctl", []byte(content))
		Expect(err).NotTo(HaveOccurred())
		Expect([]string{control.field(2), control.field(3)}).To(Equal([]string{"3", "1,250.50"}))
	},
		Entry("below a header", "", "file|rows|sum\nx|3|1,250.50\n"),
		Entry("in quotes", "", "\uFEFF\"a.csv\", \"3\", \"1,250.50\""),
		Entry("between spaces", "", "a.csv  3  1,250.50\n"),
		Entry("on the file's line", "", "a.csv;3;1,250.50\nb.csv;4;1\n"),
		Entry("after labels", "", "FILE=a.csv\r\nRow count: 3\r\nSUM=1,250.50\r\n"),
		Entry("on the line that is asked for", "T", "H|1|2\nT|3|1,250.50\nThanks|0|0\n"),
	)
})

// FuzzSum compares the sums of plain numbers with those of fractions.
func FuzzSum(f *testing.F) {
	f.Add("1.50", "-0.125")
	f.Add("1e30", "(1.234,5)")
	plain := regexp.MustCompile(`^-?\d{1,20}(\.\d{1,10})?$`)
	f.Fuzz(func(t *testing.T, a, b string) {
		_ = checkSum(v1alpha1.CSVReading{}, []string{a, b}, a, 2)
		if !plain.MatchString(a) || !plain.MatchString(b) {
			return
		}
		x, _ := new(big.Rat).SetString(a)
		y, _ := new(big.Rat).SetString(b)
		sum := x.Add(x, y).FloatString(10)
		if err := checkSum(v1alpha1.CSVReading{}, []string{a, b}, sum, 0); err != nil {
			t.Fatal(err)
		}
		if checkSum(v1alpha1.CSVReading{}, []string{a, b}, sum+"1", 0) == nil {
			t.Fatalf("%s1 passes for %s", sum, sum)
		}
	})
}

func FuzzControl(f *testing.F) {
	for _, seed := range []string{"MD5 (a) = 0cc175b9c0f1b6a831c399e269772661", "a|3|\"x", "n=1\nm: 2", "\xff\xfea\x00"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, content string) {
		for _, spec := range []v1alpha1.ControlFile{{}, {ChecksumField: 2}, {ChecksumField: 1, Figures: v1alpha1.Figures{Fields: []v1alpha1.Positions{{From: 2, To: 33}}}}} {
			if control, err := ReadControl(&spec, "a", "a.ctl", []byte(content)); err != nil && !fault.IsPermanent(err) || err == nil && control.Hash == nil {
				t.Fatalf("got %v, %v", control, err)
			}
		}
	})
}
