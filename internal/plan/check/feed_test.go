package check_test

import (
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/fault"
	"daybook.dev/daybook/internal/plan/check"
	"daybook.dev/daybook/internal/plan/findings"
	"daybook.dev/daybook/test/support/specs"
)

var _ = Describe("a Datasource", func() {
	It("is previewed", func() {
		Expect(check.Feed(specs.Sales(""), nil, specs.World()).AdmissionWarnings()).To(HaveExactElements(
			"spec.files.folder: 3 values: in/MI … in/TO",
			"spec.files.pattern: 3 values: sales_20261014.csv … sales_20261016.csv"))
	})

	DescribeTable("is refused", func(changes, field, text string) {
		Expect(check.Feed(specs.Sales(changes), nil, specs.World())).To(specs.RefuseOnly(field, text))
	},
		Entry(nil, `files: null`, "spec.files", "which files"),
		Entry(nil, `files: {pattern: "{dya}"}`, "spec.files.pattern", "did you mean {day}?"),
		Entry(nil, `files: {pattern: "*"}`, "spec.variables[1]", "no template uses the variable day"),
		Entry(nil, `files: {pattern: "[{day}]"}`, "spec.files.pattern", "unclosed ["),
		Entry(nil, `files: {pattern: "/in/{day}"}`, "spec.files.pattern", "folder field"),
		Entry(nil, `files: {pattern: "../{day}"}`, "spec.files.pattern", `".."`),
		Entry(nil, `variables: ['branch = a, ".."', "day = yesterday .. today"]`, "spec.files.folder", `".."`),
		Entry(nil, `files: {folder: "`+strings.Repeat("a/", 505)+`{branch}"}`, "spec.files.pattern", "1024"),
		Entry(nil, `files: {connectionRef: {name: Partner}}`, "spec.files.connectionRef.name", "lower-case"),
		Entry(nil, `files: {csv: {delimiter: tab}}`, "spec.files.csv.delimiter", `\t`),
		Entry(nil, `files: {csv: {delimiter: '"'}}`, "spec.files.csv.delimiter", "cannot separate"),
		Entry(nil, `files: {csv: {encoding: ansi}}`, "spec.files.csv.encoding", "windows-1252"),
		Entry(nil, `files: {csv: {encoding: iso-2022-kr}}`, "spec.files.csv.encoding", "unknown"),
		Entry(nil, `files: {csv: {decimal: ",", thousands: ","}}`, "spec.files.csv.thousands", "decimal mark"),
		Entry(nil, `timeZone: Local`, "spec.timeZone", "IANA"),
		Entry(nil, `schedule: "0 0 30 2 *"`, "spec.schedule", "never comes"),
		Entry(nil, `staleAfter: 2w`, "spec.staleAfter", "2w is 14d"),
		Entry(nil, `timeout: "90"`, "spec.timeout", "90m"),
		Entry(nil, `timeout: -1h`, "spec.timeout", "at least"),
		Entry(nil, `mode: ""`, "spec.mode", "keys must state"),
		Entry(nil, `mode: "", keys: [], parameters: ["p = {last_refresh}"], initialLastRefresh: today`, "spec.mode", "last_refresh must state"),
		Entry(nil, `parameters: ["p = {last_refresh}"]`, "spec.initialLastRefresh", "before the first refresh"),
		Entry(nil, `initialLastRefresh: last_refresh`, "spec.initialLastRefresh", "cannot come from"),
		Entry(nil, `keys: []`, "spec.keys", "Append needs keys"),
		Entry(nil, `keys: [id, ID]`, "spec.keys[1]", "twice"),
		Entry(nil, `keys: [_param_dya]`, "spec.keys[0]", "_param_branch or _param_day"),
		Entry(nil, `mode: Snapshot, keys: [], repeatedKeys: Fail`, "spec.repeatedKeys", "no keys"),
		Entry(nil, `columns: [{name: a, type: text}, {name: " A", type: text}]`, "spec.columns[1].name", "twice"),
		Entry(nil, `columns: [{name: _FILE, type: text}]`, "spec.columns[0].name", "Daybook adds"),
		Entry(nil, `columns: [{name: a, type: integer, format: dd}]`, "spec.columns[0].format", "only a date"),
		Entry(nil, `columns: [{name: a, type: date, format: DD/MM/yyyy}]`, "spec.columns[0].format", "write dd"),
		Entry(nil, `columns: [{name: a, type: date, format: dd/MM}]`, "spec.columns[0].format", "year, month and day"),
		Entry(nil, `where: [{column: a, operator: Equals}]`, "spec.where[0].value", "takes a value"),
		Entry(nil, `where: [{column: a, operator: Equals, values: [x]}]`, "spec.where[0].values", "In"),
		Entry(nil, `where: [{column: a, operator: In, value: x}]`, "spec.where[0].value", "list"),
		Entry(nil, `where: [{column: a, operator: In}]`, "spec.where[0].values", "list"),
		Entry(nil, `where: [{column: a, operator: IsNull, value: ""}]`, "spec.where[0]", "no value"),
		Entry(nil, `where: [{column: _param_x, operator: IsNull}]`, "spec.where[0].column", "no variable"),
		Entry(nil, `where: [{column: _param_day, operator: AtMost, value: "{now}"}]`, "spec.where[0].value", "does not fit the date column"),
		Entry(nil, `columns: [{name: f, type: float}], where: [{column: f, operator: AtMost, value: "1e999"}]`, "spec.where[0].value", "does not fit the float"),
		Entry(nil, `columns: [{name: t, type: timestamp}], where: [{column: t, operator: AtMost, value: "2026-10-17T14:30:05.0000001"}]`, "spec.where[0].value", "does not fit the timestamp"),
		Entry(nil, `columns: [{name: qty, type: integer}], where: [{column: Qty, operator: In, values: ["2", "1.7"]}]`, "spec.where[0].values[1]", "whole number"),
		Entry(nil, `variables: ["branch = a", "day = today-1000 .. today"], where: [{column: a, operator: In, values: [`+strings.Repeat(`"{day}", `, 101)+`]}]`, "spec.where", "100000"),
		Entry(nil, `variables: ["branch = a", "day = today-1000 .. today"], parameters: [p = `+strings.Repeat("a", 4000)+`], where: [{column: a, operator: Equals, value: "{day}{p}{p}{p}{p}{p}"}]`,
			"spec.where[0].value", "16 MiB"),
		Entry(nil, `table: {connectionRef: {name: partner}}`, "spec.table.connectionRef.name", "s3 or volume"),
		Entry(nil, `table: {retention: 7 days}`, "spec.table.retention", "7 days is 7d"),
		Entry(nil, `table: {retention: 60m}`, "spec.table.retention", "above timeout (1h)"),
		Entry(nil, `timeout: 200h, table: {retention: 168h}`, "spec.table.retention", "above timeout (200h)"),
		Entry(nil, `table: {path: a/../../b}`, "spec.table.path", `".."`),
		Entry(nil, `table: {path: "s3://lake/a"}`, "spec.table.path", "below the top"),
		Entry(nil, `table: {path: "t/{today}"}`, "spec.table.path", "not a template"),
		Entry(nil, `worker: {labels: {teams: a}}`, "spec.worker.labels", "--allowed-pod-keys"),
		Entry(nil, `worker: {labels: {team: "a b"}}`, "spec.worker.labels[team]", "alphanumeric"),
		Entry(nil, `worker: {annotations: {daybook.dev/run: a}}`, "spec.worker.annotations", "its own keys"),
		Entry(nil, `worker: {nodeSelector: {"a b": c}}`, "spec.worker.nodeSelector", "alphanumeric"),
		Entry(nil, `worker: {shards: 2}`, "spec.worker.shards", "daybook-tables, whose pods all run on one node: remove shards, or"),
		Entry(nil, `worker: {scratchSize: 0}`, "spec.worker.scratchSize", "above 0"),
		Entry(nil, `worker: {resources: {requests: {cpu: 2}, limits: {cpu: 1}}}`, "spec.worker.resources.requests[cpu]", "above the limit"),
		Entry(nil, `worker: {resources: {limits: {memory: 512m}}}`, "spec.worker.resources.limits[memory]", "512Mi"),
		Entry(nil, `worker: {resources: {limits: {ram: 1Gi}}}`, "spec.worker.resources.limits[ram]", "memory"),
		Entry(nil, `worker: {tolerations: [{key: a, operator: Exists, value: b}]}`, "spec.worker.tolerations[0].value", "no value"),
		Entry(nil, `worker: {imagePullSecrets: [{name: My_Registry}]}`, "spec.worker.imagePullSecrets[0].name", "lower-case"),
		Entry(nil, `worker: {securityContext: {seLinuxOptions: {level: "c12,c34"}}}`, "spec.worker.securityContext.seLinuxOptions.level", "s0:c12,c34"),
		Entry(nil, `worker: {tolerations: [{key: a, effect: Never}]}`, "spec.worker.tolerations[0].effect", "NoSchedule"),
	)

	DescribeTable("is accepted", func(changes string, warnings ...string) {
		Expect(check.Feed(specs.Sales(changes), nil, specs.World())).To(specs.AcceptWith(warnings...))
	},
		Entry(nil, `files: {csv: {delimiter: '\t', encoding: Windows-1252}}, table: {connectionRef: {name: lake}, path: a//b/}`),
		Entry(nil, `worker: {shards: 1}`),
		Entry(nil, `worker: {imagePullSecrets: [{name: registry}], securityContext: {runAsUser: 1000, seLinuxOptions: {level: "s0:c12,c34"}}}`),
		Entry(nil, `worker: {shards: 8}, table: {connectionRef: {name: lake}}`),
		Entry(nil, `worker: {labels: {team: a}, annotations: {cost.example/centre: "a b"}, tolerations: [{operator: Exists}]}`),
		Entry(nil, `files: {pattern: "*"}, where: [{column: _file_modified_at, operator: AtLeast, value: "{day}"}]`),
		Entry(nil, `files: {pattern: "{day}$[yyyyMMdd]"}`, "spec.files.pattern: $[yyyyMMdd] is plain text here"),
		Entry(nil, `files: {connectionRef: {name: new}}, table: {connectionRef: {name: new}}`, `Connection "new" does not exist yet`),
	)

	It("has all its faults reported at once, without long values", func() {
		v := check.Feed(specs.Sales(`schedule: x, keys: [], variables: ["branch = a", "day = today-5000 .. today"],
			files: {folder: "../{branch}", pattern: "`+strings.Repeat("a", 4000)+`{dya}"}`), nil, specs.World())
		Expect(v.Faults).To(ConsistOf(HaveField("Field", "spec.schedule"), HaveField("Field", "spec.keys"),
			HaveField("Field", "spec.variables[1]"), HaveField("Field", "spec.files.folder"), HaveField("Field", "spec.files.pattern")))
		Expect(v.Err()).To(MatchError(fault.IsPermanent, "IsPermanent"))
		Expect(len(v.Err().Error())).To(BeNumerically("<", 1000))
	})

	Describe("that is updated", func() {
		DescribeTable("keeps its table", func(changes, field string) {
			Expect(check.Feed(specs.Sales(changes), specs.Sales(""), specs.World())).To(specs.RefuseOnly(field, "cannot be changed"))
		},
			Entry(nil, `table: {path: other}`, "spec.table.path"),
			Entry(nil, `table: {connectionRef: {name: lake}}`, "spec.table.connectionRef"),
		)

		DescribeTable("is accepted", func(changes string, warnings ...string) {
			Expect(check.Feed(specs.Sales(changes), specs.Sales(""), specs.World())).To(specs.AcceptWith(warnings...))
		},
			Entry(nil, `table: {path: shop/sales}, keys: [_FILE], files: {folder: "in//b={branch}"}`),
			Entry(nil, `table: {retention: 61m}`),
			Entry(nil, `timeout: 200h`),
			Entry(nil, `keys: [id]`, "the keys change"),
			Entry(nil, `files: {folder: "in/new/{branch}"}`, "its fixed part changes"),
		)

		It("is not refused because time has passed, unless its templates change", func() {
			const outgrown = `variables: ["branch = a", "day = 2020-01-01 .. today"]`
			Expect(check.Feed(specs.Sales(outgrown+", suspend: true"), specs.Sales(outgrown), specs.World())).To(specs.AcceptWith("a run now would fail"))
			Expect(check.Feed(specs.Sales(outgrown+", timeZone: UTC"), specs.Sales(outgrown), specs.World())).To(specs.RefuseOnly("spec.variables[1]", "cap is 1000"))
			Expect(check.Feed(specs.Sales(outgrown), (*v1alpha1.Datasource)(nil), specs.World())).To(specs.RefuseOnly("spec.variables[1]", "cap is 1000"))
		})

		It("still shows faults that time has no part in", func() {
			ds := specs.Sales(`variables: ["branch = a", "day = today .. today"]`)
			Expect(check.Feed(ds, ds, specs.World())).To(specs.RefuseOnly("spec.variables[1]", "empty"))
		})
	})

	Describe("with a range from last_refresh", func() {
		check := func(initial, inStatus string) findings.Verdict {
			ds := specs.Sales(`variables: ["branch = a", "day = last_refresh .. today"], initialLastRefresh: "` + initial + `"`)
			ds.Status.LastRefresh = &metav1.Time{Time: specs.At(inStatus)}
			return check.Feed(ds, specs.Sales(""), specs.World())
		}

		It("is checked against the cap with the value in status", func() {
			Expect(check("2000-01-01", "2026-10-15T00:00:00+02:00")).To(specs.AcceptWith())
			Expect(check("today-1", "2000-01-01T00:00:00Z")).To(specs.RefuseOnly("spec.variables[1]", "cap"))
		})

		It("is checked for emptiness with the initial value", func() {
			Expect(check("today-1", "2026-10-17T00:00:00+02:00")).To(And(specs.AcceptWith(), HaveField("Previews", ConsistOf(HaveField("Text", HavePrefix("up to date"))))))
			Expect(check("today", "2026-10-15T00:00:00+02:00")).To(specs.RefuseOnly("spec.variables[1]", "empty"))
			Expect(check("", "2026-10-15T00:00:00+02:00")).To(specs.AcceptWith())
		})
	})
})

