package cli_test

import (
	"fmt"
	"os"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"daybook.dev/daybook/internal/calendar/business"
)

// In October 2026 the 3rd and the 10th are Saturdays.
var _ = Describe("Business days, from files:", func() {
	const (
		daily     = `schedule: "0 7 * * *", calendarRef: {name: bank}, `
		narrowed  = daily + `runOn: BusinessDays, `
		byFile    = `mode: Append, keys: [_file], `
		previous  = `files: {connectionRef: {name: inbox}, pattern: "{today-1bd:dd}.csv"}`
		ofRange   = `files: {connectionRef: {name: inbox}, pattern: "{day:dd}.csv", missing: Fail}`
		toOutbox  = `file: {connectionRef: {name: outbox}, name: "{today:dd}.csv"}`
		follows   = `from: [{name: s}], afterRefresh: true, ` + toOutbox
		ofLastDay = `from: [{name: s}], where: [{column: _param_day, operator: Equals, value: "{today-1bd}"}], ` + toOutbox
	)
	apply := func(kind, name, spec string) {
		write("m/"+kind+"-"+name+".yaml", fmt.Sprintf("{apiVersion: daybook.dev/v1alpha1, kind: %s, metadata: {name: %s}, spec: {%s}}", kind, name, spec))
	}
	call := func(line string) outcome { return daybook("", append(strings.Fields(line), "-f", "m")...) }
	morning := func(day int) outcome { return call(fmt.Sprintf("run --at 2026-10-%02dT07:00:00Z", day)) }
	send := func(names ...string) {
		for _, name := range names {
			write("inbox/"+name+".csv", "id\nrow"+name+"\n")
			// A file that was written just now is read again by the next Run.
			Expect(os.Chtimes("inbox/"+name+".csv", time.Time{}, time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC))).To(Succeed())
		}
	}
	states := func(args string) (all []string) {
		GinkgoHelper()
		for _, d := range decode[[]day](call("days -o json " + args).succeeds()) {
			all = append(all, d.Day[8:]+" "+d.State)
		}
		return all
	}
	pass := func(days ...int) {
		GinkgoHelper()
		for _, day := range days {
			morning(day).succeeds()
			Expect(states("--trouble")).To(BeEmpty(), "on day %d", day)
		}
	}
	delivered := func() (names []string) {
		for _, entry := range must(os.ReadDir("outbox")) {
			names = append(names, strings.TrimSuffix(entry.Name(), ".csv"))
		}
		return names
	}
	BeforeEach(func() {
		GinkgoT().Chdir(GinkgoT().TempDir())
		for _, name := range []string{"m", "inbox", "outbox"} {
			Expect(os.Mkdir(name, 0o755)).To(Succeed())
		}
		apply("Connection", "inbox", "volume: {claimName: inbox}")
		apply("Connection", "outbox", "volume: {claimName: outbox}")
		apply("Calendar", "bank", "closed: [2026-10-05]")
	})

	It("closed days are no gap for a narrowed feed or its Output, and a missed business day is", func() {
		apply("Datasource", "s", narrowed+byFile+previous)
		apply("Output", "o", follows)
		send("01", "02", "06", "07")
		pass(2, 3, 6, 8)
		Expect(delivered()).To(Equal([]string{"02", "06", "07", "08"}))
		Expect(strings.Fields(read("outbox/07.csv"))).To(ConsistOf("id", "row01", "row02", "row06"))
		Expect(states("datasource/s")).To(ContainElement("06 Complete"))
	})

	DescribeTable("with bd alone, Friday's file is due on the next business day", func(source string) {
		apply("Datasource", "s", daily+source)
		apply("Output", "o", follows)
		send("30", "01")
		pass(2, 3, 4, 5)
		Expect(delivered()).To(Equal([]string{"02"}))
		morning(6).fails()
		Expect(states("datasource/s --trouble")).To(ContainElement("02 Missing"))
		send("02", "06")
		pass(7)
	},
		Entry("by its name", byFile+previous),
		Entry("in a range", byFile+`variables: ["day = today-2bd .. today step 1bd"], `+ofRange),
		Entry("in a range of all days", byFile+`variables: ["day = today-2bd .. today"], `+ofRange),
		Entry("in a Snapshot", `variables: ["day = today-2bd .. today step 1bd"], `+ofRange),
	)

	DescribeTable("a weekend does not end Friday's trouble", func(source string) {
		apply("Datasource", "s", daily+source)
		send("29", "30")
		pass(1)
		morning(2).fails()
		morning(3)
		Expect(states("--trouble")).To(ContainElement("01 Missing"))
	},
		Entry("by its name", byFile+previous),
		Entry("in a range", byFile+`variables: ["day = today-2bd .. today step 1bd"], `+ofRange),
		Entry("in a Snapshot", previous),
	)

	DescribeTable("a file is still missed", func(source, at, want string) {
		apply("Datasource", "s", byFile+source)
		Expect(call("run --at " + at).fails()).To(ContainSubstring("no file was found"))
		Expect(states("--trouble")).To(ConsistOf(want))
	},
		Entry("on Saturday, if no later Run asks for it", `schedule: "0 7 * * TUE-SAT", `+previous, "2026-10-10T07:00:00Z", "09 Missing"),
		Entry("for a month that ends on a Sunday", daily+`businessDayOfMonth: [1], files: {connectionRef: {name: inbox}, pattern: "{yesterday}.csv"}`,
			"2026-06-01T07:00:00Z", "31 Missing"),
		Entry("for a month that begins on one", narrowed+`files: {connectionRef: {name: inbox}, pattern: "{start_of_month:MM}.csv"}`,
			"2026-03-03T07:00:00Z", "01 Missing"),
		Entry("on a Sunday, by a feed that only names a Calendar", daily+`files: {connectionRef: {name: inbox}, pattern: "{today}.csv"}`,
			"2026-10-04T07:00:00Z", "04 Missing"),
	)

	It("a day that has partly come on Saturday is Incomplete", func() {
		apply("Datasource", "s", daily+byFile+`variables: ["k = A, B"], files: {connectionRef: {name: inbox}, pattern: "{k}{today-1bd:dd}.csv"}`)
		send("A02")
		morning(3).succeeds()
		Expect(states("")).To(ConsistOf("02 Incomplete"))
	})

	It("a closed day's file is read if it is there, even after a missed Run", func() {
		apply("Datasource", "s", narrowed+byFile+`variables: ["day = today-1bd .. today"], `+ofRange)
		send("01", "02", "03", "06")
		pass(2, 7)
		Expect(states("")).To(Equal([]string{"01 Complete", "02 Complete", "03 Complete", "04 Skipped", "05 Skipped", "06 Complete"}))
	})

	It("closing a day that had no file ends its trouble, and its Output's", func() {
		apply("Datasource", "s", narrowed+byFile+previous)
		apply("Output", "o", follows)
		send("06", "08")
		pass(7)
		morning(8).fails()
		Expect(states("--trouble")).To(HaveLen(2))
		apply("Calendar", "bank", "closed: [2026-10-07]")
		pass(9)
	})

	It("an Output that counts in bd owes nothing for closed days", func() {
		apply("Datasource", "s", narrowed+byFile+`variables: ["day = today-1bd .. today step 1bd"], `+ofRange)
		apply("Output", "o", daily+ofLastDay)
		send("01", "02")
		pass(2, 3, 6)
		Expect(delivered()).To(Equal([]string{"02", "06"}))
		Expect(read("outbox/06.csv")).To(ContainSubstring("row02"))
	})

	It("a source that fails owes no delivery on a day when its Output does not run", func() {
		apply("Datasource", "s", narrowed+byFile+previous)
		apply("Output", "o", daily+`businessDayOfMonth: [2], from: [{name: s}], `+toOutbox)
		send("01")
		pass(2)
		morning(6).fails()
		Expect(states("output/o")).To(ConsistOf("02 Complete"))
	})

	It("an absent Calendar stops a Run", func() {
		apply("Datasource", "s", narrowed+byFile+previous)
		Expect(os.Remove("m/Calendar-bank.yaml")).To(Succeed())
		send("01")
		Expect(morning(2).fails()).To(ContainSubstring(`Calendar "bank" does not exist`))
		Expect(call("preview").succeeds()).NotTo(ContainSubstring(".csv"))
	})

	It("render and preview follow the Calendar", func() {
		apply("Datasource", "s", narrowed+byFile+previous)
		Expect(daybook("", "render", "{today-1bd}", "--at", "2026-10-06", "--calendar", "m/Calendar-bank.yaml").succeeds()).To(Equal("2026-10-02\n"))
		Expect(daybook("", "render", "{today-1bd}", "--at", "2026-10-06").succeeds()).To(Equal("2026-10-05\n"))
		Expect(daybook("", "render", "{d}", "--at", "2026-10-05", "--var", "d = yesterday .. today step 1bd").succeeds()).To(BeEmpty())
		Expect(call("preview --at 2026-10-03 --next 1").succeeds()).To(ContainSubstring("runs Tue 2026-10-06 07:00"))
	})

	It("the CRD takes every set of holidays", func() {
		apply("Calendar", "bank", "holidays: ["+strings.Join(business.Sets(), ", ")+"]")
		call("check").succeeds()
	})
})
