package editor_test

import (
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/cli/ui/editor"
	"daybook.dev/daybook/internal/plan/connections"
)

const written = `# Sales, by branch.
kind: Datasource
apiVersion: daybook.dev/v1alpha1
metadata: {name: sales}
spec:
    schedule: '30 2 * * *'   # After closing.
    variables:
    - branch = MI, RM        # Two for now.
    - day = today-3 .. today # Late files.
    # Each file replaces its own rows.
    mode: Append
    keys: [&key _file]
    files:
        connectionRef: {name: inbox}
        # As the partner names them.
        folder: "in/{branch}" # Theirs.
        pattern: sales_{day}.csv
    where:
      - {column: state, operator: In, values: [open, ""]}
      - {column: *key, operator: IsNotNull}
    worker: {resources: {limits: {memory: 2048Mi}}}
`

var _ = Describe("The form of a written manifest", func() {
	DescribeTable("changes only the bytes of its edits", func(old, replacement string, edits ...string) {
		Expect(written).To(ContainSubstring(old))
		a := review(written, edits...)
		Expect(a.YAML).To(Equal(strings.Replace(written, old, replacement, 1)))
		Expect(a.Refused).To(BeEmpty())
	},
		Entry("a text", "30 2", "45 2", "spec.schedule", "45 2 * * *"),
		Entry("an item", "MI, RM ", "MI, TO ", "spec.variables", "branch = MI, TO\nday = today-3 .. today"),
		Entry("an item beside an empty one", "open", "shut", "spec.where[0].values", "shut\n\"\""),
		Entry("a field that is cleared", "        folder: \"in/{branch}\" # Theirs.\n", "", "spec.files.folder", ""),
		Entry("a field that is cleared and typed again", "in/{", "out/{", "spec.files.folder", "", "spec.mode", "Append", "spec.files.folder", "out/{branch}"),
		Entry("another block and back", "", "", "spec", "api", "spec.api.body", "{", "spec", "files"),
		Entry("a check that is set and cleared", "", "", "spec.expect.minRows", "5", "spec.calendarRef.name", "it", "spec.expect.minRows", "", "spec.calendarRef.name", ""),
		Entry("checks", "2048Mi}}}\n", "2048Mi}}}\n    expect:\n      minRows: 5\n      emptyFiles: false\n      rules:\n        - {name: sum}\n",
			"spec.expect.minRows", "5", "spec.expect.emptyFiles", "false", "spec.expect.rules", "", "spec.expect.rules[0].name", "sum"),
		Entry("a row with a cleared field", "      - {column: state, operator: In, values: [open, \"\"]}\n", "", "spec.where[0].operator", "", "spec.where[0]", ""),
	)

	It("shows an empty item in quotes", func() {
		Expect(review(written).field("spec.where[0].values").Value).To(Equal("open\n\"\""))
	})

	It("leaves to the YAML what an anchor ties together", func() {
		Expect(review(written).field("spec.where[1].column")).To(And(HaveField("ReadOnly", true), HaveField("Value", "_file")))
		a := review(written, "spec.keys", "")
		Expect(a.YAML).To(Equal(written))
		Expect(a.under("spec.keys")).To(ContainSubstring("change it in the YAML"))
		Expect(review(written, "spec.keys", "_file\nid").YAML).To(ContainSubstring("[&key _file, id]"))
	})

	It("keeps a body that is no JSON, and its fault, while other fields change", func() {
		a := review(written, "spec", "api", "spec.api.body", `{"a": 1,}`, "spec.api.path", "sales")
		Expect(a.field("spec.api.body").Value).To(Equal(`{"a": 1,}`))
		Expect(a.under("spec.api.body")).To(HavePrefix("fault this is not JSON"))
		Expect(a.Refused).To(HaveExactElements(HaveField("Path", "spec.api.body")))
	})

	It("shows a body as kubectl reads it, and respells none of what stays", func() {
		text := strings.Replace(written, "    files:\n", "    api:\n        body: {day: 2026-01-01, all: True, deep: [yes, ~], mask: 0x1F, 7: 'no', page: 1}\n", 1)
		body := review(text).field("spec.api.body").Value
		Expect(body).To(MatchJSON(`{"day": "2026-01-01", "all": true, "deep": [true, null], "mask": 31, "7": "no", "page": 1}`))
		Expect(review(text, "spec.api.body", strings.Replace(body, `"page": 1`, `"page": 2`, 1)).YAML).To(Equal(strings.Replace(text, "page: 1", "page: 2", 1)))
	})

	It("shows yes and no as kubectl reads them", func() {
		Expect(review(written + "    expect: {emptyFiles: no}\n").field("spec.expect.emptyFiles").Value).To(Equal("false"))
		Expect(review(strings.Replace(fresh("Output"), "true", "yes", 1)).field("spec.afterRefresh").Value).To(Equal("true"))
	})

	It("keeps a body's order and its numbers", func() {
		const body = "{\n  \"z\": 12345678901234567890.50,\n  \"a\": [\n    \"<no>\",\n    null\n  ]\n}"
		Expect(review(written, "spec", "api", "spec.api.body", body).field("spec.api.body").Value).To(Equal(body))
	})
})