var _ = Describe("an Output", func() {
	It("is previewed with its next number", func() {
		output := specs.Daily("")
		output.Status.LastRunNumber = 6
		Expect(check.Feed(output, nil, specs.World()).AdmissionWarnings()).To(HaveExactElements(
			"spec.file.folder: now: out/2026", "spec.file.name: now: daily_7.csv", "spec.where[0].value: now: 2026-10-16"))
	})

	DescribeTable("is refused", func(changes, field, text string) {
		Expect(check.Feed(specs.Daily(changes), nil, specs.World())).To(specs.RefuseOnly(field, text))
	},
		Entry(nil, `file: null`, "spec", "exactly one of file, dataset, email and database"),
		Entry(nil, `redeliver: {within: 2w}`, "spec.redeliver.within", "2w is 14d"),
		Entry(nil, `file: {name: a.dat.gz}`, "spec.file.name", "spec.file.format"),
		Entry(nil, `file: {name: a.csv.GPG.zip}`, "spec.file.encrypt", "promises PGP"),
		Entry(nil, `file: {name: a.csv.pgp, encrypt: {publicKey: x}}`, "spec.file.encrypt.publicKey", "not a whole PGP public key"),
		Entry(nil, `file: {name: a.xlsx, csv: {bom: true}}`, "spec.file.csv", "are for CSV"),
		Entry(nil, `file: {csv: {delimiter: ab}}`, "spec.file.csv.delimiter", "one character"),
		Entry(nil, `file: {csv: {encoding: klingon}}`, "spec.file.csv.encoding", "unknown"),
		Entry(nil, `file: {csv: {encoding: utf-16}}`, "spec.file.csv.encoding", "byte order"),
		Entry(nil, `file: {csv: {encoding: us-ascii, delimiter: §}}`, "spec.file.csv.delimiter", "lacks"),
		Entry(nil, `file: {csv: {encoding: windows-1252, bom: true}}`, "spec.file.csv.bom", "no byte order mark"),
		Entry(nil, `file: {name: "{today:yyyy/MM}.csv"}`, "spec.file.name", "folder field"),
		Entry(nil, `file: {name: "..", format: CSV}`, "spec.file.name", `".."`),
		Entry(nil, `worker: {shards: 2}`, "spec.worker.shards", "one pod: remove this"),
		Entry(nil, `flow: "a\nb"`, "spec.flow", "control"),
		Entry(nil, `select: [a, b, A]`, "spec.select[2]", "twice"),
		Entry(nil, `where: [{column: _param_day, operator: Equals, value: "{today:yyyyMMdd}"}]`, "spec.where[0].value", "does not fit"),
	)

	DescribeTable("is accepted", func(changes string, warnings ...string) {
		Expect(check.Feed(specs.Daily(changes), nil, specs.World())).To(specs.AcceptWith(warnings...))
	},
		Entry(nil, `file: {name: a.txt, format: CSV}`),
		Entry(nil, `redeliver: {within: 0s}`),
		Entry(nil, `file: {name: a.csv, format: Parquet}`, "will hold Parquet"),
		Entry(nil, `timeZone: ""`, `Datasource "sales" uses Europe/Rome`),
		Entry(nil, `from: [{name: new}]`, `Datasource "new" does not exist yet`),
		Entry(nil, `select: [_param_dya]`, "no variable makes this column"),
	)

	It("must have PGP last where a retry has to know its own file", func() {
		check := func(fields string) findings.Verdict {
			return check.Feed(specs.Daily(`file: {encrypt: {publicKey: x}, markerSuffix: .done, `+fields+`}`), nil, specs.World())
		}
		const badKey = "PGP public key"
		Expect(check(`name: a.csv.gz.pgp, ifExists: Skip`)).To(And(specs.RefuseOnly("spec.file.encrypt.publicKey", badKey), HaveField("Warnings", BeEmpty())))
		Expect(check(`name: a.csv.pgp.gz`)).To(specs.RefuseOnly("spec.file.encrypt.publicKey", badKey))
		Expect(check(`name: a.csv.pgp.gz, ifExists: Skip`).Err()).To(MatchError(ContainSubstring("PGP must come last")))
	})

	It("has warnings that the API server will not cut", func() {
		long := strings.Repeat("é", 200) + "{today}$[yyyy]"
		lines := check.Feed(specs.Daily(`where: [{column: a, operator: In, value: null, values: [`+strings.Repeat(`"`+long+`", `, 100)+`]}]`), nil, specs.World()).AdmissionWarnings()
		Expect(lines).To(HaveEach(WithTransform(func(line string) int { return len(line) }, BeNumerically("<", 120))))
		Expect(len(strings.Join(lines, ""))).To(BeNumerically("<", 4096))
		Expect(lines[2]).To(HaveSuffix("2026-10-17$[yyyy]"))
		Expect(lines[len(lines)-1]).To(MatchRegexp(`^and \d+ more$`))
	})
})

