package cli_test

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/minio/minio-go/v7"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/xuri/excelize/v2"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/test/manual"
	"daybook.dev/daybook/test/support/gnupg"
	"daybook.dev/daybook/test/support/servers"
)

func must[T any](value T, err error) T {
	GinkgoHelper()
	Expect(err).NotTo(HaveOccurred())
	return value
}

// connection returns a Connection and its Secret.
func connection(name string, spec v1alpha1.ConnectionSpec, keys string) string {
	spec.SecretRef = &v1alpha1.Reference{Name: name}
	return fmt.Sprintf("---\napiVersion: daybook.dev/v1alpha1\nkind: Connection\nmetadata: {name: %s}\nspec: %s\n", name, must(json.Marshal(spec))) + secret(name, keys)
}

var _ = Describe("Whole pipelines", Ordered, func() {
	var (
		connections, recipes string
		warehouse            *servers.Database
		mail                 *servers.Mailpit
		lake                 *servers.MinIO
		database, bucket     string
		// windows are the API's requests.
		windows = make(chan string, 100)
	)
	runAt := func(at, manifests string, names ...string) string {
		GinkgoHelper()
		return daybook(manifests+connections, append([]string{"run", "-f", "-", "--at", at}, names...)...).succeeds()
	}
	asked := func() (list []string) {
		for len(windows) > 0 {
			list = append(list, <-windows)
		}
		return list
	}
	mailed := func(subject, name string) [][]string {
		GinkgoHelper()
		var found []servers.Mail
		Expect(mail.Messages()).To(ContainElement(HaveField("Subject", subject), &found))
		Expect(found).To(ConsistOf(HaveField("Attachments", ConsistOf(HaveField("FileName", name)))))
		book := must(excelize.OpenReader(bytes.NewReader(found[0].Attachments[0].Content)))
		return must(book.GetRows(book.GetSheetName(0)))
	}

	BeforeAll(func() {
		GinkgoT().Chdir(GinkgoT().TempDir())
		Expect(os.MkdirAll("partner/in", 0o755)).To(Succeed())
		partner := must(servers.StartSFTP(servers.SFTPOptions{Dir: "partner"}))
		DeferCleanup(partner.Stop)
		warehouse = must(servers.StartPostgres(servers.DatabaseOptions{}))
		DeferCleanup(warehouse.Stop)
		mail = must(servers.StartMailpit(servers.MailpitOptions{TLS: v1alpha1.SMTPStartTLS, Login: true}))
		DeferCleanup(mail.Stop)
		lake = must(servers.StartMinIO(servers.MinIOOptions{}))
		DeferCleanup(lake.Stop)
		database, bucket = must(warehouse.NewDatabase()), must(lake.NewBucket())
		shop := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			windows <- r.FormValue("from") + " " + r.FormValue("to")
			fmt.Fprintf(w, `{"data": {"items": [{"id": %s1, "country": "NO", "total": 1.10}, {"id": %[1]s2, "country": "NO", "total": 2.25}]}}`, r.FormValue("from")[8:10])
		}))
		DeferCleanup(shop.Close)

		login := func(user, password string) string { return fmt.Sprintf("username: %q, password: %q", user, password) }
		connections = connection("partner", v1alpha1.ConnectionSpec{
			SFTP: &v1alpha1.SFTPConnection{Host: partner.Host, Port: int32(partner.Port), HostKeys: partner.Fingerprints},
		}, login(partner.User, partner.Password)) + connection("shop", v1alpha1.ConnectionSpec{
			HTTP: &v1alpha1.HTTPConnection{BaseURL: shop.URL, Auth: v1alpha1.HTTPAuth{Type: v1alpha1.AuthBearer}},
		}, "token: open-sesame") + connection("mail", v1alpha1.ConnectionSpec{
			SMTP: &v1alpha1.SMTPConnection{Host: mail.Host, Port: int32(mail.Port), From: "reports@shop.example", AllowedDomains: []string{"shop.example"}}, CABundle: mail.CABundle,
		}, login(mail.Username, mail.Password)) + connection("lake", v1alpha1.ConnectionSpec{
			S3: &v1alpha1.S3Connection{Bucket: bucket, Endpoint: lake.Endpoint},
		}, fmt.Sprintf("accessKeyID: %q, secretAccessKey: %q", lake.AccessKeyID, lake.SecretAccessKey)) +
			connection("warehouse", warehouse.Connection(database, ""), login(warehouse.Username, warehouse.Password))

		recipes = "---\n" + strings.Join(manual.Page("docs/guides/recipes.md").Manifests(), "---\n")
	})

	It("run the example of an API, a warehouse and a weekly mail", func() {
		objects := strings.Split(read(inRepository("examples/api-to-warehouse.yaml")), "---\n")
		feeds := slices.DeleteFunc(objects, func(object string) bool { return strings.Contains(object, "kind: Connection") })
		runAt("2026-10-19T06:00:00-04:00", strings.Join(feeds, "---\n"))
		Expect(asked()).To(And(HaveLen(7), ContainElements("2026-10-12 2026-10-13", "2026-10-18 2026-10-19")))
		Expect(warehouse.SQL(database, "SELECT concat_ws(' ', country, total, ds) FROM reporting.orders_by_day")).To(MatchRegexp(`^NO 3.35 20261018\s*$`))
		Expect(mailed("Weekly orders, week of 12 Oct 2026", "Weekly_orders_2026-10-19.xlsx")).To(HaveLen(15))
	})

	It("run the recipe of a nightly import, with its partition and its copy", func(ctx context.Context) {
		const header = "product,amount\n"
		write("partner/in/sales_20260928.csv", header+"caffè,1.20\n")
		write("partner/in/sales_20260930.csv", header+"tea,9.99\n")
		runAt("2026-10-01T02:30:00+02:00", recipes, "sales", "daily-totals")
		write("partner/in/sales_20260930.csv", header+"tea,2.50\n")
		write("partner/in/sales_20261001.csv", header+"tea,2.00\ntea,0.50\n")
		for range 2 {
			runAt("2026-10-02T02:30:00+02:00", recipes, "sales", "daily-totals", "sales-copy")
		}

		totals := must(warehouse.SQL(database, "SELECT concat_ws(':', ds, product, amount) FROM daily_totals"))
		Expect(strings.Fields(totals)).To(ConsistOf("20260930:tea:9.99", "20261001:tea:2.50"))
		copied := must(io.ReadAll(must(lake.Client.GetObject(ctx, bucket, "copies/sales_2026-10-02.parquet", minio.GetObjectOptions{}))))
		Expect(must(file.NewParquetReader(bytes.NewReader(copied))).NumRows()).To(BeEquivalentTo(4))
	})

	It("run the recipes of a signed file and of a fixed-width one", func() {
		home := gnupg.NewHome()
		const then = "--faked-system-time=20260930T000000!"
		home.NewKey("ed25519", "cv25519", "", then)
		signed := home.Run([]byte("payee;amount\nAda;1.250,50\nBo;-20,25\nTRL;2;1.230,25\n"), then, "--sign")
		write("partner/in/statement_20260930.csv.gpg", string(signed))
		key := strings.ReplaceAll(string(home.Run(nil, "--armor", "--export")), "\n", "\n        ")
		own := regexp.MustCompile(`(?s)-----BEGIN PGP PUBLIC.*?END PGP PUBLIC KEY BLOCK-----`).ReplaceAllLiteralString(recipes, key)
		Expect(runAt("2026-10-01T07:00:00Z", own, "signed-statements")).To(ContainSubstring("the table has 2 rows"))

		const ledger = "00123400001250-\n"
		write("partner/in/ledger_20260930.dat", ledger)
		write("partner/in/ledger_20260930.dat.sha256", fmt.Sprintf("%x  ledger_20260930.dat\n", sha256.Sum256([]byte(ledger))))
		Expect(runAt("2026-10-01T07:00:00Z", recipes, "ledger")).To(ContainSubstring("the table has 1 row"))
	})

	It("run the recipe of yesterday's orders from PostgreSQL", func() {
		must(warehouse.SQL(database, `SET ROLE loader; CREATE TABLE web_orders (id int, postcode text, total numeric(9,2), placed_at timestamptz);
			INSERT INTO web_orders VALUES (1, '00184', 1.5, '2026-10-15 22:00Z'), (2, '20121', 2, '2026-10-16 22:00Z')`))
		runAt("2026-10-17T03:00:00+02:00", recipes, "web-orders")
		Expect(daybook(recipes+connections, "show", "-f", "-", "web-orders").succeeds()).To(And(MatchRegexp(`00184\W+1\.50`), Not(ContainSubstring("20121"))))
	})

	It("run the recipe of a month-end file", func() {
		runAt("2026-10-01T07:00:00+02:00", recipes, "month-end")
		Expect(read("partner/outbox/2026/sales_20260930.csv")).To(Equal("product;amount\r\ncaff\xe8;1,20\r\ntea;2,50\r\n"))
		Expect("partner/outbox/2026/sales_20260930.csv.done").To(BeARegularFile())
	})

	It("run the recipe of a mail for each store", func() {
		write("partner/in/stock_20261001.csv", "store,manager,product,units\nMilano,mi@shop.example,tea,3\nRoma,rm@shop.example,caffè,5\n")
		runAt("2026-10-01T06:00:00Z", recipes, "stock", "store-stock")
		Expect(mailed("Stock of Roma", "stock_Roma_2026-10-01.xlsx")).To(HaveExactElements([]string{"Stock of Roma"}, BeEmpty(), []string{"product", "units"}, []string{"caffè", "5"}))
	})

	It("run the recipe of a signed file with a control file", func() {
		home := gnupg.NewHome()
		key := home.NewKey("ed25519", "cv25519", "", "--faked-system-time", "20250101T000000")
		public := strings.ReplaceAll(strings.TrimSpace(string(home.Run(nil, "--armor", "--export"))), "\n", "\n        ")
		ownKeys := regexp.MustCompile(`(?s)-----BEGIN PGP PUBLIC.*?END PGP PUBLIC KEY BLOCK-----`).ReplaceAllLiteralString(recipes, public)
		runAt("2026-10-02T02:30:00+02:00", ownKeys+secret("own-key", fmt.Sprintf("privateKey: %q", key.Private("--armor"))), "signed-sales")
		sent := []byte(read("partner/outbox/2026/sales_20261001.csv.pgp"))
		Expect(string(home.Run(sent, "--status-fd", "1", "--decrypt"))).To(And(ContainSubstring("tea,0.50"), ContainSubstring("VALIDSIG "+key.Fingerprint)))
		Expect(read("partner/outbox/2026/sales_20261001.ctl")).To(Equal(fmt.Sprintf("sales_20261001.csv.pgp;2;%d;%x\n", len(sent), sha256.Sum256(sent))))
	})

	It("run the recipe of a weekly workbook", func() {
		runAt("2026-10-05T08:00:00+02:00", recipes, "weekly-sales")
		Expect(mailed("Weekly sales, week of 28 Sep", "Weekly_sales_2026-W40.xlsx")).To(And(HaveLen(5), ContainElement([]string{"caffè", "1.20", "2026-09-28"})))
	})

	It("run the recipes of a checked file and of a workbook for finance", func() {
		const payments = "id,payee,booked,amount\nP1,Acme,2026-10-05,1250.00\nP2,Rossi,2026-10-06,%s\n"
		write("partner/in/payments_20261006.csv", fmt.Sprintf(payments, "-80.50"))
		Expect(daybook(recipes+connections, "run", "-f", "-", "--at", "2026-10-06T06:00:00Z", "payments").fails()).
			To(ContainSubstring(`"no refunds" is not met by 1 row (in/payments_20261006.csv, line 3: amount=-80.50)`))
		write("partner/in/payments_20261006.csv", fmt.Sprintf(payments, "80.50"))
		runAt("2026-10-06T06:00:00Z", recipes, "payments", "payments-report")
		Expect(mailed("Payments to 2026-10-06", "payments_2026-10-06.xlsx")).To(Equal([][]string{
			{"Payments to 06 Oct 2026"}, nil, {"payee", "booked", "amount"},
			{"Acme", "05/10/2026", "1,250.00 €"}, {"Rossi", "06/10/2026", "80.50 €"}, {"Total", "", "1,330.50 €"},
		}))
	})

	It("run the recipe of an API from last_refresh", func() {
		runAt("2026-10-17T01:00:00Z", recipes, "changes")
		runAt("2026-10-17T02:00:00Z", recipes, "changes")
		Expect(asked()).To(ConsistOf("2026-10-15T00:00:00Z 2026-10-16T00:00:00Z", "2026-10-16T00:00:00Z 2026-10-17T00:00:00Z",
			"2026-10-17T00:00:00Z 2026-10-17T01:00:00Z", "2026-10-17T01:00:00Z 2026-10-17T02:00:00Z"))
	})
})
