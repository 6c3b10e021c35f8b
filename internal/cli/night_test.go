package cli_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"daybook.dev/daybook/test/support/servers"
)

var _ = Describe("Night after night, from files,", func() {
	const (
		nightly   = `schedule: "30 2 * * *", `
		byFile    = `mode: Append, keys: [_file], `
		twoStores = `variables: ["store = A, B", "day = today-2 .. today"], files: {connectionRef: {name: inbox}, pattern: "{store}{day:dd}.csv"`
		stores    = nightly + byFile + twoStores + "}"
		follows   = `from: [{name: s}], afterRefresh: true, `
		yesterday = `where: [{column: _param_day, operator: Equals, value: "{yesterday}"}], `
		toFile    = `file: {connectionRef: {name: outbox}, name: "{yesterday:dd}.csv"}, redeliver: {}`
		daily     = follows + yesterday + toFile
	)
	apply := func(kind, name, spec string) {
		write("m/"+kind+"-"+name+".yaml", fmt.Sprintf("{apiVersion: daybook.dev/v1alpha1, kind: %s, metadata: {name: %s}, spec: {%s}}", kind, name, spec))
	}
	feeds := func(source, output string) { apply("Datasource", "s", source); apply("Output", "o", output) }
	call := func(line string) outcome { return daybook("", append(strings.Fields(line), "-f", "m")...) }
	night := func(day int) outcome { return call(fmt.Sprintf("run --at 2026-10-%02dT02:30:00Z", day)) }
	// send writes files such as A05.csv, whose one row has that name and its date.
	send := func(names ...string) {
		for _, name := range names {
			write("inbox/"+name+".csv", fmt.Sprintf("id,n,sold\n%s,1,2026-10-%s\n", name, name[1:]))
		}
	}
	sendAll := func(first, last int) {
		for day := first; day <= last; day++ {
			send(fmt.Sprintf("A%02d", day), fmt.Sprintf("B%02d", day))
		}
	}
	// ids returns the first cells of a delivered file.
	ids := func(name string) (cells []string) {
		GinkgoHelper()
		for _, line := range strings.Fields(read("outbox/" + name + ".csv"))[1:] {
			cells = append(cells, strings.Split(line, ",")[0])
		}
		return slices.Sorted(slices.Values(cells))
	}
	states := func(args string) (all []string) {
		GinkgoHelper()
		for _, d := range decode[[]day](call("days -o json " + args).succeeds()) {
			all = append(all, d.Day[8:]+" "+d.State)
		}
		return all
	}
	sent := func() (all []string) {
		GinkgoHelper()
		for _, e := range decode[[]entry](call("history output/o -o json").succeeds()) {
			all = append(all, fmt.Sprintf("%s r%d", e.Day[8:], e.Revision))
		}
		return all
	}
	BeforeEach(func() {
		GinkgoT().Chdir(GinkgoT().TempDir())
		for _, name := range []string{"m", "inbox", "outbox"} {
			Expect(os.Mkdir(name, 0o755)).To(Succeed())
		}
		apply("Connection", "inbox", "volume: {claimName: inbox}")
		apply("Connection", "outbox", "volume: {claimName: outbox}")
	})

	It("a source that was renamed still puts its deliveries right", func() {
		feeds(stores, daily)
		send("A04", "B04", "A05")
		night(6).succeeds()
		Expect(os.Remove("m/Datasource-s.yaml")).To(Succeed())
		apply("Datasource", "takings", stores+", renamedFrom: s")
		apply("Output", "o", strings.Replace(daily, "name: s}", "name: takings}", 1))
		sendAll(5, 6)
		night(7).succeeds()
		Expect(ids("05")).To(Equal([]string{"A05", "B05"}))
		Expect(states("--trouble")).To(BeEmpty())
	})

	It("a feed that is renamed again, or loses renamedFrom, does not start empty", func() {
		feeds(stores, daily)
		sendAll(4, 5)
		night(6).succeeds()
		rename := func(source, sourceSpec, output, outputSpec string) {
			for _, file := range slices.Concat(must(filepath.Glob("m/Datasource-*")), must(filepath.Glob("m/Output-*"))) {
				Expect(os.Remove(file)).To(Succeed())
			}
			apply("Datasource", source, stores+sourceSpec)
			apply("Output", output, strings.Replace(daily, "name: s}", "name: "+source+"}", 1)+outputSpec)
		}
		rename("s2", ", renamedFrom: s", "o2", ", renamedFrom: o")
		sendAll(6, 6)
		night(7).succeeds()

		sendAll(7, 7)
		const atFirstPath = ", renamedFrom: s2, table: {path: default/s}"
		rename("s2", "", "o2", ", renamedFrom: o")
		Expect(night(8).fails()).To(ContainSubstring("spec.table.path: default/s,"))
		rename("s3", ", renamedFrom: s2", "o2", ", renamedFrom: o")
		Expect(night(8).fails()).To(ContainSubstring("spec.table.path: default/s,"))
		rename("s3", atFirstPath, "o3", ", renamedFrom: o2")
		Expect(night(8).fails()).To(ContainSubstring("set spec.renamedFrom to o,"))
		rename("s3", atFirstPath, "o3", ", renamedFrom: o")
		night(8).succeeds()
		Expect(ids("07")).To(Equal([]string{"A07", "B07"}))
		Expect(states("--trouble")).To(BeEmpty())
	})

	DescribeTable("rows that come in a later night's file outdate their day", func(source, lateFile string) {
		feeds(source, follows+`where: [{column: sold, operator: Equals, value: "{yesterday}"}], `+toFile)
		sendAll(4, 5)
		night(6).succeeds()
		sendAll(6, 6)
		write("inbox/"+lateFile, "id,n,sold\nB06,1,2026-10-06\nlate,1,2026-10-05\n")
		night(7).succeeds()
		Expect(ids("05")).To(Equal([]string{"A05", "B05", "late"}))
		sendAll(7, 7)
		night(8).succeeds()
		Expect(sent()).To(Equal([]string{"05 r1", "06 r1", "05 r2", "07 r1"}))
	},
		Entry("of a range", stores, "B06.csv"),
		Entry("of a wildcard", nightly+byFile+`files: {connectionRef: {name: inbox}, pattern: "*.csv"}`, "B06.csv"),
	)

	DescribeTable("ordinary nights outdate nothing, and a late file brings no later day along", func(rows string) {
		feeds(stores, follows+rows+toFile)
		send("A04", "B04", "A05")
		night(6).succeeds()
		sendAll(6, 7)
		night(7).succeeds()
		Expect(sent()).To(HaveLen(2))
		send("B05")
		night(8).succeeds()
		Expect(ids("05")).To(Equal([]string{"A04", "A05", "B04", "B05"}))
	},
		Entry("with a lower bound", `parameters: ["d = {today-2}"], query: "SELECT id FROM s WHERE _param_day >= $d", `),
		Entry("with the date as a label", `parameters: ["d = {today}"], query: "SELECT id, $d::DATE AS as_of FROM s", `),
		Entry("with a bound in the future", `where: [{column: sold, operator: AtMost, value: "{today+7}"}], `),
	)

	Context("a day that a rolling Snapshot lacked", func() {
		const snapshot = nightly + twoStores + "}"
		BeforeEach(func() { send("A04", "B04", "A06", "B06") })

		DescribeTable("is put right from the refresh that has it", func(more string, onTime ...string) {
			feeds(snapshot, daily+more)
			send(onTime...)
			night(6)
			sendAll(5, 5)
			night(7).succeeds()
			Expect(ids("05")).To(Equal([]string{"A05", "B05"}))
			Expect(states("output/o")).To(Equal([]string{"05 Complete", "06 Complete"}))
		}, Entry("in part", "", "A05"), Entry("under Wait", ", ifIncomplete: Wait", "A05"), Entry("wholly", ""))

		It("stays incomplete if none has it", func() {
			feeds(snapshot, daily)
			send("A05", "A07", "B07")
			for day := 6; day <= 8; day++ {
				night(day).succeeds()
			}
			Expect(states("output/o")).To(Equal([]string{"05 Incomplete", "06 Complete", "07 Complete"}))
		})
	})

	It("the days on which a full export failed are delivered from the next", func() {
		feeds(nightly+`files: {connectionRef: {name: inbox}, pattern: all.csv}`, follows+`where: [{column: sold, operator: Equals, value: "{yesterday}"}], `+toFile)
		write("inbox/all.csv", "id,sold\na,2026-10-04\n")
		night(5).succeeds()
		write("inbox/all.csv", "id,sold\nx,y,z\nw,2026-10-04\n")
		night(6).fails()
		night(7).fails()
		write("inbox/all.csv", "id,sold\na,2026-10-04\nb,2026-10-05\nc,2026-10-06\nd,2026-10-07\n")
		night(8).succeeds()
		Expect([][]string{ids("05"), ids("06")}).To(Equal([][]string{{"b"}, {"c"}}))
		Expect(states("--trouble")).To(BeEmpty())
	})

	It("an owed day repeats no other after the filter has moved", func() {
		feeds(stores, daily)
		sendAll(3, 4)
		night(5).succeeds()
		night(6).fails()
		apply("Output", "o", strings.ReplaceAll(daily, "{yesterday", "{today-2"))
		sendAll(5, 6)
		night(7).succeeds()
		Expect(sent()).To(Equal([]string{"04 r1", "05 r1"}))
		Expect(states("--trouble")).To(BeEmpty())
	})

	It("one store's Output does not wait for another store", func() {
		feeds(stores, follows+`ifIncomplete: Wait, where: [{column: _param_day, operator: Equals, value: "{yesterday}"}, {column: _param_store, operator: Equals, value: A}], `+toFile)
		send("A04", "B04", "A05")
		night(6).succeeds()
		Expect(states("output/o")).To(Equal([]string{"05 Complete"}))
	})

	It("a file that each night replaces outdates none", func() {
		feeds(nightly+byFile+`files: {connectionRef: {name: inbox}, pattern: now.csv}`, follows+`where: [{column: sold, operator: Equals, value: "{yesterday}"}], `+toFile)
		for day := 5; day <= 6; day++ {
			write("inbox/now.csv", fmt.Sprintf("id,sold\nA,2026-10-%02d\n", day))
			night(day + 1).succeeds()
		}
		Expect(states("output/o")).To(Equal([]string{"05 Complete", "06 Complete"}))
	})

	DescribeTable("a day that had no rows is delivered when they come", func(source, output string, meanwhile func()) {
		feeds(source, output)
		sendAll(3, 4)
		night(5).succeeds()
		meanwhile()
		Expect(states("output/o")).To(Equal([]string{"04 Complete", "05 Skipped"}))
		sendAll(5, 6)
		night(7).succeeds()
		Expect(ids("05")).To(Equal([]string{"A05", "B05"}))
		Expect(states("output/o")).To(Equal([]string{"04 Complete", "05 Complete", "06 Complete"}))
	},
		Entry("in place of a bare header", stores, daily+", ifEmpty: Skip", func() {
			write("inbox/A05.csv", "id,n,sold\n")
			write("inbox/B05.csv", "id,n,sold\n")
			night(6).succeeds()
		}),
		Entry("under missing: Allow", nightly+byFile+twoStores+", missing: Allow}", daily+", ifEmpty: Skip", func() { night(6).succeeds() }),
		Entry("after a dismissal", stores, daily, func() {
			night(6).fails()
			call("repair datasource/s --day 2026-10-05 --dismiss").succeeds()
			call("repair output/o").succeeds()
		}),
	)

	It("a night on which only a lookup table failed is delivered, with that table as it stood", func() {
		feeds(stores, `from: [{name: s}, {name: t}], afterRefresh: true, parameters: ["d = {yesterday}"],
			query: "SELECT id || label AS id FROM s, t WHERE _param_day = $d", `+toFile)
		apply("Datasource", "t", nightly+`files: {connectionRef: {name: inbox}, pattern: labels.csv}`)
		sendAll(3, 6)
		write("inbox/labels.csv", "label,n\nold,1\n")
		night(5).succeeds()
		write("inbox/labels.csv", "label,n\na,b,c\nd,1\n")
		night(6).fails()
		write("inbox/labels.csv", "label,n\nnew,1\n")
		night(7).succeeds()
		Expect(ids("05")).To(Equal([]string{"A05old", "B05old"}))
		Expect(states("--trouble")).To(BeEmpty())
	})

	It("a new column and a wider type send no day again", func() {
		feeds(stores, follows+`parameters: ["d = {yesterday}"], query: "SELECT * FROM s WHERE _param_day = $d", `+toFile)
		send("A03", "A04", "B04")
		night(5).succeeds()
		write("inbox/A05.csv", "id,n,sold,till\nA05,1.5,2026-10-05,x\n")
		send("B05", "B03")
		night(6).succeeds()
		Expect(sent()).To(Equal([]string{"04 r1", "05 r1"}))
	})

	It("an hour is judged by itself, and not by its day", func() {
		feeds(`schedule: "5 * * * *", variables: ["h = start_of_hour-1h .. start_of_hour step 1h"], `+byFile+`files: {connectionRef: {name: inbox}, pattern: "A{h:HH}.csv"}`,
			follows+`where: [{column: _param_h, operator: Equals, value: "{start_of_hour-1h}"}], ifIncomplete: Wait, ifEmpty: Write,
			file: {connectionRef: {name: outbox}, name: "{start_of_hour-1h:HH}.csv"}`)
		hour := func(h int) outcome { return call(fmt.Sprintf("run --at 2026-10-05T%02d:05:00Z", h)) }
		send("A08", "A10", "A11")
		hour(9).succeeds()
		hour(10).fails()
		hour(11).succeeds()
		Expect(filepath.Glob("outbox/*")).To(Equal([]string{"outbox/08.csv", "outbox/10.csv"}))
		send("A09")
		hour(12).succeeds()
		Expect(ids("09")).To(Equal([]string{"A09"}))
		Expect(states("--trouble")).To(BeEmpty())
	})

	It("a rolling window is incomplete while one of its days is, and is then put right", func() {
		feeds(stores, follows+`where: [{column: _param_day, operator: AtLeast, value: "{today-2}"}], `+toFile)
		send("A04", "B04", "A05", "A06", "B06")
		night(6).succeeds()
		night(7).succeeds()
		Expect(states("output/o")).To(Equal([]string{"04 Incomplete", "05 Incomplete"}))
		sendAll(5, 7)
		night(8).succeeds()
		Expect(ids("05")).To(Equal([]string{"A04", "A05", "B04", "B05"}))
		Expect(ids("06")).To(Equal([]string{"A05", "A06", "B05", "B06"}))
		Expect(states("--trouble")).To(BeEmpty())
	})

	It("repair of an Output's day loads the other days that it holds", func() {
		feeds(stores, follows+`where: [{column: _param_day, operator: AtLeast, value: "{today-2}"}, {column: _param_day, operator: LessThan, value: "{today}"}], `+toFile)
		send("A04", "B04", "A05")
		night(6).succeeds()
		send("B05")
		call("repair output/o --day 2026-10-06 --yes").succeeds()
		Expect(ids("05")).To(Equal([]string{"A04", "A05", "B04", "B05"}))
	})

	It("a day whose removed rows stay at the destination is outdated until it is dismissed", func() {
		feeds(stores, follows+yesterday+`dataset: {connectionRef: {name: outbox}, prefix: "{flow}", format: CSV, partitionBy: [_param_day, id]}`)
		sendAll(4, 6)
		night(6).succeeds()
		write("inbox/A05.csv", "id,n,sold\nother,1,2026-10-05\n")
		night(7).succeeds()
		Expect(call("repair --yes").succeeds()).To(ContainSubstring("the destination keeps rows that are gone"))
		Expect("outbox/o/_param_day=2026-10-05/id=other").To(BeADirectory())
		Expect(call("repair --yes").succeeds()).NotTo(ContainSubstring("will repeat"))
		Expect(states("--trouble")).To(Equal([]string{"05 Outdated"}))
		call("repair output/o --day 2026-10-05 --dismiss").succeeds()
		Expect(states("output/o")).To(Equal([]string{"05 Complete", "06 Complete"}))
	})

	DescribeTable("one repair of a failed Snapshot makes its delivery", func(pattern, name string, failed int, delivered string) {
		feeds(nightly+`files: {connectionRef: {name: inbox}, pattern: "`+pattern+`"}`, follows+toFile)
		send("A00", fmt.Sprintf("A%02d", failed-2))
		night(failed - 1).succeeds()
		write("inbox/"+name+".csv", "id,n,sold\n1,2,3,4\n5,6,7\n")
		night(failed).fails()
		write("inbox/"+name+".csv", "id,n,sold\nright,1,2026-10-01\n")
		call("repair").succeeds()
		Expect(ids(delivered)).To(Equal([]string{"right"}))
		Expect(sent()).To(HaveLen(2))
		Expect(states("--trouble")).To(BeEmpty())
	},
		Entry("with one name", "A00.csv", "A00", 20, "19"),
		Entry("with the name of its own day", "A{yesterday:dd}.csv", "A05", 6, "05"),
	)

	It("an Output does not follow a source that is suspended", func() {
		feeds(stores, daily+", ifEmpty: Write")
		sendAll(4, 6)
		night(6).succeeds()
		apply("Datasource", "s", stores+", suspend: true")
		Expect(night(7).err).To(ContainSubstring("output/o was not run: no source that it follows was refreshed"))
		Expect(sent()).To(Equal([]string{"05 r1"}))
	})

	It("a weekly Output goes on its own day, or the next if that night was left out", func() {
		feeds(stores, `from: [{name: s}], schedule: "30 2 * * MON", `+yesterday+toFile)
		sendAll(3, 12)
		night(5).succeeds()
		Expect(night(6).err).To(ContainSubstring("output/o was not run: its schedule has no time on 2026-10-06"))
		night(13).succeeds()
		Expect(sent()).To(Equal([]string{"04 r1", "11 r1"}))
	})

	Describe("a whole table whose files have the date in their names, and no range,", func() {
		const (
			files     = `variables: ["store = A, B"], files: {connectionRef: {name: inbox}, pattern: "{store}{yesterday:dd}.csv"}`
			named     = nightly + byFile + files
			scheduled = `from: [{name: s}], ` + nightly
			repair    = "repair datasource/s --day 2026-10-05,2026-10-06 --yes"
		)
		upToFifth := []string{"A04", "A05", "B04", "B05"}

		for _, output := range []string{follows, scheduled, follows + `query: "SELECT id FROM s", `} {
			DescribeTable("under "+output, func(onTime []string, catchUp func()) {
				feeds(named, output+toFile)
				sendAll(4, 4)
				night(5).succeeds()
				send(onTime...)
				night(6)
				sendAll(5, 6)
				catchUp()
				Expect(ids("05")).To(Equal(upToFifth))
				Expect(states("output/o")).To(ContainElement("06 Complete"))
			},
				Entry("gets a night's files by a repair", nil, func() { call(repair).succeeds() }),
				Entry("gets one late file by a repair", []string{"A05"}, func() { call(repair).succeeds() }),
				Entry("gets a night's files on the next, and not that one's", nil, func() { night(7).succeeds() }),
			)
		}

		It("gets a night's files by a repair on that very day", func() {
			feeds(named, follows+toFile)
			sendAll(18, 18)
			night(19).succeeds()
			night(20).fails()
			sendAll(19, 19)
			call("repair --yes").succeeds()
			Expect(ids("19")).To(Equal([]string{"A18", "A19", "B18", "B19"}))
		})

		It("is not held for ever by a file that came after later ones", func() {
			feeds(nightly+`mode: Append, keys: [id], `+files, follows+toFile+", ifIncomplete: Wait, lateFor: 30d")
			send("A04", "B04", "A05", "A06", "B06")
			for day := 5; day <= 7; day++ {
				night(day).succeeds()
			}
			send("B05")
			call(repair + " --force").succeeds()
			var deliveries []entry
			Expect(decode[[]entry](call("history output/o -o json").succeeds())).To(ContainElement(HaveField("Day", "2026-10-06"), &deliveries))
			Expect(deliveries).To(ConsistOf(HaveField("Incomplete", true)))
		})

		DescribeTable("sends no older rows in its place, where later files may have replaced some", func(lateFor string) {
			feeds(nightly+`mode: Append, keys: [id], `+files, scheduled+toFile+", lateFor: "+lateFor)
			sendAll(4, 4)
			night(5).succeeds()
			night(6).fails()
			sendAll(6, 6)
			night(7).succeeds()
			sendAll(5, 5)
			call(repair + " --force")
			Expect(states("datasource/s")).To(ContainElement("05 Complete"))
			Expect(states("output/o")).To(Equal([]string{"05 Complete", "06 Skipped", "07 Complete"}))
			Expect("outbox/05.csv").NotTo(BeAnExistingFile())
		},
			Entry("within lateFor", "30d"),
			Entry("after it", "3d"),
		)
	})

	DescribeTable("a night of a month's file that failed does not go without that month", func(failed, next string) {
		feeds(nightly+byFile+`files: {connectionRef: {name: inbox}, pattern: "M{today:MM}.csv"}`, follows+toFile+", lateFor: 30d")
		send("M09")
		call("run --at 2026-09-30T02:30:00Z").succeeds()
		if failed == "02" {
			send("M10")
			night(1).succeeds()
			Expect(os.Remove("inbox/M10.csv")).To(Succeed())
		}
		call("run --at 2026-10-" + failed + "T02:30:00Z").fails()
		write("inbox/M10.csv", "id,n,sold\nM10,2,2026-10-10\n")
		call("run --at 2026-10-" + next + "T02:30:00Z").succeeds()
		Expect(states("output/o")).To(ContainElements(failed+" Skipped", next+" Complete"))
		Expect(ids(failed)).To(Equal([]string{"M09", "M10"}))
	},
		Entry("the month's first", "01", "02"),
		Entry("a later one", "02", "03"),
	)

	DescribeTable("a Snapshot's failed night is not delivered with the night before's rows", func(schedule, state string) {
		feeds(nightly+`files: {connectionRef: {name: inbox}, pattern: "A{yesterday:dd}.csv"}`, `from: [{name: s}], `+schedule+toFile)
		send("A16", "A18")
		night(17).succeeds()
		night(18).fails()
		night(19).succeeds()
		call("repair --yes")
		Expect(states("output/o")).To(ContainElement("18 " + state))
		Expect("outbox/17.csv").NotTo(BeAnExistingFile())
	},
		Entry("where the next delivery takes its place", nightly, "Skipped"),
		Entry("and waits for a person where that is a week off", `schedule: "30 2 * * SUN", `, "Missing"),
	)

	DescribeTable("a day that several calls have failed is made up for once", func(source, output string) {
		feeds(source, output+toFile)
		sendAll(4, 4)
		night(5).succeeds()
		for hour := 1; hour < 4; hour++ {
			call(fmt.Sprintf("run --at 2026-10-06T%02d:30:00Z", hour)).fails()
		}
		sendAll(5, 6)
		night(7).succeeds()
		Expect(sent()).To(HaveLen(3))
		Expect(ids("05")).To(ContainElements("A05", "B05"))
		Expect(states("--trouble")).To(BeEmpty())
	},
		Entry("by days", strings.Replace(stores, "today-2", "yesterday", 1), follows+yesterday),
		Entry("by names", nightly+byFile+`variables: ["store = A, B"], files: {connectionRef: {name: inbox}, pattern: "{store}{yesterday:dd}.csv"}`, follows),
		Entry("on a schedule", strings.Replace(stores, "today-2", "yesterday", 1), `from: [{name: s}], `+nightly+yesterday),
	)

	It("a call that cron repeats sends no second mail", func() {
		server := must(servers.StartMailpit(servers.MailpitOptions{}))
		DeferCleanup(server.Stop)
		apply("Connection", "mail", fmt.Sprintf("smtp: {host: %s, port: %d, tls: None, from: a@shop.example}", server.Host, server.Port))
		feeds(stores, follows+yesterday+`email: {connectionRef: {name: mail}, to: [b@shop.example], subject: "{yesterday}", attachment: a.csv}`)
		sendAll(4, 6)
		call("run --at 2026-10-06T02:30:01Z").succeeds()
		Expect(call("run --at 2026-10-06T02:45:00Z").err).To(ContainSubstring("it has delivered for that scheduled time"))
		night(7).succeeds()
		Expect(server.Messages()).To(ConsistOf(HaveField("Subject", "2026-10-05"), HaveField("Subject", "2026-10-06")))
		Expect(states("output/o")).To(Equal([]string{"05 Complete", "06 Complete"}))
	})
})