var _ = Describe("The form", func() {
	It("has a file for each value, business days and a database source", func() {
		Expect(review(fresh("Output"), "spec.forEach", "store", "spec.file.name", "{store}_{today}.csv").Feed).To(HaveField("Spec.ForEach", "store"))
		Expect(review(fresh("Datasource"), "spec.businessDayOfMonth", "1\n-1").Feed).To(HaveField("Spec.BusinessDayOfMonth", HaveExactElements(int32(1), int32(-1))))
		a := review(fresh("Datasource"), "spec", "database", "spec.database.connectionRef.name", "erp", "spec.database.query", "SELECT $day", "spec.keys", "id")
		Expect(a.Faults).To(BeZero(), texts(a.Notes))
	})

	It("has every kind of Connection", func() {
		kinds := review(fresh("Connection")).field("spec").Options
		Expect(kinds).To(HaveLen(len(connections.Kinds)))
		for _, kind := range kinds {
			a := review(fresh("Connection"), "spec", kind)
			Expect(a.Sections[1].Fields[1].Path).To(HavePrefix("spec." + kind + "."))
			Expect(a.under(a.Sections[1].Fields[1].Path)).To(HavePrefix("fault "), a.YAML)
		}
		const id = "11111111-2222-3333-4444-555555555555"
		a := review(fresh("Connection"), "spec", "sharePoint", "spec.sharePoint.siteURL", "https://example.sharepoint.com/sites/a",
			"spec.sharePoint.tenantID", id, "spec.sharePoint.clientID", id)
		Expect(a).To(And(HaveField("Faults", 0), HaveField("IsFeed", false), HaveField("DryRunErr", HaveOccurred())))
		Expect(a.field("spec.sharePoint.siteURL").Label).To(Equal("Site URL"))
		Expect(review(a.YAML, "spec.sharePoint.siteURL", "ftp://a").under("spec.sharePoint.siteURL")).To(HavePrefix("fault "))
	})

	It("has a Calendar", func() {
		Expect(review(fresh("Calendar"), "spec.holidays", "IT", "spec.closed", "2026-12-24")).To(And(HaveField("Faults", 0), HaveField("YAML", ContainSubstring("2026-12-24"))))
		Expect(review(fresh("Calendar"), "spec.closed", "2026-13-24").under("spec.closed")).To(HavePrefix("fault "))
	})
})

var _ = Describe("A preview", func() {
	DescribeTable("is not silently for now when its time is unfinished", func(at string) {
		Expect(texts(reviewAt(at, written).Notes)).To(ContainSubstring("needs a whole date and a time"))
	}, Entry(nil, "unfinished"), Entry(nil, "2026-10-17"), Entry(nil, "202610-10-17T09:00"))

	It("names its time in a warning too", func() {
		Expect(reviewAt("2126-10-17T09:00", stock()).under("spec.variables")).To(ContainSubstring("a run at 2126-10-17 09:00 would fail: "))
	})

	It("starts from the last_refresh of a table where there is no status", func() {
		a := answer{editor.Review(editor.Request{YAML: stock()}, editor.Environment{World: world, Now: now, LastRefresh: func(*v1alpha1.Datasource) (*metav1.Time, error) {
			return &metav1.Time{Time: time.Date(2026, 10, 15, 0, 0, 0, 0, time.UTC)}, nil
		}})}
		Expect(a.under("spec.files.pattern")).To(Equal("preview 3 values: 1015.csv … 1017.csv"))
	})
})

var _ = DescribeTable("An Output's dry run names each path once, and none if it fails", func(phase v1alpha1.RunPhase, headline string, lists int) {
	findings := editor.FindingsOf(nil, &v1alpha1.Run{Status: v1alpha1.RunStatus{Phase: phase, Result: &v1alpha1.RunResult{
		Outcome: v1alpha1.OutcomeDryRun, Written: []string{"out/a.csv"}, Found: []string{"would write 2 rows to out/a.csv, with the columns a, b"},
	}}})
	Expect(findings).To(And(HaveField("Headline", headline), HaveField("Lists", HaveLen(lists))))
}, Entry(nil, v1alpha1.RunSucceeded, "would write 2 rows, with the columns a, b", 1), Entry(nil, v1alpha1.RunFailed, "", 0))
