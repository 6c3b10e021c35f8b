package run

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"daybook.dev/daybook/internal/controller/job"
)

// siteOf reads what a namespace demands of its pods.
func (r *reconciler) siteOf(ctx context.Context, name string) (job.Site, error) {
	return r.sites.get(name, r.Clock, func() (job.Site, error) {
		var namespace corev1.Namespace
		if err := r.Live.Get(ctx, client.ObjectKey{Name: name}, &namespace); err != nil {
			return job.Site{}, fmt.Errorf("reading the namespace: %w", err)
		}
		var ranges corev1.LimitRangeList
		if err := r.Live.List(ctx, &ranges, client.InNamespace(name)); err != nil {
			return job.Site{}, fmt.Errorf("listing LimitRanges: %w", err)
		}
		return job.Site{Image: r.WorkerImage, NamespaceAnnotations: namespace.Annotations, LimitRanges: ranges.Items, IsAutopilot: r.IsAutopilot}, nil
	})
}
