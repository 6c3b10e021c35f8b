package source_test

import (
	"context"
	"os"
	"path/filepath"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/book"
	"daybook.dev/daybook/internal/cli/local"
	"daybook.dev/daybook/internal/cli/remote"
	"daybook.dev/daybook/internal/cli/ui/editor"
	"daybook.dev/daybook/internal/cli/ui/source"

	"daybook.dev/daybook/internal/plan/lookup"
	"daybook.dev/daybook/internal/plan/resolve"
	"daybook.dev/daybook/internal/protocol/report"
	"daybook.dev/daybook/test/support/apiserver"
	"daybook.dev/daybook/test/support/tools"
)

func TestSource(t *testing.T) {
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(time.Minute)
	RunSpecs(t, "Source")
}

var _ = Describe("Files", func() {
	var files *source.Files
	var sales *v1alpha1.Datasource
	BeforeEach(func(ctx context.Context) {
		GinkgoT().Chdir(GinkgoT().TempDir())
		Expect(os.CopyFS(".", os.DirFS(filepath.Join(tools.Root(), "examples", "local")))).To(Succeed())
		files = &source.Files{
			Paths: []string{"sales.yaml"},
			Load: func() (*local.Manifests, error) {
				return local.Load(files.Paths, nil, "default", lookup.Rules{Limits: resolve.DefaultLimits()})
			},
			Runner: local.Runner{
				Volumes: local.Volumes{"outbox": "my out"}, Number: 1, Now: func() time.Time { return time.Date(2026, 10, 18, 12, 0, 0, 0, time.UTC) },
				Watch: func(context.Context, string, *report.Meter) func() { return func() {} },
			},
		}
		objects, err := files.Objects(ctx)
		Expect(err).NotTo(HaveOccurred())
		sales = objects.Feeds[0].(*v1alpha1.Datasource)
	})

	It("are read again for each request, with their faults", func(ctx context.Context) {
		Expect(files.Objects(ctx)).To(And(HaveField("Feeds", HaveLen(2)), HaveField("Connections", HaveLen(2)), HaveField("Faults", BeEmpty())))
		Expect(os.WriteFile("sales.yaml", []byte("kind: Output"), 0o600)).To(Succeed())
		Expect(files.Objects(ctx)).To(And(HaveField("Feeds", BeEmpty()), HaveField("Faults", ConsistOf(HavePrefix("sales.yaml:1: ")))))
	})

	It("give a dry run to the draft in place of the written feed, and create nothing", func(ctx context.Context) {
		sales.Spec.Variables[0] = "branch = RM"
		Expect(files.DryRun(ctx, sales, time.Time{})).To(HaveField("Status.Result", And(
			HaveField("Found", Not(ContainElement(ContainSubstring("MI")))), HaveField("Missing.Sample", ConsistOf(HavePrefix("branch=RM, day=2026-10-16"))))))
		Expect(v1alpha1.DefaultTableClaim).NotTo(BeAnExistingFile())
	})

	It("give the days of the journal", func(ctx context.Context) {
		runner := files.Runner
		runner.Manifests, _ = files.Load()
		Expect(runner.Run(ctx, v1alpha1.TriggerCLI, sales, v1alpha1.RunSpec{}, runner.Now())).Error().NotTo(HaveOccurred())
		objects, err := files.Objects(ctx)
		Expect(err).NotTo(HaveOccurred())
		day := func(date string, state book.State, rows int64) OmegaMatcher {
			return And(HaveField("Date", date), HaveField("State", state), HaveField("Rows", rows))
		}
		Expect(objects.Book(ctx, sales, nil)).To(And(HaveField("Progress.LastSuccess", BeTemporally("==", runner.Now())), HaveField("Days", HaveExactElements(
			day("2026-10-15", book.Complete, 4), day("2026-10-16", book.Incomplete, 2), day("2026-10-17", book.Complete, 4)))))
		Expect(objects.Entries(ctx, sales, "2026-10-16")).To(And(HaveEach(HaveField("Day", "2026-10-16")), ContainElement(HaveField("Name", HaveSuffix("MI/sales_20261016.csv")))))
	})

	It("give the last_refresh of the table, and none before there is one", func(ctx context.Context) {
		runner := files.Runner
		runner.Manifests, _ = files.Load()
		objects, err := files.Objects(ctx)
		Expect(err).NotTo(HaveOccurred())
		Expect(objects.LastRefresh(ctx, sales)).To(BeNil())
		run, err := runner.Run(ctx, v1alpha1.TriggerCLI, sales, v1alpha1.RunSpec{}, runner.Now())
		Expect(err).NotTo(HaveOccurred())
		Expect(objects.LastRefresh(ctx, sales)).To(HaveField("Time", BeTemporally("==", run.Status.Result.LastRefresh.Time)))
	})

	It("name no file and line for the fault of a draft", func(ctx context.Context) {
		sales.Spec.Files.Pattern = "{dya}"
		Expect(files.DryRun(ctx, sales, time.Time{})).To(HaveField("Status.Conditions", ContainElement(HaveField("Message", HavePrefix("spec.files.pattern: ")))))
	})

	It("give a suggested command their own flags, which hold in any folder", func() {
		here, err := os.Getwd()
		Expect(err).NotTo(HaveOccurred())
		Expect(files.Flags("default")).To(Equal(
			"-f " + here + "/sales.yaml --volume daybook-tables=" + here + "/daybook-tables --volume inbox=" + here + "/inbox --volume 'outbox=" + here + "/my out'"))
		Expect(files.Flags("shop")).To(HaveSuffix(" -n shop"))
		files.Limits = []string{"--max-values", "5000"}
		Expect(files.Flags("shop")).To(HaveSuffix(" -n shop --max-values 5000"))
	})
})

