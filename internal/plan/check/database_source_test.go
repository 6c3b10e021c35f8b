package check_test

import (
	"strconv"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/plan/check"
	"daybook.dev/daybook/internal/plan/findings"
	"daybook.dev/daybook/test/support/specs"
)

var _ = Describe("A database source", func() {
	verdict := func(query, changes string) findings.Verdict {
		ds := specs.Layered[v1alpha1.Datasource](`metadata: {name: orders, namespace: shop}`,
			specs.Spec("timeZone: Europe/Rome, database: {connectionRef: {name: erp}, query: "+strconv.Quote(query)+"}"), specs.Spec(changes))
		w := specs.World()
		w.Connections["erp"] = specs.Connection(`database: {driver: PostgreSQL, host: db.example, name: erp}, secretRef: {name: login}`)
		return check.Feed(ds, nil, w)
	}
	const days = `variables: ["day = today-2 .. today"]`

	DescribeTable("is accepted", func(query, changes string, warnings ...string) {
		Expect(verdict(query, changes)).To(specs.AcceptWith(warnings...))
	},
		Entry(nil, "SELECT * FROM t WHERE at < $Day_End", days),
		Entry(nil, "SELECT '{1,2}', j #> '{a}', $yesterday", ""),
		Entry(nil, "SELECT 1", days+`, where: [{column: d, operator: Equals, value: "{day}"}]`),
		Entry(nil, "SELECT * FROM t WHERE ds = '{yesterday}'", "", "spec.database.query: yesterday is inside quotes"),
		Entry(nil, `SELECT 'it\'s', $today`, "database: {connectionRef: {name: later}}", "spec.database.connectionRef: Connection"),
	)

	DescribeTable("is refused", func(query, changes, field, text string) {
		Expect(verdict(query, changes)).To(specs.RefuseOnly(field, text))
	},
		Entry(nil, "SELECT $dya", days, "spec.database.query", "$dya has no value"),
		Entry(nil, "SELECT '$day'", days, "spec.variables[0]", "write $day in it, outside quotes"),
		Entry(nil, "SELECT 1; SELECT $day", days, "spec.database.query", "a second statement"),
		Entry(nil, "UPDATE t SET a = 1", "", "spec.database.query", "only reads"),
		Entry(nil, "SELECT $last_refresh", "initialLastRefresh: today", "spec.mode", "must state its mode"),
		Entry(nil, "SELECT $last_refresh", "mode: Snapshot", "spec.initialLastRefresh", "needs a value"),
		Entry(nil, "SELECT 1", "worker: {shards: 2}", "spec.worker.shards", "one transaction"),
		Entry(nil, "SELECT 1", "mode: Append, keys: [_file]", "spec.keys[0]", "rows from a database"),
		Entry(nil, "SELECT 1", "database: {connectionRef: {name: lake}}", "spec.database.connectionRef.name", "of type database"),
		Entry(nil, "SELECT 1", "files: {connectionRef: {name: disk}, pattern: a}", "spec", "files and database"),
	)

	It("previews each value", func() {
		Expect(verdict("SELECT $day, $since", days+`, parameters: ["since = {today-7}"]`).Previews).To(ConsistOf(
			findings.Preview{Field: "spec.database.query[$day]", Text: "2 values: 2026-10-15 … 2026-10-16"},
			findings.Preview{Field: "spec.database.query[$since]", Text: "now: 2026-10-10"}))
	})
})
