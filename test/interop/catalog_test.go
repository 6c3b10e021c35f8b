//go:build interop

package interop_test

import (
	"fmt"
	"os"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/test/support/rig"
	"daybook.dev/daybook/test/support/servers"
	"daybook.dev/daybook/test/support/specs"
)

var _ = Describe("Trino, through a catalog,", Ordered, ContinueOnFailure, func() {
	var (
		trino    *servers.Trino
		store    *servers.MinIO
		postgres *servers.Database
		weed     *servers.SeaweedFS
		database string
		tables   int
	)

	BeforeAll(func() {
		store = specs.Must(servers.StartMinIO(servers.MinIOOptions{}))
		DeferCleanup(store.Stop)
		postgres = specs.Must(servers.StartPostgres(servers.DatabaseOptions{}))
		DeferCleanup(postgres.Stop)
		database = specs.Must(postgres.NewDatabase())
		Expect(postgres.SQL(database, servers.JDBCCatalog)).Error().NotTo(HaveOccurred())
		weed = specs.Must(servers.StartSeaweedFS(servers.SeaweedFSOptions{}))
		DeferCleanup(weed.Stop)

		s3 := fmt.Sprintf("fs.native-s3.enabled=true\ns3.path-style-access=true\ns3.endpoint=%s\ns3.region=%s\ns3.aws-access-key=%s\ns3.aws-secret-key=%s\n",
			store.Endpoint, store.Region, store.AccessKeyID, store.SecretAccessKey)
		jdbc := "iceberg.catalog.type=jdbc\n"
		for key, value := range map[string]string{
			"catalog-name": "lake", "driver-class": "org.postgresql.Driver", "default-warehouse-dir": "file://" + GinkgoT().TempDir(),
			"connection-url":  fmt.Sprintf("jdbc:postgresql://%s:%d/%s", postgres.Host, postgres.Port, database),
			"connection-user": postgres.Username, "connection-password": postgres.Password,
		} {
			jdbc += "iceberg.jdbc-catalog." + key + "=" + value + "\n"
		}
		trino = specs.Must(servers.StartTrino(map[string]string{
			"jdbc": s3 + jdbc, "rest": s3 + "iceberg.catalog.type=rest\niceberg.rest-catalog.uri=" + weed.CatalogURL,
		}))
		DeferCleanup(trino.Stop)
		// It takes queries some seconds before it has found itself as a node that can run them.
		Expect(trino.Query("CREATE SCHEMA jdbc.probe")).Error().NotTo(HaveOccurred())
		Eventually(func() error {
			_, err := trino.Query("CREATE TABLE jdbc.probe.t AS SELECT 1 AS one")
			return err
		}, time.Minute, time.Second).Should(Succeed())
		Eventually(trino.Query, time.Minute, time.Second).WithArguments("SELECT one FROM jdbc.probe.t").Should(HaveField("Data", HaveLen(1)))
	})

	// publishing returns a Datasource, and the name under which Trino finds its table.
	publishing := func(catalog string) (*rig.Datasource, string) {
		tables++
		r := rig.NewDatasource(fmt.Sprintf(`{mode: Append, keys: [id], table: {catalog: {connectionRef: {name: catalog}, table: sales_%d}}}`, tables))
		r.Connect("catalog", v1alpha1.ConnectionSpec{HTTP: &v1alpha1.HTTPConnection{BaseURL: weed.CatalogURL}})
		if catalog == "jdbc" {
			r.Connect("catalog", postgres.Connection(database, "catalog"))
			r.Secrets["catalog"] = map[string][]byte{"username": []byte(postgres.Username), "password": []byte(postgres.Password)}
			r.Object.Spec.Table.Catalog.CatalogName = "lake"
		}
		return r, fmt.Sprintf("%s.shop.sales_%d", catalog, tables)
	}
	inBucket := func(r *rig.Datasource) {
		r.With("table: {connectionRef: {name: lake}}").Connect("lake", v1alpha1.ConnectionSpec{
			S3:        &v1alpha1.S3Connection{Bucket: specs.Must(store.NewBucket()), Endpoint: store.Endpoint, Region: store.Region},
			SecretRef: &v1alpha1.Reference{Name: "lake"},
		})
		r.Secrets["lake"] = map[string][]byte{"accessKeyID": []byte(store.AccessKeyID), "secretAccessKey": []byte(store.SecretAccessKey)}
	}
	// expectShown compares the rows, and the files that they came from, with what show gives. It returns the types of all but the added columns.
	expectShown := func(r *rig.Datasource, table string, rows int) string {
		GinkgoHelper()
		answer, err := trino.Query("SELECT * FROM " + table)
		Expect(err).NotTo(HaveOccurred())
		var types []string
		cells := make([][]string, len(answer.Data))
		for i, column := range answer.Columns {
			if !strings.HasPrefix(column.Name, "_") {
				types = append(types, column.Name+" "+column.Type)
			} else if column.Name != "_file_" {
				continue
			}
			for n, row := range answer.Data {
				cells[n] = append(cells[n], strings.ReplaceAll(fmt.Sprint(row[i]), "<nil>", "∅"))
			}
		}
		shown := r.Lines("_file")[1:]
		Expect(shown).To(HaveLen(rows))
		Expect(cells).To(WithTransform(func(cells [][]string) (lines []string) {
			for _, row := range cells {
				lines = append(lines, strings.Join(row, "|"))
			}
			return lines
		}, ConsistOf(shown)))
		return strings.Join(types, ", ")
	}

	DescribeTable("has the rows of show after every kind of commit", func(catalog string, isInBucket bool) {
		r, table := publishing(catalog)
		if isInBucket {
			inBucket(r)
		}
		day := 0
		refresh := func(content string) v1alpha1.RunResult {
			GinkgoHelper()
			day++
			result := r.At(fmt.Sprintf("2026-10-%02dT02:30:00Z", day)).Holding(rig.Files{fmt.Sprintf("%d.csv", day): content}).Refresh()
			Expect(result.Table.Catalog.Failure).To(BeEmpty())
			return result
		}
		first := refresh("id,amount,sold\n1,10,2026-10-01\n2,20,2026-10-01\n")
		Expect(expectShown(r, table, 2)).To(Equal("id bigint, amount bigint, sold date"))

		By("a refresh that adds a row and replaces one")
		refresh("id,amount,sold\n2,21,2026-10-02\n3,30,2026-10-02\n")
		expectShown(r, table, 3)
		Expect(trino.Query(fmt.Sprintf("SELECT id FROM %s FOR VERSION AS OF %s", table, first.Table.Snapshot))).To(HaveField("Data", HaveLen(2)))

		By("a new column")
		refresh("id,amount,sold,shop\n4,40,2026-10-03,Città\n")
		Expect(expectShown(r, table, 4)).To(Equal("id bigint, amount bigint, sold date, shop varchar"))

		By("a change of type")
		refresh("id,amount,sold,shop\n5,50.25,2026-10-04,Roma\n")
		Expect(expectShown(r, table, 5)).To(ContainSubstring("amount decimal("))

		By("a merge of small files")
		for id := 6; id <= 24; id++ {
			refresh(fmt.Sprintf("id,amount,sold,shop\n%d,1.50,2026-10-05,Bari\n", id))
		}
		expectShown(r, table, 24)
		Expect(trino.Query(`SELECT DISTINCT "$path" FROM ` + table)).To(HaveField("Data", WithTransform(func(paths [][]any) int { return len(paths) }, BeNumerically("<", 16))))

		By("a rollback to before the new column")
		r.Run.Task, r.Run.RollbackTo = v1alpha1.TaskRollback, &metav1.Time{Time: specs.At("2026-10-02T12:00:00Z")}
		Expect(r.Refresh().Table.Catalog.Failure).To(BeEmpty())
		r.Run.Task, r.Run.RollbackTo = "", nil
		Expect(expectShown(r, table, 3)).To(Equal("id bigint, amount bigint, sold date"))
	}, Entry("JDBC, on a volume", "jdbc", false), Entry("REST, in a bucket", "rest", true))

	DescribeTable("reads an old table, keeps its rows while the catalog is out of reach, and then catches up", func(catalog string) {
		r, table := publishing(catalog)
		r.With("table: {retention: 24h}")
		entry, reachable := r.Object.Spec.Table.Catalog, *r.Connections["catalog"].Spec.DeepCopy()
		ago := func(days int) time.Time { return time.Now().UTC().AddDate(0, 0, -days) }

		By("a table whose field ids are no longer in order")
		r.Object.Spec.Table.Catalog = nil
		r.CSV("id,amount,shop\n1,10,Roma\n").RefreshAsOf(ago(10))
		r.CSV("id,amount,shop\n2,0.5,Bari\n").RefreshAsOf(ago(9))
		r.Object.Spec.Table.Catalog, r.Run.Task = entry, v1alpha1.TaskSync
		Expect(r.Refresh().Table.Catalog.Failure).To(BeEmpty())
		r.Run.Task = ""
		expectShown(r, table, 2)

		By("refreshes that replace every file, for longer than the retention")
		if spec := &r.Connections["catalog"].Spec; spec.HTTP != nil {
			spec.HTTP.BaseURL += "/nowhere"
		} else {
			spec.Database.Name = "nowhere"
		}
		for days := range 3 {
			content := fmt.Sprintf("id,amount,shop\n1,%d.0,Roma\n2,2.0,Bari\n3,3.0,Pisa\n", days)
			Expect(r.CSV(content).RefreshAsOf(ago(7 - 2*days)).Table.Catalog.Failure).NotTo(BeEmpty())
		}
		Expect(trino.Query("SELECT sum(amount) FROM " + table)).To(HaveField("Data", Equal([][]any{{"10.5"}})))

		r.Connect("catalog", reachable)
		Expect(r.Refresh().Table.Catalog.Failure).To(BeEmpty())
		expectShown(r, table, 3)

		By("a table that was deleted, and loaded again")
		Expect(os.RemoveAll(r.OnTableClaim("shop/sales"))).To(Succeed())
		Expect(r.CSV("id,city\n7,Lodi\n").Refresh().Table.Catalog.Failure).To(BeEmpty())
		Expect(expectShown(r, table, 1)).To(Equal("id bigint, city varchar"))
	}, Entry("JDBC", "jdbc"), Entry("REST", "rest"))

	It("keeps a table of its own that has the name, and is overruled when it writes to Daybook's", func() {
		r, table := publishing("jdbc")
		r.CSV("id\n1\n").Refresh()
		Expect(trino.Query("INSERT INTO " + table + " (id) VALUES (99)")).Error().NotTo(HaveOccurred())
		Expect(r.CSV("id\n2\n").Refresh().Notes).To(ContainElement(ContainSubstring("another program wrote")))
		expectShown(r, table, 2)

		r, table = publishing("jdbc")
		Expect(trino.Query("CREATE TABLE " + table + " AS SELECT 'mine' AS owner")).Error().NotTo(HaveOccurred())
		Expect(r.CSV("id\n1\n").Refresh().Table.Catalog.Failure).To(ContainSubstring("left alone"))
		Expect(trino.Query("SELECT owner FROM " + table)).To(HaveField("Data", Equal([][]any{{"mine"}})))
	})
})

var _ = It("publishes to a catalog that checks SigV4", func() {
	weed := specs.Must(servers.StartSeaweedFS(servers.SeaweedFSOptions{Signed: true}))
	DeferCleanup(weed.Stop)
	r := rig.NewDatasource(`table: {catalog: {connectionRef: {name: catalog}}}`).CSV("id\n1\n")
	r.Connect("catalog", specs.Connection(
		fmt.Sprintf(`http: {baseURL: %q, auth: {type: SigV4, region: us-east-1, service: s3tables}}, secretRef: {name: keys}`, weed.CatalogURL)).Spec)

	r.Secrets["keys"] = map[string][]byte{"accessKeyID": []byte(weed.AccessKeyID), "secretAccessKey": []byte("not-the-secret-key")}
	Expect(r.Refresh().Table.Catalog.Failure).To(ContainSubstring("403"))

	r.Secrets["keys"]["secretAccessKey"] = []byte(weed.SecretAccessKey)
	Expect(r.Refresh().Table.Catalog.Failure).To(BeEmpty())
})
