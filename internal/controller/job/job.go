// Package job builds the Job that runs a Plan, and works out a Run's progress from that Job and its pods.
// It does no I/O.
package job

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"strconv"
	"strings"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/controller/status"
	"daybook.dev/daybook/internal/plan"
	"daybook.dev/daybook/internal/protocol/handover"
	"daybook.dev/daybook/internal/protocol/names"
)

// The labels and annotations of Jobs and their pods. These can outlive a deleted Run, so they must say by themselves
// which Run they belong to and which slots they hold.
const (
	LabelManagedBy = "app.kubernetes.io/managed-by"
	ManagedBy      = "daybook"
	LabelRunUID    = "daybook.dev/run-uid"
	// labelTables marks the pods that mount the default claim.
	labelTables = "daybook.dev/mounts-tables"

	// annotationRun is kind/parent/run in full, since the labels may hold shortened names.
	annotationRun         = "daybook.dev/run"
	annotationConnections = "daybook.dev/connections"
	annotationClaims      = "daybook.dev/claims"
	annotationWaitsUntil  = "daybook.dev/waits-until"
	annotationTimeZone    = "daybook.dev/time-zone"
	AnnotationPlan        = "daybook.dev/plan"
	// annotationSlots is how many slots an Indexed Job holds on each of its Connections.
	annotationSlots = "daybook.dev/slots"
)

// maxPlanBytes leaves room for other annotations within Kubernetes' 256 KiB.
const maxPlanBytes = 200 << 10

// Site is what the cluster and the namespace decide about a Run's pod.
type Site struct {
	Image string
	// NamespaceAnnotations may hold the users and groups that OpenShift allows.
	NamespaceAnnotations map[string]string
	LimitRanges          []corev1.LimitRange
	// IsAutopilot is true on GKE Autopilot, which lets a pod use no more than it requests.
	IsAutopilot bool
}

// New returns the Job that runs a Plan. If the Plan may wait for files, waitsUntil is the end of that wait.
func New(run *v1alpha1.Run, frozen *plan.Plan, site Site, waitsUntil time.Time) (*batchv1.Job, error) {
	encoded, err := frozen.Marshal()
	if err != nil {
		return nil, err
	}
	if len(encoded) > maxPlanBytes {
		return nil, fmt.Errorf("the spec and its Connections come to %d KiB, over the limit of %d KiB: shorten their longest lists",
			len(encoded)>>10, maxPlanBytes>>10)
	}

	kind, parent := run.Spec.Parent()
	meta := metav1.ObjectMeta{
		Labels: names.ParentLabels(kind, parent),
		Annotations: map[string]string{
			annotationRun:         strings.Join([]string{kind, parent, run.Name}, "/"),
			annotationConnections: strings.Join(frozen.Occupied(), ","),
		},
	}
	maps.Copy(meta.Labels, map[string]string{LabelManagedBy: ManagedBy, v1alpha1.LabelRun: names.Label(run.Name), LabelRunUID: string(run.UID)})
	template := podTemplate(*meta.DeepCopy(), frozen, encoded, site)
	meta.Namespace, meta.Name, meta.OwnerReferences = run.Namespace, names.Job(run), status.OwnedBy(v1alpha1.KindRun, run)
	meta.Annotations[annotationClaims] = strings.Join(claimNames(frozen), ",")

	feed := frozen.Feed()
	meta.Annotations[annotationTimeZone] = cmp.Or(feed.TimeZone, "UTC")
	if frozen.Run.MayWait {
		meta.Annotations[annotationWaitsUntil] = waitsUntil.UTC().Format(time.RFC3339)
	}
	job := &batchv1.Job{ObjectMeta: meta, Spec: batchv1.JobSpec{
		BackoffLimit:          new(feed.RetriesOrDefault()),
		ActiveDeadlineSeconds: new(int64(math.Ceil(feed.TimeoutOrDefault().Seconds()))),
		PodFailurePolicy: &batchv1.PodFailurePolicy{Rules: []batchv1.PodFailurePolicyRule{
			{
				// A drained node is not the Run's fault, so it does not count as a retry.
				Action:          batchv1.PodFailurePolicyActionIgnore,
				OnPodConditions: []batchv1.PodFailurePolicyOnPodConditionsPattern{{Type: corev1.DisruptionTarget, Status: corev1.ConditionTrue}},
			},
			{
				Action: batchv1.PodFailurePolicyActionFailJob,
				OnExitCodes: &batchv1.PodFailurePolicyOnExitCodesRequirement{
					ContainerName: new(WorkerContainer), Operator: batchv1.PodFailurePolicyOnExitCodesOpIn, Values: []int32{handover.ExitPermanent},
				},
			},
		}},
		Template: template,
	}}
	if run.Status.Outage != nil {
		job.Spec.BackoffLimit = new(int32(0)) // The Run itself tries again.
	}
	if frozen.Shards() > 1 {
		job.Name = names.IndexedJob(job.Name)
		makeIndexed(job, frozen)
	}
	return job, nil
}

func claimNames(frozen *plan.Plan) []string {
	var claims []string
	for _, claim := range frozen.Claims() {
		claims = append(claims, claim.Name)
	}
	return claims
}

// TimeZone returns the zone that the Job's feed had when the Job was created.
func TimeZone(job *batchv1.Job) string { return job.Annotations[annotationTimeZone] }

// WaitsUntil returns the end of the wait for files, if the Job is a poll that may be repeated.
func WaitsUntil(job *batchv1.Job) (time.Time, bool) {
	until, err := time.Parse(time.RFC3339, job.Annotations[annotationWaitsUntil])
	return until, err == nil
}

// Owner is the Run that a Job or a pod belongs to, and the slots that it holds.
type Owner struct {
	Namespace, ParentKind, Parent, Run, RunUID string
	Connections                                []string
	// Slots is how many it holds on each of the Connections.
	Slots int
}

// OwnerOf reads the Owner from a Job's or a pod's metadata.
func OwnerOf(jobOrPod metav1.Object) Owner {
	annotations := jobOrPod.GetAnnotations()
	slots, _ := strconv.Atoi(annotations[annotationSlots]) // Only an Indexed Job has it.
	owner := Owner{
		Namespace: jobOrPod.GetNamespace(), RunUID: jobOrPod.GetLabels()[LabelRunUID],
		Connections: strings.Split(annotations[annotationConnections], ","), Slots: max(1, slots),
	}
	if parts := strings.Split(annotations[annotationRun], "/"); len(parts) == 3 {
		owner.ParentKind, owner.Parent, owner.Run = parts[0], parts[1], parts[2]
	}
	return owner
}
