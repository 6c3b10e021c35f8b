package cli_test

import (
	"context"
	"fmt"
	"os"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	rbacclient "k8s.io/client-go/kubernetes/typed/rbac/v1"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/test/support/apiserver"
)

// branches takes the Datasource's metadata and zone.
const branches = `---
apiVersion: daybook.dev/v1alpha1
kind: Datasource
metadata: {%s}
spec:
  timeZone: %s
  files: {connectionRef: {name: inbox}, pattern: branches.csv}
`

var _ = Describe("sql on files", Ordered, ContinueOnFailure, func() {
	var manifests string
	sql := func(query string, args ...string) outcome {
		return daybook(manifests, append([]string{"sql", "-f", "-", "-o", "csv", query}, args...)...)
	}
	BeforeAll(func() {
		GinkgoT().Chdir(GinkgoT().TempDir())
		Expect(os.CopyFS("inbox", os.DirFS(inRepository("examples/local/inbox")))).To(Succeed())
		write("inbox/branches.csv", "branch,city\nMI,Milano\nRM,Roma\n")
		manifests = sales() + fmt.Sprintf(branches, "name: shop-branches.it", "Europe/Rome") + fmt.Sprintf(branches, "name: utc", "UTC") +
			fmt.Sprintf(branches, "name: new", "Europe/Rome") + fmt.Sprintf(branches, "name: foreign, namespace: other", "UTC")
		run(manifests, "sales", "shop-branches.it", "utc", "--at", "2026-10-16").succeeds()
		run(manifests, "sales").succeeds()
	})

	It("joins Datasources by their names, in any letter case", func() {
		Expect(sql(`SELECT city, count(*) AS n FROM Sales JOIN "shop-branches.it" ON branch = _param_branch GROUP BY ALL ORDER BY n DESC;`)).
			To(Equal(outcome{out: "city,n\nMilano,8\nRoma,6\n"}))
	})

	It("opens no table for a name that WITH has given", func() {
		Expect(sql(`WITH new AS (SELECT 1 AS n), sales AS (SELECT count(*) AS m FROM sales) FROM new, sales`).succeeds()).To(Equal("n,m\n1,14\n"))
	})

	It("takes a recursive query that reads its own rows so far", func() {
		Expect(sql(`WITH RECURSIVE r(n) USING KEY (n) AS (SELECT count(*) FROM utc UNION ALL
			SELECT r.n + 1 FROM r, recurring.r AS seen WHERE seen.n = r.n AND r.n < 3) FROM r ORDER BY n`).succeeds()).To(Equal("n\n2\n3\n"))
	})

	It("prints as show does", func() {
		for _, form := range []string{"table", "csv", "json"} {
			Expect(sql("FROM utc", "-o", form).succeeds()).To(And(ContainSubstring("Roma"), Equal(daybook(manifests, "show", "-f", "-", "utc", "-o", form).out)))
		}
	})

	It("reads an earlier snapshot, as show does too", func() {
		const days = "SELECT max(_param_day) AS last FROM sales"
		Expect(sql(days, "--at", "2026-10-17T23:59:59+02:00").succeeds()).To(Equal("last\n2026-10-15\n"))
		Expect(sql(days, "--at", "2026-10-18").succeeds()).To(Equal("last\n2026-10-17\n"))
		Expect(show(manifests, "--at", "2026-10-16")).To(And(ContainSubstring("sales_20261015"), Not(ContainSubstring("sales_20261016"))))
		Expect(sql(days, "--at", "2026-10-15").fails()).To(ContainSubstring("before its first refresh (2026-10-16T00:00:00+02:00)"))
	})

	It("reads the clock once, in the first Datasource's zone, and takes --at for it", func() {
		const query = `SELECT DISTINCT 'é now()' AS today, CURRENT_DATE - 1 AS a, today ( ) AS b, now().hour() AS c, (current_timestamp) AS d,
			CASE current_date WHEN DATE '2026-10-16' THEN 1 WHEN DATE '2026-10-17' THEN 2 END AS e FROM sales ORDER BY today -- now()`
		Expect(sql(query, "--at", "2026-10-16T23:30:00Z").succeeds()).
			To(Equal("today,a,b,c,d,e\né now(),2026-10-16,2026-10-17,1,2026-10-17T01:30:00+02:00,2\n"))
		Expect(sql("SELECT count(*) AS n FROM sales WHERE _param_day = current_date - 3").succeeds()).To(Equal("n\n4\n"))
	})

	It("describes a table or a query", func() {
		Expect(sql(`describe "shop-branches.it";`).succeeds()).To(HavePrefix("name,type\nbranch,text\ncity,text\n_file,text\n"))
		Expect(sql("DESCRIBE SELECT quantity, current_date AS day FROM sales")).To(Equal(outcome{out: "name,type\nquantity,integer\nday,date\n"}))
	})

	It("says when a result was cut, and only then", func() {
		const cities = `SELECT city FROM "shop-branches.it"`
		Expect(sql(cities, "--limit", "1")).To(Equal(outcome{out: "city\nMilano\n", err: "warning: there are more rows than --limit 1\n"}))
		Expect(sql(cities, "--limit", "2")).To(Equal(outcome{out: "city\nMilano\nRoma\n"}))
		Expect(daybook(manifests, "show", "-f", "-", "sales", "--limit", "9").err).To(ContainSubstring("more rows than --limit 9"))
	})

	It("takes the zone of the first Datasource, and says so where they differ", func() {
		const noon = "SELECT DISTINCT TIMESTAMPTZ '2026-10-17 12:00:00' AS t FROM "
		Expect(sql(noon + "sales, utc").succeeds()).To(Equal("t\n2026-10-17T12:00:00+02:00\n"))
		Expect(sql(noon + "utc, sales").err).To(ContainSubstring("the query uses UTC, that of datasource/utc"))
	})

	It("takes the files that a shell lists after -f", func() {
		write("a.yaml", sales())
		write("b.yaml", fmt.Sprintf(branches, "name: utc", "UTC"))
		Expect(daybook("", "sql", "SELECT count(*) AS n FROM utc", "-f", "a.yaml", "b.yaml").succeeds()).To(Equal("n\n2\n"))
	})

	DescribeTable("refuses", func(query, want string) {
		got := sql(query)
		Expect(got.fails()).To(And(ContainSubstring(want), Not(ContainSubstring("spec."))))
		Expect(got.out).To(BeEmpty())
	},
		Entry("a misspelt table", "FROM slaes", "datasource/slaes is not in the files, which have datasource/sales"),
		Entry("an Output", `FROM "daily-sales"`, "datasource/daily-sales is not in the files"),
		Entry("a misspelt column", "SELECT amout FROM sales", `there is no column "amout" (`),
		Entry("a misspelt column after a dot", "SELECT s.amout FROM sales s", "sales has receipt, product, quantity, amount"),
		Entry("a Datasource with no table", "FROM sales, new", "Datasource new has no table yet"),
		Entry("another namespace", `FROM sales, "foreign"`, "a query reads only one namespace"),
		Entry("a dash with no quotes", "FROM shop-branches", "needs double quotes"),
		Entry("a dot with no quotes", "FROM branches.it", `as in "branches.it"`),
		Entry("a statement that is no query", "DELETE FROM sales", "must be one read-only SELECT"),
		Entry("two queries", "FROM sales; FROM sales", "has 2 statements"),
		Entry("no text", " ", "has 0 statements"),
		Entry("no table", "SELECT 1", "reads no table"),
		Entry("a parameter", "FROM sales WHERE _param_day = $day", "write the value of $day"),
		Entry("a reading of the clock that cannot be fixed", "SELECT age(_param_day) FROM sales", "write the date itself"),
		Entry("a word for the clock that may be a column", "SELECT localtime FROM sales", "localtime reads the clock"),
		Entry("a list of the tables", "SHOW TABLES", "kubectl get datasources"),
		Entry("a description of a name with no quotes", "DESCRIBE shop-branches", "needs double quotes"),
		Entry("a comment that looks like a flag", "-- all\nFROM sales", "put it last, after --"),
		Entry("a misspelt flag", "--limt", "sql --help"),
		Entry("a file by a function", "FROM read_csv('inbox/branches.csv')", "read a Datasource by its name"),
		Entry("a file by its name", "FROM 'inbox/branches.csv'", "is not in the files"),
		Entry("a value that does not fit", "SELECT product::INTEGER FROM sales", "Could not convert"),
	)
})

