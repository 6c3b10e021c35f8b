package remote

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/book"
	"daybook.dev/daybook/internal/controller/status"
	"daybook.dev/daybook/internal/plan/lookup"
)

// Days returns a stored feed's days, from its status and those of the Runs that are its own and have not ended.
func Days(feed v1alpha1.Feed, runs []v1alpha1.Run, now time.Time) ([]book.Day, error) {
	pointers := make([]*v1alpha1.Run, len(runs))
	for i := range runs {
		pointers[i] = &runs[i]
	}
	return status.Days(feed, pointers, now)
}

// Reread returns a feed as it is stored now. It first gives the manager some time to record the end of a Run, if any.
func (c *Cluster) Reread(ctx context.Context, feed v1alpha1.Feed, ended *v1alpha1.Run) (fresh v1alpha1.Feed, _ error) {
	const patience = 30 * time.Second
	start := time.Now()
	err := wait.PollUntilContextCancel(ctx, progressInterval, true, func(ctx context.Context) (bool, error) {
		fresh = lookup.NewFeed(feed.FeedKind())
		err := c.Client.Get(ctx, client.ObjectKeyFromObject(feed), fresh)
		active := fresh.FeedStatus().ActiveRun
		return ended == nil || active == nil || active.UID != string(ended.UID) || time.Since(start) > patience, err
	})
	fresh.FeedSpec().Calendar = feed.FeedSpec().Calendar
	return fresh, err
}
