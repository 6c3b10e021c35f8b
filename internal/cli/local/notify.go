package local

import (
	"context"
	"fmt"
	"io"
	"slices"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/book"
	"daybook.dev/daybook/internal/cli/reference"
	"daybook.dev/daybook/internal/plan"
	"daybook.dev/daybook/internal/worker"
)

// watched is a feed with receivers, and its days before this process changed them.
type watched struct {
	feed   v1alpha1.Feed
	before []book.Day
	err    error
}

func (r *Runner) watch(ctx context.Context, f v1alpha1.Feed) {
	if len(f.FeedSpec().Notify) > 0 && !slices.ContainsFunc(r.watched, func(w watched) bool { return w.feed == f }) {
		before, err := r.KnownDays(ctx, f)
		r.watched = append(r.watched, watched{f, before, err})
	}
}

// Notify tells each feed's receivers how the Runs so far have changed its trouble. A failure is only a warning.
func (r *Runner) Notify(ctx context.Context, warnings io.Writer) {
	for _, w := range r.watched {
		var after []book.Day
		if w.err == nil {
			after, w.err = r.KnownDays(ctx, w.feed)
		}
		for i, receiver := range w.feed.FeedSpec().Notify {
			err := w.err
			if err == nil {
				err = r.tell(ctx, w, receiver, after)
			}
			if err != nil {
				fmt.Fprintf(warnings, "warning: %s: spec.notify[%d] was not told: %v\n", reference.To(w.feed), i, err)
			}
		}
	}
	r.watched = nil
}

func (r *Runner) tell(ctx context.Context, w watched, receiver v1alpha1.Notification, after []book.Day) error {
	p, err := plan.OfChange(w.feed, receiver, w.before, after, r.Manifests.world(w.feed.GetNamespace(), r.Now()))
	if p == nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, p.Feed().TimeoutOrDefault())
	defer cancel()
	_, err = worker.Run(ctx, p, r.workerEnv(r.Volumes, p.Namespace))
	return err
}
