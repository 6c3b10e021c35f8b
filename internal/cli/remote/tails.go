package remote

import (
	"context"
	"sync"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"

	"daybook.dev/daybook/internal/protocol/report"
)

// podInterval is how soon a new attempt or shard is noticed, and a log that broke off is opened again.
const podInterval = 2 * time.Second

// tails reads the progress of a Job's pods from their logs. Progress is only cosmetic, so errors are ignored.
type tails struct {
	cancel  context.CancelFunc
	reading sync.WaitGroup
	// taken holds the names of the pods whose logs are being read, or need no more reading.
	taken sync.Map
	mutex sync.Mutex
	// byShard has the progress of each shard's latest attempt.
	byShard map[string]report.Progress
	// linesSeen counts each pod's lines of progress so far, since a log that is opened again starts over.
	linesSeen map[string]int
}

func (c *Cluster) tail(ctx context.Context, namespace, job string) *tails {
	t := &tails{byShard: map[string]report.Progress{}, linesSeen: map[string]int{}}
	ctx, t.cancel = context.WithCancel(ctx)
	t.reading.Go(func() {
		_ = wait.PollUntilContextCancel(ctx, podInterval, true, func(ctx context.Context) (bool, error) {
			pods, err := c.podsOf(ctx, namespace, job)
			for i := range pods {
				t.take(ctx, c, &pods[i])
			}
			return apierrors.IsForbidden(err), nil
		})
	})
	return t
}

func (t *tails) take(ctx context.Context, c *Cluster, pod *corev1.Pod) {
	isRunning := pod.Status.Phase == corev1.PodRunning
	if !isRunning && pod.Status.Phase != corev1.PodSucceeded {
		return
	}
	if _, isTaken := t.taken.LoadOrStore(pod.Name, true); isTaken {
		return
	}
	t.reading.Go(func() {
		if err := t.read(ctx, c, pod); isRunning && !apierrors.IsForbidden(err) {
			t.taken.Delete(pod.Name)
		}
	})
}

func (t *tails) read(ctx context.Context, c *Cluster, pod *corev1.Pod) error {
	log, err := c.logOf(ctx, pod, true)
	if err != nil {
		return err
	}
	defer log.Close()
	number := 0
	for line := range report.Lines(log) {
		if line.Progress != nil {
			number++
			t.record(pod, number, *line.Progress)
		}
	}
	return nil
}

func (t *tails) record(pod *corev1.Pod, number int, progress report.Progress) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if number > t.linesSeen[pod.Name] {
		t.linesSeen[pod.Name], t.byShard[pod.Annotations[batchv1.JobCompletionIndexAnnotation]] = number, progress
	}
}

func (t *tails) sum() (sum report.Progress) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	for _, shard := range t.byShard {
		sum = sum.Plus(shard)
	}
	return sum
}

func (t *tails) stop() {
	if t != nil {
		t.cancel()
		t.reading.Wait()
	}
}
