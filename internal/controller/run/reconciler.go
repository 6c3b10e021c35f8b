// Package run reconciles Runs: it creates the Job of a feed's active Run, follows that Job, and records the result.
// It is the only writer of a Run's status.
package run

import (
	"context"
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/controller/cache"
	"daybook.dev/daybook/internal/controller/cluster"
	"daybook.dev/daybook/internal/controller/job"
	"daybook.dev/daybook/internal/controller/slots"
	"daybook.dev/daybook/internal/controller/status"
	"daybook.dev/daybook/internal/protocol/names"
	"daybook.dev/daybook/internal/protocol/report"
)

type reconciler struct {
	cluster.Access
	Options
	slots       *slots.Pool
	overwritten cache.Overwritten
	// These are by namespace.
	sites  recent[job.Site]
	events recent[map[types.UID][]corev1.Event]
	claims recent[struct{}]
}

// Reconcile takes the Run's next step, and then saves and announces its progress.
func (r *reconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	run := &v1alpha1.Run{}
	err := r.Client.Get(ctx, request.NamespacedName, run)
	switch {
	case r.overwritten.Has(request.NamespacedName, run):
		return ctrl.Result{}, nil
	case apierrors.IsNotFound(err) || run.Ended() || run.DeletionTimestamp != nil:
		left, err := r.expireShow(ctx, run)
		return ctrl.Result{RequeueAfter: left}, errors.Join(err, r.slots.Release(ctx, request.NamespacedName))
	case err != nil:
		return ctrl.Result{}, err
	}
	if err := r.slots.ReleaseReplaced(ctx, run); err != nil {
		return ctrl.Result{}, err
	}

	stored := run.DeepCopy()
	progress, err := r.advance(ctx, run)
	if errors.Is(err, errAboutToBeActive) {
		return ctrl.Result{RequeueAfter: time.Second}, nil
	}
	if err == nil {
		err = r.save(ctx, stored, run, progress)
	}
	if err != nil {
		return ctrl.Result{}, cluster.IgnoreStale(err)
	}
	if progress.Reason != status.ReasonWaitingForSlot {
		if err := r.slots.StopWaiting(ctx, request.NamespacedName); err != nil {
			return ctrl.Result{}, err
		}
	}
	return ctrl.Result{RequeueAfter: progress.RequeueAfter}, nil
}

// advance picks the step by whether the Run has a Job, had one, or has yet to get one.
func (r *reconciler) advance(ctx context.Context, run *v1alpha1.Run) (status.Progress, error) {
	if run.Restored() {
		return status.Failed(status.ReasonRestored, "this is a restored copy of a Run that had started, and its result was not restored; "+
			"it does not start again: "+status.RepeatAdvice), nil
	}
	current, err := getJob(ctx, r.Client, run.Namespace, names.Job(run))
	// The cache lacks a Job that is very new, and one that has ended.
	if err == nil && current == nil && (status.HasStarted(run) || status.SkipsQueue(run)) && !r.slots.IsWaiting(run) {
		current, err = getJob(ctx, r.Live, run.Namespace, names.Job(run))
	}
	switch {
	case err != nil:
		return status.Progress{}, err
	case current != nil:
		return r.follow(ctx, run, current)
	case run.Status.Job != "":
		return r.endWithoutJob(ctx, run)
	case run.Status.NextLookTime != nil:
		return r.betweenPolls(ctx, run)
	case status.SkipsQueue(run):
		return r.startShow(ctx, run)
	default:
		return r.start(ctx, run)
	}
}

// save writes the Run's status. A new reason is also logged, since the log outlasts the Run and its Events.
func (r *reconciler) save(ctx context.Context, stored, run *v1alpha1.Run, progress status.Progress) error {
	progress.ApplyTo(run, r.Clock.Now())
	version := run.ResourceVersion
	if err := r.SaveStatus(ctx, stored, run); err != nil {
		return err
	}
	r.overwritten.Add(version, run)

	saved := status.ProgressOf(run)
	if saved.Reason == status.ProgressOf(stored).Reason {
		return nil
	}
	kind, feed := run.Spec.Parent()
	log.FromContext(ctx).Info("Run progressed", "feed_kind", kind, "feed", feed,
		"phase", saved.Phase, "reason", saved.Reason, "detail", saved.Message, "job", run.Status.Job)
	if run.Ended() || saved.IsTrouble() {
		r.Announce(run, saved.Event())
	}
	if result := run.Status.Result; result != nil && result.Missing != nil && saved.Phase == v1alpha1.RunSucceeded {
		r.Announce(run, status.Warning("ValuesMissing", report.Missing(result.Missing)))
	}
	return nil
}
