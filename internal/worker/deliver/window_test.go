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
	"daybook.dev/daybook/test/support/specs"
)

var _ = Describe("The days that an Output reads", func() {
	var n *rig.Nights
	with := func(changes string) { n = rig.NewNights(rig.NewShop(), changes) }
	query := func(sql string) string {
		return `where: null, parameters: ["d = {yesterday}"` + map[bool]string{true: `, "a = {today-2}"`}[strings.Contains(sql, "$a")] + `], query: "` + sql + `"`
	}
	upTo := func(column, operator, value string) string {
		return fmt.Sprintf("where: [{column: %s, operator: %s, value: %q}]", column, operator, value)
	}
	// put writes rows of an id and a day of October, which they have in three forms.
	put := func(name string, rows ...[2]int) {
		GinkgoHelper()
		content := "id,sold,sold_at,sold_key\n"
		for _, row := range rows {
			content += fmt.Sprintf("%d,2026-10-%02[2]d,2026-10-%02[2]dT10:00:00,202610%02[2]d\n", row[0], row[1])
		}
		Expect(os.WriteFile(filepath.Join(n.Claims, "inbox", name+".csv"), []byte(content), 0o644)).To(Succeed())
	}
	follow := func(day int) {
		GinkgoHelper()
		Expect(n.Refresh(day)).To(Succeed())
		Expect(n.Follow(day)).To(ends(v1alpha1.OutcomeDelivered))
	}
	// night loads the rows of the store MI.
	night := func(day int, rows ...[2]int) {
		GinkgoHelper()
		put(fmt.Sprintf("MI_%02d", day), rows...)
		follow(day)
	}
	ids := func(day int) []string {
		return strings.Fields(string(specs.Must(os.ReadFile(n.Outbox(fmt.Sprintf("%02d.csv", day))))))[1:]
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
		Entry("all up to a day", upTo("_param_day", "AtMost", "{yesterday}"), true, true),
		Entry("all before a day", upTo("_param_day", "LessThan", "{today}"), true, true),
		Entry("all up to a day that is not due", upTo("_param_day", "AtMost", "{today}"), true, true),
	)

	DescribeTable("up to a day are whole once an earlier gap is filled or dismissed", func(column string) {
		with("redeliver: {}, " + upTo(column, "AtMost", "{yesterday}"))
		for day := 1; day <= 3; day++ {
			if day != 2 {
				put(fmt.Sprintf("RM_%02d", day), [2]int{day*10 + 2, day})
			}
			night(day, [2]int{day*10 + 1, day})
		}
		night(4, [2]int{41, 4})
		Expect(n.States()).To(HaveExactElements(book.Complete, book.Incomplete, book.Incomplete, book.Incomplete))
		Expect(n.Copy().Days[2].Reason).To(ContainSubstring("lacks store=RM for 2026-10-02"))
		Expect(n.Run(n.Plan(n.Sales, v1alpha1.TriggerCLI, n.Now, v1alpha1.RunSpec{Task: v1alpha1.TaskDismiss, Days: []string{"2026-10-02"}}))).Error().NotTo(HaveOccurred())
		n.Sync()
		Expect(n.States()[2]).To(Equal(book.Complete))
		put("RM_04", [2]int{42, 4})
		put("MI_02", [2]int{210, 2})
		n.Correct(2)
		n.Correct(4)
		n.Sync()
		Expect(n.Settle()).To(Equal(3))
		Expect(n.States()).To(HaveEach(book.Complete))
		Expect(ids(3)).To(ConsistOf("11", "12", "210", "31", "32"))
	}, Entry("by the day column", "_param_day"), Entry("by another", "sold"))

	DescribeTable("up to today are outdated by a correction, and not by the next night's files", func(rows string) {
		with(rows)
		n.Pass(1, 2, 3)
		Expect(n.States()).To(HaveExactElements(book.Complete, book.Complete, book.Complete))
		n.Put("MI", 3, 39)
		n.Correct(3)
		n.Sync()
		Expect(n.States()).To(HaveExactElements(book.Complete, book.Complete, book.StateOutdated))
	},
		Entry("from the start", upTo("_param_day", "AtMost", "{today}")),
		Entry("from the 1st", `where: [{column: _param_day, operator: AtLeast, value: "{start_of_month}"}, {column: _param_day, operator: AtMost, value: "{today}"}]`),
	)

	DescribeTable("that a query counts back from today are outdated by a late row", func(condition string) {
		with(`where: null, parameters: ["d = {today}"], query: "SELECT id FROM stores WHERE ` + condition + `"`)
		n.Sales.Spec.Variables[0] = "store = MI"
		night(1, [2]int{1, 1})
		night(2, [2]int{2, 2})
		Expect(n.States()).To(HaveExactElements(book.Complete, book.Complete))
		night(3, [2]int{3, 3}, [2]int{4, 2})
		Expect(n.States()).To(HaveExactElements(book.Complete, book.StateOutdated, book.Complete))
	},
		Entry("by days", "sold = $d::DATE - 1"),
		Entry("by an interval", "sold BETWEEN $d::DATE - INTERVAL 1 DAY AND ($d::DATE - INTERVAL 1 DAY)"),
	)

	It("up to a closed day are not delivered again", func() {
		with(`afterRefresh: false, schedule: "0 5 * * *", parameters: ["open = {today-1bd}"], ` + upTo("_param_day", "AtMost", "{yesterday}"))
		n.Sales.Spec.Variables[1] = "day = today-1bd .. today step 1bd"
		n.Pass(1, 2)
		for saturdayOn := 3; saturdayOn <= 4; saturdayOn++ {
			Expect(n.Refresh(saturdayOn)).To(Succeed())
			Expect(n.Follow(saturdayOn)).To(ends(v1alpha1.OutcomeSkipped))
		}
		n.Pass(5)
		Expect(n.States()).To(HaveExactElements(book.Complete, book.Complete, book.StateSkipped, book.StateSkipped, book.Complete))
	})

	DescribeTableSubtree("under a key of rows", func(rows string) {
		BeforeEach(func() {
			with("redeliver: {}, " + rows)
			n.Sales.Spec.Keys, n.Sales.Spec.Variables[0] = []string{"id"}, "store = MI"
			night(1, [2]int{1, 1}, [2]int{2, 1}, [2]int{9, 1})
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

		It("are both put right when a later file moves a row between them, and no other is", func() {
			night(2, [2]int{3, 2})
			night(3, [2]int{4, 3}, [2]int{5, 3})
			night(4, [2]int{2, 2}, [2]int{5, 4})
			night(5, [2]int{6, 5})
			Expect(n.States()).To(HaveExactElements(book.StateOutdated, book.StateOutdated, book.Complete, book.Complete, book.Complete))
			Expect(n.Settle()).To(Equal(2))
			Expect(ids(1)).To(ConsistOf("1", "9"))
			Expect(ids(2)).To(ConsistOf("2", "3"))
			Expect(n.States()).To(HaveEach(book.Complete))
		})
	},
		Entry("by a date", upTo("sold", "Equals", "{yesterday}")),
		Entry("by a date as a number", upTo("sold_key", "Equals", "{yesterday:yyyyMMdd}")),
		Entry("by the day of a time", query("SELECT id FROM stores WHERE sold_at::DATE = $d")),
		Entry("by an end that is worked out", query("SELECT id FROM stores WHERE sold_at >= $d AND sold_at < $d::DATE + 1")),
		Entry("beside another table's date", query("SELECT id FROM stores, (SELECT DATE '2026-01-01' AS opened) WHERE sold = $d AND opened <= $d")),
	)

	DescribeTable("with no sure bound are outdated by a row that goes back, and not by one that moves on", func(rows string) {
		with(rows)
		n.Sales.Spec.Keys, n.Sales.Spec.Variables[0] = []string{"id"}, "store = MI"
		night(1, [2]int{1, 1}, [2]int{2, 1}, [2]int{9, 1})
		night(2, [2]int{2, 2})
		Expect(n.States()).To(HaveExactElements(book.Complete, book.Complete))
		night(3, [2]int{1, 2}, [2]int{3, 3})
		Expect(n.States()).To(HaveExactElements(book.StateOutdated, book.StateOutdated, book.Complete))
	},
		Entry("by a function of a time", query("SELECT id FROM stores WHERE date_trunc('day', sold_at) = $d")),
		Entry("by one of two conditions", query("SELECT id FROM stores WHERE sold = $d OR id = 99")),
	)

	DescribeTable("are put right when a corrected file takes a row away", func(pattern, key string, to int) {
		with("redeliver: {}, " + upTo("sold", "Equals", "{yesterday}"))
		n.Sales.Spec.Keys, n.Sales.Spec.Variables, n.Sales.Spec.Files.Pattern = []string{key}, nil, pattern
		put("all", [2]int{1, 1}, [2]int{2, 1})
		follow(1)
		put("all", [2]int{1, 1}, [2]int{2, 1}, [2]int{3, 2})
		follow(2)
		put("all", [2]int{1, 1}, [2]int{2, to}, [2]int{3, 2}, [2]int{4, 3})
		follow(3)
		Expect(n.Settle()).To(Equal(4 - to))
		Expect(ids(1)).To(ConsistOf("1"))
		Expect(ids(to)).To(ContainElement("2"))
		Expect(n.States()).To(HaveEach(book.Complete))
	},
		Entry("under one name, by id", "all.csv", "id", 2),
		Entry("under one name, by file", "all.csv", "_file", 2),
		Entry("under a wildcard, by id", "*.csv", "id", 2),
		Entry("to a day that is only now due", "*.csv", "id", 3),
	)

	It("of the day column are put right when another day's corrected file takes a row, but not for rows that moved on", func() {
		with("redeliver: {}")
		n.Sales.Spec.Keys, n.Sales.Spec.Variables[0] = []string{"id"}, "store = MI"
		night(1, [2]int{1, 1}, [2]int{2, 1})
		night(2, [2]int{3, 2}, [2]int{4, 2})
		night(3, [2]int{4, 3})
		Expect(n.Entries(book.Verified)).To(BeEmpty(), "an ordinary night compares nothing")
		put("MI_03", [2]int{4, 3}, [2]int{2, 3})
		Expect(n.Refresh(3)).To(Succeed())
		n.Sync()
		Expect(n.States()).To(HaveExactElements(book.StateOutdated, book.Complete, book.StateOutdated))
		Expect(n.Settle()).To(Equal(2))
		Expect(ids(1)).To(ConsistOf("1"))
		Expect(ids(3)).To(ConsistOf("2", "4"))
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
