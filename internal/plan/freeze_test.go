package plan_test

import (
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/data/expr"
	"daybook.dev/daybook/internal/data/schema"
	"daybook.dev/daybook/internal/fault"
	"daybook.dev/daybook/internal/plan"
	"daybook.dev/daybook/internal/plan/check"
	"daybook.dev/daybook/internal/plan/resolve"
	"daybook.dev/daybook/test/support/specs"
)

const (
	ofSales = `datasourceRef: {name: sales}, `
	ofDaily = `outputRef: {name: daily}, `
)

var _ = Describe("a Run", func() {
	var w check.World
	BeforeEach(func() { w = specs.World() })

	// freeze gives the Plan as a worker gets it.
	freeze := func(fields string) *plan.Plan {
		return specs.Must(plan.Unmarshal(specs.Must(specs.Must(plan.Freeze(specs.Run(fields), 7, w)).Marshal())))
	}

	DescribeTable("is refused", func(fields, field, text string) {
		Expect(check.Run(specs.Run(fields), w)).To(specs.RefuseOnly(field, text))
	},
		Entry(nil, ``, "spec", "exactly one"),
		Entry(nil, ofSales+ofDaily, "spec", "exactly one"),
		Entry(nil, ofSales+`at: "2026-10-17T12:32:00Z"`, "spec.at", "future"),
		Entry(nil, ofDaily+`variables: [a = b]`, "spec.variables", "only a Datasource"),
		Entry(nil, ofDaily+`parameters: [a = b]`, "spec.parameters[0]", "has none"),
		Entry(nil, ofSales+`variables: [dya = b]`, "spec.variables[0]", "branch, day"),
		Entry(nil, ofSales+`variables: [branch = a, branch = b]`, "spec.variables[1]", "already"),
		Entry(nil, ofSales+`variables: [day = today .. today]`, "spec.variables[0]", "empty"),
		Entry(nil, ofSales+`variables: [day = monday]`, "spec.datasourceRef.name", "spec.files.pattern"),
	)

	It("may come from a clock that is a little ahead, or before its parent", func() {
		Expect(check.Run(specs.Run(ofSales+`at: "2026-10-17T12:31:00Z"`), w)).To(specs.AcceptWith())
		Expect(check.Run(specs.Run(`outputRef: {name: new}`), w)).To(And(specs.AcceptWith("does not exist yet"), HaveField("Absent", ConsistOf(`Output "new"`))))
	})

	It("is checked at its own time; one that the controller made is recorded and then fails", func() {
		w.Datasources["sales"] = specs.Sales(`variables: ["branch = a", "day = 2026-10-01 .. today"]`)
		Expect(check.Run(specs.Run(ofSales), w)).To(specs.AcceptWith())
		first := specs.Run(ofSales + `at: "2026-10-01T06:00:00Z"`)
		refusal := check.Run(first, w).Err()
		Expect(refusal).To(MatchError(ContainSubstring("the range day is empty")))

		first.Labels = map[string]string{v1alpha1.LabelTrigger: v1alpha1.TriggerSchedule}
		Expect(check.Run(first, w)).To(specs.AcceptWith("would fail"))
		Expect(plan.Freeze(first, 1, w)).Error().To(MatchError(refusal.Error()))
	})

	It("resolves a refresh with its own lines, and leaves its parent alone", func() {
		const changes = `files: {folder: "/in//{branch}/"}, where: [{column: b, operator: In, values: ["{branch}", x]}, {column: c, operator: IsNull}]`
		w.Datasources["sales"] = specs.Sales(changes)
		p := freeze(ofSales + `at: "2026-03-01T23:30:00Z", variables: ["branch = M*"]`)
		Expect(w.Datasources["sales"]).To(Equal(specs.Sales(changes)))
		Expect(p.Tables).To(HaveExactElements(plan.Table{Datasource: "sales", Path: "shop/sales"}))

		refresh := specs.Must(p.ResolveRefresh(time.Time{}))
		Expect(refresh.FixedFolder).To(Equal("/in"))
		Expect(refresh.UsesLastRefresh).To(BeFalse())
		Expect(refresh.NextLastRefresh).To(BeTemporally("==", specs.At("2026-03-01T23:30:00Z")))
		Expect(refresh.Params).To(Equal(schema.Columns{{Name: "_param_branch", Type: schema.Text}, {Name: "_param_day", Type: schema.Date}}))
		Expect(refresh.Combinations).To(HaveLen(3))
		Expect(refresh.Combinations[2]).To(Equal(resolve.Combination{
			Label: "branch=M*, day=2026-03-01", Values: []string{"M*", "2026-03-01"},
			Folder: "/in/M*", Glob: "sales_20260301.csv", Pattern: "sales_20260301.csv",
			Where: []expr.Filter{
				{Field: "spec.where[0]", Column: "b", Operator: v1alpha1.In, Values: []string{"M*", "x"}},
				{Field: "spec.where[1]", Column: "c", Operator: v1alpha1.IsNull},
			},
		}))
	})

	It("has one combination without variables, and no absolute folder on a bucket", func() {
		w.Datasources["sales"] = specs.Sales(`variables: [], parameters: ["p = [1]"], files: {connectionRef: {name: lake}, folder: /in, pattern: "r{p}*"}`)
		Expect(specs.Must(freeze(ofSales).ResolveRefresh(time.Time{})).Combinations).To(HaveExactElements(
			resolve.Combination{Values: []string{}, Folder: "in", Glob: `r\[1\]*`, Pattern: "r[1]*"}))
	})

	Describe("with a range from last_refresh", func() {
		midnight := specs.At("2026-10-17T00:00:00+02:00")
		BeforeEach(func() {
			w.Datasources["sales"] = specs.Sales(`variables: ["branch = a", "day = last_refresh .. today"], initialLastRefresh: today-2`)
		})

		It("tells a Run that is refused of its faults that depend on the time, too", func() {
			w.Datasources["sales"].Spec.Files.Folder, w.Datasources["sales"].Spec.Files.Pattern = "\a", strings.Repeat("{day}", 11)
			both := MatchError(And(ContainSubstring("spec.files.folder"), ContainSubstring("at most 255")))
			Expect(check.Run(specs.Run(ofSales), w).Err()).To(both)
			Expect(plan.Freeze(specs.Run(ofSales), 1, w)).Error().To(both)
		})

		It("carries on from the range's end, and is then up to date", func() {
			first := specs.Must(freeze(ofSales).ResolveRefresh(time.Time{}))
			Expect(first.UsesLastRefresh).To(BeTrue())
			Expect(first.Combinations).To(HaveLen(2))
			Expect(first.Combinations[0].Values).To(HaveExactElements("a", "2026-10-15T00:00:00+02:00"))
			Expect(first.NextLastRefresh).To(BeTemporally("==", midnight))

			second := specs.Must(freeze(ofSales).ResolveRefresh(first.NextLastRefresh))
			Expect(second.UpToDate).To(BeTrue())
			Expect(second.Combinations).To(BeEmpty())
			Expect(second.NextLastRefresh).To(BeTemporally("==", midnight))
		})

		It("trusts the table over status, and refuses with admission's message", func() {
			ds, longAgo := w.Datasources["sales"], specs.At("2020-01-01T00:00:00Z")
			ds.Status.LastRefresh = &metav1.Time{Time: longAgo}
			p := freeze(ofSales)
			Expect(p.ResolveRefresh(midnight.AddDate(0, 0, -1))).To(HaveField("Combinations", HaveLen(1)))
			Expect(p.ResolveRefresh(longAgo)).Error().To(And(
				MatchError(check.Feed(ds, nil, w).Err().Error()), MatchError(fault.IsPermanent, "IsPermanent")))
		})
	})

	It("resolves a delivery from its source's snapshot", func() {
		w.Datasources["sales"] = specs.Sales(`table: {connectionRef: {name: lake}, path: t/}`)
		w.Datasources["sales"].Status.Table = &v1alpha1.TableStatus{Snapshot: "99"}
		p := freeze(ofDaily)
		Expect(p.Tables).To(HaveExactElements(plan.Table{Datasource: "sales", Connection: "lake", Path: "t", Snapshot: "99",
			Source: &plan.Source{Schedule: "30 2 * * *", TimeZone: "Europe/Rome", Appends: true, DayColumn: "_param_day", ByDays: true, Dated: true, Accumulates: true}}))
		Expect(p.Secrets()).To(HaveExactElements("keys", "login"))
		delivery := specs.Must(p.ResolveDelivery())
		Expect(delivery.File).To(Equal(&resolve.File{Folder: "out/2026", CreateFolder: true, Layout: resolve.Layout{Name: "daily_7.csv", Format: v1alpha1.OutputCSV}}))
		Expect(delivery.Where).To(HaveExactElements(HaveField("Values", ConsistOf("2026-10-16"))))

		w.Outputs["daily"] = specs.Daily(`file: {folder: "out/{{x}}", name: A.PARQUET}`)
		Expect(specs.Must(freeze(ofDaily).ResolveDelivery()).File).To(Equal(&resolve.File{Folder: "out/{x}", Layout: resolve.Layout{Name: "A.PARQUET", Format: v1alpha1.OutputParquet}}))
	})

	It("mounts a claim for writing only where it writes", func() {
		w.Datasources["sales"] = specs.Sales(`files: {connectionRef: {name: disk}}`)
		w.Outputs["daily"] = specs.Daily(`file: {connectionRef: {name: disk}}`)
		Expect(freeze(ofSales).Claims()).To(Equal([]plan.Claim{{Name: "data", ReadOnly: true}, {Name: "daybook-tables"}}))
		daily := freeze(ofDaily)
		Expect(daily.Claims()).To(Equal([]plan.Claim{{Name: "data"}, {Name: "daybook-tables"}}))
		daily.Book.Store = &v1alpha1.JournalStore{Connection: "disk"}
		Expect(daily.Claims()).To(Equal([]plan.Claim{{Name: "data"}, {Name: "daybook-tables", ReadOnly: true}}))
		Expect(freeze(ofSales + "dryRun: true").Claims()).To(HaveEach(HaveField("ReadOnly", true)))
		w.Datasources["sales"] = specs.Sales(`files: {connectionRef: {name: disk}}, table: {connectionRef: {name: disk}}`)
		Expect(freeze(ofSales).Claims()).To(Equal([]plan.Claim{{Name: "data"}}))
		Expect(check.ConnectionNames(w.Datasources["sales"])).To(HaveExactElements("disk"))
		Expect(w.Outputs["daily"].SourceNames()).To(HaveExactElements("sales"))
	})

	DescribeTable("is not frozen", func(change func(), text string) {
		change()
		Expect(plan.Freeze(specs.Run(ofDaily), 1, w)).Error().To(And(MatchError(ContainSubstring(text)), MatchError(fault.IsPermanent, "IsPermanent")))
	},
		Entry("without its parent", func() { delete(w.Outputs, "daily") }, `Output "daily" does not exist`),
		Entry("without its source", func() { delete(w.Datasources, "sales") }, `Datasource "sales" does not exist`),
		Entry("without a Connection", func() { delete(w.Connections, "partner") }, `Connection "partner" does not exist`),
		Entry("without its table's Connection", func() { w.Datasources["sales"] = specs.Sales(`table: {connectionRef: {name: gone}}`) }, `Connection "gone" does not exist`),
		Entry("with a faulty Connection", func() { w.Connections["partner"].Spec.SecretRef = nil }, `Connection "partner": spec.secretRef: Required`),
	)

	DescribeTable("refuses a Plan", func(data, text string) {
		Expect(plan.Unmarshal([]byte(data))).Error().To(And(MatchError(ContainSubstring(text)), MatchError(fault.IsPermanent, "IsPermanent")))
	},
		Entry(nil, `{"tables": 1, "version": 2}`, "newer format 2"),
		Entry(nil, `{"version": 1}`, "damaged"),
		Entry(nil, `{"ver`, "damaged"),
	)
})
