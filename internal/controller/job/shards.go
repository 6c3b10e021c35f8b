package job

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/controller/status"
	"daybook.dev/daybook/internal/plan"
	"daybook.dev/daybook/internal/protocol/handover"
	"daybook.dev/daybook/internal/protocol/report"
)

// shardVariable holds a pod's index. The Job controller would set it from a label that not every cluster provides.
const shardVariable = "JOB_COMPLETION_INDEX"

// makeIndexed makes a Job run one pod for each shard, each with its own retries.
func makeIndexed(job *batchv1.Job, frozen *plan.Plan) {
	spec, parallelism := &job.Spec, frozen.ShardsAtOnce()
	spec.CompletionMode, spec.Completions, spec.Parallelism = new(batchv1.IndexedCompletion), new(int32(frozen.Shards())), new(int32(parallelism))
	spec.BackoffLimitPerIndex, spec.BackoffLimit, spec.MaxFailedIndexes = spec.BackoffLimit, nil, new(int32(0))
	job.Annotations[annotationSlots], spec.Template.Annotations[annotationSlots] = strconv.Itoa(parallelism), strconv.Itoa(parallelism)

	worker := &spec.Template.Spec.Containers[0]
	worker.Args = append(worker.Args, "--"+handover.FlagShard+"=$("+shardVariable+")")
	worker.Env = append(worker.Env, corev1.EnvVar{Name: shardVariable, ValueFrom: &corev1.EnvVarSource{
		FieldRef: &corev1.ObjectFieldSelector{FieldPath: "metadata.annotations['" + batchv1.JobCompletionIndexAnnotation + "']"},
	}})
}

// shardState is how one shard is doing, in order of priority: the Run's status shows the shard whose state comes first.
type shardState int

const (
	shardFailedPermanently shardState = iota
	shardFailed
	shardCannotStart
	shardRetrying
	shardRunning
	shardStarting
	shardCommitted
	shardFoundNothing
	shardLostReport
	// shardDidItsPart succeeded, and left the commit to the shard that finishes last.
	shardDidItsPart
)

// stateOfShard takes a shard's attempts, oldest first.
func stateOfShard(attempts []corev1.Pod) shardState {
	if pod := (State{pods: attempts}).newestPodIn(corev1.PodSucceeded); pod != nil {
		switch reported, err := report.Decode(WorkerExit(pod).Message); {
		case err != nil:
			return shardLostReport
		case reported.Result.Outcome == "":
			return shardDidItsPart
		case reported.Result.Outcome == v1alpha1.OutcomeNotReady || reported.Result.Outcome == v1alpha1.OutcomeNoData:
			return shardFoundNothing
		default:
			return shardCommitted
		}
	}
	switch pod := &attempts[len(attempts)-1]; {
	case WorkerExit(pod).ExitCode == handover.ExitPermanent:
		return shardFailedPermanently
	case pod.Status.Phase == corev1.PodFailed && pod.DeletionTimestamp == nil:
		return shardFailed
	case startProblem(pod) != "":
		return shardCannotStart
	case len(attempts) > 1 || disruptionOf(pod) != nil:
		return shardRetrying
	case pod.Status.Phase == corev1.PodPending:
		return shardStarting
	default:
		return shardRunning
	}
}

// shardSummary sums up the pods of an Indexed Job. Any other Job has the zero value.
type shardSummary struct {
	count int
	// shown is the index of the shard that the Run's status describes.
	shown string
	// started is true once any pod has run.
	started bool
	// partial counts the shards in the state shardDidItsPart.
	partial int
}

// selectShard narrows s.pods to the attempts of the shard with the highest priority, so that the rest of State can
// treat them like those of a Job without shards.
func (s *State) selectShard() {
	if ptr.Deref(s.job.Spec.CompletionMode, "") != batchv1.IndexedCompletion || len(s.pods) == 0 {
		return
	}
	attempts, states := map[string][]corev1.Pod{}, map[string]shardState{}
	for _, pod := range s.pods {
		index := pod.Annotations[batchv1.JobCompletionIndexAnnotation]
		attempts[index] = append(attempts[index], pod)
		s.shards.started = s.shards.started || pod.Status.Phase != corev1.PodPending
	}
	for index, pods := range attempts {
		if states[index] = stateOfShard(pods); states[index] == shardDidItsPart {
			s.shards.partial++
		}
	}
	s.shards.count = int(ptr.Deref(s.job.Spec.Completions, 0))
	s.shards.shown = slices.MinFunc(slices.Collect(maps.Keys(states)), func(a, b string) int {
		if condition(s.job, batchv1.JobComplete) != nil {
			// The pod that succeeded may be gone, leaving only the shard's failed attempts.
			return cmp.Or(cmp.Compare(stateAfterSuccess(states[a]), stateAfterSuccess(states[b])), cmp.Compare(a, b))
		}
		return cmp.Or(cmp.Compare(states[a], states[b]), cmp.Compare(len(attempts[b]), len(attempts[a])), cmp.Compare(a, b))
	})
	s.pods = attempts[s.shards.shown]
	if pod := s.newestPodIn(corev1.PodSucceeded); pod != nil {
		s.pods = []corev1.Pod{*pod}
	}
}

func stateAfterSuccess(state shardState) shardState {
	if state < shardCommitted {
		return shardLostReport
	}
	return state
}

// withShards turns the progress of the selected shard into that of the whole Run.
func (s State) withShards(p status.Progress) status.Progress {
	switch isUnderWay := endOf(s.job) == nil; {
	case s.shards.count == 0:
		return p
	case p.Phase == v1alpha1.RunSucceeded && s.shards.partial == s.shards.count:
		return status.Failed(status.ReasonPermanentFault, "every shard did its share, but none found those of all the others, so nothing was committed: "+
			"check that all pods see the same table folder, and that nothing deletes files from it")
	case isUnderWay && s.shards.started && !p.IsTrouble():
		p.Reason, p.Message = status.ReasonRunning, fmt.Sprintf("%d of its %d shards are done", s.job.Status.Succeeded, s.shards.count)
	case isUnderWay && p.IsTrouble():
		p.Message = "shard " + s.shards.shown + ": " + p.Message
	}
	if s.shards.started && p.Phase == v1alpha1.RunPending {
		p.Phase = v1alpha1.RunRunning
	}
	return p
}
