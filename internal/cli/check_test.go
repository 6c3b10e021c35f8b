package cli_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

var _ = Describe("check, in a repository,", func() {
	const (
		header = "apiVersion: daybook.dev/v1alpha1\nkind: %s\nmetadata: {name: %s}\nspec:\n  %s\n"
		files  = "files: {connectionRef: {name: inbox}, pattern: a.csv}"
	)
	put := func(path, text string) {
		Expect(os.MkdirAll(filepath.Dir(path), 0o755)).To(Succeed())
		write(path, text)
	}
	object := func(kind, name string, lines ...string) string {
		return fmt.Sprintf(header, kind, name, strings.Join(lines, "\n  "))
	}
	output := func(lines ...string) {
		put("feeds/out/daily.yaml", object("Output", "daily", append(lines, "from: [{name: sales}]", "file: {connectionRef: {name: inbox}, name: a.csv}")...))
	}
	check := func(flags ...string) outcome {
		return daybook("", append([]string{"check", "-R", "-f", "."}, flags...)...)
	}
	BeforeEach(func() {
		GinkgoT().Chdir(GinkgoT().TempDir())
		put("base/inbox.yaml", object("Connection", "inbox", "volume: {claimName: inbox}"))
		put("feeds/in/sales.yml", object("Datasource", "sales", files))
	})

	It("reads subfolders only with -R, and passes over what is other programs'", func() {
		for path, text := range map[string]string{
			"base/kustomization.yaml":      "resources: [inbox.yaml]",
			"prod/kustomization.yaml":      "apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization\npatches: [{path: patches/sales.yaml}]",
			"prod/patches/sales.yaml":      object("Datasource", "sales", "suspend: true"),
			"prod/operations.yaml":         "- {op: remove, path: /spec/schedule}",
			"chart/Chart.yaml":             "apiVersion: v2\nname: daybook",
			"chart/values.yaml":            "kind: Deployment\nimage: daybook\nspec: {}",
			"chart/templates/a/feed.yaml":  object("Datasource", "{{ .Release.Name }}", "{{- include 'x' }}"),
			"logs.yaml":                    "apiVersion: logging.banzaicloud.io/v1beta1\nkind: Output\n---\napiVersion: playbook.io/v1\nkind: Run",
			"web/tsconfig.json":            "{ // no JSON\n \"a\": [1,,] }",
			"web/secret.yaml":              "apiVersion: v1\nkind: Secret\nmetadata: {name: web}\ndata: {key: '${KEY}'}",
			"base/secret.enc.yaml":         "apiVersion: v1\nkind: Secret\nmetadata: {name: inbox}\ndata: {key: 'ENC[x]'}\nsops: {version: 3.9.0}",
			".github/workflows/check.yaml": object("Datasource", "hidden"),
		} {
			put(path, text)
		}
		got := check("--strict")
		Expect(got.succeeds()).To(Equal("connection/inbox is valid\ndatasource/sales is valid\n"))
		Expect(got.err).To(Equal("warning: a chart's templates were not checked: run helm template chart | kubectl daybook check -f -\n"))
		Expect(daybook("", "check", "-f", ".", "--strict").fails()).To(ContainSubstring("add -R"))
		daybook("", "check", "-f", "base/inbox.yaml", "base/kustomization.yaml").succeeds()
	})

	Context("with overlays of one base", func() {
		BeforeEach(func() {
			put("feeds/kustomization.yaml", "namespace: overruled\nresources: [in/sales.yml]")
			Expect(os.Remove("base/inbox.yaml")).To(Succeed())
			for _, site := range []string{"prod", "test"} {
				put(site+"/kustomization.yaml", "namespace: "+site+"\nresources: [../feeds, inbox.yaml]")
				put(site+"/inbox.yaml", object("Connection", "inbox", "volume: {claimName: "+site+"}"))
			}
		})

		It("checks the base in the namespace of each", func() {
			Expect(check("--strict").succeeds()).To(Equal("datasource/sales is valid in namespace prod\ndatasource/sales is valid in namespace test\n" +
				"connection/inbox is valid in namespace prod\nconnection/inbox is valid in namespace test\n"))
		})

		It("does not let one's Connection stand for another's", func() {
			Expect(os.Remove("prod/inbox.yaml")).To(Succeed())
			Expect(check("--strict").fails()).To(And(ContainSubstring(`"inbox" is not in these files, in namespace prod`), Not(ContainSubstring("test"))))
		})

		It("says a fault of the base once", func() {
			put("feeds/in/sales.yml", object("Datasource", "sales", files, "shedule: x"))
			Expect(strings.Count(check().fails(), "shedule")).To(Equal(1))
		})

		It("refuses one name twice in one namespace, and says how to check each cluster", func() {
			put("test/kustomization.yaml", "namespace: prod\nresources: [../feeds, inbox.yaml, .]")
			put("all/kustomization.yaml", "resources: [../test]")
			Expect(check().fails()).To(MatchRegexp(`^error: test/inbox.yaml:3: .*prod/inbox.yaml:1 has the same name: .*one cluster's folders with -f\s*$`))
			daybook("", "check", "-R", "--strict", "-f", "feeds", "-f", "prod").succeeds()
		})
	})

	DescribeTable("refuses what was meant for Daybook", func(old, mistake, want string) {
		put("feeds/in/sales.yml", strings.Replace(object("Datasource", "sales", files), old, mistake, 1))
		Expect(check().fails()).To(MatchRegexp(`feeds/in/sales.yml:\d+: .*` + want))
	},
		Entry(nil, "daybook.dev", "daybook.io", "write daybook.dev/v1alpha1"),
		Entry(nil, "daybook.dev", "dyabook.com", "write daybook.dev/v1alpha1"),
		Entry(nil, "daybook.dev", "feeds.daybook.dev", "write daybook.dev/v1alpha1"),
		Entry(nil, "daybook.dev/v1alpha1\nkind: Datasource", "daybook.io/v1\nkind: Feed", "write daybook.dev/v1alpha1"),
		Entry(nil, "dev/v1", "dev.v1", "write daybook.dev/v1alpha1"),
		Entry(nil, "apiVersion", "apiversion", "needs apiVersion and kind"),
		Entry(nil, "kind", "Kind", "needs apiVersion and kind"),
		Entry(nil, "a.csv}", "a.csv", "not valid YAML"),
	)

	It("fails with --strict on each name that nothing defines, but for Secrets", func() {
		put("base/chat.yaml", object("Connection", "chat", "http: {baseURL: 'https://chat.example', auth: {type: Bearer}}", "secretRef: {name: token}"))
		output("notify: [{webhook: {connectionRef: {name: chat}}}]")
		check("--strict").succeeds()
		Expect(os.Remove("base/chat.yaml")).To(Succeed())
		Expect(os.Remove("feeds/in/sales.yml")).To(Succeed())
		check().succeeds()
		got := check("--strict")
		Expect(got.fails()).To(And(MatchRegexp(`daily.yaml:5: .*Connection "chat" is not in these files`), MatchRegexp(`daily.yaml:6: .*Datasource "sales" is not`)))
		Expect(got.out + got.err).NotTo(Or(ContainSubstring("daily is valid"), ContainSubstring("warning")))
	})

	It("reports the faults of a Secret that a spec names", func() {
		put("base/chat.yaml", object("Connection", "chat", "http: {baseURL: 'https://chat.example', auth: {type: Bearer}}", "secretRef: {name: token}"))
		put("a.yaml", "apiVersion: v1\nkind: Secret\nmetadata: {name: token}\ndata: {token: '!'}")
		Expect(check().fails()).To(ContainSubstring("not base64"))
	})

	It("parses a Datasource's rules", func() {
		const ruled = `{apiVersion: daybook.dev/v1alpha1, kind: Datasource, metadata: {name: ruled}, spec: {files: {connectionRef: {name: partner}, pattern: a.csv},
  expect: {rules: [{name: first, sql: "a > 0"}, {name: second, sql: "%s"}]}}}`
		write("feeds/ruled.yaml", fmt.Sprintf(ruled, "b IS NOT NULL"))
		Expect(check().succeeds()).To(ContainSubstring("datasource/ruled is valid"))
		write("feeds/ruled.yaml", fmt.Sprintf(ruled, "b >"))
		Expect(check().fails()).To(MatchRegexp(`spec.expect.rules\[1\].sql: .*(?i:syntax error)`))
	})

	DescribeTable("parses a database's query in its Connection's dialect, as preview does", func(driver, query, want string) {
		if driver != "" {
			put("feeds/in/erp.yaml", object("Connection", "erp", "database: {driver: "+driver+", host: db.example, name: erp}", "secretRef: {name: login}"))
		}
		put("feeds/in/sales.yml", object("Datasource", "sales", fmt.Sprintf("database: {connectionRef: {name: erp}, query: %q}", query)))
		for _, got := range []outcome{check(), daybook("", "preview", "-f", "feeds/in")} {
			if want == "" {
				got.succeeds()
			} else {
				Expect(got.fails()).To(MatchRegexp(`sales.yml:5: datasource/sales: spec.database.query: .*` + want))
			}
		}
	},
		Entry(nil, "PostgreSQL", "select * form x", `for PostgreSQL, line 1: syntax error at or near "form"`),
		Entry(nil, "MySQL", "select * form x", `for MySQL, line 1: syntax error at or near "form"`),
		Entry(nil, "", "select * form x", "for PostgreSQL, .*; for MySQL, "),
		Entry(nil, "PostgreSQL", "SELECT $today::text", ""),
		Entry(nil, "MySQL", "SELECT $today::text", "syntax error"),
		Entry(nil, "", "SELECT a FROM t LIMIT 1, 2", ""),
	)

	DescribeTable("parses a query", func(query, want string) {
		output(fmt.Sprintf("query: %q", query), `parameters: ["day = {today}"]`)
		if got := check(); want == "" {
			Expect(got.succeeds()).To(ContainSubstring("output/daily is valid"))
		} else {
			Expect(got.fails()).To(MatchRegexp(`^error: feeds/out/daily.yaml:5: output/daily: spec.query: .*` + want))
		}
	},
		Entry(nil, "WITH t AS (FROM sales) SELECT * EXCLUDE (a) FROM t WHERE d = $day QUALIFY row_number() OVER () = 1; -- end", ""),
		Entry(nil, "SELEC * FORM x", "line 1: .*(?i:syntax error)"),
		Entry(nil, "SELECT a\nFROM sales\nWHERE (a", "(?i:syntax error)"),
		Entry(nil, "DROP TABLE sales", "one read-only SELECT"),
		Entry(nil, "FROM slaes", "there is no table slaes"),
		Entry(nil, "FROM sales WHERE d = current_date", "reads the clock"),
		Entry(nil, "FROM sales WHERE d = $dya", "dya"),
	)
})
