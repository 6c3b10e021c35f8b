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

	DescribeTable("make repair keep to the day where it could reach others", func(operator v1alpha1.Operator, ending string) {
		sales, report := calendar(datasource(), failed), calendar(reader(operator), failed)
		sales.Neighbours, report.Neighbours = []days.Neighbour{{Feed: report.Feed}}, []days.Neighbour{{Feed: sales.Feed, Days: []book.Day{gap}}}
		for _, c := range []*days.Calendar{sales, report} {
			Expect(c.Detail(the16th, "")).To(HaveField("Commands", HaveExactElements(
				HaveField("Line", And(ContainSubstring("repair"), HaveSuffix(ending))), HaveField("Line", ContainSubstring("history")))))
		}
	},
		Entry("an Output of one day", v1alpha1.Equals, "--day "+the16th),
		Entry("one of several", v1alpha1.AtMost, "--day "+the16th+" --only"),
	)
})
