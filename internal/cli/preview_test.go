package cli_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"daybook.dev/daybook/test/support/gnupg"
	"daybook.dev/daybook/test/support/rig"
	"daybook.dev/daybook/test/support/specs"
)

var _ = Describe("A preview", func() {
	object := func(kind, name, spec string) string {
		return fmt.Sprintf("---\n{apiVersion: daybook.dev/v1alpha1, kind: %s, metadata: {name: %s}, spec: {%s}}\n", kind, name, spec)
	}
	others := object("Connection", "inbox", "volume: {claimName: inbox}") + object("Calendar", "bank", `closed: ["2026-10-22"]`) +
		object("Connection", "mail", "smtp: {host: mail.example, from: a@shop.example, allowedDomains: [shop.example]}")
	reading := func(files, more string) string {
		return object("Datasource", "sales", `files: {connectionRef: {name: inbox}, pattern: "*.csv", `+files+"}, "+more)
	}
	sending := func(spec string) string {
		return reading("", "") + object("Output", "daily", "from: [{name: sales}], "+spec)
	}
	writing := func(file string) string { return sending("file: {connectionRef: {name: inbox}, " + file + "}") }
	mailing := func(email string) string {
		return sending("forEach: store, email: {connectionRef: {name: mail}, subject: s, attachment: a.xlsx, toColumn: boss, " + email + "}")
	}
	querying := func(query string) string {
		return object("Datasource", "sales", "database: {connectionRef: {name: erp}, query: "+query+"}")
	}
	const (
		daily    = `schedule: "0 6 * * *", calendarRef: {name: bank}, `
		trailer  = "csv: {trailer: {startsWith: T, rowCountField: 2, sums: [{field: 3, column: amount}]}}"
		control  = "control: {suffix: .ctl, rowCountField: 1}"
		fixed    = "fixedWidth: {columns: [{name: id, from: 1, to: 2}, {name: amount, from: 3, to: 5, decimals: 1}]}"
		positive = "expect: {rules: [{name: positive, sql: amount > 0}]}"
		byFile   = "mode: Append, keys: [_file], "
		two      = "id,amount\n1,5\n2,7\n"
	)
	hold := func(files rig.Files) {
		Expect(os.RemoveAll("inbox")).To(Succeed())
		Expect(os.Mkdir("inbox", 0o755)).To(Succeed())
		for name, content := range files {
			write("inbox/"+name, content)
		}
	}
	// rehearsed returns all that a dry run prints, once the real one has ended the same way.
	rehearsed := func(feeds string, args ...string) string {
		GinkgoHelper()
		args = append([]string{"run", "-f", "-"}, args...)
		before := rig.FilesBelow(Default, ".")
		dry := daybook(others+feeds, append(args, "--dry-run")...)
		Expect(rig.FilesBelow(Default, ".")).To(Equal(before))
		actual := daybook(others+feeds, args...)
		Expect(dry.code).To(Equal(actual.code), dry.out+dry.err+actual.err)
		_, cause, _ := strings.Cut(actual.err, "error: ")
		_, cause, _ = strings.Cut(cause, ": ")
		Expect(dry.err).To(ContainSubstring(strings.TrimSpace(cause)))
		return dry.out + dry.err
	}
	BeforeEach(func() { GinkgoT().Chdir(GinkgoT().TempDir()) })

	DescribeTable("has a line for", func(want, feeds string) {
		Expect(daybook(others+feeds, "preview", "-f", "-").succeeds()).To(ContainSubstring("  spec." + want))
	},
		func(want, _ string) string { return want },
		Entry(nil, "calendarRef: next holidays: Thu 2026-10-22", reading("", daily+"runOn: BusinessDays")),
		Entry(nil, "runOn: next days: Wed 2026-10-21, Fri 2026-10-23", reading("", daily+"runOn: BusinessDays")),
		Entry(nil, "businessDayOfMonth: next days: Fri 2026-10-30", reading("", daily+"businessDayOfMonth: [-1]")),
		Entry(nil, "files.dueBy: for the Run of Wed 2026-10-21 06:00: Wed 2026-10-21 09:00", reading(`dueBy: "09:00"`, daily)),
		Entry(nil, `files.csv.trailer: the last line starts with "T"`, reading(trailer, "")),
		Entry(nil, "files.control: each file waits for its .ctl", reading(control, "")),
		Entry(nil, "files.fixedWidth: lines of 5 positions", reading(fixed, "")),
		Entry(nil, "expect.minRows: each file needs at least 3 rows", reading("", "expect: {minRows: 3}")),
		Entry(nil, "expect.unique: no two rows of the table may have the same a and b", reading("", "expect: {unique: [a, b]}")),
		Entry(nil, `expect.rules[0]: a row fails "positive" unless amount > 0`, reading("", positive)),
		Entry(nil, "database.query[$yesterday]: now: 2026-10-19", querying("SELECT $yesterday")),
		Entry(nil, "database.query: it has no $name", querying("SELECT 1")),
		Entry(nil, `table.catalog: each commit is published to the catalog of Connection "lake"`, reading("", "table: {catalog: {connectionRef: {name: lake}}}")),
		Entry(nil, "forEach: one delivery for each value of the column store", mailing("")),
		Entry(nil, "email.toColumn: each message goes to the addresses in its rows' boss", mailing("")),
		Entry(nil, "email.bodyTemplate: now: ‹store› on 2026-10-20", mailing(`bodyTemplate: "{store} on {today}"`)),
		Entry(nil, "email.bodyTemplate: always: Hello", mailing("bodyTemplate: Hello")),
		Entry(nil, "email.xlsx.totals: a last row, Total, adds up net", mailing("xlsx: {totals: [net]}")),
		Entry(nil, "file.control.name: always: a.ctl", writing(`name: a.csv, control: {name: a.ctl, content: "{rows}"}`)),
		Entry(nil, "file.control.content: now: ‹rows›", writing(`name: a.csv, control: {name: a.ctl, content: "{rows}"}`)),
		Entry(nil, "file.xlsx.sheet: always: Sales", writing("name: a.xlsx, xlsx: {sheet: Sales}")),
		Entry(nil, "file.xlsx.title: now: To 2026-10-20", writing(`name: a.xlsx, xlsx: {title: "To {today}"}`)),
		Entry(nil, "file.xlsx.columns: shows net as 0.0% in 9 characters", writing(`name: a.xlsx, xlsx: {columns: [{name: net, format: "0.0%", width: 9}]}`)),
		Entry(nil, "file.xlsx.totals: a last row, Total, adds up net, tax", writing("name: a.xlsx, xlsx: {totals: [net, tax]}")),
	)

	DescribeTable("by a dry run ends as the Run does", func(want, feeds string, nights ...rig.Files) {
		for _, files := range nights[:len(nights)-1] {
			hold(files)
			daybook(others+feeds, "run", "-f", "-", "sales").succeeds()
		}
		hold(nights[len(nights)-1])
		Expect(rehearsed(feeds, "sales")).To(ContainSubstring(want))
	},
		func(want, _ string, _ ...rig.Files) string { return "with " + want },
		Entry(nil, "minRows of 1 is met by 2 files: the shortest, b.csv, has 1 row", reading("", "expect: {minRows: 1}"),
			rig.Files{"a.csv": two, "b.csv": "id,amount\n3,1\n"}),
		Entry(nil, "a.csv has 30 rows, and spec.expect.minRows is 31", reading("", "expect: {minRows: 31}"), rig.Files{"a.csv": "id\n" + strings.Repeat("1\n", 30)}),
		Entry(nil, `the rule "positive" is met by 2 rows`, reading("", positive), rig.Files{"a.csv": two}),
		Entry(nil, "a.csv, line 104: amount=-1", reading("", positive), rig.Files{"a.csv": two + strings.Repeat("3,1\n", 100) + "4,-1\n"}),
		Entry(nil, `there is no column "amount"`, reading("", positive), rig.Files{"a.csv": "id\n1\n"}),
		Entry(nil, "left out 1 bad file", reading("ifInvalid: Skip", byFile+positive), rig.Files{"a.csv": two, "b.csv": "id,amount\n3,-1\n"}),
		Entry(nil, "unique on id is met by 3 rows", reading("", byFile+"expect: {unique: [id]}"), rig.Files{"a.csv": two}, rig.Files{"a.csv": two + "3,1\n"}),
		Entry(nil, "id=2, as in the table, from a.csv", reading("", byFile+"expect: {unique: [id]}"), rig.Files{"a.csv": two}, rig.Files{"b.csv": "id,amount\n2,1\n"}),
		Entry(nil, "amount=7, as in the table", reading("", "mode: Append, keys: [id], expect: {unique: [amount]}"),
			rig.Files{"a.csv": two + "3,9\n"}, rig.Files{"b.csv": "id,amount\n1,7\n"}),
		Entry(nil, "trailer is met by 1 file, with the count of 2 rows and the sum of amount", reading(trailer, ""), rig.Files{"a.csv": two + "T,2,12\n"}),
		Entry(nil, "a sum of 13 for amount, but the rows add up to 12", reading(trailer, ""), rig.Files{"a.csv": two + "T,2,13\n"}),
		Entry(nil, "control is met by 1 file, with the count of 2 rows", reading(control, ""), rig.Files{"a.csv": two, "a.ctl": "2\n"}),
		Entry(nil, "a count of 3, but the file has 2 rows", reading(control, ""), rig.Files{"a.csv": two, "a.ctl": "3\n"}),
		Entry(nil, "the columns are id (integer), amount (decimal", reading(fixed, ""), rig.Files{"a.csv": "11105\n12200\n"}),
		Entry(nil, "a.csv, line 2", reading(fixed, ""), rig.Files{"a.csv": "11105\n122x0\n"}),
		Entry(nil, "dry run: a real run would fail", reading("", positive), rig.Files{}),
	)

	It("takes a recursive query that reads its own rows so far", func() {
		feeds := sending(`file: {connectionRef: {name: inbox}, name: out.txt.csv}, query: "WITH RECURSIVE r(n) USING KEY (n) AS ` +
			`(SELECT min(id) FROM sales UNION ALL SELECT r.n + 1 FROM r, recurring.r AS seen WHERE seen.n = r.n AND r.n < 3) FROM r"`)
		daybook(others+feeds, "preview", "-f", "-").succeeds()
		hold(rig.Files{"a.csv": two})
		Expect(daybook(others+feeds, "run", "-f", "-").succeeds()).To(ContainSubstring("wrote 3 rows"))
	})

	It("fails on a damaged table, also when no file has changed", func() {
		feeds := reading("", "expect: {minRows: 1}")
		hold(rig.Files{"a.csv": two})
		Expect(os.Chtimes("inbox/a.csv", time.Unix(1e9, 0), time.Unix(1e9, 0))).To(Succeed())
		daybook(others+feeds, "run", "-f", "-").succeeds()
		Expect(rehearsed(feeds, "sales")).To(ContainSubstring("1 unchanged file"))
		for _, manifest := range specs.Must(filepath.Glob("daybook-tables/default/sales/metadata/*-m0.avro")) {
			Expect(os.Remove(manifest)).To(Succeed())
		}
		for _, isDry := range []string{"true", "false"} {
			Expect(daybook(others+feeds, "run", "-f", "-", "sales", "--dry-run="+isDry).fails()).To(ContainSubstring("-m0.avro"))
		}
	})

	It("covers signatures, both ways", func() {
		home := gnupg.NewHome()
		key := home.NewKey("ed25519", "cv25519", "")
		public := "publicKey: " + strconv.Quote(string(home.Run(nil, "--armor", "--export", key.Fingerprint)))
		verified := reading("verify: {"+public+"}", "")
		signing := writing("name: a.csv.pgp, encrypt: {signWith: {secretRef: {name: own}}, " + public + "}")
		Expect(daybook(others+verified, "preview", "-f", "-").succeeds()).To(ContainSubstring("spec.files.verify: each file needs a signature"))
		Expect(daybook(others+signing, "preview", "-f", "-").succeeds()).To(ContainSubstring(`signWith: signed inside the encryption, with the key in Secret "own"`))
		hold(rig.Files{"a.csv": two})
		Expect(rehearsed(verified, "sales")).To(ContainSubstring("it is not signed"))
	})

	It("finds a number that a workbook's total would leave out", func() {
		feeds := writing("name: a.xlsx, xlsx: {totals: [amount]}")
		hold(rig.Files{"a.csv": two + "3,1234567890123456789\n"})
		daybook(others+feeds, "run", "-f", "-", "sales").succeeds()
		Expect(rehearsed(feeds, "daily")).To(ContainSubstring("its total would be wrong"))
	})
})
