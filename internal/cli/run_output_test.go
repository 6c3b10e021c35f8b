package cli_test

import (
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"daybook.dev/daybook/internal/cli"
)

// priceList is a Snapshot of one file, and an Output of it under each day's date.
const priceList = `
apiVersion: daybook.dev/v1alpha1
kind: Connection
metadata: {name: disk}
spec: {volume: {claimName: disk}}
---
apiVersion: daybook.dev/v1alpha1
kind: Datasource
metadata: {name: prices}
spec:
  schedule: "0 5 * * *"
  files: {connectionRef: {name: disk}, pattern: in.csv}
  mode: Snapshot
---
apiVersion: daybook.dev/v1alpha1
kind: Output
metadata: {name: list}
spec:
  from: [{name: prices}]
  afterRefresh: true
  select: [price]
  file: {connectionRef: {name: disk}, name: "list_{today:dd}.csv"}
`

var _ = Describe("An Output that is run from files", func() {
	var manifests string
	BeforeEach(func() {
		GinkgoT().Chdir(GinkgoT().TempDir())
		Expect(os.Mkdir("disk", 0o755)).To(Succeed())
		manifests = priceList
	})
	edit := func(old, text string) {
		GinkgoHelper()
		Expect(manifests).To(ContainSubstring(old))
		manifests = strings.Replace(manifests, old, text, 1)
	}
	// october completes "15" to a date and "15T05" to a time.
	october := func(when string) string {
		if strings.Contains(when, "T") {
			when += ":00:00Z"
		}
		return "2026-10-" + when
	}
	runAt := func(when string, args ...string) outcome {
		return daybook(manifests, append([]string{"run", "-f", "-", "--at", october(when)}, args...)...)
	}
	send := func(price int) { write("disk/in.csv", fmt.Sprintf("item,price\ntea,%d\n", price)) }
	refresh := func(when string, price int, args ...string) {
		GinkgoHelper()
		send(price)
		runAt(when, append(args, "prices")...).succeeds()
	}
	deliveredAt := func(when string, args ...string) []string {
		GinkgoHelper()
		runAt(when, append(args, "list")...).succeeds()
		return strings.Fields(read("disk/list_" + when[:2] + ".csv"))[1:]
	}

	It("has the memory of worker.resources", func() {
		refresh("15T05", 1)
		edit("  select: [price]", "  query: SELECT len(list(range)) AS price FROM range(4000000)\n  worker: {resources: {limits: {memory: 32Mi}}}")
		Expect(runAt("15T06", "list").fails()).To(ContainSubstring("raise the memory in spec.worker.resources"))
		edit("32Mi", "512Mi")
		Expect(deliveredAt("15T06")).To(Equal([]string{"4000000"}))
	})

	Context("for a past time", func() {
		BeforeEach(func() {
			refresh("14T05", 14)
			refresh("15T05", 15)
			refresh("16T09", 16)
			refresh("17T05", 17)
		})

		It("reads the snapshot of that time, and with force the present", func() {
			Expect(deliveredAt("15T05")).To(ConsistOf("15"))
			Expect(deliveredAt("15T04")).To(ConsistOf("14"))
			Expect(deliveredAt("15T23", "--backfill")).To(ConsistOf("15"))
			Expect(deliveredAt("18T04")).To(ConsistOf("17"))
			Expect(runAt("15T05", "list").succeeds()).To(ContainSubstring("as its refresh for 2026-10-15T05:00:00Z left it"))
			Expect(deliveredAt("15T05", "--force")).To(ConsistOf("17"))
		})

		It("takes a date for that day's own Run", func() {
			Expect(deliveredAt("14")).To(ConsistOf("14"))
			Expect(deliveredAt("15")).To(ConsistOf("15"))
			edit("afterRefresh: true", `schedule: "0 6 * * *"`)
			Expect(deliveredAt("15")).To(ConsistOf("15"))
			edit(`"0 6 * * *"`, `"@daily"`)
			Expect(deliveredAt("15")).To(ConsistOf("14"))
		})

		It("takes the refresh that made up for the one that was due", func() {
			Expect(deliveredAt("16T06")).To(ConsistOf("16"))
		})

		It("takes a backfill for its own day only", func() {
			refresh("15T05", 150, "--force")
			Expect(deliveredAt("15T05")).To(ConsistOf("150"))
			Expect(deliveredAt("17T05")).To(ConsistOf("17"))
		})

		It("is refused before the first refresh", func() {
			Expect(runAt("13T05", "list").fails()).To(And(ContainSubstring("before its first refresh"), ContainSubstring("--force")))
			Expect("disk/list_13.csv").NotTo(BeAnExistingFile())
		})

		It("is refused once the snapshot has expired, and leaves that day's file", func() {
			Expect(deliveredAt("15T05")).To(ConsistOf("15"))
			// The store's clock must agree that they are old.
			long := time.Now().AddDate(0, -1, 0)
			entries, err := os.ReadDir("daybook-tables/default/prices/metadata")
			Expect(err).NotTo(HaveOccurred())
			for _, entry := range entries {
				Expect(os.Chtimes("daybook-tables/default/prices/metadata/"+entry.Name(), long, long)).To(Succeed())
			}
			var out strings.Builder
			Expect(cli.Main(context.Background(), []string{"run", "-f", "-", "prices"}, cli.Env{
				In: strings.NewReader(manifests), Out: &out, Err: &out, Now: func() time.Time { return now.AddDate(0, 0, 20) }, Getenv: os.Getenv,
			})).To(BeZero(), out.String())

			Expect(runAt("15T05", "list").fails()).To(And(ContainSubstring("spec.table.retention"), ContainSubstring("no longer has"), ContainSubstring("--force")))
			Expect(read("disk/list_15.csv")).To(Equal("price\n15\n"))
			Expect(deliveredAt("15T05", "--force")).To(ConsistOf("17"))
		})

		It("is refused where it would put old rows under a name with no date", func() {
			edit("list_{today:dd}.csv", "list.csv")
			runAt("17T05", "list", "--backfill").succeeds()
			Expect(runAt("15T05", "list", "--backfill").fails()).To(ContainSubstring("the destination has no date"))
			Expect(runAt("15T05", "list").fails()).To(ContainSubstring("the destination has no date"))
			Expect(read("disk/list.csv")).To(Equal("price\n17\n"))
		})
	})

	Context("for a past time of an Append table", func() {
		sendDay := func(day, price int) {
			write(fmt.Sprintf("disk/in_%d.csv", day), fmt.Sprintf("item,price\ntea,%d\n", price))
		}
		BeforeEach(func() {
			edit("mode: Snapshot", "mode: Append\n  keys: [_param_day]\n  variables: [day = today .. today+1]")
			edit("pattern: in.csv", `pattern: "in_{day:dd}.csv"`)
			for day := 15; day <= 17; day++ {
				sendDay(day, day)
				runAt(fmt.Sprint(day, "T05"), "prices").succeeds()
			}
		})

		It("has the rows up to then, if it does not choose its days", func() {
			Expect(deliveredAt("16T05")).To(ConsistOf("15", "16"))
			sendDay(14, 14)
			runAt("14T05", "prices").succeeds()
			Expect(deliveredAt("17T05")).To(ConsistOf("14", "15", "16", "17"))
		})

		It("goes under a name with no date only for the latest time, which has the corrections", func() {
			edit("list_{today:dd}.csv", "list.csv")
			Expect(runAt("15T05", "list").fails()).To(ContainSubstring("the destination has no date"))
			sendDay(15, 150)
			runAt("15T05", "prices").succeeds()
			Expect(runAt("15T05", "list").fails()).To(ContainSubstring("the destination has no date"))
			runAt("17T05", "list").succeeds()
			Expect(strings.Fields(read("disk/list.csv"))[1:]).To(ConsistOf("150", "16", "17"))
		})

		DescribeTable("has the day's corrections, if it does", func(choice string) {
			edit("select:", choice+"\n  select:")
			sendDay(15, 150)
			runAt("18T05", "prices", "--backfill", "--var", "day = 2026-10-15 .. 2026-10-16").succeeds()
			Expect(deliveredAt("15T05")).To(ConsistOf("150"))
		},
			Entry("by where", `where: [{column: _param_day, operator: Equals, value: "{today}"}]`),
			Entry("by a query", "parameters: [\"day = {today}\"]\n  query: SELECT * FROM prices WHERE _param_day = $day"),
		)
	})

	Context("after a refresh that is repeated", func() {
		const wrote, upToDate = "output/list: wrote", "output/list: up to date"
		BeforeEach(func() {
			write("disk/in.csv", "item,price\ntea,1\n,2\n")
			Expect(runAt("15T05").succeeds()).To(ContainSubstring(wrote))
			Expect(os.Remove("disk/list_15.csv")).To(Succeed())
		})

		It("sends nothing again for the same rows, though they were read again", func() {
			Expect(runAt("15T05").succeeds()).To(ContainSubstring(upToDate))
			write("disk/in.csv", "item,price\r\n,2\r\ntea,1\r\n")
			Expect(runAt("15T05").succeeds()).To(And(ContainSubstring("read 2 rows"), ContainSubstring(upToDate)))
			Expect("disk/list_15.csv").NotTo(BeAnExistingFile())
		})

		It("sends rows that have changed, if redeliver says so", func() {
			write("disk/in.csv", "item,price\ntea,3\n")
			Expect(runAt("15T05").succeeds()).NotTo(ContainSubstring("wrote 1 row"))
			Expect(daybook(manifests, "days", "-f", "-", "list").succeeds()).To(ContainSubstring("Outdated"))
			edit("  select:", "  redeliver: {}\n  select:")
			for _, rows := range []string{"tea,1\nNULL,4\n", "tea,2\nNULL,1\n", "tea,2\ntea,2\n"} {
				write("disk/in.csv", "item,price\n"+rows)
				runAt("15T05", "prices").succeeds()
				Expect(runAt("15T05").succeeds()).To(ContainSubstring("output/list 2026-10-15 05:00: wrote"))
			}
		})

		It("sends the same rows when it is named, after a failure, and on a new night, but not for an edit", func() {
			Expect(runAt("15T05", "list").succeeds()).To(ContainSubstring(wrote))
			edit(`name: "list_`, `folder: out, name: "list_`)
			Expect(runAt("15T05").succeeds()).To(ContainSubstring(upToDate))
			runAt("16T05").fails()
			Expect(os.Mkdir("disk/out", 0o755)).To(Succeed())
			Expect(runAt("16T05").succeeds()).To(ContainSubstring(wrote))
			Expect(runAt("17T05").succeeds()).To(ContainSubstring(wrote))
		})
	})
})
