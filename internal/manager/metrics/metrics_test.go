package metrics

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/test/support/tools"
)

// busyFeeds stands in for the cache. Each of its Datasources has every series.
type busyFeeds struct {
	count int
	err   error
}

var noon = metav1.NewTime(time.Date(2026, 10, 17, 12, 0, 0, 0, time.UTC))

func busyFeed(name string) v1alpha1.Datasource {
	feed := v1alpha1.Datasource{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: name, UID: types.UID(name)}}
	status := feed.FeedStatus()
	status.Conditions = []metav1.Condition{
		{Type: v1alpha1.ConditionFresh, Status: metav1.ConditionTrue}, {Type: v1alpha1.ConditionPublished, Status: metav1.ConditionFalse},
	}
	status.NextScheduleTime, status.LastSuccessTime = &noon, &noon
	status.Trouble = []v1alpha1.Trouble{{State: "Incomplete", Days: 2, Since: noon}}
	status.Book.Failures, status.Notified = 1, []v1alpha1.ReceiverStatus{{}, {Failures: 3}, {Failures: 2}}
	status.LastRun = &v1alpha1.RunSummary{Name: "ended", Phase: v1alpha1.RunSucceeded}
	status.ActiveRun = &v1alpha1.ActiveRun{Name: "active", UID: "active"}
	return feed
}

func runIn(phase v1alpha1.RunPhase, uid types.UID) *v1alpha1.Run {
	return &v1alpha1.Run{
		ObjectMeta: metav1.ObjectMeta{UID: uid},
		Spec:       v1alpha1.RunSpec{DatasourceRef: &v1alpha1.Reference{Name: "sales"}, At: &noon},
		Status: v1alpha1.RunStatus{
			Phase: phase, Job: "job", StartTime: &noon, CompletionTime: &noon, Result: &v1alpha1.RunResult{RowsWritten: 20},
		},
	}
}

func (b busyFeeds) List(_ context.Context, list client.ObjectList, _ ...client.ListOption) error {
	if datasources, ok := list.(*v1alpha1.DatasourceList); ok {
		for i := range b.count {
			datasources.Items = append(datasources.Items, busyFeed(fmt.Sprint("sales-", i)))
		}
	}
	return b.err
}

func (busyFeeds) Get(_ context.Context, key client.ObjectKey, object client.Object, _ ...client.GetOption) error {
	switch object := object.(type) {
	case *v1alpha1.Run:
		*object = *runIn(v1alpha1.RunSucceeded, types.UID(key.Name))
	case *v1alpha1.Datasource:
		*object = busyFeed(key.Name)
	}
	return nil
}

func gatherAsLeader(cached client.Reader) ([]*dto.MetricFamily, error) {
	elected, registry := make(chan struct{}), prometheus.NewPedanticRegistry()
	close(elected)
	registry.MustRegister(newCollector(cached, elected))
	return registry.Gather()
}

func promtool(input []byte, args ...string) {
	GinkgoHelper()
	path, err := tools.Shipping("promtool")
	Expect(err).NotTo(HaveOccurred())
	command := exec.Command(path, args...)
	command.Stdin = bytes.NewReader(input)
	output, err := command.CombinedOutput()
	Expect(err).NotTo(HaveOccurred(), string(output))
}

// wordsIn returns the distinct matches of a pattern in a file of the repository.
func wordsIn(file, pattern string) []string {
	GinkgoHelper()
	text, err := os.ReadFile(filepath.Join(tools.Root(), file))
	Expect(err).NotTo(HaveOccurred())
	words := regexp.MustCompile(pattern).FindAllString(string(text), -1)
	Expect(words).NotTo(BeEmpty())
	slices.Sort(words)
	return slices.Compact(words)
}

const (
	rulesFile  = "config/prometheus/alerts.yaml"
	manualFile = "docs/operations/monitoring.md"
)

var _ = Describe("The metrics", func() {
	It("pass promtool's lint, are those that the manual lists, and hold all that the alerts read", func() {
		families, err := gatherAsLeader(busyFeeds{count: 1})
		Expect(err).NotTo(HaveOccurred())
		var page bytes.Buffer
		var names []string
		for _, family := range families {
			Expect(expfmt.MetricFamilyToText(&page, family)).To(BeNumerically(">", 0))
			names = append(names, family.GetName())
		}
		promtool(page.Bytes(), "check", "metrics")
		Expect(names).To(ConsistOf(wordsIn(manualFile, `daybook_\w+`)))
		Expect(names).To(ContainElements(wordsIn(rulesFile, `daybook_\w+`)))
	})

	It("fail the scrape rather than leave feeds out", func() {
		_, err := gatherAsLeader(busyFeeds{err: errors.New("no cache")})
		Expect(err).To(MatchError(ContainSubstring("no cache")))
	})

	It("hold under 5 KiB for each feed during a scrape", func() {
		const feeds = 10_000
		liveBytes := func() int64 {
			var stats runtime.MemStats
			runtime.GC()
			runtime.ReadMemStats(&stats)
			return int64(stats.HeapAlloc)
		}
		before := liveBytes()
		families, err := gatherAsLeader(busyFeeds{count: feeds})
		Expect(err).NotTo(HaveOccurred())
		each := (liveBytes() - before) / feeds
		AddReportEntry("bytes for each feed", each)
		Expect(each).To(BeNumerically("<", 5<<10))
		Expect(families[0].GetMetric()).To(HaveLen(feeds))
	})
})