var _ = It("refuses empty objects, which break the CRDs' rules, without a panic", func() {
	for _, feed := range []v1alpha1.Feed{
		&v1alpha1.Datasource{}, &v1alpha1.Output{},
		specs.Layered[v1alpha1.Datasource](specs.Spec(`files: {}, where: [{}], columns: [{}], table: {connectionRef: {}}`)),
		specs.Layered[v1alpha1.Output](specs.Spec(`file: {}, where: [{}], from: [{}]`)),
	} {
		Expect(check.Feed(feed, feed, check.World{}).Faults).NotTo(BeEmpty())
	}
})

var _ = It("A schedule that keeps thousands of snapshots gets no warning", func() {
	Expect(check.Feed(specs.Sales(`schedule: "*/5 * * * *"`), nil, specs.World())).To(specs.AcceptWith())
})

func BenchmarkCheckThousandCombinations(b *testing.B) {
	w, ds := specs.World(), specs.Sales(`variables: ["branch = a, b, c, d, e, f, g, h, i, j", "day = today-100 .. today"],
		files: {folder: "in/{branch}/{day:yyyy/MM}", pattern: "sales_{branch}_{day:yyyyMMdd}*.csv"},
		columns: [{name: sold, type: date}], where: [{column: sold, operator: LessThan, value: "{day_end}"}]`)
	for b.Loop() {
		if v := check.Feed(ds, nil, w); len(v.Faults) > 0 || !strings.HasPrefix(v.Previews[1].Text, "1000 values") {
			b.Fatal(v)
		}
	}
}
