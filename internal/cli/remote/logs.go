package remote

import (
	"context"
	"io"
	"slices"
	"strings"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/controller/job"
	"daybook.dev/daybook/internal/protocol/report"
)

func (c *Cluster) podsOf(ctx context.Context, namespace, jobName string) ([]corev1.Pod, error) {
	list, err := c.pods.Pods(namespace).List(ctx, metav1.ListOptions{LabelSelector: batchv1.JobNameLabel + "=" + jobName})
	if err != nil {
		return nil, err
	}
	return list.Items, nil
}

func (c *Cluster) logOf(ctx context.Context, pod *corev1.Pod, follow bool) (io.ReadCloser, error) {
	return c.pods.Pods(pod.Namespace).GetLogs(pod.Name, &corev1.PodLogOptions{Container: job.WorkerContainer, Follow: follow}).Stream(ctx)
}

// restoreReport puts back what was cut or withheld from an ended Run's status. If the log cannot be read, the note
// in the status still says what is missing.
func (c *Cluster) restoreReport(ctx context.Context, run *v1alpha1.Run) {
	condition := meta.FindStatusCondition(run.Status.Conditions, v1alpha1.ConditionSucceeded)
	if run.Status.Result == nil || condition == nil {
		return
	}
	pods, _ := c.podsOf(ctx, run.Namespace, run.Status.Job)
	for i := range pods {
		short, _ := report.Decode(job.WorkerExit(&pods[i]).Message) // A killed worker leaves none.
		hasRows := run.Spec.PublicKey == c.key.Public() && slices.Contains(short.Result.Notes, report.RowsWithheld)
		if !short.Abridged && !hasRows || !isSourceOf(short, run.Status.Result) || !strings.Contains(condition.Message, short.Error) {
			continue
		}
		if whole := c.loggedReport(ctx, &pods[i]); whole != nil {
			run.Status.Result = &whole.Result
			condition.Message = strings.Replace(condition.Message, short.Error, whole.Error, 1)
			return
		}
	}
}

// isSourceOf reports whether a Run's result came from this report, and not from another attempt or shard.
func isSourceOf(r report.Report, result *v1alpha1.RunResult) bool {
	return r.Result.Outcome == result.Outcome && r.Result.RowsRead == result.RowsRead && r.Result.RowsWritten == result.RowsWritten
}

// loggedReport returns a pod's whole report, with the rows that were sealed to this process.
func (c *Cluster) loggedReport(ctx context.Context, pod *corev1.Pod) *report.Report {
	log, err := c.logOf(ctx, pod, false)
	if err != nil {
		return nil
	}
	defer log.Close()
	var sample *report.Shown
	for line := range report.Lines(log) {
		if line.Sealed != nil {
			sample, _ = report.OpenShown(line.Sealed, c.key) // Rows sealed to another key stay withheld.
		}
		if line.Report == nil {
			continue
		}
		if result := &line.Report.Result; sample != nil {
			result.Found = append(result.Found, sample.Found...)
			result.Notes = slices.DeleteFunc(result.Notes, func(note string) bool { return note == report.RowsWithheld })
		}
		return line.Report
	}
	return nil
}
