package deliver

import (
	"time"

	"github.com/onsi/ginkgo/v2"
	"github.com/onsi/gomega"

	"daybook.dev/daybook/internal/data/iceberg"
	"daybook.dev/daybook/internal/plan"
	"daybook.dev/daybook/internal/plan/connections"
)

var _ = ginkgo.DescribeTable("A file that holds the beginning of the new one", func(p prefix, want existing) {
	gomega.Expect(p.classify()).To(gomega.Equal(want))
},
	ginkgo.Entry("is half an upload if its format has a trailer", prefix{size: 10}, replaceable),
	ginkgo.Entry("is finished if it ends a line between two upload steps", prefix{size: 10, isText: true, endsLine: true, lacksMarker: true}, different),
	ginkgo.Entry("is half an upload if it stops within a line at an upload step", prefix{size: uploadStep, isText: true}, replaceable),
	ginkgo.Entry("is ambiguous if it only stops within a line", prefix{size: 10, isText: true}, ambiguous),
	ginkgo.Entry("is ambiguous if it only stops at an upload step", prefix{size: uploadStep, isText: true, endsLine: true}, ambiguous),
	ginkgo.Entry("is ambiguous if it is empty", prefix{}, ambiguous),
	ginkgo.Entry("is half an upload if it is empty and lacks its marker", prefix{lacksMarker: true}, replaceable),
)

var _ = ginkgo.Describe("The snapshot as of the 3rd", func() {
	day := func(n int) time.Time { return time.Date(2026, time.October, n, 6, 0, 0, 0, time.UTC) }
	revision := func(name string, at, committed int) iceberg.Revision {
		return iceberg.Revision{Snapshot: name, At: day(at), Committed: day(committed)}
	}
	asOf := plan.AsOf{Day: day(3).Truncate(24 * time.Hour), Until: day(3).Add(time.Hour)}

	ginkgo.DescribeTable("is", func(want string, whole bool, revisions ...iceberg.Revision) {
		chosen, found := revisionAsOf(iceberg.History{Whole: whole, Revisions: revisions}, asOf)
		if gomega.Expect(found).To(gomega.Equal(want != "")); found {
			gomega.Expect(chosen.Snapshot).To(gomega.Equal(want))
		}
	},
		ginkgo.Entry("that day's", "b", true, revision("a", 2, 2), revision("b", 3, 3), revision("c", 4, 4)),
		ginkgo.Entry("a later backfill of that day", "c", true, revision("a", 3, 3), revision("b", 4, 4), revision("c", 3, 5)),
		ginkgo.Entry("not a later backfill of an earlier day", "a", true, revision("a", 3, 3), revision("b", 1, 5)),
		ginkgo.Entry("none before the first refresh", "", true, revision("a", 4, 4)),
		ginkgo.Entry("none if it may have expired", "", false, revision("a", 1, 5), revision("b", 6, 6)),
	)
})

var _ = ginkgo.It("A partition's value stays within its folder's name, and apart from null", func() {
	gomega.Expect(partitionPath(connections.Kind{}, "out", []string{"a b", "c"}, []*string{new("../x=1+"), nil}, "data.csv")).
		To(gomega.Equal("out/a%20b=..%2Fx%3D1%2B/c=__HIVE_DEFAULT_PARTITION__/data.csv"))
	gomega.Expect(partitionPath(connections.Kind{}, "out", []string{"a"}, []*string{new(nullPartition)}, "data.csv")).Error().
		To(gomega.MatchError(gomega.ContainSubstring("readers would take for null")))
})
