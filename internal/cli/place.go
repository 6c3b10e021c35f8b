package cli

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/book"
	"daybook.dev/daybook/internal/calendar/wallclock"
	"daybook.dev/daybook/internal/cli/flags"
	"daybook.dev/daybook/internal/cli/local"
	"daybook.dev/daybook/internal/cli/reference"
	"daybook.dev/daybook/internal/cli/remote"
	"daybook.dev/daybook/internal/cli/terminal"
	"daybook.dev/daybook/internal/protocol/report"
)

// place is where the book's commands work: on a cluster or, with -f, on manifests.
type place interface {
	// choose returns each named feed once, or with no names every feed.
	choose(ctx context.Context, names []string) ([]v1alpha1.Feed, error)
	find(ctx context.Context, name, kind string) (v1alpha1.Feed, error)
	// days and owed change nothing.
	days(ctx context.Context, f v1alpha1.Feed) ([]book.Day, error)
	owed(ctx context.Context, output v1alpha1.Feed) (book.Work, error)
	history(ctx context.Context, f v1alpha1.Feed, first, last string, visit func(report.Entry) error) error
	// rows prints a Datasource's table, or the result of a query that reads it.
	rows(ctx context.Context, ds *v1alpha1.Datasource, what v1alpha1.ShowSpec, printer terminal.RowPrinter) error
	// run carries out a Run and prints its report, but not that of a Sync. The feed's days then show what it did.
	run(ctx context.Context, f v1alpha1.Feed, spec v1alpha1.RunSpec) error
	// scope returns the flags that point a suggested command here.
	scope(namespace string) string
	// finish ends a command that has made Runs.
	finish(ctx context.Context)
}

// placeFlags choose a place.
type placeFlags struct {
	env     Env
	files   flags.Files
	cluster flags.Cluster
	volumes local.Volumes
}

func (p *placeFlags) register(cmd *cobra.Command, env Env, kind string) {
	p.env = env
	p.files.Register(cmd, env.Getenv)
	p.files.RegisterRules(cmd)
	p.cluster.Register(cmd)
	p.volumes = flags.Volumes(cmd)
	cmd.ValidArgsFunction = flags.CompleteFeeds(&p.cluster, &p.files, kind)
}

// open also returns the arguments that are names of feeds.
func (p *placeFlags) open(cmd *cobra.Command, args []string) (place, []string, error) {
	if len(p.files.Paths) > 0 {
		p.cluster.WarnIfSet(p.env.Err)
		loaded, names, err := p.files.Load(cmd, args)
		if err != nil {
			return nil, nil, err
		}
		p.volumes.WarnOfUnknown(p.env.Err, loaded)
		runner := &local.Runner{Manifests: loaded, Volumes: p.volumes, Now: p.env.Now, Watch: p.env.watch, Number: 1}
		return onFiles{p, runner}, reference.JoinKinds(names), loaded.Err()
	}
	if p.cluster.AllNamespaces && len(args) > 0 {
		return nil, nil, errNameInAllNamespaces
	}
	if err := flags.RefuseWithoutFiles(cmd, "volume", "max-values", "max-api-calls", "allowed-pod-keys"); err != nil {
		return nil, nil, err
	}
	cluster, namespace, err := p.cluster.Connect()
	runs := sync.OnceValues(func() (map[feedKey][]v1alpha1.Run, error) {
		unended, err := cluster.UnendedRuns(cmd.Context(), namespace)
		return runsByFeed(unended), err
	})
	return &onCluster{p, cluster, namespace, runs, map[feedKey]v1alpha1.Feed{}}, reference.JoinKinds(args), err
}

var errNameInAllNamespaces = errors.New("a name is looked for in one namespace: use -n in place of -A")

// feedKey tells a feed from those of other namespaces and kinds.
type feedKey struct{ namespace, kind, name string }

func keyOf(f v1alpha1.Feed) feedKey { return feedKey{f.GetNamespace(), f.FeedKind(), f.GetName()} }

func runsByFeed(runs []v1alpha1.Run) map[feedKey][]v1alpha1.Run {
	grouped := map[feedKey][]v1alpha1.Run{}
	for _, run := range runs {
		kind, name := run.Spec.Parent()
		if key := (feedKey{run.Namespace, kind, name}); run.Spec.Show == nil {
			grouped[key] = append(grouped[key], run)
		}
	}
	return grouped
}

// zoneOf returns the zone in which a feed's times are shown: its own, or UTC if that is unknown.
func zoneOf(f v1alpha1.Feed) *time.Location { return wallclock.ZoneOrUTC(f.FeedSpec().TimeZone) }

// subjectOf names a Run in its report. One that makes up for a past delivery has that one's time.
func subjectOf(f v1alpha1.Feed, spec v1alpha1.RunSpec) string {
	if spec.Revision == 0 {
		return reference.To(f)
	}
	return reference.To(f) + " " + spec.At.In(zoneOf(f)).Format(minuteLayout)
}

func deliveryOf(due book.Due) v1alpha1.RunSpec {
	return v1alpha1.RunSpec{At: &metav1.Time{Time: due.At}, Revision: int32(due.Revision)}
}

type onFiles struct {
	*placeFlags
	runner *local.Runner
}

