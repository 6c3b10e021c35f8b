//go:build e2e

package browser_test

import (
	"context"
	"fmt"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gexec"

	"daybook.dev/daybook/internal/cli/remote"
	"daybook.dev/daybook/internal/cli/ui/editor"
	"daybook.dev/daybook/internal/cli/ui/source"
	"daybook.dev/daybook/test/demo"
)

// A new cluster collects no garbage of Daybook's kinds for half a minute. So it starts first, and the specs that
// wait for a clean-up come last.
var _ = Describe("The page", Ordered, ContinueOnFailure, func() {
	BeforeAll(func() {
		var err error
		cluster, err = demo.Start(context.Background(), demo.Options{Bin: bin})
		Expect(err).NotTo(HaveOccurred())
		DeferCleanup(cluster.Stop)
	})
	Describe("on manifests", onManifests)
	Describe("with Outputs to real servers", toServers)
	Describe("with a Run that cannot start", heldUp)
	Describe("on a cluster", onCluster)
})

var cluster *demo.Cluster

func kubectl(ctx context.Context, line string) (string, error) {
	return cluster.Kubectl.Run(ctx, strings.Fields(line)...)
}

func onCluster() {
	var page string

	day := func(ago int) string { return cluster.Partner.Day(ago).Format(time.DateOnly) }
	const everything = "get daybook,jobs,pods --output=name"
	const manifested = "connection.daybook.dev/partner\ndatasource.daybook.dev/sales\noutput.daybook.dev/daily-sales\n"

	BeforeAll(func(ctx context.Context) {
		example, err := cluster.Partner.Example()
		Expect(err).NotTo(HaveOccurred())
		Expect(cluster.Kubectl.Apply(ctx, cluster.Partner.Login()+"---\n"+example)).Error().To(Succeed())
		Expect(kubectl(ctx, "annotate datasource/sales daybook.dev/requestedAt=now")).Error().To(Succeed())
		Expect(kubectl(ctx, "wait --for=condition=LastRunSucceeded --timeout=2m datasource/sales output/daily-sales")).Error().To(Succeed())
		page, _ = serve("--kubeconfig", cluster.Kubectl.Kubeconfig)
	})

	editSales := func(page string) {
		GinkgoHelper()
		Expect(tab.Visit(page + "#editor?from=default/datasource/sales")).To(Succeed())
		textOf("validity").Should(Equal("valid"))
	}

	It("shows admission's exact message for a bad template", func(ctx context.Context) {
		editSales(page)
		fill("spec.files.pattern", "sales_{dya}.csv")
		textOf("notes-spec.files.pattern").Should(And(ContainSubstring(`"sales_{dya}.csv"`), ContainSubstring("did you mean {day}?")))
		shown, _ := tab.Evaluate("document.getElementById('notes-spec.files.pattern').innerText")
		draft, _ := tab.Evaluate("yaml.value")
		refusal, err := cluster.Kubectl.Apply(ctx, draft, "--dry-run=server")
		Expect(err).To(HaveOccurred())
		Expect(refusal).To(Equal(`The Datasource "sales" is invalid: spec.files.pattern: ` + shown + "\n"))
	})

	It("leads from the overview to an incomplete day, whose command puts it right", func(ctx context.Context) {
		Expect(tab.Visit(page)).To(Succeed())
		textOf("feed-rows").Should(MatchRegexp(`(?s)^datasource/sales.*1 day in trouble.*1 value missing.*last 16, most 16.*output/daily-sales.*succeeded`))
		press("trouble-default/datasource/sales")
		property("day-"+day(2), "ariaLabel").Should(Equal(day(2) + ": Incomplete. It lacks 1 value. Read: 4 rows."))
		property("day-"+day(3), "ariaLabel").Should(Equal(day(3) + ": Complete. Read: 6 rows."))
		textOf("day").Should(And(ContainSubstring("branch=TO\n"), ContainSubstring(cluster.Partner.Source("TO", 2)), ContainSubstring("Kept Runs")))

		Expect(cluster.Partner.Upload(cluster.Partner.Source("TO", 2), "receipt,product,quantity,amount\nTO-201,coffee,1,1.20\n")).To(Succeed())
		runOffered(ctx, fmt.Sprintf("repair datasource/sales --day %s -n default", day(2)))
		Expect(tab.Visit(page + "#calendar?feed=default/datasource/sales")).To(Succeed())
		property("day-"+day(2), "ariaLabel").Should(Equal(day(2) + ": Complete. Read: 5 rows."))
	})

	It("reads a day's journal with one pod, however often the page is refreshed", func(ctx context.Context) {
		connected, err := remote.Connect(cluster.Config())
		Expect(err).NotTo(HaveOccurred())
		Expect(tab.Visit(page + "#calendar?feed=default/datasource/sales")).To(Succeed())
		textOf("day").Should(HavePrefix("Choose a day"))
		Expect(tab.Evaluate(`(send => { window.readings = 0; window.fetch = (url, ...rest) => (readings += url === "api/journal", send(url, ...rest)) })(fetch)`)).Error().To(Succeed())
		press("day-" + day(1))
		file := func(ago int) string { return strings.TrimPrefix(cluster.Partner.Source("MI", ago), "in/") }
		textOf("journal").Should(ContainSubstring(file(1) + ": 2 rows"))
		textOf("day").Should(MatchRegexp(`What it feeds\s+output/daily-sales\s+Complete\s+Delivered: 6 rows.`))
		Expect(printedBy(ctx, "history")).To(And(ContainSubstring(file(1)), Not(ContainSubstring(file(2)))))
		renew()
		press("day-" + day(4))
		textOf("day").Should(ContainSubstring("no record"))
		press("day-" + day(1))
		textOf("journal").Should(ContainSubstring(": 2 rows"))

		By("only offering to read it again once the feed has run")
		Expect(daybook(ctx, "run", "datasource/sales", "--backfill", "--kubeconfig", cluster.Kubectl.Kubeconfig).Run()).To(Succeed())
		Eventually(func() (string, error) { renew(); return tab.Evaluate("journal.innerText") }).Should(ContainSubstring("The feed has run since"))
		Expect(tab.Evaluate("readings")).To(Equal("1"))

		By("saying why a pod cannot start, and not trying again by itself")
		forbidJobs(ctx, "default")
		press("read-again")
		textOf("journal").Should(ContainSubstring("quota: no-jobs"))
		renew()
		Expect(tab.Evaluate("readings")).To(Equal("2"))
		Eventually(connected.Runs).WithArguments(ctx, "default").Should(HaveEach(HaveField("Spec.Show", BeNil())))
	})

	It("takes no second pod for a reload", func(ctx context.Context) {
		open := func(ago int) {
			GinkgoHelper()
			Expect(tab.Visit(page + "#calendar?feed=default/datasource/sales&day=" + day(ago))).To(Succeed())
		}
		open(3)
		textOf("journal").Should(ContainSubstring(": 2 rows"))
		forbidJobs(ctx, "default")
		open(3)
		textOf("journal").Should(ContainSubstring(": 2 rows"))
		open(2)
		textOf("journal").Should(ContainSubstring("quota: no-jobs"))
	})

	It("shows the same days once the Runs are gone, and starts no pod for them", func(ctx context.Context) {
		Expect(kubectl(ctx, "delete runs --all")).Error().To(Succeed())
		Expect(tab.Visit(page + "#calendar?feed=default/datasource/sales")).To(Succeed())
		property("day-"+day(1), "ariaLabel").Should(Equal(day(1) + ": Complete. Read: 6 rows."))
		property("day-"+day(4), "ariaLabel").Should(HavePrefix(day(4) + ": Unknown."))
		Expect(tab.Visit(page + "#calendar?feed=default/output/daily-sales")).To(Succeed())
		property("day-"+day(1), "ariaLabel").Should(Equal(day(1) + ": Complete. Delivered: 6 rows."))
		Expect(kubectl(ctx, "get runs --output=name")).To(BeEmpty())
	})

	It("checks the files of an unsaved draft, and leaves the cluster as it was", func(ctx context.Context) {
		const version = "get datasource/sales --output=jsonpath={.metadata.resourceVersion}"
		stored, _ := kubectl(ctx, version)
		editSales(page)
		fill("spec.variables", "branch = TO, NA\nday = today-1 .. today")
		textOf("notes-spec.files.folder").Should(Equal("2 values: in/TO … in/NA"))
		press("check")
		textOf("findings").Should(And(
			ContainSubstring("1 value without a file\nbranch=NA, day=%s", day(1)),
			ContainSubstring("branch=TO, day=%s: %s", day(1), cluster.Partner.Source("TO", 1))))
		Eventually(kubectl).WithArguments(ctx, everything).Should(Equal(manifested))

		By("being stopped in the middle of a dry run that cannot start")
		other, session := serve("--kubeconfig", cluster.Kubectl.Kubeconfig)
		editSales(other)
		property("yaml", `dispatchEvent((yaml.value += "  worker: {nodeSelector: {no-such: node}}\n", new Event("input")))`).Should(Equal("true"))
		press("check")
		Eventually(kubectl).WithArguments(ctx, everything).Should(ContainSubstring("pod/datasource-draft-"))
		Eventually(session.Interrupt()).Should(gexec.Exit(0))
		Eventually(kubectl).WithArguments(ctx, everything).Should(Equal(manifested))
		Expect(kubectl(ctx, version)).To(Equal(stored))
	})

	It("hides the stand-in of a page that was killed, and deletes it in a later check", func(ctx context.Context) {
		connected, err := remote.Connect(cluster.Config())
		Expect(err).NotTo(HaveOccurred())
		live := &source.Cluster{Remote: connected, Namespace: "default", Now: func() time.Time { return time.Now().Add(time.Hour) }}
		before, err := live.Objects(ctx)
		Expect(err).NotTo(HaveOccurred())
		Expect(connected.Client.Create(ctx, editor.StandIn(before.Feeds[0]))).To(Succeed())
		Expect(live.Objects(ctx)).To(HaveField("Feeds", HaveLen(len(before.Feeds))))

		Expect(live.DryRun(ctx, before.Feeds[1], time.Time{})).To(HaveField("Status.Result.Written", ConsistOf(cluster.Partner.Delivery())))
		Eventually(kubectl).WithArguments(ctx, everything).Should(Equal(manifested))
	})
}
