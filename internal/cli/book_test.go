package cli_test

import (
	"crypto/sha256"
	"encoding/csv"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"daybook.dev/daybook/test/support/servers"
)

type day struct {
	Feed, Day, State, Reason string
	Rows, Missing, Revision  int
	Names                    []string
}

type entry struct {
	Day, Kind, Run, At, Name, SHA256 string
	Rows, Bytes, Revision            int
	Incomplete                       bool
}

var _ = Describe("The book, from files,", func() {
	const (
		header    = "receipt,product,quantity,amount\n"
		sixteenth = "outbox/2026/10/daily-sales_20261016.csv"
		redeliver = "  redeliver: {within: 14d}"
	)
	use := func(oldNew ...string) { write("sales.yaml", sales(oldNew...)) }
	answering := func(answer, line string) outcome {
		return daybook(answer, append(strings.Fields(line), "-f", "sales.yaml")...)
	}
	call := func(line string) outcome { return answering("", line) }
	night := func(day int) outcome { return call(fmt.Sprintf("run --at 2026-10-%02dT02:30:00+02:00", day)) }
	states := func(args string) (all []string) {
		GinkgoHelper()
		for _, d := range decode[[]day](call("days -o json " + args).succeeds()) {
			all = append(all, d.Day[8:]+" "+d.State)
		}
		return all
	}
	send := func(branch string, days ...int) {
		for _, day := range days {
			write(fmt.Sprintf("inbox/in/%s/sales_202610%02d.csv", branch, day), fmt.Sprintf("%s00%d,Espresso,1,1.20\n", header, day))
		}
	}
	sent := func() (all []string) {
		GinkgoHelper()
		for _, e := range decode[[]entry](call("history output/daily-sales -o json").succeeds()) {
			all = append(all, fmt.Sprintf("%s r%d: %d rows", e.Day[8:], e.Revision, e.Rows))
		}
		return all
	}
	BeforeEach(func() {
		GinkgoT().Chdir(GinkgoT().TempDir())
		Expect(os.CopyFS(".", os.DirFS(inRepository("examples/local")))).To(Succeed())
	})

	It("is empty before the first Run, and reading it creates nothing", func() {
		Expect(call("days -o json").succeeds()).To(MatchJSON("[]"))
		Expect(call("history daily-sales -o json").succeeds()).To(MatchJSON("[]"))
		Expect(call("repair").succeeds()).To(Equal("Nothing is owed.\n"))
		Expect(filepath.Glob("*")).To(ConsistOf("inbox", "late", "sales.yaml"))
	})

	It("shows a late file's day, and puts the delivery right when the file comes", func() {
		night(17).succeeds()
		Expect(decode[[]day](call("days --trouble -o json").succeeds())).To(ConsistOf(
			And(HaveField("Feed", "datasource/sales"), HaveField("Day", "2026-10-16"), HaveField("State", "Incomplete"),
				HaveField("Rows", 2), HaveField("Missing", 1), HaveField("Names", ConsistOf("branch=RM"))),
			And(HaveField("Feed", "output/daily-sales"), HaveField("Day", "2026-10-16"), HaveField("State", "Incomplete"))))
		Expect(call("days --trouble").succeeds()).To(HaveSuffix("kubectl daybook repair datasource/sales output/daily-sales -f sales.yaml\n"))
		Expect(states("sales --from 2026-10-13 --to 2026-10-16")).To(Equal([]string{"13 Unknown", "14 Complete", "15 Complete"}))

		Expect(os.CopyFS("inbox/in", os.DirFS("late"))).To(Succeed())
		Expect(night(18).succeeds()).To(HaveSuffix("output/daily-sales 2026-10-17 02:30: wrote 4 rows to 2026/10/daily-sales_20261016.csv\n"))
		Expect(read(sixteenth)).To(ContainSubstring("Supplì"))
		Expect(states("--trouble")).To(BeEmpty())
		night(18).succeeds()
		Expect(sent()).To(Equal([]string{"16 r1: 2 rows", "17 r1: 4 rows", "16 r2: 4 rows"}))
	})

	// The fixture is never written again. A release with no journal made it, on the night of the 17th.
	It("starts from a table of stored format 1, and sends nothing for the past", func() {
		Expect(os.CopyFS("daybook-tables", os.DirFS(inRepository("internal/cli/testdata/format1")))).To(Succeed())
		Expect(states("")).To(Equal([]string{"14 Complete", "15 Complete", "16 Unknown"}))
		Expect(call("repair --yes").succeeds()).To(Equal("Nothing is owed.\n"))
		Expect(os.CopyFS("inbox/in", os.DirFS("late"))).To(Succeed())
		Expect(night(18).succeeds()).To(ContainSubstring("the table has 16 rows"))
		Expect(states("sales")).To(Equal([]string{"14 Complete", "15 Complete", "16 Complete", "17 Complete"}))
		Expect(sent()).To(Equal([]string{"17 r1: 4 rows"}))
	})

	DescribeTable("makes the delivery of a night on which the source failed, the first night too", func(oldNew ...string) {
		use(oldNew...)
		good := read("inbox/in/MI/sales_20261016.csv")
		write("inbox/in/MI/sales_20261016.csv", good+"1,2,3,4,5\n")
		Expect(night(17).fails()).To(ContainSubstring("output/daily-sales was not run"))
		Expect(states("daily-sales")).To(Equal([]string{"16 Missing"}))
		write("inbox/in/MI/sales_20261016.csv", good)
		send("RM", 16)
		night(18).succeeds()
		Expect(sent()).To(Equal([]string{"17 r1: 4 rows", "16 r1: 3 rows"}))
	},
		Entry("after its refresh"),
		Entry("on a schedule", "afterRefresh: true", `schedule: "30 2 * * *"`),
	)

	It("makes up for nights with no Run, but not for those of a suspension", func() {
		use("afterRefresh: true", `schedule: "30 2 * * *"`)
		send("MI", 8, 9, 10, 11, 12, 13)
		send("RM", 8, 9, 10, 11, 12, 13, 16)
		night(11).succeeds()
		night(16).succeeds()
		Expect(states("--trouble")).To(BeEmpty())
		Expect(sent()).To(Equal([]string{"10 r1: 2 rows", "15 r1: 4 rows", "11 r1: 2 rows", "12 r1: 2 rows", "13 r1: 2 rows", "14 r1: 4 rows"}))

		use("afterRefresh: true", "schedule: \"30 2 * * *\"\n  suspend: true")
		Expect(night(17).err).To(ContainSubstring("it is suspended"))
		use("afterRefresh: true", `schedule: "30 2 * * *"`)
		night(18).succeeds()
		Expect(states("daily-sales --from 2026-10-16")).To(Equal([]string{"16 Skipped", "17 Complete"}))
	})

	DescribeTable("delivers each night once, though the command runs off the schedule", func(clock string) {
		use("afterRefresh: true", `schedule: "30 2 * * *"`)
		for day := 16; day <= 18; day++ {
			call(fmt.Sprint("run --at 2026-10-", day, clock)).succeeds()
		}
		Expect(sent()).To(Equal([]string{"15 r1: 4 rows", "16 r1: 2 rows", "17 r1: 4 rows"}))
	},
		Entry("a little after it", "T02:30:07+02:00"),
		Entry("for a bare date", ""),
	)

	It("records a Run that never reached a worker", func() {
		night(17).succeeds()
		Expect(os.Rename("inbox", "away")).To(Succeed())
		night(18).fails()
		Expect(decode[[]day](call("days --from 2026-10-17 -o json").succeeds())).To(ConsistOf(
			And(HaveField("State", "Failed"), HaveField("Reason", ContainSubstring("there is no folder"))), HaveField("State", "Missing")))
	})

	It("tells a receiver once when trouble starts, and once when it ends", func() {
		heard := make(chan string, 10)
		server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			heard <- string(body)
		}))
		DeferCleanup(server.Close)
		write("sales.yaml", sales("  mode:", "  notify: [{webhook: {connectionRef: {name: chat}}}]\n  mode:")+
			fmt.Sprintf("---\napiVersion: daybook.dev/v1alpha1\nkind: Connection\nmetadata: {name: chat}\nspec: {http: {baseURL: %q}}\n", server.URL))
		night(17).succeeds()
		night(18).succeeds()
		Expect(heard).To(Receive(ContainSubstring("2026-10-16")))
		Expect(heard).To(BeEmpty())
		send("RM", 16)
		call("repair --yes").succeeds()
		Expect(heard).To(Receive(ContainSubstring("2026-10-16")))
		Expect(heard).To(BeEmpty())
	})

	Context("with a delivery that lacks a file,", func() {
		BeforeEach(func() {
			use(redeliver, "", "  mode:", "  lateFor: 1d\n  mode:")
			night(17).succeeds()
			night(18).succeeds()
		})

		It("repair loads the file however late it is, and sends again only if told to", func() {
			send("RM", 16)
			Expect(call("repair --dry-run").succeeds()).To(HavePrefix("datasource/sales: would look again for what is owed of 1 day\n  2026-10-16 Incomplete: lacks branch=RM"))
			Expect(states("--trouble")).To(Equal([]string{"16 Incomplete", "16 Incomplete"}))
			Expect(call("repair sales --day 2026-10-15").succeeds()).To(Equal("Nothing is owed.\n"))

			unanswered := call("repair sales")
			Expect(unanswered.fails()).To(ContainSubstring("add --yes"))
			Expect(unanswered.out).To(And(ContainSubstring("read 1 row from 1 file"), ContainSubstring("will repeat 1 delivery")))
			Expect(answering("n\n", "repair").succeeds()).To(MatchRegexp(`Still in trouble:\n.*\noutput/daily-sales +2026-10-16 +Outdated`))
			Expect(sent()).To(HaveLen(2))
			answering("y\n", "repair daily-sales --day 2026-10-16").succeeds()
			Expect(sent()).To(Equal([]string{"16 r1: 2 rows", "17 r1: 4 rows", "16 r2: 3 rows"}))
			Expect(call("repair --yes").succeeds()).To(Equal("Nothing is owed.\n"))
		})

		It("repair --dismiss ends the trouble of a day", func() {
			Expect(call("repair --day 2026-10-16 --dismiss --dry-run").succeeds()).To(ContainSubstring("would dismiss 1 day"))
			Expect(states("--trouble")).To(HaveLen(2))
			Expect(call("repair sales --day 2026-10-16 --dismiss").succeeds()).To(HaveSuffix("datasource/sales: dismissed 2026-10-16\n"))
			Expect(states("sales --from 2026-10-16 --to 2026-10-17")).To(Equal([]string{"16 Skipped"}))
			night(18).succeeds()
			Expect(states("--trouble")).To(BeEmpty())
			Expect(sent()).To(HaveLen(2))
		})

		It("rollback undoes a refresh, whose day is owed until its file is corrected", func() {
			const back = "rollback sales --to 2026-10-17T02:30:00+02:00"
			call(back + " --dry-run").succeeds()
			Expect(call("show sales").succeeds()).To(ContainSubstring("Panino"))
			Expect(call(back).succeeds()).To(MatchRegexp(`(?s)Now in trouble:.*datasource/sales +2026-10-17 .*output/daily-sales +2026-10-17 +Outdated`))
			Expect(call("show sales").succeeds()).To(And(ContainSubstring("Cappuccino"), Not(ContainSubstring("Panino"))))
			send("MI", 17)
			send("RM", 16)
			call("repair --yes --day 2026-10-16").succeeds()
			Expect(answering("n\n", "repair").succeeds()).To(MatchRegexp(`Still in trouble:\n.*\ndatasource/sales +2026-10-17 +Incomplete +1 +lacks branch=RM`))
			call("repair --yes --force").succeeds()
			Expect(states("--trouble")).To(BeEmpty())
			Expect(sent()[2:]).To(Equal([]string{"16 r2: 3 rows", "17 r2: 3 rows"}))
		})
	})

	Context("with a month to date whose source lacks two files,", func() {
		BeforeEach(func() {
			use(redeliver, "", "operator: Equals", "operator: AtMost")
			Expect(os.Remove("inbox/in/RM/sales_20261015.csv")).To(Succeed())
			night(17).succeeds()
			night(18).succeeds()
			send("RM", 15, 16)
		})

		It("repair of one delivery loads both", func() {
			call("repair daily-sales --day 2026-10-17 --yes").succeeds()
			Expect(states("sales --trouble")).To(BeEmpty())
			Expect(sent()[2:]).To(Equal([]string{"17 r2: 14 rows"}))
		})

		It("repair of one file's day sends each delivery that it changes", func() {
			call("repair sales --day 2026-10-16 --yes").succeeds()
			Expect(sent()[2:]).To(Equal([]string{"16 r2: 9 rows", "17 r2: 13 rows"}))
		})

		It("repair --only loads and sends no other day, and says what it leaves", func() {
			Expect(call("repair daily-sales --only").fails()).To(ContainSubstring("--only needs --day"))
			Expect(call("repair daily-sales --day 2026-10-17 --only --yes").succeeds()).To(MatchRegexp(
				`(?s)^datasource/sales: leaves 2 other days in trouble, as --only asks\n  2026-10-15, 2026-10-16\n.*Still in trouble:.*2026-10-17 +Incomplete`))
			Expect(states("sales --trouble")).To(Equal([]string{"15 Incomplete", "16 Incomplete"}))

			call("repair sales --day 2026-10-16 --only --yes").succeeds()
			Expect(states("--trouble")).To(Equal([]string{"15 Incomplete", "16 Incomplete", "17 Outdated"}))
			Expect(sent()[2:]).To(Equal([]string{"16 r2: 9 rows"}))

			call("repair daily-sales --day 2026-10-17 --only --yes").succeeds()
			Expect(states("--trouble")).To(Equal([]string{"15 Incomplete", "16 Incomplete", "17 Incomplete"}))
			Expect(sent()[3:]).To(Equal([]string{"17 r2: 13 rows"}))
		})
	})

	It("repair makes one failed hour's delivery, and no other", func() {
		use("afterRefresh: true", "schedule: \"@hourly\"\n  lateFor: 0s", "{yesterday:yyyyMMdd}", "{now:HH}",
			"  where:\n", "  where:\n    - {column: quantity, operator: AtMost, value: \"{now:HH}\"}\n")
		send("RM", 16)
		hour := func(h int) outcome { return call(fmt.Sprintf("run --at 2026-10-18T%02d:00:00+02:00", h)) }
		hour(1).succeeds()
		Expect(os.Mkdir("outbox/2026/10/daily-sales_02.csv", 0o755)).To(Succeed())
		hour(2).fails()
		Expect(os.Remove("outbox/2026/10/daily-sales_02.csv")).To(Succeed())
		hour(3).succeeds()
		Expect(call("days daily-sales").succeeds()).To(MatchRegexp(`Failed .*at 02:00: `))
		Expect(call("repair daily-sales").succeeds()).To(HavePrefix("output/daily-sales: will make 1 delivery\n  2026-10-18, as the Run at 2026-10-18 02:00: "))
		Expect(sent()).To(Equal([]string{"18 r1: 2 rows", "18 r1: 4 rows", "18 r1: 3 rows"}))
		Expect("outbox/2026/10/daily-sales_02.csv").To(BeARegularFile())
	})

	It("repair repeats an Insert only for a day that is named", func() {
		warehouse := must(servers.StartPostgres(servers.DatabaseOptions{}))
		DeferCleanup(warehouse.Stop)
		name := must(warehouse.NewDatabase())
		feeds, _, _ := strings.Cut(sales(), "  file:\n")
		write("sales.yaml", feeds+"  select: [receipt]\n  database: {connectionRef: {name: warehouse}, table: sold, mode: Insert}\n"+
			connection("warehouse", warehouse.Connection(name, ""), fmt.Sprintf("username: %q, password: %q", warehouse.Username, warehouse.Password)))
		receipts := func() []string { return strings.Fields(must(warehouse.SQL(name, "SELECT receipt FROM sold"))) }
		night(17).succeeds()
		send("RM", 16)
		Expect(call("repair --yes").succeeds()).To(ContainSubstring("leaves 1 delivery"))
		Expect(receipts()).To(ConsistOf("00103", "00104"))
		must(warehouse.SQL(name, "DELETE FROM sold"))
		Expect(call("repair --yes --day 2026-10-16").succeeds()).To(ContainSubstring("remove the old ones first"))
		Expect(receipts()).To(ConsistOf("00103", "00104", "0016"))
	})

	It("history says which file was loaded, and keeps its name text in a spreadsheet", func() {
		use(`folder: "in/{branch}"`, "", "sales_{day", "*{branch}_{day")
		const name, content = "=cmd(1)MI_20261016.csv", header + "1,Tea,1,2.50\n"
		write("inbox/"+name, content)
		call("run sales --at 2026-10-17").succeeds()
		Expect(decode[[]entry](call("history sales -o json").succeeds())).To(ConsistOf(And(
			HaveField("Day", "2026-10-16"), HaveField("Run", HavePrefix("sales-")), HaveField("At", "2026-10-17T00:00:00+02:00"), HaveField("Name", name),
			HaveField("Rows", 1), HaveField("Bytes", len(content)), HaveField("SHA256", fmt.Sprintf("%x", sha256.Sum256([]byte(content)))))))
		Expect(csv.NewReader(strings.NewReader(call("history sales -o csv").succeeds())).ReadAll()).To(ConsistOf(ContainElement("name"), ContainElement("'"+name)))
		Expect(call("history sales --to 2026-10-16 -o json").succeeds()).To(MatchJSON("[]"))
		Expect(call("history sales --from 2026-10-16 --all").succeeds()).To(And(MatchRegexp(`Loaded +=cmd`), MatchRegexp(`NoFile .*branch=RM`)))
	})
})