var _ = Describe("A feed's series", func() {
	// valuesOf returns the samples of one series, by their last label.
	valuesOf := func(wanted *series, state feedState) map[string]float64 {
		out, values := make(chan prometheus.Metric, 100), map[string]float64{}
		state.export(out)
		close(out)
		for metric := range out {
			if s := metric.(*sample); s.of == wanted {
				values[s.labels[len(s.labels)-1].GetValue()] = s.value
			}
		}
		return values
	}

	It("count days in trouble by state", func() {
		sales := new(busyFeed("sales"))
		Expect(valuesOf(troubleDays, feedState{feed: sales})).To(Equal(map[string]float64{"Incomplete": 2}))
		Expect(valuesOf(troubleSince, feedState{feed: sales})).To(Equal(map[string]float64{"Incomplete": float64(noon.Unix())}))
		sales.Status.Trouble = nil
		Expect(valuesOf(troubleDays, feedState{feed: sales})).To(BeEmpty())
	})

	It("tell of the controller's own Runs that fail", func() {
		state := feedState{feed: new(busyFeed("sales"))}
		Expect(valuesOf(bookFailures, state)).To(ConsistOf(1.0))
		Expect(valuesOf(notifyFailures, state)).To(ConsistOf(3.0))
	})

	It("give no deadline to a Run that waits between its Jobs", func() {
		sales := new(busyFeed("sales"))
		Expect(valuesOf(activeDeadline, feedState{feed: sales, active: runIn(v1alpha1.RunRunning, "active")})).To(HaveLen(1))
		Expect(valuesOf(activeDeadline, feedState{feed: sales, active: runIn(v1alpha1.RunWaiting, "active")})).To(BeEmpty())
	})
})

var _ = Describe("The alerts", func() {
	It("fire and stay quiet as promtool's cases say", func() {
		promtool(nil, "test", "rules", "testdata/alerts_test.yaml")
	})

	It("each have a case, and a row in the manual", func() {
		const name = `Daybook[A-Z]\w+`
		Expect(wordsIn("internal/manager/metrics/testdata/alerts_test.yaml", name)).To(Equal(wordsIn(rulesFile, name)))
		Expect(wordsIn(manualFile, name)).To(Equal(wordsIn(rulesFile, name)))
	})
})

var _ = Describe("The tally, after a broken watch", func() {
	var counted *tally
	var runs toolscache.ResourceEventHandler
	sales := new(busyFeed("sales"))
	BeforeEach(func() {
		counted = newTally(busyFeeds{})
		runs = counted.runHandler(context.Background(), func() bool { return true })
		runs.OnAdd(runIn(v1alpha1.RunSucceeded, "first"), false)
	})

	It("counts a Run first seen at its end, and one that replaced another of its name, but none twice", func() {
		runs.OnUpdate(runIn(v1alpha1.RunSucceeded, "first"), runIn(v1alpha1.RunSucceeded, "first"))
		runs.OnUpdate(runIn(v1alpha1.RunSucceeded, "first"), runIn(v1alpha1.RunFailed, "second"))
		runs.OnAdd(runIn(v1alpha1.RunSucceeded, "from before the start"), true)
		Expect(counted.totalsOf(sales)).To(Equal(totals{succeeded: 1, failed: 1, rows: 20}))
	})

	DescribeTable("counts a Run with a task only if it moves data", func(task v1alpha1.RunTask, succeeded int) {
		run := runIn(v1alpha1.RunSucceeded, "second")
		run.Spec.Task = task
		runs.OnAdd(run, false)
		Expect(counted.totalsOf(sales).succeeded).To(BeEquivalentTo(succeeded))
	}, Entry(nil, v1alpha1.TaskSync, 1), Entry(nil, v1alpha1.TaskNotify, 1), Entry(nil, v1alpha1.TaskDismiss, 1), Entry(nil, v1alpha1.TaskRepair, 2))

	DescribeTable("keeps nothing of a feed", func(notify func(toolscache.ResourceEventHandler)) {
		Expect(counted.byFeed).To(HaveLen(1))
		notify(counted.feedHandler())
		Expect(counted.byFeed).To(BeEmpty())
	},
		Entry("that was deleted", func(h toolscache.ResourceEventHandler) { h.OnDelete(sales) }),
		Entry("whose deletion was missed", func(h toolscache.ResourceEventHandler) { h.OnDelete(toolscache.DeletedFinalStateUnknown{Obj: sales}) }),
		Entry("that was replaced", func(h toolscache.ResourceEventHandler) { h.OnUpdate(sales, new(busyFeed("another"))) }),
	)
})
