package editor_test

import (
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/cli/ui/editor"
	"daybook.dev/daybook/internal/plan/check"
)

var now = time.Date(2026, 10, 18, 12, 0, 0, 0, time.UTC)

// world has the Connection inbox and the Datasource stock.
func world(string) check.World {
	return check.World{
		Connections: map[string]*v1alpha1.Connection{"inbox": {Spec: v1alpha1.ConnectionSpec{Volume: &v1alpha1.VolumeConnection{ClaimName: "inbox"}}}},
		Datasources: map[string]*v1alpha1.Datasource{"stock": {
			ObjectMeta: metav1.ObjectMeta{
				Name: "stock", Namespace: "shop", UID: "1", ResourceVersion: "7", Labels: map[string]string{"audited": "no"},
				Annotations: map[string]string{v1alpha1.AnnotationRequestedAt: "now"},
			},
			Spec: v1alpha1.DatasourceSpec{
				FeedSpec:  v1alpha1.FeedSpec{Schedule: "@daily", StaleAfter: "26h"},
				Variables: []string{"day = last_refresh .. today"}, InitialLastRefresh: "2026-01-01", Mode: v1alpha1.ModeAppend, Keys: []string{"_file"},
				Files: &v1alpha1.FilesSource{ConnectionRef: v1alpha1.Reference{Name: "inbox"}, Pattern: "{day:MMdd}.csv", CSV: v1alpha1.CSVReading{Delimiter: ";"}},
				Table: v1alpha1.TableSpec{Path: "stock"},
			},
			Status: v1alpha1.DatasourceStatus{LastRefresh: &metav1.Time{Time: time.Date(2026, 10, 16, 0, 0, 0, 0, time.UTC)}},
		}},
	}
}

func must[T any](value T, err error) T {
	GinkgoHelper()
	Expect(err).NotTo(HaveOccurred())
	return value
}

func fresh(kind string) string { return must(editor.New(kind, world(""))) }

func stock() string { return must(editor.From(world("").Datasources["stock"])) }

type answer struct{ editor.Answer }

func reviewAt(at, text string, pathsAndValues ...string) answer {
	GinkgoHelper()
	request := editor.Request{YAML: text, At: at}
	for i := 0; i < len(pathsAndValues); i += 2 {
		request.Edits = append(request.Edits, editor.Edit{Path: pathsAndValues[i], Value: pathsAndValues[i+1]})
	}
	return answer{editor.Review(request, editor.Environment{Namespace: "shop", World: world, Now: now})}
}

func review(text string, pathsAndValues ...string) answer {
	GinkgoHelper()
	return reviewAt("", text, pathsAndValues...)
}

func (a answer) field(path string) *editor.Field {
	GinkgoHelper()
	var fields []*editor.Field
	for _, section := range a.Sections {
		fields = append(fields, section.Fields...)
	}
	for i := 0; i < len(fields); i++ {
		if fields = append(fields, fields[i].Fields...); fields[i].Path == path {
			return fields[i]
		}
	}
	Fail("the form has no " + path)
	return nil
}

func (a answer) under(path string) string {
	GinkgoHelper()
	return texts(a.field(path).Notes)
}

func texts(notes []editor.Note) string {
	var lines []string
	for _, note := range notes {
		lines = append(lines, string(note.Level)+" "+note.Text)
	}
	return strings.Join(lines, "\n")
}

