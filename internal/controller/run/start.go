package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/calendar/wallclock"
	"daybook.dev/daybook/internal/controller/cache"
	"daybook.dev/daybook/internal/controller/job"
	"daybook.dev/daybook/internal/controller/status"
	"daybook.dev/daybook/internal/plan"
	"daybook.dev/daybook/internal/plan/check"
	"daybook.dev/daybook/internal/plan/lookup"
)

// retryRefusedJob is how soon to retry a Job or claim that the cluster refused, as under a quota or a policy.
const retryRefusedJob = 15 * time.Second

// errAboutToBeActive saves writing the status Queued on a new Run that its feed is about to make active.
var errAboutToBeActive = errors.New("the parent has yet to save this Run's time")

// start creates the Job of a feed's active Run, once nothing blocks it.
func (r *reconciler) start(ctx context.Context, run *v1alpha1.Run) (status.Progress, error) {
	now := r.Clock.Now()
	parent, err := lookup.Parent(ctx, r.Client, run)
	if err != nil {
		return status.Progress{}, err
	}
	if parent != nil && status.IsOrphan(parent, run) {
		return r.endOrphan(ctx, run)
	}
	if parent != nil && !status.IsActive(parent, run) {
		if err := lookup.BindCalendars(ctx, r.Client, parent); err != nil {
			return status.Progress{}, err
		}
		setDue(run, parent)
		return queued(run, parent)
	}
	// The API server's clock may be ahead, and a Run must not seem to be in the future.
	world, err := r.Rules.World(ctx, r.Client, parent, wallclock.Later(run.CreationTimestamp.Time, now))
	if err == nil {
		err = lookup.AddSharedClaim(ctx, r.Live, parent, &world)
	}
	if err == nil && parent != nil {
		useFrozenCalendar(run, parent.FeedSpec(), world)
		err = r.markStarted(ctx, run, parent.FeedStatus().ActiveRun.Number, status.FreezeCalendar(run, parent.FeedSpec()))
	}
	if err != nil {
		return status.Progress{}, err
	}
	setDue(run, parent) // Not before markStarted, which reads the stored status back.

	switch verdict := check.Run(run, world); {
	case len(verdict.Faults) > 0:
		return status.Failed(status.ReasonRefused, verdict.Err().Error()), nil
	case parent == nil:
		return status.Pending(status.ReasonObjectAbsent, status.WaitingFor(verdict.Absent)), nil
	case len(verdict.Absent) > 0:
		return withinTimeout(status.Pending(status.ReasonObjectAbsent, status.WaitingFor(verdict.Absent)), run, parent, now), nil
	}
	if wait, err := r.waitForSources(ctx, run, parent, world); err != nil || wait.Phase != "" {
		return withinTimeout(wait, run, parent, now), err
	}
	return r.launch(ctx, run, parent, world)
}

// endOrphan fails a Run that was queued for an earlier feed of the same name, unless it is the cached feed that is old.
func (r *reconciler) endOrphan(ctx context.Context, run *v1alpha1.Run) (status.Progress, error) {
	parent, err := lookup.Parent(ctx, r.Live, run)
	if err != nil || parent == nil || !status.IsOrphan(parent, run) {
		return status.Progress{}, cmp.Or(err, errAboutToBeActive)
	}
	return status.Failed(status.ReasonRestored, "it was queued for an earlier "+parent.FeedKind()+" of this name, and may have run since; "+
		"it does not start: "+status.RepeatAdvice), nil
}

func queued(run *v1alpha1.Run, parent v1alpha1.Feed) (status.Progress, error) {
	switch {
	case parent.FeedStatus().ActiveRun != nil:
		return status.Pending(status.ReasonQueued, fmt.Sprintf("queued behind another Run of %s %q", parent.FeedKind(), parent.GetName())), nil
	case status.IsUnrecorded(parent, run):
		return status.Progress{}, errAboutToBeActive
	default:
		return status.Pending(status.ReasonQueued, "queued"), nil
	}
}

// untimedWaits do not count towards spec.timeout.
var untimedWaits = []string{status.ReasonQueued, status.ReasonWaitingForSlot, status.ReasonWaitingForFiles, status.ReasonWaitingToRetry}

// withinTimeout fails a Run that has waited longer than spec.timeout, so that it does not block later Runs for ever.
// The start of the wait is stored as the transition time of the condition Succeeded.
func withinTimeout(wait status.Progress, run *v1alpha1.Run, parent v1alpha1.Feed, now time.Time) status.Progress {
	if run.Status.Number != status.Number(run) || slices.Contains(untimedWaits, status.ProgressOf(run).Reason) {
		// The wait starts now. The condition is set again, with a new time, when the progress is saved.
		meta.RemoveStatusCondition(&run.Status.Conditions, v1alpha1.ConditionSucceeded)
	}
	timeout := parent.FeedSpec().TimeoutOrDefault()
	left := timeout
	if condition := meta.FindStatusCondition(run.Status.Conditions, v1alpha1.ConditionSucceeded); condition != nil {
		left = condition.LastTransitionTime.Add(timeout).Sub(now)
	}
	switch {
	case wait.Phase == v1alpha1.RunFailed:
		return wait
	case left <= 0:
		return status.TimedOut(timeout, wait.Message)
	default:
		return wait.Requeue(cmp.Or(wait.RequeueAfter, left))
	}
}

