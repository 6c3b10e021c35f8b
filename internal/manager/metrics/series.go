package metrics

import (
	"github.com/prometheus/client_golang/prometheus"
)

// A feed's labels. "namespace" is taken: Prometheus uses it for the scrape target, which is the manager.
const (
	labelKind      = "feed_kind"
	labelNamespace = "feed_namespace"
	labelFeed      = "feed"
	labelResult    = "result"

	resultSucceeded = "succeeded"
	resultFailed    = "failed"
)

var leader = prometheus.NewDesc("daybook_leader", "Whether this replica runs the controllers and exports the feeds.", nil, nil)

// The series of each feed.
var (
	runsTotal    = counter("runs_total", "Runs that have ended since this replica took the lead.", labelResult)
	rowsTotal    = counter("rows_written_total", "Rows written by Runs that have succeeded since this replica took the lead.")
	skippedTotal = counter("skipped_times_total", "Scheduled times that were given no Run, over the feed's life.")

	ready        = gauge("ready", "Whether the spec can run.")
	suspended    = gauge("suspended", "Whether the feed is suspended.")
	stale        = gauge("stale", "Whether no Run has succeeded within staleAfter, or only refreshes that found nothing.")
	unpublished  = gauge("catalog_behind", "Whether the latest try to publish the table to its catalog failed.")
	nextSchedule = gauge("next_schedule_timestamp_seconds", "The oldest scheduled time that has no Run yet.")
	lastSuccess  = gauge("last_success_timestamp_seconds", "When a Run last succeeded, other than a backfill or a refresh that found nothing.")

	// promtool takes "days" in a name for a unit of time.
	troubleDays    = gauge("dates_in_trouble", "Days in trouble.", "state")
	troubleSince   = gauge("trouble_oldest_timestamp_seconds", "When the oldest day in trouble fell due.", "state")
	bookFailures   = gauge("book_failures", "The controller's Syncs and owed deliveries in a row that have achieved nothing.")
	notifyFailures = gauge("notify_failures", "Failed tries to send a waiting message, for the receiver that has most.")

	lastFailed   = gauge("last_run_failed", "Whether the last Run failed.")
	lastMissing  = gauge("last_run_missing_values", "Values that had no file in the last Run.")
	lastRows     = gauge("last_run_rows_written", "Rows that the last Run wrote.")
	lastDuration = gauge("last_run_duration_seconds", "Time from the last Run's start to its end.")
	lastLateness = gauge("last_run_lateness_seconds", "Time from the moment that the last Run stood for to its start.")

	activeInfo     = gauge("active_run_info", "The active Run.", "phase", "run")
	activeDeadline = gauge("active_run_deadline_timestamp_seconds", "When the active Run's Job reaches its timeout.")

	feedSeries = []*series{
		runsTotal, rowsTotal, skippedTotal, ready, suspended, stale, unpublished, nextSchedule, lastSuccess,
		troubleDays, troubleSince, bookFailures, notifyFailures,
		lastFailed, lastMissing, lastRows, lastDuration, lastLateness, activeInfo, activeDeadline,
	}
)

// The histograms are for all feeds together: one for each would multiply the series.

func newDurations() *prometheus.HistogramVec {
	return prometheus.NewHistogramVec(prometheus.HistogramOpts{
		Name: "daybook_run_duration_seconds", Help: "Time from a Run's start to its end.",
		Buckets: []float64{5, 15, 30, 60, 120, 300, 600, 1800, 3600, 7200, 21600},
	}, []string{labelKind, labelResult})
}

func newLateness() *prometheus.HistogramVec {
	return prometheus.NewHistogramVec(prometheus.HistogramOpts{
		Name: "daybook_run_lateness_seconds", Help: "Time from the moment that a Run stood for to its start.",
		Buckets: []float64{1, 5, 15, 60, 300, 900, 3600, 21600, 86400},
	}, []string{labelKind})
}

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}
