package deliver_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/book"
	"daybook.dev/daybook/test/support/rig"
)

var _ = Describe("The days that an Output reads", func() {
	var n *rig.Nights
	with := func(changes string) { n = rig.NewNights(rig.NewShop(), changes) }
	query := func(sql string) string {
		return `where: null, parameters: ["d = {yesterday}"` + map[bool]string{true: `, "a = {today-2}"`}[strings.Contains(sql, "$a")] + `], query: "` + sql + `"`
	}
	// night loads one store's rows of an id and a day of October.
	night := func(day int, rows ...[2]int) {
		GinkgoHelper()
		content := "id,sold\n"
		for _, row := range rows {
			content += fmt.Sprintf("%d,2026-10-%02d\n", row[0], row[1])
		}
		Expect(os.WriteFile(filepath.Join(n.Claims, "inbox", fmt.Sprintf("MI_%02d.csv", day)), []byte(content), 0o644)).To(Succeed())
		Expect(n.Refresh(day)).To(Succeed())
		Expect(n.Follow(day)).To(ends(v1alpha1.OutcomeDelivered))
	}

	DescribeTable("all count when the first lacks a file", func(changes string, second, third bool) {
		with(changes)
		Expect(partial(n, 1)).To(ends(v1alpha1.OutcomeDelivered))
		n.Pass(2, 3)
		Expect(n.Entries(book.Delivered)).To(HaveExactElements(HaveField("Incomplete", true), HaveField("Incomplete", second), HaveField("Incomplete", third)))
	},
		Entry("one day", query("SELECT id FROM stores WHERE _param_day = $d"), false, false),
		Entry("two days", query("SELECT id FROM stores WHERE _param_day BETWEEN $a AND $d"), true, false),
		Entry("days that the query works out", query("SELECT id FROM stores WHERE _param_day BETWEEN $d::DATE - 2 AND $d"), true, true),
		Entry("a running total", query("SELECT id FROM (SELECT _param_day, sum(id) OVER (ORDER BY id) AS id FROM stores) WHERE _param_day = $d"), true, true),
		Entry("up to a day that is not due", `where: [{column: _param_day, operator: AtLeast, value: "{today-2}"}, {column: _param_day, operator: AtMost, value: "{today}"}]`,
			true, false),
	)

	Context("under a key of rows", func() {
		BeforeEach(func() {
			with(`where: [{column: sold, operator: Equals, value: "{yesterday}"}]`)
			n.Sales.Spec.Keys, n.Sales.Spec.Variables[0] = []string{"id"}, "store = MI"
			night(1, [2]int{1, 1}, [2]int{2, 1})
		})

		It("are outdated by a late row", func() {
			night(2, [2]int{3, 2}, [2]int{4, 1})
			Expect(n.States()).To(HaveExactElements(book.StateOutdated, book.Complete))
		})

		It("are not outdated by a row that moves on to a later day, and hide no late one behind it", func() {
			night(2, [2]int{2, 2})
			night(3, [2]int{3, 3})
			Expect(n.States()).To(HaveExactElements(book.Complete, book.Complete, book.Complete))
			night(4, [2]int{1, 4}, [2]int{4, 1})
			Expect(n.States()).To(HaveExactElements(book.StateOutdated, book.Complete, book.Complete, book.Complete))
		})
	})

	It("stay in trouble, until dismissed, where a whole table leaves a partition behind", func() {
		with(`where: null, file: null, select: [id, _param_day], dataset: {connectionRef: {name: outbox}, prefix: "{flow}", format: CSV, partitionBy: [_param_day]}`)
		n.Pass(1, 2)
		n.Put("MI", 1)
		n.Put("RM", 1)
		n.Correct(1)
		n.Pass(3, 4)
		Expect(n.Settle()).To(BeZero())
		Expect(n.Copy().Days).To(ContainElement(And(HaveField("Date", "2026-10-04"), HaveField("State", book.StateOutdated), HaveField("Reason", ContainSubstring("rows that are gone")))))
		Expect(book.CountTrouble(n.Copy().Days)).To(BeEquivalentTo(1))
		Expect(n.Run(n.Plan(n.Daily, v1alpha1.TriggerCLI, n.Now, v1alpha1.RunSpec{Task: v1alpha1.TaskDismiss, Days: []string{"2026-10-04"}}))).Error().NotTo(HaveOccurred())
		Expect(book.CountTrouble(n.Copy().Days)).To(BeZero())
	})
})
