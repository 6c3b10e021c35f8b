package check_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"daybook.dev/daybook/internal/plan/check"
	"daybook.dev/daybook/test/support/specs"
)

var _ = DescribeTable("A check of rows is refused", func(expect, field, text string) {
	Expect(check.Feed(specs.Sales("expect: {"+expect+"}"), nil, specs.World())).To(specs.RefuseOnly("spec.expect."+field, text))
},
	Entry(nil, "unique: [_param_day, id, ID]", "unique[2]", "twice"),
	Entry(nil, "unique: [_param_shop]", "unique[0]", "no variable makes this column"),
	Entry(nil, "rules: [{name: a, sql: x > 0}, {name: a, sql: x < 9}]", "rules[1].name", "two rules"),
	Entry(nil, `rules: [{name: a, sql: " "}]`, "rules[0].sql", "write a condition"),
	Entry(nil, "rules: [{name: a, sql: select * from sales}]", "rules[0].sql", "only the condition"),
)

var _ = Describe("A workbook's layout", func() {
	laidOut := func(name, xlsx string) string {
		return `file: {connectionRef: {name: partner}, name: ` + name + `, xlsx: {` + xlsx + `}}`
	}

	It("previews its templates, and warns of a sheet's name that must be changed", func() {
		v := check.Feed(specs.Daily(laidOut("a.xlsx.zip", `sheet: "{today:dd/MM}", title: "Sales of {yesterday}"`)), nil, specs.World())
		Expect(v).To(specs.AcceptWith(`the sheet will be called "17-10"`))
		Expect(v.Previews).To(ContainElement(And(HaveField("Field", "spec.file.xlsx.title"), HaveField("Text", "now: Sales of 2026-10-16"))))
	})

	DescribeTable("is refused", func(name, xlsx, field, text string) {
		Expect(check.Feed(specs.Daily(laidOut(name, xlsx)), nil, specs.World())).To(specs.RefuseOnly("spec.file.xlsx"+field, text))
	},
		Entry(nil, "a.csv", "title: Sales", "", "for a workbook"),
		Entry(nil, "a.xlsx", "sheet: P/L", ".sheet", "31 characters"),
		Entry(nil, "a.xlsx", `title: "{todya}"`, ".title", "todya"),
		Entry(nil, "a.xlsx", "totals: [net, Net]", ".totals[1]", "twice"),
		Entry(nil, "a.xlsx", "columns: [{name: net}]", ".columns[0].format", "needs quotes"),
		Entry(nil, "a.xlsx", `columns: [{name: net, format: "#.##0,00"}]`, ".columns[0].format", "a point before the places"),
		Entry(nil, "a.xlsx", `columns: [{name: net, format: "0.00 kg"}]`, ".columns[0].format", "double quotes"),
		Entry(nil, "a.xlsx", `columns: [{name: net, format: "0 dd"}]`, ".columns[0].format", "either a number"),
	)
})
