package days_test

import (
	"errors"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/book"
	"daybook.dev/daybook/internal/cli/ui/days"
)

// reader is an Output of sales that compares the day with yesterday.
func reader(operator v1alpha1.Operator) v1alpha1.Feed {
	o := &v1alpha1.Output{}
	o.Spec.Where = []v1alpha1.Filter{{Column: "_param_day", Operator: operator, Value: new("{yesterday}")}}
	o.Spec.File = &v1alpha1.FileDestination{ConnectionRef: v1alpha1.Reference{Name: "outbox"}, Name: "{yesterday}.csv"}
	o.Name, o.Spec.From = "report", []v1alpha1.OutputSource{{Name: "sales"}}
	return o
}

var _ = Describe("A day's neighbours", func() {
	failed, gap := book.Day{Date: the16th, State: book.StateFailed}, book.Day{Date: "2026-10-02", State: book.Missing}

	It("are the feeds of its namespace that read it, or that it reads", func() {
		sales, report := calendar(datasource()).Feed, reader(v1alpha1.Equals)
		Expect([]bool{days.AreNeighbours(sales, report), days.AreNeighbours(report, sales), days.AreNeighbours(sales, sales)}).To(Equal([]bool{true, true, false}))
		report.SetNamespace("other")
		Expect(days.AreNeighbours(sales, report)).To(BeFalse())
	})

	It("have a state only where the Output keeps to one day", func() {
		c := calendar(datasource())
		c.Neighbours = []days.Neighbour{
			{Feed: reader(v1alpha1.Equals), Days: []book.Day{failed}}, {Feed: reader(v1alpha1.AtMost), Days: []book.Day{gap, failed}},
			{Feed: reader(v1alpha1.Equals), Err: errors.New("it is damaged")},
		}
		Expect(c.Detail(the16th, "")).To(HaveField("Feeds", HaveExactElements(
			And(HaveField("Label", "output/report"), HaveField("Date", the16th), HaveField("State", book.StateFailed)),
			HaveField("Day", days.Day{Summary: "A delivery may hold several days. It has 2 days in trouble."}),
			HaveField("Day", days.Day{Summary: "it is damaged"}))))
	})

	DescribeTable("keep repair from being offered where it would load other days", func(operator v1alpha1.Operator, owed book.Day, first OmegaMatcher) {
		c := calendar(reader(operator), failed)
		c.Neighbours = []days.Neighbour{{Feed: calendar(datasource()).Feed, Days: []book.Day{owed}}}
		Expect(c.Detail(the16th, "")).To(And(HaveField("Sources", HaveLen(1)), HaveField("Commands", HaveExactElements(first, HaveField("Line", ContainSubstring("history"))))))
	},
		Entry("an Output of one day", v1alpha1.Equals, gap, HaveField("Line", ContainSubstring("repair"))),
		Entry("one of several, whose source owes only this day", v1alpha1.AtMost, failed, HaveField("Line", ContainSubstring("repair"))),
		Entry("one whose source owes another", v1alpha1.AtMost, gap, And(HaveField("Line", ""), HaveField("Advice", ContainSubstring("owed of datasource/sales")))),
	)
})