func (o onFiles) choose(_ context.Context, names []string) ([]v1alpha1.Feed, error) {
	return o.runner.Manifests.Choose(o.files.Namespace, names)
}

func (o onFiles) find(_ context.Context, name, kind string) (v1alpha1.Feed, error) {
	return o.runner.Manifests.Find(o.files.Namespace, name, kind)
}

func (o onFiles) days(ctx context.Context, f v1alpha1.Feed) ([]book.Day, error) {
	return o.runner.Days(ctx, f)
}

func (o onFiles) owed(ctx context.Context, output v1alpha1.Feed) (book.Work, error) {
	return o.runner.Owed(ctx, output, v1alpha1.TriggerCLI, o.env.Now())
}

func (o onFiles) history(ctx context.Context, f v1alpha1.Feed, first, last string, visit func(report.Entry) error) error {
	return o.runner.History(ctx, f, first, last, visit)
}

func (o onFiles) run(ctx context.Context, f v1alpha1.Feed, spec v1alpha1.RunSpec) error {
	at := o.env.Now().Truncate(time.Second)
	if spec.At != nil {
		at = spec.At.Time
	}
	run, err := o.runner.Run(ctx, v1alpha1.TriggerCLI, f, spec, at)
	if spec.Task != v1alpha1.TaskSync {
		printReport(o.env.out, subjectOf(f, spec), run)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", subjectOf(f, spec), err)
	}
	return nil
}

func (o onFiles) scope(namespace string) string { return o.files.Scope(o.volumes, namespace) }

func (o onFiles) finish(ctx context.Context) { o.runner.Notify(ctx, o.env.Err) }

type onCluster struct {
	*placeFlags
	remote    *remote.Cluster
	namespace string
	// runs are listed once, for all feeds. latest holds the feeds that this command's Runs have changed.
	runs   func() (map[feedKey][]v1alpha1.Run, error)
	latest map[feedKey]v1alpha1.Feed
}

func (o *onCluster) choose(ctx context.Context, names []string) ([]v1alpha1.Feed, error) {
	if len(names) == 0 {
		go o.runs() //nolint:errcheck // Both lists may be long, so they are made at once. days gets the error.
	}
	return namedOrAll(ctx, o.remote, o.namespace, names)
}

func namedOrAll(ctx context.Context, cluster *remote.Cluster, namespace string, names []string) ([]v1alpha1.Feed, error) {
	if len(names) == 0 {
		return cluster.Feeds(ctx, namespace)
	}
	return cluster.FindAll(ctx, namespace, names)
}

func (o *onCluster) find(ctx context.Context, name, kind string) (v1alpha1.Feed, error) {
	return o.remote.Find(ctx, o.namespace, name, kind)
}

func (o *onCluster) days(_ context.Context, f v1alpha1.Feed) ([]book.Day, error) {
	if latest := o.latest[keyOf(f)]; latest != nil {
		return remote.Days(latest, nil, o.env.Now())
	}
	runs, err := o.runs()
	if err != nil {
		return nil, err
	}
	return remote.Days(f, runs[keyOf(f)], o.env.Now())
}

func (o *onCluster) owed(ctx context.Context, output v1alpha1.Feed) (book.Work, error) {
	observer, stop := o.observer(output)
	defer stop()
	return o.remote.Owed(ctx, output, observer)
}

func (o *onCluster) history(ctx context.Context, f v1alpha1.Feed, first, last string, visit func(report.Entry) error) error {
	observer, stop := o.observer(f)
	defer stop()
	return o.remote.History(ctx, f, first, last, observer, visit)
}

// observer says why a pod that reads a journal keeps the user waiting.
func (o *onCluster) observer(f v1alpha1.Feed) (_ remote.Observer, stop func()) {
	progress := o.env.progress()
	return remote.Observer{Changed: func(run *v1alpha1.Run) {
		if run.Ended() {
			progress.Clear()
		} else if o.env.err.CanRedraw || remote.IsHeldUp(run) {
			progress.Show(reference.To(f), remote.Message(run), report.Progress{})
		}
	}}, progress.Clear
}

func (o *onCluster) run(ctx context.Context, f v1alpha1.Feed, spec v1alpha1.RunSpec) error {
	run, subject := remote.NewRun(f, spec), subjectOf(f, spec)
	if err := o.remote.Create(ctx, run); err != nil {
		return fmt.Errorf("%s: %w", subject, err)
	}
	failure := (&follower{
		env: o.env, scope: o.scope(f.GetNamespace()), runs: []*v1alpha1.Run{run}, progress: o.env.progress(),
		subject: func(*v1alpha1.Run) string { return subject }, printsEnded: spec.Task != v1alpha1.TaskSync,
	}).follow(ctx, o.remote, run.ResourceVersion)
	if !run.Ended() {
		return failure
	}
	// An Output's Run reads the snapshot that its source's status names.
	latest, err := o.remote.Reread(ctx, f, run)
	if err == nil {
		o.latest[keyOf(f)] = latest
	}
	return errors.Join(failure, err)
}

func (o *onCluster) scope(namespace string) string { return o.cluster.Scope(namespace) }

// finish leaves notifications to the manager.
func (*onCluster) finish(context.Context) {}