var _ = Describe("a field", func() {
	It("has its preview below it", func() {
		Expect(review(fresh("Datasource")).under("spec.files.pattern")).To(Equal("preview 7 values: sales_20261011.csv … sales_20261017.csv"))
		Expect(review(fresh("Output")).under("spec.file.name")).To(Equal("preview now: export_20261018.csv"))
	})

	It("is previewed on the draft's clock, as if it were another time", func() {
		a := reviewAt("2026-10-24T23:30", fresh("Output"), "spec.timeZone", "Europe/Rome", "spec.schedule", "30 2 * * *", "spec.file.name", "{now:utc}.csv")
		Expect(a.under("spec.file.name")).To(Equal("preview at 2026-10-24 23:30: 2026-10-24T21:30:00Z.csv"))
		Expect(a.When[:3]).To(HaveExactElements("runs after each refresh of datasource/stock", "runs Sun 2026-10-25 02:30 +02:00", "runs Mon 2026-10-26 02:30 +01:00"))
	})

	It("has the checker's exact message below it", func() {
		a := review(fresh("Datasource"), "spec.files.pattern", "sales_{dya}.csv")
		var ds v1alpha1.Datasource
		Expect(yaml.Unmarshal([]byte(a.YAML), &ds)).To(Succeed())
		w := world("")
		w.At = now
		Expect(check.Feed(&ds, nil, w).Err()).To(MatchError("spec.files.pattern: " + strings.TrimPrefix(a.under("spec.files.pattern"), "fault ")))
		Expect(a.Faults).To(Equal(1))
		Expect(a.DryRunErr).To(HaveOccurred())
	})

	It("has the schema's fault, while the others keep their previews", func() {
		a := review(fresh("Datasource"), "spec.files.connectionRef.name", "")
		Expect(a.under("spec.files.connectionRef.name")).To(Equal("fault is required"))
		Expect(a.under("spec.files.pattern")).To(HavePrefix("preview 7 values"))
	})

	It("names the line of a list that has a fault", func() {
		Expect(review(fresh("Datasource"), "spec.variables", "day = today-1 .. today\n\nbranch\n").under("spec.variables")).To(HavePrefix("fault spec.variables[1]: "))
	})

	It("warns of a Connection that is absent, and then has no dry run", func() {
		a := review(fresh("Datasource"), "spec.files.connectionRef.name", "other")
		Expect(a.under("spec.files.connectionRef.name")).To(Equal(`warning Connection "other" does not exist yet`))
		Expect(a.DryRunErr).To(MatchError(ContainSubstring(`needs Connection "other"`)))
	})

	It("lists the placeholders that it accepts", func() {
		placeholder := func(text, example string) editor.Placeholder { return editor.Placeholder{Text: text, Example: example} }
		source, output := review(fresh("Datasource")), review(fresh("Output"))
		Expect(source.field("spec.files.folder").Placeholders).To(And(
			ContainElements(placeholder("{day}", "2026-10-11"), placeholder("{day_end}", "2026-10-12"), placeholder("{last_refresh}", "")),
			Not(ContainElement(HaveField("Text", "{flow}")))))
		Expect(source.field("spec.parameters").Placeholders).To(And(ContainElement(placeholder("{today}", "2026-10-18")), Not(ContainElement(HaveField("Text", "{day}")))))
		Expect(source.field("spec.schedule").Placeholders).To(BeEmpty())
		Expect(output.field("spec.file.name").Placeholders).To(ContainElements(placeholder("{flow}", "new-output"), placeholder("{run_id}", "1")))
	})
})

