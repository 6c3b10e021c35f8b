//go:build e2e

package browser_test

import (
	"context"
	"fmt"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

// forbidJobs gives a namespace a quota of none until the spec ends. Admission learns of each change a little later.
func forbidJobs(ctx context.Context, namespace string) {
	GinkgoHelper()
	try := func(ctx context.Context) string {
		answer, _ := kubectl(ctx, "create job probe --image=none --dry-run=server -n "+namespace)
		return answer
	}
	Expect(kubectl(ctx, "create quota no-jobs --hard=count/jobs.batch=0 -n "+namespace)).Error().To(Succeed())
	DeferCleanup(func(ctx context.Context) {
		Expect(kubectl(ctx, "delete quota no-jobs -n "+namespace)).Error().To(Succeed())
		Eventually(try).WithArguments(ctx).Should(ContainSubstring("created"))
	})
	Eventually(try).WithArguments(ctx).Should(ContainSubstring("exceeded quota"))
}

func heldUp() {
	datasource := func(name, connection string) string {
		return manifest("Datasource", name, fmt.Sprintf(`spec: {timeZone: Europe/Rome, variables: ["day = yesterday .. today"], mode: Append, keys: [_file],
  files: {connectionRef: {name: %s}, pattern: "{day}.csv"}}`, connection))
	}

	It("is trouble, and the overview says why", func(ctx context.Context) {
		inbox := manifest("Connection", "inbox", "spec: {volume: {claimName: no-such-claim}}")
		for namespace, manifests := range map[string]string{
			"unmounted": inbox + datasource("claim", "inbox") + datasource("secret", "lake") +
				manifest("Connection", "lake", `spec: {s3: {bucket: lake, endpoint: "http://127.0.0.1:1"}, secretRef: {name: no-such-secret}}`),
			"full": inbox + datasource("quota", "inbox"),
		} {
			Expect(kubectl(ctx, "create namespace "+namespace)).Error().To(Succeed())
			Expect(cluster.Kubectl.Apply(ctx, manifests, "-n", namespace)).Error().To(Succeed())
		}
		forbidJobs(ctx, "full")
		for _, namespace := range []string{"unmounted", "full"} {
			Expect(kubectl(ctx, "annotate datasources --all daybook.dev/requestedAt=now -n "+namespace)).Error().To(Succeed())
			DeferCleanup(kubectl, "delete datasources --all -n "+namespace)
		}
		page, _ := serve("--kubeconfig", cluster.Kubectl.Kubeconfig, "-A")
		Expect(tab.Visit(page)).To(Succeed())
		for id, why := range map[string]string{
			"unmounted/datasource/claim": "no-such-claim", "unmounted/datasource/secret": "no-such-secret", "full/datasource/quota": "quota: no-jobs",
		} {
			Eventually(func() (string, error) {
				renew()
				return tab.Evaluate(fmt.Sprintf("document.getElementById('open-%s').closest('tr').querySelector('.reasons .failed').innerText", id))
			}).Should(And(HavePrefix("cannot start"), ContainSubstring(why)))
		}

		By("drawing its day in the colour of a failure")
		const ink = "getComputedStyle(document.querySelector(%q)).color"
		red, err := tab.Evaluate(fmt.Sprintf(ink, ".badge.failed"))
		Expect(err).NotTo(HaveOccurred())
		for _, lacking := range []string{"secret", "claim"} {
			press("to-overview")
			link := "trouble-unmounted/datasource/" + lacking
			Eventually(tab.Evaluate).WithArguments(fmt.Sprintf(ink, "[id='"+link+"'] .badge")).Should(Equal(red))
			press(link)
			textOf("day").Should(MatchRegexp(`(?s)Its Run is held up.*no-such-%s.*Kept Runs.*cannot start`, lacking))
			Expect(tab.Evaluate(fmt.Sprintf(ink, "#day-"+cluster.Partner.Day(1).Format(time.DateOnly)))).To(Equal(red))
		}
	})
}
