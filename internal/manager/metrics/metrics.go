// Package metrics tells Prometheus how the feeds and their Runs are doing.
//
// Gauges are read from the manager's cache at each scrape, so they are right after a restart and disappear with
// their object. Counters follow the cache's watch events. The names are a public API: add, but never rename.
package metrics

import (
	"context"
	"errors"
	"fmt"

	"github.com/prometheus/client_golang/prometheus"
	batchv1 "k8s.io/api/batch/v1"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	ctrlmetrics "sigs.k8s.io/controller-runtime/pkg/metrics"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/plan/lookup"
)

// Register adds Daybook's series to the process's /metrics, until unregister is called. elected is closed when
// this replica becomes the leader; until then it exports only daybook_leader 0.
func Register(ctx context.Context, objects cache.Cache, elected <-chan struct{}) (unregister func(), err error) {
	c := newCollector(objects, elected)
	if err = c.tally.watch(ctx, objects, c.leads); err == nil {
		err = ctrlmetrics.Registry.Register(c)
	}
	if err != nil {
		return nil, fmt.Errorf("setting up metrics: %w", err)
	}
	return func() { ctrlmetrics.Registry.Unregister(c) }, nil
}

type collector struct {
	cached  client.Reader
	elected <-chan struct{}
	tally   *tally
}

func newCollector(cached client.Reader, elected <-chan struct{}) *collector {
	return &collector{cached: cached, elected: elected, tally: newTally(cached)}
}

func (c *collector) leads() bool {
	select {
	case <-c.elected:
		return true
	default:
		return false
	}
}

func (c *collector) Describe(out chan<- *prometheus.Desc) {
	out <- leader
	for _, series := range feedSeries {
		out <- series.desc
	}
	c.tally.durations.Describe(out)
	c.tally.lateness.Describe(out)
}

func (c *collector) Collect(out chan<- prometheus.Metric) {
	leads := c.leads()
	out <- prometheus.MustNewConstMetric(leader, prometheus.GaugeValue, oneIf(leads))
	if !leads {
		return
	}
	c.tally.durations.Collect(out)
	c.tally.lateness.Collect(out)
	// A scrape has no context. None is needed, since a leader's cache is filled and answers from memory.
	if err := c.collectFeeds(context.Background(), out); err != nil {
		// The scrape fails, since a feed that is left out would look healthy.
		out <- prometheus.NewInvalidMetric(leader, err)
	}
}

func (c *collector) collectFeeds(ctx context.Context, out chan<- prometheus.Metric) error {
	feeds, err := lookup.Feeds(ctx, c.cached, client.UnsafeDisableDeepCopy)
	for _, feed := range feeds {
		state, err := c.gather(ctx, feed)
		if err != nil {
			return err
		}
		state.export(out)
	}
	return err
}

func (c *collector) gather(ctx context.Context, feed v1alpha1.Feed) (feedState, error) {
	state, status := feedState{feed: feed, totals: c.tally.totalsOf(feed)}, feed.FeedStatus()
	var lastErr, activeErr, jobErr error
	if last := status.LastRun; last != nil {
		state.last, lastErr = peek[v1alpha1.Run](ctx, c.cached, feed.GetNamespace(), last.Name)
	}
	if active := status.ActiveRun; active != nil {
		state.active, activeErr = peek[v1alpha1.Run](ctx, c.cached, feed.GetNamespace(), active.Name)
	}
	if state.active != nil && state.active.Status.Job != "" {
		state.job, jobErr = peek[batchv1.Job](ctx, c.cached, feed.GetNamespace(), state.active.Status.Job)
	}
	return state, errors.Join(lastErr, activeErr, jobErr)
}

// peek returns the cache's own object, which must not be changed, or nil if there is none.
func peek[T any, P interface {
	*T
	client.Object
}](ctx context.Context, cached client.Reader, namespace, name string) (P, error) {
	object := P(new(T))
	if err := cached.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, object, client.UnsafeDisableDeepCopy); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	return object, nil
}
