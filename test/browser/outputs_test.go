//go:build e2e

package browser_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/minio/minio-go/v7"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"

	"daybook.dev/daybook/test/support/servers"
)

// salesAlone returns the example's Datasource with its Connection and Secret, and no Output.
func salesAlone() string {
	GinkgoHelper()
	example, err := cluster.Partner.Example()
	Expect(err).NotTo(HaveOccurred())
	return cluster.Partner.Login() + "---\n" + example[:strings.LastIndex(example, "---\n")]
}

func manifest(kind, name, body string) string {
	version := map[bool]string{true: "v1", false: "daybook.dev/v1alpha1"}[kind == "Secret"]
	return fmt.Sprintf("---\napiVersion: %s\nkind: %s\nmetadata: {name: %s}\n%s\n", version, kind, name, body)
}

func dailyOutput(name, destination string) string {
	return manifest("Output", name, `spec: {from: [{name: sales}], afterRefresh: true, timeZone: Europe/Rome,
  where: [{column: _param_day, operator: Equals, value: "{yesterday}"}], select: [receipt, amount], `+destination+"}")
}

func toServers() {
	var (
		mail      *servers.Mailpit
		warehouse *servers.Database
		lake      *servers.MinIO
	)
	BeforeAll(func() {
		var err error
		mail, err = servers.StartMailpit(servers.MailpitOptions{})
		Expect(err).NotTo(HaveOccurred())
		DeferCleanup(mail.Stop)
		warehouse, err = servers.StartPostgres(servers.DatabaseOptions{})
		Expect(err).NotTo(HaveOccurred())
		DeferCleanup(warehouse.Stop)
		lake, err = servers.StartMinIO(servers.MinIOOptions{})
		Expect(err).NotTo(HaveOccurred())
		DeferCleanup(lake.Stop)
	})

	const namespace = "deliveries"
	// Each makes one night's Runs, and returns the page's flags.
	byFiles := func(ctx context.Context, manifests string) []string {
		dir := GinkgoT().TempDir()
		flags := []string{"-f", filepath.Join(dir, "all.yaml"), "-n", namespace, "--volume", "daybook-tables=" + dir + "/tables"}
		Expect(os.WriteFile(flags[1], []byte(manifests), 0o600)).To(Succeed())
		output, _ := daybook(ctx, append([]string{"run"}, flags...)...).CombinedOutput() // The mail fails.
		Expect(string(output)).To(ContainSubstring("output/to-lake: wrote"))
		return flags
	}
	byCluster := func(ctx context.Context, manifests string) []string {
		Expect(kubectl(ctx, "create namespace "+namespace)).Error().To(Succeed())
		Expect(cluster.Kubectl.Apply(ctx, manifests, "-n", namespace)).Error().To(Succeed())
		Expect(kubectl(ctx, "wait --for=condition=Ready datasources,outputs --all -n "+namespace)).Error().To(Succeed())
		Expect(kubectl(ctx, "annotate datasource/sales daybook.dev/requestedAt=now -n "+namespace)).Error().To(Succeed())
		Expect(kubectl(ctx, "wait --for=jsonpath={.status.lastRun.name} --timeout=2m outputs --all -n "+namespace)).Error().To(Succeed())
		return []string{"--kubeconfig", cluster.Kubectl.Kubeconfig, "-n", namespace}
	}

	DescribeTable("shows a mail, a load and an object, and puts a refused mail right", func(ctx context.Context, night func(context.Context, string) []string) {
		database, err := warehouse.NewDatabase()
		Expect(err).NotTo(HaveOccurred())
		bucket, err := lake.NewBucket()
		Expect(err).NotTo(HaveOccurred())
		connection, err := yaml.Marshal(map[string]any{"spec": warehouse.Connection(database, "warehouse")})
		Expect(err).NotTo(HaveOccurred())
		Expect(mail.Refuse(servers.MailRecipient, 550)).To(Succeed())
		page, _ := serve(night(ctx, salesAlone()+
			manifest("Connection", "mail", fmt.Sprintf("spec: {smtp: {host: %s, port: %d, tls: None, from: reports@shop.example}}", mail.Host, mail.Port))+
			manifest("Connection", "warehouse", string(connection))+
			manifest("Secret", "warehouse", fmt.Sprintf("stringData: {username: %q, password: %q}", warehouse.Username, warehouse.Password))+
			manifest("Connection", "lake", fmt.Sprintf("spec: {s3: {bucket: %s, endpoint: %q}, secretRef: {name: lake}}", bucket, lake.Endpoint))+
			manifest("Secret", "lake", fmt.Sprintf("stringData: {accessKeyID: %q, secretAccessKey: %q}", lake.AccessKeyID, lake.SecretAccessKey))+
			dailyOutput("to-mail", `email: {connectionRef: {name: mail}, to: [finance@shop.example], subject: "Sales of {yesterday}", attachment: sales.csv}`)+
			dailyOutput("to-warehouse", `database: {connectionRef: {name: warehouse}, table: sales, mode: Insert}`)+
			dailyOutput("to-lake", `file: {connectionRef: {name: lake}, name: "sales_{yesterday}.csv"}`))...)
		yesterday, output := cluster.Partner.Day(1).Format(time.DateOnly), namespace+"/output/"
		hasNoSecret := func() {
			GinkgoHelper()
			Expect(tab.Evaluate("document.body.innerHTML")).NotTo(Or(ContainSubstring(warehouse.Password), ContainSubstring(lake.SecretAccessKey)))
		}

		for name, line := range map[string]string{"to-warehouse": "sales: 6 rows", "to-lake": "sales_" + yesterday + ".csv: 6 rows"} {
			Expect(tab.Visit(page)).To(Succeed())
			property("days-"+output+name, "dataset.tip").Should(Equal(yesterday + ": Complete, 6 rows"))
			rowOf(output + name).ShouldNot(ContainSubstring("in trouble"))
			press("open-" + output + name)
			property("day-"+yesterday, "ariaLabel").Should(Equal(yesterday + ": Complete. Delivered: 6 rows."))
			press("day-" + yesterday)
			textOf("journal").Should(HaveSuffix(line))
			hasNoSecret()
		}
		Expect(warehouse.SQL(database, "SELECT count(*) FROM sales")).To(Equal("6"))
		Expect(lake.Client.StatObject(ctx, bucket, "sales_"+yesterday+".csv", minio.StatObjectOptions{})).Error().To(Succeed())

		press("to-overview")
		rowOf(output + "to-mail").Should(And(ContainSubstring("1 day in trouble"), ContainSubstring("550")))
		hasNoSecret()
		press("trouble-" + output + "to-mail")
		textOf("journal").Should(MatchRegexp("Failed: .*550"))
		Expect(mail.Relent()).To(Succeed())
		runOffered(ctx, "repair output/to-mail --day "+yesterday)
		Expect(mail.Take()).To(ConsistOf(HaveField("Subject", "Sales of "+yesterday)))
		Expect(tab.Visit(page + "#calendar?feed=" + output + "to-mail&day=" + yesterday)).To(Succeed())
		property("day-"+yesterday, "ariaLabel").Should(Equal(yesterday + ": Complete. Delivered: 6 rows."))
		textOf("journal").Should(HaveSuffix("sales.csv: 6 rows to finance@shop.example"))
	}, Entry("on manifests", byFiles), Entry("on a cluster", byCluster))
}
