//go:build e2e

package browser_test

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/minio/minio-go/v7"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"daybook.dev/daybook/test/demo"
	"daybook.dev/daybook/test/support/servers"
	"daybook.dev/daybook/test/support/specs"
)

var _ = Describe("The editor, with a new Output on a cluster", Ordered, ContinueOnFailure, func() {
	var (
		mail                   *servers.Mailpit
		warehouse              *servers.Database
		lake                   *servers.MinIO
		page, database, bucket string
	)
	BeforeAll(func(ctx context.Context) {
		cluster = specs.Must(demo.Start(context.Background(), demo.Options{Bin: bin}))
		DeferCleanup(cluster.Stop)
		mail = specs.Must(servers.StartMailpit(servers.MailpitOptions{}))
		DeferCleanup(mail.Stop)
		warehouse = specs.Must(servers.StartPostgres(servers.DatabaseOptions{}))
		DeferCleanup(warehouse.Stop)
		lake = specs.Must(servers.StartMinIO(servers.MinIOOptions{}))
		DeferCleanup(lake.Stop)
		database, bucket = specs.Must(warehouse.NewDatabase()), specs.Must(lake.NewBucket())

		Expect(cluster.Kubectl.Apply(ctx, salesAlone()+
			manifest("Connection", "mail", fmt.Sprintf("spec: {smtp: {host: %s, port: %d, tls: None, from: reports@shop.example}}", mail.Host, mail.Port))+
			manifest("Connection", "warehouse", "spec: "+string(specs.Must(json.Marshal(warehouse.Connection(database, "warehouse")))))+
			manifest("Secret", "warehouse", fmt.Sprintf("stringData: {username: %q, password: %q}", warehouse.Username, warehouse.Password))+
			manifest("Connection", "lake", fmt.Sprintf("spec: {s3: {bucket: %s, endpoint: %q}, secretRef: {name: lake}}", bucket, lake.Endpoint))+
			manifest("Secret", "lake", fmt.Sprintf("stringData: {accessKeyID: %q, secretAccessKey: %q}", lake.AccessKeyID, lake.SecretAccessKey)))).Error().To(Succeed())
		Expect(kubectl(ctx, "annotate datasource/sales daybook.dev/requestedAt=now")).Error().To(Succeed())
		Expect(kubectl(ctx, "wait --for=condition=LastRunSucceeded --timeout=2m datasource/sales")).Error().To(Succeed())
		page, _ = serve("--kubeconfig", cluster.Kubectl.Kubeconfig)
	})

	// draft fills in a block, and holds that the cluster would take the YAML.
	draft := func(ctx context.Context, block string, fields ...string) {
		GinkgoHelper()
		Expect(tab.Visit(page + "#editor?from=Output")).To(Succeed())
		choose("field-spec", block)
		for i := 0; i < len(fields); i += 2 {
			fill("spec."+block+"."+fields[i], fields[i+1])
		}
		fill("spec.select", "receipt")
		draftText().Should(HaveSuffix("- receipt\n"))
		textOf("validity").Should(Equal("valid"))
		Expect(cluster.Kubectl.Apply(ctx, specs.Must(tab.Evaluate("yaml.value")), "--dry-run=server")).Error().To(Succeed())
	}
	const wouldWrite = `^succeeded would write 16 rows, with the columns receipt\s+`

	It("tries a mail without sending it, and fails when the server refuses it", func(ctx context.Context) {
		draft(ctx, "email", "connectionRef.name", "mail", "to", "finance@shop.example", "attachment", "sales.csv")
		press("check")
		textOf("findings").Should(And(MatchRegexp(wouldWrite), ContainSubstring("finance@shop.example")))
		Expect(mail.Take()).To(BeEmpty())

		Expect(mail.Refuse(servers.MailRecipient, 550)).To(Succeed())
		press("check")
		textOf("findings").Should(And(MatchRegexp("^failed .*550"), Not(ContainSubstring("Would write"))))
	})

	It("tries a load without making its table", func(ctx context.Context) {
		draft(ctx, "database", "connectionRef.name", "warehouse", "table", "receipts")
		press("check")
		textOf("findings").Should(MatchRegexp(wouldWrite + `Found\nwould create (?s:.*)Would write\n\S*receipts$`))
		Expect(warehouse.SQL(database, "SELECT to_regclass('receipts') IS NULL")).To(Equal("t"))
	})

	It("tries an object without writing it, and names it once", func(ctx context.Context) {
		draft(ctx, "file", "connectionRef.name", "lake", "name", "sales_{today}.csv")
		fill("spec.timeZone", "Europe/Rome")
		press("check")
		name := "sales_" + cluster.Partner.Day(0).Format(time.DateOnly) + ".csv"
		textOf("findings").Should(MatchRegexp(wouldWrite + "Would write\n" + name + "$"))
		Expect(lake.Client.StatObject(ctx, bucket, name, minio.StatObjectOptions{})).Error().To(MatchError(ContainSubstring("does not exist")))
	})
})
