//go:build e2e

package e2e_test

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"sync/atomic"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/test/support/controlplane"
	"daybook.dev/daybook/test/support/specs"
	"daybook.dev/daybook/test/support/tools"
)

// A cluster holds one Daybook, so this takes the place of the suite's own. It goes last, lest a failure leave none.
var _ = Describe("The Helm chart", Serial, SpecPriority(-1), func() {
	It("is upgraded under an active Run, and leaves objects and tables when it is uninstalled", func(ctx context.Context) {
		dist := GinkgoT().TempDir()
		chart := func(version string) string {
			Expect(tools.Make(ctx, "dist-chart", "DIST="+dist, "IMG="+image, "VERSION=v"+version)).To(Succeed())
			return filepath.Join(dist, "daybook-"+version+".tgz")
		}
		api := startFeedAPI(0, 0)

		By("removing install.yaml, and installing the chart in another namespace")
		Expect(cluster.Run(ctx, "delete", "--filename="+installYAML, "--wait=false")).Error().To(Succeed())
		Eventually(cluster.Run).WithArguments(ctx, "get", "customresourcedefinitions", "--output=name").ShouldNot(ContainSubstring(".daybook.dev\n"))
		release, team := newNamespace(ctx), newNamespace(ctx)
		DeferCleanup(func(ctx context.Context) {
			Expect(release.Helm(ctx, "uninstall", "daybook", "--ignore-not-found")).Error().To(Succeed())
		})
		watched := fmt.Sprintf("--set=watchNamespaces={%s,%s}", release.Namespace, team.Namespace)
		Expect(release.Helm(ctx, "install", "daybook", chart("1.0.0"), watched)).Error().To(Succeed())
		awaitManager(ctx, release.Kubectl)
		managers := func() ([]string, error) {
			names, err := release.Run(ctx, "get", "pods", "--output=name")
			return strings.Fields(names), err
		}
		before, err := managers()
		Expect(before, err).To(HaveLen(2))

		team.apply(ctx, api.connection("desk", 1), feed("tickets", "desk", "/held", secondDay, "mode: Append", "keys: [id]"))
		team.request(ctx, "datasource/tickets")
		active := team.awaitRun(ctx, "tickets", 1, inPhase(v1alpha1.RunRunning))
		Eventually(api.heldRuns.Load).Should(BeEquivalentTo(1))

		By("upgrading, while the webhook is called over and over")
		stopCalling := keepCallingWebhook(ctx, team.Kubectl)
		Expect(release.Helm(ctx, "upgrade", "daybook", chart("1.1.0"), watched, "--set=flags.maxActiveRuns=7")).Error().To(Succeed())
		awaitManager(ctx, release.Kubectl)
		Eventually(managers).Should(And(HaveLen(2), Not(ContainElement(BeElementOf(before)))))
		answers, err := stopCalling()
		Expect(answers, err).To(BeNumerically(">", 0))
		AddReportEntry("webhook calls during the upgrade, all answered", answers)

		api.release()
		run := team.awaitRun(ctx, "tickets", 1, inPhase(v1alpha1.RunSucceeded))
		Expect(run.UID).To(Equal(active.UID))
		Expect(run.Status.Attempts).To(BeEquivalentTo(1))
		Expect(team.Run(ctx, "get", "jobs", "--output=name")).To(Equal("job.batch/" + active.Status.Job + "\n"))
		Expect(api.heldRuns.Load()).To(BeEquivalentTo(1))
		Expect(release.Run(ctx, "get", "--raw=/api/v1/namespaces/"+release.Namespace+"/services/daybook-metrics:metrics/proxy/metrics")).
			To(MatchRegexp(`(?m)^daybook_leader [01]$`))

		By("uninstalling, and finding the table with a new installation")
		Expect(release.Helm(ctx, "uninstall", "daybook")).Error().To(Succeed())
		Eventually(managers).Should(BeEmpty())
		Expect(cluster.Run(ctx, "wait", "--for=delete", "--timeout=3m", "namespace/"+operator.Namespace)).Error().To(Succeed())
		install(ctx)
		team.request(ctx, "datasource/tickets")
		Expect(team.awaitRun(ctx, "tickets", 2, inPhase(v1alpha1.RunSucceeded))).To(
			saying(HaveSuffix("wrote 1, replaced 1; the table has 1 row")))
	})
})

// keepCallingWebhook goes on until the first failure, or until stop is called. It calls without a pause, so that a call is
// under way whenever a pod stops. With kubectl, most of the time would go into starting it.
func keepCallingWebhook(ctx context.Context, kubectl controlplane.Kubectl) (stop func() (answers int, err error)) {
	config := specs.Must(clientcmd.BuildConfigFromFlags("", kubectl.Kubeconfig))
	config.QPS = -1
	scheme := runtime.NewScheme()
	Expect(v1alpha1.AddToScheme(scheme)).To(Succeed())
	api := client.NewNamespacedClient(specs.Must(client.New(config, client.Options{Scheme: scheme})), kubectl.Namespace)

	var stopped atomic.Bool
	var caller errgroup.Group
	answers := 0
	caller.Go(func() error {
		for ; !stopped.Load(); answers++ {
			trial := &v1alpha1.Connection{
				ObjectMeta: metav1.ObjectMeta{Name: "trial"},
				Spec:       v1alpha1.ConnectionSpec{Volume: &v1alpha1.VolumeConnection{ClaimName: "trial"}},
			}
			if err := api.Create(ctx, trial, client.DryRunAll); err != nil {
				return err
			}
		}
		return nil
	})
	return func() (int, error) {
		stopped.Store(true)
		err := caller.Wait()
		return answers, err
	}
}
