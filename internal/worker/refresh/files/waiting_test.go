package files_test

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"daybook.dev/daybook/internal/book"
	"daybook.dev/daybook/test/support/rig"
)

var _ = Describe("A file that is not ready while others load", func() {
	const hourly = `{schedule: "0 * * * *", files: {pattern: "*.csv", markerSuffix: .done}}`
	ready := func(r *rig.Datasource, name string) {
		put(r, name, payments, time.Hour)
		put(r, name+".done", "", time.Hour)
	}

	DescribeTable("keeps its day owed, and is not called bad", func(age time.Duration) {
		r := rig.NewDatasource(byFile).With(`{schedule: "0 6 * * *", variables: ["day = today .. today+1"], files: {pattern: "{day:dd}*.csv", markerSuffix: .done}}`)
		ready(r, "16a.csv")
		ready(r, "17a.csv")
		put(r, "16b.csv", payments, age)
		Expect(r.At("2026-10-16T06:00:00Z").Refresh().Notes).To(ConsistOf("1 file not ready: 16b.csv has no 16b.csv.done"))
		Expect(r.Days()).To(ContainElement(HavePrefix("10-16 Incomplete 2")))
		put(r, "16b.csv.done", "", 0)
		Expect(r.At("2026-10-17T06:00:00Z").Refresh().Table.Rows).To(BeEquivalentTo(6))
		Expect(r.Days()).To(ContainElement(HavePrefix("10-16 Complete 4")))
	}, Entry("for long", time.Hour), Entry("for a minute", time.Minute))

	It("is named for each value that it matches", func() {
		r := rig.NewDatasource(byFile).With(`{variables: ["p = a, ab, abc"], files: {pattern: "{p}*.csv", markerSuffix: .done}}`)
		ready(r, "ab.csv")
		put(r, "abc.csv", payments, time.Hour)
		r.Refresh()
		const cause = "abc.csv has no abc.csv.done"
		Expect(r.Entries(book.Invalid)).To(ConsistOf(HaveField("Value", "p=a"), HaveField("Value", "p=ab")))
		Expect(r.Entries(book.NoFile)).To(ConsistOf(And(HaveField("Value", "p=abc"), HaveField("Cause", cause))))
	})

	It("is no trouble if it has only just come, and the next refresh reads the same names", func() {
		r := rig.NewDatasource(byFile).With(`{schedule: "0 * * * *", files: {pattern: "*.csv", minAge: 30m}}`)
		put(r, "a.csv", payments, time.Hour)
		put(r, "b.csv", payments, 20*time.Minute)
		Expect(r.At("2026-10-16T06:00:00Z").Refresh().Notes).To(ConsistOf(HavePrefix("1 file not ready: b.csv changed")))
		Expect(r.Days()).To(ConsistOf(HavePrefix("10-16 Complete 2")))
	})

	It("keeps its earlier rows while it is sent again", func() {
		r := rig.NewDatasource(hourly).With(`{mode: Append, keys: [_param_shop], variables: ["shop = x, y"], files: {pattern: "{shop}*.csv"}}`)
		ready(r, "x1.csv")
		ready(r, "x2.csv")
		r.At("2026-10-16T06:00:00Z").Refresh()
		put(r, "x2.csv", "payee,am", 0)
		Expect(r.At("2026-10-16T07:00:00Z").Refresh().Table.Rows).To(BeEquivalentTo(4))
	})

	It("stops being trouble once it has loaded, also when another file then waits", func() {
		r := rig.NewDatasource(byFile).With(hourly)
		ready(r, "a.csv")
		put(r, "b.csv", payments, time.Hour)
		r.At("2026-10-16T23:00:00Z").Refresh()
		r.At("2026-10-17T00:00:00Z").Refresh()
		Expect(r.Days()).To(ConsistOf(HavePrefix("10-16 Incomplete"), HavePrefix("10-17 Incomplete")))
		ready(r, "b.csv")
		put(r, "c.csv", payments, time.Hour)
		r.At("2026-10-17T01:00:00Z").Refresh()
		Expect(r.Days()).To(ConsistOf(HavePrefix("10-16 Complete"), HavePrefix("10-17 Incomplete")))
	})

	It("makes a Snapshot incomplete until the next refresh that has it", func() {
		r := rig.NewDatasource(hourly)
		ready(r, "a.csv")
		put(r, "b.csv", payments, time.Minute)
		r.At("2026-10-16T06:00:00Z").Refresh()
		Expect(r.Days()).To(ConsistOf(HavePrefix("10-16 Incomplete")))
		ready(r, "b.csv")
		r.At("2026-10-16T07:00:00Z").Refresh()
		Expect(r.Days()).To(ConsistOf(HavePrefix("10-16 Complete")))
	})
})