var _ = It("sql on a cluster asks for the tables that the query names, if its caller may get their Datasources", func(ctx context.Context) {
	server := apiserver.Start()
	first := server.NewSales()
	for _, name := range []string{"shop-branches.it", "wages"} {
		apiserver.Create(server, &v1alpha1.Datasource{ObjectMeta: metav1.ObjectMeta{Namespace: first.Namespace, Name: name}, Spec: first.Spec})
	}
	rbac, named := rbacclient.NewForConfigOrDie(server.Config), metav1.ObjectMeta{Name: "analyst"}
	group := []string{v1alpha1.GroupVersion.Group}
	Expect(rbac.Roles(first.Namespace).Create(ctx, &rbacv1.Role{ObjectMeta: named, Rules: []rbacv1.PolicyRule{
		{APIGroups: group, Resources: []string{"datasources"}, Verbs: []string{"get"}, ResourceNames: []string{"sales", "shop-branches.it"}},
		{APIGroups: group, Resources: []string{"runs"}, Verbs: []string{"create", "list", "watch", "delete"}},
	}}, metav1.CreateOptions{})).Error().To(Succeed())
	Expect(rbac.RoleBindings(first.Namespace).Create(ctx, &rbacv1.RoleBinding{
		ObjectMeta: named, RoleRef: rbacv1.RoleRef{Kind: "Role", Name: named.Name}, Subjects: []rbacv1.Subject{{Kind: "User", Name: "ada"}},
	}, metav1.CreateOptions{})).Error().To(Succeed())
	asAda := []string{"sql", "-n", first.Namespace, "--kubeconfig", server.Kubeconfig, "--as", "ada"}
	runs := func() []v1alpha1.Run { return server.Runs(first.Namespace) }

	Eventually(func() string { return daybook("", append(asAda, "FROM sales, wages")...).fails() }).Should(ContainSubstring(`"wages" is forbidden`))
	Expect(runs()).To(BeEmpty())

	const query = `FROM sales, "shop-branches.it", sales AS again`
	_, errs, code := start(ctx, append(asAda, query, "--at", "2026-10-02")...)
	Eventually(runs).Should(ConsistOf(HaveField("Spec", And(
		HaveField("DatasourceRef.Name", "sales"), HaveField("DryRun", true), HaveField("PublicKey", Not(BeEmpty())),
		HaveField("Show.Query", query), HaveField("Show.With", ConsistOf(v1alpha1.ShownTable{Name: "shop-branches.it"})),
		HaveField("Show.AsOf.Time", BeTemporally("==", time.Date(2026, 10, 2, 0, 0, 0, 0, time.UTC)))))))
	server.SetStatus(&runs()[0], v1alpha1.RunFailed, "LastingFault", "Datasource sales has no table yet", nil)
	Eventually(code).Should(Receive(Equal(1)))
	Expect(string(errs.Contents())).To(ContainSubstring("no table yet"))
	Expect(runs()).To(BeEmpty())
})
