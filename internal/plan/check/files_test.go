package check_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"daybook.dev/daybook/internal/plan/check"
	"daybook.dev/daybook/test/support/specs"
)

var _ = Describe("Trailers, control files and fixed widths", func() {
	const column = "{name: a, from: 1, to: 4}"

	DescribeTable("are refused", func(files, field, text string) {
		Expect(check.Feed(specs.Sales("files: {"+files+"}"), nil, specs.World())).To(specs.RefuseOnly("spec.files."+field, text))
	},
		Entry(nil, `csv: {trailer: {startsWith: " "}}`, "csv.trailer.startsWith", "such as TRL"),
		Entry(nil, "format: JSON, csv: {trailer: {startsWith: T}}", "csv.trailer", "use control"),
		Entry(nil, "csv: {trailer: {startsWith: T, rowCountExtra: 2}}", "csv.trailer.rowCountExtra", "set rowCountField"),
		Entry(nil, "csv: {trailer: {startsWith: T, rowCountField: 2, sums: [{field: 2, column: a}]}}", "csv.trailer.sums[0].field", "another figure"),
		Entry(nil, "csv: {trailer: {startsWith: T, sums: [{field: 2, column: _file}]}}", "csv.trailer.sums[0].column", "adds this column"),
		Entry(nil, "csv: {trailer: {startsWith: T, rowCountField: 2, fields: [{from: 2, to: 9}]}}", "csv.trailer.rowCountField", "not a position"),
		Entry(nil, "control: {suffix: .csv}", "control.suffix", "own names end with this"),
		Entry(nil, `control: {suffix: "*.ctl"}`, "control.suffix", "plain text"),
		Entry(nil, "control: {suffix: .ctl, startsWith: T}", "control.rowCountField", "set only suffix"),
		Entry(nil, "format: FixedWidth", "fixedWidth", "list the columns"),
		Entry(nil, "format: CSV, fixedWidth: {columns: ["+column+"]}", "fixedWidth", "the format is CSV"),
		Entry(nil, "fixedWidth: {columns: ["+column+", {name: b, from: 4, to: 6}]}", "fixedWidth.columns[1].from", "ends at 4"),
		Entry(nil, "fixedWidth: {columns: ["+column+", {name: b, from: 5, to: 2}]}", "fixedWidth.columns[1].to", "not the width"),
		Entry(nil, "fixedWidth: {columns: ["+column+", {name: A, from: 5, to: 6}]}", "fixedWidth.columns[1].name", "twice"),
		Entry(nil, "fixedWidth: {columns: [{name: a, from: 1, to: 4, decimals: 3}]}", "csv.decimal", "two ways"),
		Entry(nil, "csv: {encoding: shift_jis}, fixedWidth: {unit: Bytes, columns: ["+column+"]}", "fixedWidth.unit", "only in UTF-8"),
	)

	It("have previews", func() {
		ds := specs.Sales("files: {control: {suffix: .md5}, csv: {trailer: {startsWith: T, rowCountField: 2}}, fixedWidth: {columns: [" + column + "]}}")
		Expect(check.Feed(ds, nil, specs.World()).AdmissionWarnings()).To(ContainElements(
			`spec.files.csv.trailer: the last line starts with "T"; field 2 counts the rows`,
			"spec.files.control: each file waits for its .md5; it is as sha256sum or md5sum writes it",
			"spec.files.fixedWidth: lines of 4 positions, with a 1-4"))
	})
})
