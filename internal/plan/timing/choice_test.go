package timing_test

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/data/expr"
	"daybook.dev/daybook/internal/plan/resolve"
	"daybook.dev/daybook/internal/plan/timing"
)

// sure spells what a query surely asks of the table my-s, where $a is 1 and $b is 2.
func sure(query string, where ...expr.Filter) string {
	spec := &v1alpha1.OutputSpec{From: []v1alpha1.OutputSource{{Name: "my-s"}}, Query: strings.ReplaceAll(query, "@", `"my-s"`)}
	resolved := &resolve.Delivery{Where: where, Parameters: []expr.Constant{{Name: "a", Value: "1"}, {Name: "B", Value: "2"}}}
	var all []string
	for _, f := range timing.ChoiceOf(spec, resolved).Sure["my-s"] {
		all = append(all, fmt.Sprint(f.Column, " ", f.Operator, " ", f.Values[0]))
	}
	return strings.Join(all, ", ")
}

var _ = Describe("An Output's choice of rows", func() {
	DescribeTable("is sure of a plain condition, and of no other", func(query, want string) {
		Expect(sure(query)).To(Equal(want))
	},
		Entry(nil, "SELECT * FROM @ WHERE day=$a", "day Equals 1"),
		Entry(nil, `SELECT * FROM @ WHERE "Day" = $a::DATE AND (x = 1 OR y = 'or') ORDER BY x;`, "day Equals 1"),
		Entry(nil, "FROM @ WHERE day BETWEEN CAST($a AS DATE) AND $b;", "day AtLeast 1, day AtMost 2"),
		Entry(nil, "SELECT * FROM @ WHERE day BETWEEN $b - 6 AND $b", "day AtMost 2"),
		Entry(nil, "WITH x AS (SELECT extract(year FROM day) FROM @ WHERE day < $a) SELECT * FROM x", "day LessThan 1"),
		Entry(nil, "SELECT * FROM t JOIN @ AS m ON m.id = t.id WHERE t.day = $a AND m.day > $b", "day GreaterThan 2"),
		Entry(nil, "SELECT * FROM @ WHERE day = $a UNION ALL SELECT * FROM @ WHERE x = $b AND day = $a", "day Equals 1"),
		Entry(nil, "SELECT * FROM @ WHERE day = $a UNION ALL SELECT * FROM @ WHERE day = $b", ""),
		Entry(nil, "SELECT * FROM @ LEFT JOIN t USING (id) WHERE @.day = $a", "day Equals 1"),
		Entry(nil, "SELECT * FROM @ JOIN @ y USING (id) WHERE @.day = $a", ""),
		Entry(nil, "SELECT * FROM @ x, @ y WHERE x.day = $a", ""),
		Entry(nil, "SELECT * FROM @ WHERE day = $a AND id NOT IN (SELECT id FROM @)", ""),
		Entry(nil, "SELECT * FROM @ WHERE day = $a AND x = 1 OR x = 2", ""),
		Entry(nil, "SELECT * FROM @ WHERE NOT day BETWEEN $a AND $b", ""),
		Entry(nil, "SELECT * FROM @ WHERE day = $a - 1", ""),
		Entry(nil, "SELECT count(*) FILTER (WHERE day = $a), count(*) FROM @", ""),
		Entry(nil, "SELECT * FROM @ -- WHERE day = $a", ""),
	)

	DescribeTable("holds where to be true of the table only if the query mixes no rows", func(query, want string) {
		Expect(sure(query, expr.Filter{Column: "day", Operator: v1alpha1.Equals, Values: []string{"1"}})).To(Equal(want))
	},
		Entry(nil, "", "day Equals 1"),
		Entry(nil, "SELECT _param_day AS day, sum(n) FROM @ GROUP BY ALL", "_param_day Equals 1"),
		Entry(nil, "SELECT max(_param_day) AS day, sum(n) FROM @", ""),
		Entry(nil, "SELECT day, sum(n) OVER (ORDER BY day) FROM @", ""),
	)
})

func FuzzChoiceOf(f *testing.F) {
	f.Add(`SELECT (x) FROM @ m WHERE "é" BETWEEN $a AND $b /* ( */`)
	f.Fuzz(func(t *testing.T, query string) {
		if found := sure(query); found != "" && !strings.Contains(query, "$") {
			t.Errorf("%q has no parameter, but gives %s", query, found)
		}
	})
}
