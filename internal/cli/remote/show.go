package remote

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/book"
	"daybook.dev/daybook/internal/data/schema"
	"daybook.dev/daybook/internal/protocol/report"
)

// Show has pods read one snapshot of a Datasource's table, a query's result or a feed's journal, each as much as its log can
// hold, and visits the parts in order. It succeeds only if it saw them all.
func (c *Cluster) Show(ctx context.Context, feed v1alpha1.Feed, what v1alpha1.ShowSpec, observer Observer, visit func(*report.Shown) error) error {
	var columns schema.Columns
	var digest string
	for wanted := &what; wanted != nil; {
		log, err := c.showPage(ctx, feed, wanted, observer)
		if err != nil {
			return err
		}
		if err := report.EachShown(bytes.NewReader(log), c.key, func(part *report.Shown) error {
			if part.Part == 1 {
				// Another program may have given the table columns that its snapshot does not have.
				if columns != nil && !slices.Equal(columns.Names(), part.Columns.Names()) {
					return errors.New("the table's columns changed while it was read: refresh its Datasource, and try again")
				}
				columns = part.Columns
			}
			if digest = cmp.Or(digest, part.Digest); part.Digest != "" && part.Digest != digest {
				return errors.New("the query gave other rows, or another order, when it ran again for the rest of them: " +
					"give it an ORDER BY that leaves no ties, and try again")
			}
			wanted = part.Rest
			return visit(part)
		}); err != nil {
			return err
		}
	}
	return nil
}

// showPage returns a whole log, so that a slow consumer of the rows does not need the pod to stay.
func (c *Cluster) showPage(ctx context.Context, feed v1alpha1.Feed, what *v1alpha1.ShowSpec, observer Observer) ([]byte, error) {
	run := NewRun(feed, v1alpha1.RunSpec{DryRun: true, Show: what})
	if err := c.Create(ctx, run); err != nil {
		return nil, err
	}
	// This frees the node's disk. If it fails, the manager deletes the Run a little later.
	defer func() { _ = c.Discard(ctx, run) }()
	if err := c.Follow(ctx, []*v1alpha1.Run{run}, run.ResourceVersion, observer); err != nil {
		return nil, err
	}
	if run.Status.Phase != v1alpha1.RunSucceeded {
		return nil, errors.New(Message(run))
	}
	pods, err := c.podsOf(ctx, run.Namespace, run.Status.Job)
	if err != nil {
		return nil, logError(err)
	}
	position := slices.IndexFunc(pods, func(pod corev1.Pod) bool { return pod.Status.Phase == corev1.PodSucceeded })
	if position < 0 {
		return nil, errors.New("the pod that read the rows is gone: try again")
	}
	log, err := c.logOf(ctx, &pods[position], false)
	if err != nil {
		return nil, logError(err)
	}
	defer log.Close()
	content, err := io.ReadAll(log)
	if err != nil {
		return nil, fmt.Errorf("reading the pod's log: %w", err)
	}
	return content, nil
}

func logError(err error) error {
	if apierrors.IsForbidden(err) {
		err = fmt.Errorf("%w: ask for the role daybook-log-reader", err)
	}
	return fmt.Errorf("the rows are in a pod's log: %w", err)
}

// History has pods read a feed's journal, and visits the entries for the days from first to last. An empty date sets no limit.
func (c *Cluster) History(ctx context.Context, feed v1alpha1.Feed, first, last string, observer Observer, visit func(report.Entry) error) error {
	return c.Show(ctx, feed, v1alpha1.ShowSpec{Journal: &v1alpha1.JournalQuery{FirstDay: first, LastDay: last}}, observer, func(part *report.Shown) error {
		for _, e := range part.Entries {
			if err := visit(e); err != nil {
				return err
			}
		}
		return nil
	})
}

// Owed has a pod work out all that an Output owes.
func (c *Cluster) Owed(ctx context.Context, output v1alpha1.Feed, observer Observer) (work book.Work, err error) {
	err = c.Show(ctx, output, v1alpha1.ShowSpec{Journal: &v1alpha1.JournalQuery{Owed: true}}, observer, func(part *report.Shown) error {
		if part.Owed != nil {
			work = *part.Owed
		}
		return nil
	})
	return work, err
}