var _ = Describe("an edit", func() {
	It("keeps comments, and the fields that the form lacks", func() {
		before := "# The night's stock.\n" + strings.Replace(stock(), `.csv"`, `.csv" # Theirs.`, 1)
		Expect(review(before, "spec.files.pattern", "{day:dd}.csv").YAML).To(Equal(strings.Replace(before, "MMdd", "dd", 1)))
	})

	DescribeTable("stays the text that was typed", func(text string) {
		a := review(fresh("Output"), "spec.query", text)
		var output v1alpha1.Output
		Expect(yaml.UnmarshalStrict([]byte(a.YAML), &output)).To(Succeed())
		Expect(output.Spec.Query).To(Equal(text))
		Expect(a.field("spec.query").Value).To(Equal(text))
		Expect(a.under("spec.query")).NotTo(ContainSubstring("quotes"))
	}, EntryDescription("%q"), Entry(nil, "no"), Entry(nil, "0012"), Entry(nil, "null"), Entry(nil, "{today}"), Entry(nil, "a: #b "), Entry(nil, " a\n---\n\tb\n"), Entry(nil, "\n"), Entry(nil, "<<"))

	It("adds and removes rows", func() {
		a := review(fresh("Output"), "spec.where", "", "spec.where[0].column", "day", "spec.where[0].value", "{yesterday}")
		Expect(a.under("spec.where[0].value")).To(Equal("preview now: 2026-10-17"))
		Expect(a.Faults).To(BeZero())
		Expect(review(a.YAML, "spec.where[0]", "").YAML).To(Equal(fresh("Output")))
	})

	DescribeTable("puts another block in place of the old, which then lacks only what the form asks for", func(kind, block string, edits ...string) {
		other := "database"
		if block == other {
			other = "file"
		}
		a := review(review(fresh(kind), "spec", other).YAML, append([]string{"spec", block, "spec." + block + ".connectionRef.name", "other"}, edits...)...)
		Expect(a.Faults).To(BeZero(), "%s%s", a.YAML, texts(a.Notes))
		Expect(a.field("spec").Value).To(Equal(block))
	},
		Entry(nil, "Datasource", "api", "spec.api.query", "", "spec.api.query[0].name", "day", "spec.api.query[0].value", "{day}", "spec.keys", "id"),
		Entry(nil, "Datasource", "files", "spec.variables", ""),
		Entry(nil, "Output", "file"), Entry(nil, "Output", "dataset"),
		Entry(nil, "Output", "email", "spec.email.to", "a@example.com"), Entry(nil, "Output", "database", "spec.database.table", "sales"),
	)

	It("takes a body only when it is JSON", func() {
		a := review(fresh("Datasource"), "spec", "api", "spec.api.method", "POST", "spec.api.body", `{"from": "{day}", "all": "no"}`)
		Expect(a.under("spec.api.body")).To(ContainSubstring("7 values: 2026-10-11 … 2026-10-17"))
		Expect(a.field("spec.api.body").Value).To(MatchJSON(`{"from": "{day}", "all": "no"}`))
		broken := review(a.YAML, "spec.api.body", `{"from"`)
		Expect(broken.under("spec.api.body")).To(HavePrefix("fault this is not JSON"))
		Expect(broken.YAML).To(Equal(a.YAML))
	})
})

var _ = DescribeTable("YAML with a fault outside the form", func(change func(string) string, hasForm bool, want string) {
	a := review(change(stock()))
	Expect(texts(a.Notes)).To(ContainSubstring(want))
	Expect(a.Sections).To(WithTransform(func(sections []editor.Section) bool { return len(sections) > 0 }, Equal(hasForm)))
	Expect(a.YAML).To(Equal(change(stock())))
	Expect(a.DryRunErr).To(HaveOccurred())
},
	Entry("an unknown field", strings.NewReplacer("staleAfter", "staleAftr").Replace, true, "spec.staleAftr: unknown field: did you mean staleAfter?"),
	Entry("a change that only an update is refused", strings.NewReplacer("path: stock", "path: other").Replace, true, "spec.table.path: Forbidden: the table cannot be moved"),
	Entry("another group", strings.NewReplacer("daybook.dev/", "example.com/").Replace, true, "apiVersion: write daybook.dev/v1alpha1"),
	Entry("a brace without quotes", strings.NewReplacer(`"{day:MMdd}.csv"`, "{day}.csv").Replace, false, "pattern: a value that starts with { needs quotes"),
	Entry("another kind", strings.NewReplacer("Datasource", "Run").Replace, false, "write one manifest"),
	Entry("two manifests", func(text string) string { return text + "---\n" + text }, false, "write one manifest"),
	Entry("nothing", func(string) string { return "" }, false, "write one manifest"),
)

