package cache

import (
	"context"
	"errors"
	"fmt"
	"slices"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/controller/job"
	"daybook.dev/daybook/internal/controller/status"
	"daybook.dev/daybook/internal/plan/check"
)

// The cache's indexes.
const (
	// Runs by parent. The API server supports these two as field selectors as well.
	byDatasource = "spec.datasourceRef.name"
	byOutput     = "spec.outputRef.name"
	// Runs that have not ended, by the reason of their condition.
	ByReason = "reason"
	// Feeds by the objects that they name.
	ByCalendar   = "calendar"
	ByConnection = "connection"
	BySource     = "source"
	// Jobs and pods that have not stopped, by their Run's UID and under AnyRun.
	byBusyRun = "busyRun"
	AnyRun    = "*"
	// Pods by their Job's UID.
	ByJob = "job"
)

// AddIndexes must be called before the cache starts.
func AddIndexes(ctx context.Context, indexer client.FieldIndexer) error {
	parentOfKind := func(want string) func(*v1alpha1.Run) []string {
		return func(run *v1alpha1.Run) []string {
			kind, name := run.Spec.Parent()
			return valuesIf(kind == want, name)
		}
	}
	return errors.Join(
		index(ctx, indexer, &v1alpha1.Run{}, byDatasource, parentOfKind(v1alpha1.KindDatasource)),
		index(ctx, indexer, &v1alpha1.Run{}, byOutput, parentOfKind(v1alpha1.KindOutput)),
		index(ctx, indexer, &v1alpha1.Run{}, ByReason, func(run *v1alpha1.Run) []string { return valuesIf(!run.Ended(), status.ProgressOf(run).Reason) }),
		index[v1alpha1.Feed](ctx, indexer, &v1alpha1.Datasource{}, ByConnection, check.AllConnectionNames),
		index[v1alpha1.Feed](ctx, indexer, &v1alpha1.Output{}, ByConnection, check.AllConnectionNames),
		index(ctx, indexer, v1alpha1.Feed(&v1alpha1.Datasource{}), ByCalendar, calendarNames),
		index(ctx, indexer, v1alpha1.Feed(&v1alpha1.Output{}), ByCalendar, calendarNames),
		index[v1alpha1.Feed](ctx, indexer, &v1alpha1.Output{}, BySource, v1alpha1.Feed.SourceNames),
		index(ctx, indexer, &batchv1.Job{}, byBusyRun, func(j *batchv1.Job) []string { return []string{j.Labels[job.LabelRunUID], AnyRun} }),
		index(ctx, indexer, &corev1.Pod{}, byBusyRun, func(pod *corev1.Pod) []string {
			return valuesIf(!job.PodStopped(pod), pod.Labels[job.LabelRunUID], AnyRun)
		}),
		index(ctx, indexer, &corev1.Pod{}, ByJob, func(pod *corev1.Pod) []string { return []string{pod.Labels[batchv1.ControllerUidLabel]} }),
	)
}

func index[T client.Object](ctx context.Context, indexer client.FieldIndexer, kind T, name string, values func(T) []string) error {
	return indexer.IndexField(ctx, kind, name, func(object client.Object) []string { return values(object.(T)) })
}

func calendarNames(feed v1alpha1.Feed) []string {
	if ref := feed.FeedSpec().CalendarRef; ref != nil {
		return []string{ref.Name}
	}
	return nil
}

func valuesIf(condition bool, values ...string) []string {
	if condition {
		return values
	}
	return nil
}

// RunsOf returns a feed's Runs, except those made by kubectl daybook show. The reader may be the cache or the API server.
func RunsOf(ctx context.Context, reader client.Reader, feed v1alpha1.Feed) ([]*v1alpha1.Run, error) {
	field := byDatasource
	if feed.FeedKind() == v1alpha1.KindOutput {
		field = byOutput
	}
	var list v1alpha1.RunList
	if err := reader.List(ctx, &list, client.InNamespace(feed.GetNamespace()), client.MatchingFields{field: feed.GetName()}); err != nil {
		return nil, fmt.Errorf("listing Runs: %w", err)
	}
	runs := make([]*v1alpha1.Run, len(list.Items))
	for i := range list.Items {
		runs[i] = &list.Items[i]
	}
	return slices.DeleteFunc(runs, status.IsShow), nil
}

// Busy returns an Owner for each Job and pod of a Run, or of AnyRun, that has not stopped.
func Busy(ctx context.Context, cached client.Reader, runUID string) ([]job.Owner, error) {
	var owners []job.Owner
	for _, list := range []client.ObjectList{&batchv1.JobList{}, &corev1.PodList{}} {
		if err := cached.List(ctx, list, client.MatchingFields{byBusyRun: runUID}, client.UnsafeDisableDeepCopy); err != nil {
			return nil, fmt.Errorf("listing active Jobs and pods: %w", err)
		}
		for _, item := range itemsOf(list) {
			owners = append(owners, job.OwnerOf(item))
		}
	}
	return owners, nil
}

// Find returns the objects of a namespace that have a value in an index. They are the cache's own: do not change them.
func Find(ctx context.Context, cached client.Reader, list client.ObjectList, namespace, field, value string) []client.Object {
	if err := cached.List(ctx, list, client.InNamespace(namespace), client.MatchingFields{field: value}, client.UnsafeDisableDeepCopy); err != nil {
		log.FromContext(ctx).Error(err, "Cannot tell which objects a change concerns", "index", field)
	}
	return itemsOf(list)
}

// Requests returns a reconcile request for each object that Find returns.
func Requests(ctx context.Context, cached client.Reader, list client.ObjectList, namespace, field, value string) []reconcile.Request {
	var requests []reconcile.Request
	for _, object := range Find(ctx, cached, list, namespace, field, value) {
		requests = append(requests, reconcile.Request{NamespacedName: client.ObjectKeyFromObject(object)})
	}
	return requests
}

// Request returns the reconcile request for one object.
func Request(namespace, name string) []reconcile.Request {
	return []reconcile.Request{{NamespacedName: client.ObjectKey{Namespace: namespace, Name: name}}}
}

func itemsOf(list client.ObjectList) []client.Object {
	var items []client.Object
	// Only a value that is no list can fail.
	_ = meta.EachListItem(list, func(item runtime.Object) error {
		items = append(items, item.(client.Object))
		return nil
	})
	return items
}