var _ = Describe("A cluster's dry run", Ordered, ContinueOnFailure, func() {
	var (
		server  *apiserver.Server
		sales   *v1alpha1.Datasource
		cluster *source.Cluster
	)
	BeforeAll(func() { server = apiserver.Start() })
	BeforeEach(func() {
		connected, err := remote.Connect(server.Config)
		Expect(err).NotTo(HaveOccurred())
		sales = server.NewSales()
		cluster = &source.Cluster{Remote: connected, Namespace: sales.Namespace, Now: time.Now}
	})
	stored := func(ctx context.Context) ([]v1alpha1.Feed, error) { return cluster.Remote.Feeds(ctx, sales.Namespace) }
	// start returns the Run once it is stored. The channel gets DryRun's error.
	start := func(ctx context.Context) (*v1alpha1.Run, chan error) {
		GinkgoHelper()
		ended, before := make(chan error, 1), server.Runs(sales.Namespace)
		go func() { _, err := cluster.DryRun(ctx, sales, time.Time{}); ended <- err }()
		Eventually(server.Runs).WithArguments(sales.Namespace).Should(HaveLen(len(before) + 1))
		return &server.Runs(sales.Namespace)[0], ended
	}

	It("belongs to a hidden stand-in, which is deleted when the Run ends", func(ctx context.Context) {
		run, ended := start(ctx)
		Expect(run.Spec).To(And(HaveField("DryRun", true), HaveField("At", BeNil()), HaveField("DatasourceRef.Name", HavePrefix("draft-"))))
		Expect(stored(ctx)).To(HaveLen(2))
		Expect(cluster.Objects(ctx)).To(HaveField("Feeds", ConsistOf(HaveField("Name", "sales"))))
		server.SetStatus(run, v1alpha1.RunSucceeded, "DryRun", "", nil)
		Eventually(ended).Should(Receive(Succeed()))
		Expect(stored(ctx)).To(ConsistOf(HaveField("ResourceVersion", sales.ResourceVersion)))
	})

	DescribeTable("cleans up when it is cancelled, and deletes another page's stand-in", func(ctx context.Context, age time.Duration, left int) {
		apiserver.Create(server, editor.StandIn(sales))
		cluster.Now = func() time.Time { return time.Now().Add(age) }
		request, cancel := context.WithCancel(ctx)
		_, ended := start(request)
		cancel()
		Eventually(ended).Should(Receive(MatchError(context.Canceled)))
		Expect(stored(ctx)).To(HaveLen(left))
	}, Entry("not after 8 minutes", 8*time.Minute, 2), Entry("after 11 minutes", 11*time.Minute, 1))

	It("is refused outside the page's namespace", func(ctx context.Context) {
		cluster.Namespace = "default"
		Expect(cluster.DryRun(ctx, sales, time.Time{})).Error().To(MatchError(ContainSubstring("this page is for default")))
	})
})