var _ = Describe("a draft of a stored feed", func() {
	It("has its spec, and nothing that the cluster added", func() {
		Expect(stock()).To(HavePrefix("apiVersion: daybook.dev/v1alpha1\nkind: Datasource\nmetadata:\n  name: stock\n  namespace: shop\n  labels:\n    audited: \"no\"\nspec:\n"))
		Expect(stock()).NotTo(ContainSubstring("status"))
		Expect(review(stock()).Feed).To(HaveField("Spec", world("").Datasources["stock"].Spec))
	})

	It("is previewed from its last_refresh", func() {
		Expect(review(stock()).under("spec.files.pattern")).To(Equal("preview 2 values: 1016.csv … 1017.csv"))
	})

	It("has nothing to look for once its range has caught up", func() {
		Expect(review(stock()).IsUpToDate).To(BeFalse())
		Expect(reviewAt("2026-10-16T09:00", stock()).IsUpToDate).To(BeTrue())
	})

	It("has a stand-in that looks for the same files, never runs by itself and has another table", func() {
		draft := review(stock()).Feed
		standIn := editor.StandIn(draft).(*v1alpha1.Datasource)
		Expect([]bool{editor.IsStandIn(draft), editor.IsStandIn(standIn)}).To(HaveExactElements(false, true))
		Expect(standIn.Spec).To(And(HaveField("Suspend", true), HaveField("Schedule", ""), HaveField("StaleAfter", BeEmpty()), HaveField("Table.Path", "")))
		standIn.Name = "draft-x"
		Expect(review(must(editor.From(standIn))).under("spec.files.pattern")).To(Equal("preview 2 values: 1016.csv … 1017.csv"))
		Expect(draft).To(HaveField("Spec", world("").Datasources["stock"].Spec))
	})

	It("has a stand-in that tells nobody, and takes over no other feed", func() {
		draft := review(stock()).Feed
		draft.FeedSpec().Notify, draft.FeedSpec().RenamedFrom = []v1alpha1.Notification{{}}, "old"
		Expect(editor.StandIn(draft).FeedSpec()).To(And(HaveField("Notify", BeEmpty()), HaveField("RenamedFrom", "")))
	})

	It("has a stand-in that gives {flow} the Output's name, and follows no refresh", func() {
		Expect(editor.StandIn(review(fresh("Output")).Feed)).To(And(HaveField("Spec.Flow", "new-output"), HaveField("Spec.AfterRefresh", false)))
	})
})

var _ = It("says how many missing values a dry run's report leaves out", func() {
	findings := editor.FindingsOf(nil, &v1alpha1.Run{Status: v1alpha1.RunStatus{Phase: v1alpha1.RunSucceeded, Result: &v1alpha1.RunResult{
		Outcome: v1alpha1.OutcomeDryRun, Found: []string{"day=1: a.csv"}, Missing: &v1alpha1.MissingValues{Count: 3, Sample: []string{"day=2 (b.csv)"}},
	}}})
	Expect(findings.Lists).To(HaveExactElements(
		And(HaveField("Title", "3 values without a file"), HaveField("Lines", HaveExactElements("day=2 (b.csv)", "and 2 more"))),
		HaveField("Lines", HaveExactElements("day=1: a.csv"))))
})

var _ = It("shows a dry run as failed when it notes that a real one would fail", func() {
	run := &v1alpha1.Run{Status: v1alpha1.RunStatus{Phase: v1alpha1.RunSucceeded, Result: &v1alpha1.RunResult{
		Outcome: v1alpha1.OutcomeDryRun, Notes: []string{"a real run would fail: no file was found"},
	}}}
	Expect(editor.FindingsOf(nil, run)).To(And(HaveField("State", BeEquivalentTo("failed")), HaveField("Headline", ContainSubstring("would fail"))))
})

var _ = DescribeTable("A dry run is green only as far as it has looked", func(result v1alpha1.RunResult, state, words, headline string) {
	result.Outcome = v1alpha1.OutcomeDryRun
	findings := editor.FindingsOf(review(stock()).Feed, &v1alpha1.Run{Status: v1alpha1.RunStatus{Phase: v1alpha1.RunSucceeded, Result: &result}})
	Expect(findings).To(And(HaveField("State", BeEquivalentTo(state)), HaveField("Words", words), HaveField("Headline", HavePrefix(headline))))
},
	Entry("files that were read", v1alpha1.RunResult{FilesRead: 1}, "succeeded", "", "dry run: nothing was changed"),
	Entry("files that were listed", v1alpha1.RunResult{}, "skipped", "only listed", "no file was read"),
	Entry("a value without a file", v1alpha1.RunResult{Missing: &v1alpha1.MissingValues{Count: 1}}, "missing", "", "no file was read"),
	Entry("first records that do not fit the table", v1alpha1.RunResult{Notes: []string{"a real run would fail if these were all its records: x"}}, "missing", "may fail", "a real run would fail if"),
)
