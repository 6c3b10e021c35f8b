package status

import (
	"encoding/json"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/protocol/names"
)

// Trigger returns what created a Run: one of the v1alpha1.Trigger values, or "" for a Run from a manifest.
func Trigger(run *v1alpha1.Run) string { return run.Labels[v1alpha1.LabelTrigger] }

// Number returns a Run's number, or 0 if it has not yet been its feed's active Run.
func Number(run *v1alpha1.Run) int64 {
	text, isMarked := run.Annotations[v1alpha1.AnnotationNumber]
	if !isMarked && run.Ended() {
		return run.Status.Number // The cache drops the annotations of a Run that has ended.
	}
	number, _ := strconv.ParseInt(text, 10, 64)
	return number
}

// IsActive reports whether the Run is its feed's active Run, the only one that may start.
func IsActive(feed v1alpha1.Feed, run *v1alpha1.Run) bool {
	active := feed.FeedStatus().ActiveRun
	return active != nil && active.UID == string(run.UID)
}

// IsUnrecorded reports a scheduled Run whose time is not yet in its feed's status.
func IsUnrecorded(feed v1alpha1.Feed, run *v1alpha1.Run) bool {
	saved := feed.FeedStatus().LastScheduleTime
	return Trigger(run) == v1alpha1.TriggerSchedule && (saved == nil || run.At().After(saved.Time))
}

// IsOutstanding reports whether a Run is in its feed's queue or under way.
func IsOutstanding(run *v1alpha1.Run) bool {
	return !run.Ended() && !run.Restored() && run.DeletionTimestamp == nil && !SkipsQueue(run)
}

// HasStarted reports whether a Run has been made the active one, and so may have a Job.
func HasStarted(run *v1alpha1.Run) bool { return run.Annotations[v1alpha1.AnnotationStartedUID] != "" }

// IsOrphan reports a Run that was queued for an earlier feed of the same name, as in a backup. It may have run since.
func IsOrphan(feed v1alpha1.Feed, run *v1alpha1.Run) bool {
	owner := metav1.GetControllerOf(run)
	return owner != nil && owner.Kind == feed.FeedKind() && owner.Name == feed.GetName() && owner.UID != feed.GetUID() && !HasStarted(run)
}

// IsAppliedFromBackup reports a feed that kubectl apply made from the output of kubectl get. The API server gives it a
// new UID, but the record of what was applied keeps the old one.
func IsAppliedFromBackup(feed v1alpha1.Feed) bool {
	var applied metav1.PartialObjectMetadata
	err := json.Unmarshal([]byte(feed.GetAnnotations()[corev1.LastAppliedConfigAnnotation]), &applied)
	return err == nil && applied.UID != "" && applied.UID != feed.GetUID()
}

// IsBackfill reports a Run that is marked as a backfill, or that its worker found to be one.
func IsBackfill(run *v1alpha1.Run) bool {
	return run.Spec.Backfill || run.Status.Result != nil && run.Status.Result.Backfill
}

// IsRoutine reports whether a Run moves its feed forward in time: it is no backfill, dry run, task or owed delivery.
func IsRoutine(run *v1alpha1.Run) bool {
	// A Repair of a table without days turns out to be an ordinary refresh.
	isOrdinary := run.Spec.Task == "" || run.Spec.Task == v1alpha1.TaskRepair && run.Status.Phase == v1alpha1.RunSucceeded && run.Status.Result != nil
	return isOrdinary && !IsBackfill(run) && !run.Spec.DryRun && !IsForBook(run)
}

// IsForBook reports a Sync, a Repair or an owed delivery that the controller made.
func IsForBook(run *v1alpha1.Run) bool {
	return Trigger(run) == v1alpha1.TriggerBook && !SkipsQueue(run)
}

// IsOwnSync reports a Sync that the controller made. It has no number, so that {run_id} has no gaps.
func IsOwnSync(run *v1alpha1.Run) bool { return IsForBook(run) && run.Spec.Task == v1alpha1.TaskSync }

// SkipsQueue reports a Run that starts at once, and is never its feed's active Run.
func SkipsQueue(run *v1alpha1.Run) bool { return IsShow(run) || run.Spec.Task == v1alpha1.TaskNotify }

// IsShow reports a Run that only reads one snapshot of a table. It is never queued, and its feed ignores it.
func IsShow(run *v1alpha1.Run) bool { return run.Spec.Show != nil }

// Summary returns what a feed's status keeps of a Run.
func Summary(run *v1alpha1.Run) v1alpha1.RunSummary {
	return v1alpha1.RunSummary{
		Name: run.Name, Number: run.Status.Number, At: *Seconds(run.At()), Backfill: IsBackfill(run) || run.Spec.Task != "" && !IsRoutine(run),
		Phase: run.Status.Phase, Message: ProgressOf(run).Message,
		Missing: ptr.Deref(run.Status.Result, v1alpha1.RunResult{}).Missing,
	}
}

// PinSnapshots records on an Output's Run the snapshots of the refreshes that triggered it.
func PinSnapshots(run *v1alpha1.Run, refreshes []v1alpha1.SeenRefresh) {
	pairs := make([]string, len(refreshes))
	for i, seen := range refreshes {
		pairs[i] = seen.Datasource + "=" + seen.Refresh.Snapshot
	}
	metav1.SetMetaDataAnnotation(&run.ObjectMeta, v1alpha1.AnnotationSnapshots, strings.Join(pairs, ","))
}

// PinnedSnapshots returns those snapshots by Datasource. One is empty if its refresh's report was lost.
func PinnedSnapshots(run *v1alpha1.Run) map[string]string {
	pinned := map[string]string{}
	for pair := range strings.SplitSeq(run.Annotations[v1alpha1.AnnotationSnapshots], ",") {
		source, snapshot, _ := strings.Cut(pair, "=")
		pinned[source] = snapshot
	}
	return pinned
}

// OwnedBy returns the owner reference of a feed's Run or a Run's Job. It does not set blockOwnerDeletion, which
// would need permission to update the owner's finalizers.
func OwnedBy(kind string, owner metav1.Object) []metav1.OwnerReference {
	return []metav1.OwnerReference{{
		APIVersion: v1alpha1.GroupVersion.String(), Kind: kind, Name: owner.GetName(), UID: owner.GetUID(), Controller: new(true),
	}}
}

// NewRun returns a Run of a stored feed, not yet created.
func NewRun(feed v1alpha1.Feed, name, trigger string, spec v1alpha1.RunSpec) *v1alpha1.Run {
	labels := names.ParentLabels(feed.FeedKind(), feed.GetName())
	labels[v1alpha1.LabelTrigger] = trigger
	return &v1alpha1.Run{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: feed.GetNamespace(), Name: name, Labels: labels, Annotations: map[string]string{}, OwnerReferences: OwnedBy(feed.FeedKind(), feed),
		},
		Spec: WithParent(spec, feed),
	}
}

// WithParent returns the spec with its reference to the feed.
func WithParent(spec v1alpha1.RunSpec, feed v1alpha1.Feed) v1alpha1.RunSpec {
	if parent := (&v1alpha1.Reference{Name: feed.GetName()}); feed.FeedKind() == v1alpha1.KindOutput {
		spec.OutputRef = parent
	} else {
		spec.DatasourceRef = parent
	}
	return spec
}