// useFrozenCalendar puts the Calendar that a Run started with in place of the cluster's.
func useFrozenCalendar(run *v1alpha1.Run, spec *v1alpha1.FeedSpec, world check.World) {
	if frozen := status.FrozenCalendar(run); frozen != nil && spec.CalendarRef != nil {
		world.Calendars[spec.CalendarRef.Name] = frozen
		spec.BindCalendar(world.Calendars)
	}
}

// markStarted stores the Run's UID, number and Calendar in annotations. A backup keeps those but not the UID itself,
// which is how a restored copy is recognised.
func (r *reconciler) markStarted(ctx context.Context, run *v1alpha1.Run, number int64, hasNewCalendar bool) error {
	if !hasNewCalendar && status.HasStarted(run) {
		return nil
	}
	metav1.SetMetaDataAnnotation(&run.ObjectMeta, v1alpha1.AnnotationStartedUID, string(run.UID))
	metav1.SetMetaDataAnnotation(&run.ObjectMeta, v1alpha1.AnnotationNumber, strconv.FormatInt(number, 10))
	if status.Trigger(run) != "" {
		// Nobody applies such a Run. One empty entry turns off managed fields, which slow every write.
		run.ManagedFields = []metav1.ManagedFieldsEntry{{}}
	}
	version := run.ResourceVersion
	if err := r.Client.Update(ctx, run); err != nil {
		return fmt.Errorf("marking the Run as started: %w", err)
	}
	r.overwritten.Add(version, run)
	return nil
}

// launch freezes the Plan, takes the slots and creates the Job.
func (r *reconciler) launch(ctx context.Context, run *v1alpha1.Run, parent v1alpha1.Feed, world check.World) (status.Progress, error) {
	if err := r.addJournalStore(ctx, parent, world); err != nil {
		return status.Progress{}, err
	}
	frozen, err := plan.Freeze(run, status.Number(run), world)
	if err == nil && run.Spec.Task != v1alpha1.TaskNotify {
		err = frozen.AddBook(parent, r.readersOf(ctx, parent), world)
	}
	if err != nil {
		return status.Failed(status.ReasonRefused, err.Error()), nil
	}
	pinSnapshots(frozen, run)
	until := allowWait(&frozen.Run, run, parent, r.Clock.Now())
	site, err := r.siteOf(ctx, run.Namespace)
	if err != nil {
		return status.Progress{}, err
	}
	created, err := job.New(run, frozen, site, until)
	if err != nil {
		return status.Failed(status.ReasonRefused, err.Error()), nil
	}
	if waitingFor, err := r.slots.Take(ctx, run, frozen); err != nil || waitingFor != "" {
		return status.Pending(status.ReasonWaitingForSlot, waitingFor).Requeue(time.Minute), err
	}

	if err = r.ensureTableClaim(ctx, frozen); err == nil {
		err = client.IgnoreAlreadyExists(r.Client.Create(ctx, created))
	}
	switch {
	case apierrors.IsInvalid(err):
		return status.Failed(status.ReasonRefused, err.Error()), nil
	case apierrors.IsForbidden(err), apierrors.IsBadRequest(err), apierrors.IsInternalError(err):
		wait := status.Pending(status.ReasonCannotStart, err.Error()).Requeue(retryRefusedJob)
		return withinTimeout(wait, run, parent, r.Clock.Now()), r.slots.Release(ctx, client.ObjectKeyFromObject(run))
	case err != nil:
		return status.Progress{}, fmt.Errorf("creating the Job: %w", err)
	}
	run.Status.Job, run.Status.TimeZone, run.Status.StartTime = created.Name, job.TimeZone(created), status.Seconds(r.Clock.Now())
	run.Status.ParentGeneration = parent.GetGeneration()
	return job.Starting().Requeue(firstPodPoll), nil
}

// addJournalStore adds the Connection that holds an Output's journal, which its spec may have stopped leading to.
func (r *reconciler) addJournalStore(ctx context.Context, parent v1alpha1.Feed, world check.World) error {
	if parent == nil || parent.FeedStatus().Book.Store == nil {
		return nil
	}
	return r.Rules.AddConnection(ctx, r.Client, parent.GetNamespace(), parent.FeedStatus().Book.Store.Connection, world)
}

// readersOf returns the Outputs that read a feed.
func (r *reconciler) readersOf(ctx context.Context, feed v1alpha1.Feed) (outputs []*v1alpha1.Output) {
	if feed.FeedKind() != v1alpha1.KindDatasource {
		return nil
	}
	for _, output := range cache.Find(ctx, r.Client, &v1alpha1.OutputList{}, feed.GetNamespace(), cache.BySource, feed.GetName()) {
		outputs = append(outputs, output.(*v1alpha1.Output))
	}
	return outputs
}

// ensureTableClaim creates the namespace's default claim, if the Plan needs it and it is absent.
func (r *reconciler) ensureTableClaim(ctx context.Context, frozen *plan.Plan) error {
	if !job.MountsTableClaim(frozen) {
		return nil
	}
	_, err := r.claims.get(frozen.Namespace, r.Clock, func() (struct{}, error) {
		found, err := lookup.Get(ctx, r.Live, frozen.Namespace, v1alpha1.DefaultTableClaim, &corev1.PersistentVolumeClaim{})
		if err == nil && !found {
			err = client.IgnoreAlreadyExists(r.Client.Create(ctx, job.TableClaim(frozen.Namespace, r.TableClaimSize, r.TableClaimClass)))
		}
		return struct{}{}, err
	})
	return err
}
