package cli_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"daybook.dev/daybook/test/manual"
)

var _ = Describe("From files,", func() {
	var (
		manifests string
		told      chan string
	)
	add := func(kind, name, spec string) {
		manifests += fmt.Sprintf("---\n{apiVersion: daybook.dev/v1alpha1, kind: %s, metadata: {name: %s}, spec: {%s}}\n", kind, name, spec)
	}
	runAt := func(at string) outcome { return daybook(manifests, "run", "-f", "-", "--at", "2026-"+at) }
	trouble := func() []day {
		return decode[[]day](daybook(manifests, "days", "-f", "-", "--trouble", "-o", "json").succeeds())
	}
	send := func(names ...string) {
		for _, name := range names {
			write("partner/"+name+".csv", "n\n1\n")
			// A file that was written just now is read again by the next Run.
			Expect(os.Chtimes("partner/"+name+".csv", time.Time{}, time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC))).To(Succeed())
		}
	}
	BeforeEach(func() {
		GinkgoT().Chdir(GinkgoT().TempDir())
		Expect(os.MkdirAll("partner/in", 0o755)).To(Succeed())
		manifests, told = "", make(chan string, 10)
		chat := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			told <- string(body)
		}))
		DeferCleanup(chat.Close)
		add("Connection", "partner", "volume: {claimName: partner}")
		add("Connection", "chat", fmt.Sprintf("http: {baseURL: %q}", chat.URL))
	})

	Describe("a file with dueBy", func() {
		const toFile = `file: {connectionRef: {name: partner}, name: "out_{today:dd}.csv"}`
		const dated = `mode: Append, keys: [_file], files: {connectionRef: {name: partner}, pattern: "{today:dd}.csv", dueBy: "06:00"}`
		addRecipe := func(name string) {
			recipes := manual.Page("docs/guides/recipes.md").Manifests()
			manifests += "---\n" + recipes[slices.IndexFunc(recipes, func(text string) bool { return strings.Contains(text, "metadata: {name: "+name+"}") })]
		}
		// collect takes the delivered files away, as a partner does.
		collect := func() (names []string) {
			for _, path := range must(filepath.Glob("partner/out_*")) {
				Expect(os.Remove(path)).To(Succeed())
				names = append(names, filepath.Base(path))
			}
			return names
		}

		It("is missed on a business day and on no holiday, as in the bank's recipe", func() {
			addRecipe("statements")
			send("in/statement_20260401")
			for day := 2; day <= 6; day++ { // Good Friday is the 3rd.
				runAt(fmt.Sprintf("04-%02dT07:00:00+02:00", day)).succeeds()
				runAt(fmt.Sprintf("04-%02dT09:00:00+02:00", day)).succeeds()
			}
			runAt("04-07T07:00:00+02:00").succeeds()
			Expect(told).To(BeEmpty())
			Expect(runAt("04-07T09:00:00+02:00").fails()).To(ContainSubstring("statement_20260402.csv"))
			Expect(told).To(Receive(ContainSubstring("trouble on 2026-04-02")))
			send("in/statement_20260402", "in/statement_20260407")
			runAt("04-07T10:00:00+02:00").succeeds()
			Expect(told).To(Receive(ContainSubstring("trouble is over for 2026-04-02")))
			runAt("04-08T07:00:00+02:00").succeeds()
			Expect(told).To(BeEmpty())
			var states []string
			for _, d := range decode[[]day](daybook(manifests, "days", "-f", "-", "-o", "json").succeeds()) {
				states = append(states, d.Day[8:]+" "+d.State)
			}
			Expect(states).To(Equal([]string{"01 Complete", "02 Complete", "03 Skipped", "04 Skipped", "05 Skipped", "06 Skipped", "07 Complete"}))
		})

		It("is delivered once, however often cron calls", func() {
			add("Datasource", "s", `schedule: "0 5 * * *", `+dated)
			add("Output", "o", "from: [{name: s}], afterRefresh: true, "+toFile)
			send("05")
			runAt("10-05T05:00:00Z").succeeds()
			Expect(collect()).To(ConsistOf("out_05.csv"))
			runAt("10-05T06:00:00Z").succeeds()
			runAt("10-06T06:00:00Z").fails()
			runAt("10-06T06:15:00Z").fails()
			Expect(collect()).To(BeEmpty())
			send("06")
			Expect(strings.Count(runAt("10-06T06:30:00Z").succeeds(), "out_06.csv")).To(Equal(1))
			Expect(collect()).To(ConsistOf("out_06.csv"))
			runAt("10-06T06:45:00Z").succeeds()
			Expect(collect()).To(BeEmpty())
			Expect(trouble()).To(BeEmpty())
		})

		It("is loaded by the next day's call, if no other came, though that day's is late too", func() {
			add("Datasource", "s", `schedule: "0 5 * * *", `+dated)
			add("Output", "o", "from: [{name: s}], afterRefresh: true, "+toFile)
			send("05")
			runAt("10-05T05:00:00Z").succeeds()
			runAt("10-06T05:00:00Z").succeeds()
			send("06")
			next := runAt("10-07T05:00:00Z")
			next.succeeds()
			Expect(next.err).To(ContainSubstring("first making its Run for 2026-10-06 05:00"))
			Expect(collect()).To(ConsistOf("out_05.csv", "out_06.csv"))
			Expect(trouble()).To(BeEmpty())
			Expect(runAt("10-08T05:00:00Z").fails()).To(ContainSubstring("07.csv"))
		})

		It("is not due early on Monday, after a weekend with no call", func() {
			add("Datasource", "s", `schedule: "0 5 * * *", `+strings.Replace(dated, "today", "today-1bd", 1))
			send("08")
			runAt("10-09T05:00:00Z").succeeds()
			runAt("10-12T05:00:00Z").succeeds()
			Expect(trouble()).To(BeEmpty())
		})

		It("that comes on Saturday morning makes Friday's delivery, and none for Saturday", func() {
			add("Datasource", "s", `schedule: "30 23 * * MON-FRI", `+dated)
			add("Output", "o", "from: [{name: s}], afterRefresh: true, "+toFile)
			send("08")
			runAt("10-08T23:30:00Z").succeeds()
			runAt("10-09T23:30:00Z").succeeds()
			runAt("10-10T06:00:00Z").fails()
			send("09")
			runAt("10-10T07:00:00Z").succeeds()
			Expect(collect()).To(ConsistOf("out_08.csv", "out_09.csv"))
			Expect(trouble()).To(BeEmpty())
		})

		It("holds up a morning's Output if it is last evening's, and not if it is tonight's", func() {
			add("Datasource", "s", `schedule: "30 23 * * *", `+dated)
			add("Output", "o", `from: [{name: s}], schedule: "0 7 * * *", `+toFile)
			send("05")
			runAt("10-06T07:00:00Z").succeeds()
			Expect(collect()).To(ConsistOf("out_06.csv"))
			runAt("10-07T07:00:00Z").fails()
			Expect(collect()).To(BeEmpty())
			send("06")
			runAt("10-07T08:00:00Z").succeeds()
			Expect(collect()).To(ConsistOf("out_07.csv"))
			Expect(trouble()).To(BeEmpty())
		})

		It("is trouble only from that time until it comes, as in the recipe", func() {
			addRecipe("inventory")
			add("Output", "o", `from: [{name: inventory}], schedule: "0 7 * * *", timeZone: Europe/Rome, `+toFile)
			send("in/inventory_20261004")
			runAt("10-05T07:00:00+02:00").succeeds()

			Expect(runAt("10-06T08:59:00+02:00")).To(Satisfy(func(o outcome) bool { return o.code == 0 && strings.Contains(o.err, "due by 2026-10-06 09:00") }))
			Expect(trouble()).To(BeEmpty())
			Expect(told).To(BeEmpty())
			Expect("partner/out_06.csv").NotTo(BeAnExistingFile())

			runAt("10-06T09:00:00+02:00").fails()
			runAt("10-06T09:15:00+02:00").fails()
			Expect(told).To(Receive(ContainSubstring("trouble on 2026-10-05")))
			send("in/inventory_20261005")
			runAt("10-06T09:30:00+02:00").succeeds()
			Expect(told).To(Receive(ContainSubstring("trouble is over for 2026-10-05")))
			Expect(told).To(BeEmpty())
			Expect(trouble()).To(BeEmpty())
			Expect("partner/out_06.csv").To(BeAnExistingFile())
		})

		It("is looked for after midnight under the date of the evening before", func() {
			add("Datasource", "s", `schedule: "30 23 * * *", mode: Append, keys: [_file], notify: [{webhook: {connectionRef: {name: chat}}}],
				files: {connectionRef: {name: partner}, pattern: "{today:dd}.csv", dueBy: "06:00"}`)
			add("Output", "o", "from: [{name: s}], afterRefresh: true, "+toFile)
			manifests = strings.ReplaceAll(manifests, "\t", " ")
			send("04")
			for _, at := range []string{"04T23:30:05", "05T06:00:00", "05T23:30:05", "06T05:45:00"} {
				runAt("10-" + at + "Z").succeeds()
			}
			Expect(trouble()).To(BeEmpty())
			runAt("10-06T06:00:00Z").fails()
			Expect(told).To(Receive(ContainSubstring("trouble on 2026-10-05")))
			send("05")
			runAt("10-06T07:00:00Z").succeeds()
			Expect(told).To(Receive(ContainSubstring("trouble is over for 2026-10-05")))
			Expect(trouble()).To(BeEmpty())
			Expect("partner/out_05.csv").To(BeAnExistingFile())
			Expect("partner/out_06.csv").NotTo(BeAnExistingFile())
		})
	})

	Describe("a month to date", func() {
		const (
			source = `schedule: "30 2 * * *", variables: ["day = start_of_month .. today"], files: {connectionRef: {name: partner}, pattern: "{day:MMdd}.csv"}`
			toFile = `afterRefresh: true, file: {connectionRef: {name: partner}, name: "out_{today:MMdd}.csv"}`
			picks  = `, where: [{column: _param_day, operator: AtLeast, value: "{start_of_month}"}]`
		)
		BeforeEach(func() {
			for day := 1; day <= 30; day++ {
				send(fmt.Sprintf("09%02d", day))
			}
			send("1001", "shops")
			add("Datasource", "shops", `schedule: "0 2 * * *", files: {connectionRef: {name: partner}, pattern: shops.csv}`)
		})

		DescribeTable("keeps its table on the 1st, and is in no trouble", func(mode, output string, delivers bool) {
			add("Datasource", "s", source+mode)
			add("Output", "o", output)
			runAt("09-30T02:30:00Z").succeeds()
			Expect(runAt("10-01T02:30:00Z").succeeds()).To(ContainSubstring("datasource/s: up to date"))
			Expect(strings.Fields(daybook(manifests, "show", "-f", "-", "s", "-o", "csv", "--limit", "100").succeeds())).To(HaveLen(30))
			_, err := os.Stat("partner/out_1001.csv")
			Expect(err == nil).To(Equal(delivers))
			Expect(trouble()).To(BeEmpty())
			runAt("10-02T02:30:00Z").succeeds()
			Expect(strings.Fields(read("partner/out_1002.csv"))).To(HaveLen(2))
			Expect(trouble()).To(BeEmpty())
		},
			Entry("as a Snapshot", "", "from: [{name: s}], "+toFile, false),
			Entry("as an Append", ", mode: Append, keys: [_file]", "from: [{name: s}], "+toFile+picks, false),
			Entry("beside a source that gives no rows", "", "from: [{name: s}, {name: shops}], query: FROM s SEMI JOIN shops USING (n), "+toFile+picks, false),
			Entry("beside one that does", "", "from: [{name: s}, {name: shops}], query: FROM shops SEMI JOIN s USING (n), "+toFile, true),
		)

		It("may be run for the first time on the 1st", func() {
			manifests = strings.Split(manifests, "---\n{apiVersion: daybook.dev/v1alpha1, kind: Datasource")[0]
			add("Datasource", "s", source)
			add("Output", "o", "from: [{name: s}], "+toFile)
			Expect(runAt("10-01T02:30:00Z").succeeds()).To(ContainSubstring("Datasource s had nothing to read"))
		})
	})
})
