// Package feed reconciles Datasources and Outputs: it creates the Runs that are due, makes one at a time the active
// Run, records its result and prunes the history. It is the only writer of a feed's status.
package feed

import (
	"context"
	"errors"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/controller/cache"
	"daybook.dev/daybook/internal/controller/cluster"
	"daybook.dev/daybook/internal/controller/status"
	"daybook.dev/daybook/internal/plan/lookup"
)

// reconciler handles one kind of feed.
type reconciler struct {
	cluster.Access
	kind        string
	overwritten cache.Overwritten
}

// Reconcile gathers a state, lets that decide, and writes in an order that is safe to interrupt at any point:
// new Runs, then status, then deletions.
func (r *reconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	stored := lookup.NewFeed(r.kind)
	err := r.Client.Get(ctx, request.NamespacedName, stored)
	if r.overwritten.Has(request.NamespacedName, stored) || err != nil || stored.GetDeletionTimestamp() != nil {
		return ctrl.Result{}, cluster.IgnoreStale(err)
	}
	s, err := r.gather(ctx, stored)
	if err != nil {
		return ctrl.Result{}, err
	}

	s.openBook()
	s.finishActiveRun()
	s.noticeFailedSource()
	s.noticeCalendar()
	uncertain, createErr := r.createDueRuns(ctx, s)
	if errors.Is(createErr, errStale) {
		return ctrl.Result{}, nil
	}
	if createErr != nil {
		r.Announce(stored, status.Warning("RunNotCreated", createErr.Error()))
	}
	s.noticeSuspension()
	// If a create may have succeeded, no Run is activated: that would change the number in a requested Run's name, and
	// the retry would create a duplicate.
	// A definite refusal pauses nothing: under a quota, only finishing and pruning other Runs makes room.
	if !uncertain {
		s.activateNextRun()
	}
	days := s.days()
	s.notify(days, s.isRestoring() || s.copy.More)
	s.describe(stored, days)

	if err := r.SaveStatus(ctx, stored, s.feed); err != nil {
		return ctrl.Result{}, cluster.IgnoreStale(err)
	}
	s.feed.FeedSpec().BindCalendar(s.world.Calendars) // Saving has read the feed anew.
	r.overwritten.Add(stored.GetResourceVersion(), s.feed)
	r.Announce(s.feed, s.events...)
	if err := errors.Join(createErr, r.prune(ctx, s.expiredRuns())); err != nil {
		return ctrl.Result{}, err
	}
	return ctrl.Result{RequeueAfter: s.requeueAfter(r.Clock.Now())}, nil
}

func (r *reconciler) gather(ctx context.Context, stored v1alpha1.Feed) (_ *state, err error) {
	s := newState(stored, r.Clock.Now())
	if s.world, err = r.Rules.World(ctx, r.Client, s.feed, s.now); err != nil {
		return nil, err
	}
	stored.FeedSpec().BindCalendar(s.world.Calendars) // So that only a change of status tells the two apart.
	var reader client.Reader = r.Client
	if s.isNew() {
		reader = r.Live // Its Runs may have been restored a moment before it.
	}
	if s.runs, err = cache.RunsOf(ctx, reader, stored); err != nil {
		return nil, err
	}
	if err := r.readNotifyResults(ctx, s); err != nil {
		return nil, err
	}
	switch active := s.activeRun(); {
	case active != nil && active.Ended():
		err = r.readResult(ctx, active)
	case active == nil && s.status.ActiveRun != nil:
		s.activeRunGone, err = r.isGone(ctx, stored.GetNamespace(), s.status.ActiveRun)
	}
	return s, err
}

// readResult replaces the cache's stub of an ended Run with the whole Run.
func (r *reconciler) readResult(ctx context.Context, stub *v1alpha1.Run) error {
	whole := &v1alpha1.Run{}
	found, err := lookup.Get(ctx, r.Live, stub.Namespace, stub.Name, whole)
	switch {
	case err != nil:
		return err
	case found && whole.UID == stub.UID:
		*stub = *whole
	default:
		// It was deleted just now. Record what the stub knows, as for a lost report.
		stub.Status.Conditions = []metav1.Condition{{Type: v1alpha1.ConditionSucceeded, Reason: status.ReasonReportLost, Message: "it was deleted before its result was read"}}
		stub.Spec.Backfill, stub.Status.Result = status.IsBackfill(stub), nil
	}
	return nil
}

// isGone reports whether the active Run was deleted and its pods have stopped, rather than being too new for the cache.
func (r *reconciler) isGone(ctx context.Context, namespace string, active *v1alpha1.ActiveRun) (bool, error) {
	run := &v1alpha1.Run{}
	found, err := lookup.Get(ctx, r.Live, namespace, active.Name, run)
	if err != nil || found && string(run.UID) == active.UID {
		return false, err
	}
	left, err := cache.Busy(ctx, r.Client, active.UID)
	return len(left) == 0, err
}

func (r *reconciler) prune(ctx context.Context, runs []*v1alpha1.Run) error {
	for _, run := range runs {
		if err := r.DeleteRun(ctx, run); err != nil {
			return fmt.Errorf("pruning Run %s: %w", run.Name, err)
		}
	}
	return nil
}
