package year_test

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/connector"
	"daybook.dev/daybook/internal/fault"
	"daybook.dev/daybook/internal/plan"
	"daybook.dev/daybook/internal/protocol/handover"
	"daybook.dev/daybook/internal/protocol/report"
	"daybook.dev/daybook/internal/worker"
	"daybook.dev/daybook/internal/worker/runenv"
)

// kill is the moment at which a worker dies.
type kill string

const (
	// killEveryPod leaves the Run with no report at all.
	killEveryPod kill = "every pod, as it starts"
	// killBeforeMail comes as the message leaves, which never reaches the server.
	killBeforeMail kill = "just before its mail"
	// killAfterEffect comes after the commit or the delivery, and before the journal says so.
	killAfterEffect kill = "just after its effect"
	killAtEnd       kill = "before its report"

	exitKilled = 137
	// mostPodsAtOnce is far more than one moment of any story needs.
	mostPodsAtOnce = 150
)

var background = client.PropagationPolicy(metav1.DeletePropagationBackground)

// advance moves the clock, and does all the work that is due by then, or that the manager puts off for a minute.
func (s *shop) advance(to time.Time) {
	GinkgoHelper()
	s.wakeAt(to)
	clear(s.kills)
	soon := to.Add(time.Minute)
	if slices.ContainsFunc(s.feeds(), func(feed v1alpha1.Feed) bool { return feed.FeedStatus().Book.NextTryTime.Time.Equal(soon) }) {
		s.wakeAt(soon)
	}
}

func (s *shop) wakeAt(to time.Time) {
	GinkgoHelper()
	clock.SetTime(to)
	// The manager's timers run on the real clock, so a change must stand in for them.
	wake := client.RawPatch("application/merge-patch+json", fmt.Appendf(nil, `{"metadata": {"annotations": {"wake": "%d"}}}`, to.Unix()))
	for _, run := range s.unendedRuns() {
		Expect(client.IgnoreNotFound(cluster.Patch(ctx, &run, wake))).To(Succeed())
	}
	for _, feed := range s.feeds() {
		Expect(cluster.Patch(ctx, feed, wake)).To(Succeed())
	}
	s.settle()
}

// settle carries out Jobs until nothing more can happen at the present time.
func (s *shop) settle() {
	GinkgoHelper()
	for before, deadline := s.pods, time.Now().Add(3*time.Minute); ; {
		activity.awaitPause()
		var jobs batchv1.JobList
		Expect(cluster.List(ctx, &jobs, client.InNamespace(s.namespace))).To(Succeed())
		open := slices.DeleteFunc(slices.Clone(jobs.Items), func(job batchv1.Job) bool { return len(job.Status.Conditions) > 0 })
		for _, job := range open {
			s.runJob(&job)
		}
		Expect(s.pods-before).To(BeNumerically("<", mostPodsAtOnce), "the manager starts pods without end")
		if len(open) > 0 {
			continue
		}
		unfinished := s.unfinished()
		if unfinished == "" {
			s.collectGarbage(jobs.Items)
			return
		}
		Expect(time.Now()).To(BeTemporally("<", deadline), unfinished)
		time.Sleep(10 * time.Millisecond)
	}
}

// unfinished names something that the manager has yet to do at the present time.
func (s *shop) unfinished() string {
	feeds, waiting := s.feeds(), map[string]bool{}
	runs := s.unendedRuns()
	for _, run := range runs {
		if next := run.Status.NextLookTime; run.Status.Phase == v1alpha1.RunWaiting && (next == nil || next.After(clock.Now())) {
			_, parent := run.Spec.Parent()
			waiting[parent] = true
		}
	}
	for _, run := range runs {
		if _, parent := run.Spec.Parent(); !waiting[parent] || run.Status.Job != "" {
			return fmt.Sprintf("Run %s has not ended: %+v", run.Name, run.Status)
		}
	}
	for _, feed := range feeds {
		status := feed.FeedStatus()
		isDue := status.NextScheduleTime != nil && !status.NextScheduleTime.After(clock.Now())
		if status.ObservedGeneration != feed.GetGeneration() || !waiting[feed.GetName()] && (status.ActiveRun != nil || isDue) {
			return fmt.Sprintf("%s is not idle: %+v", feed.GetName(), status)
		}
	}
	return ""
}

func (s *shop) collectGarbage(jobs []batchv1.Job) {
	if s.isPluginRunning {
		return
	}
	for _, job := range jobs {
		Expect(client.IgnoreNotFound(cluster.Delete(ctx, &job, background))).To(Succeed())
	}
	if len(jobs) > 0 {
		Expect(cluster.DeleteAllOf(ctx, &corev1.Pod{}, client.InNamespace(s.namespace))).To(Succeed())
	}
}

func (s *shop) unendedRuns() []v1alpha1.Run {
	var runs v1alpha1.RunList
	Expect(cluster.List(ctx, &runs, client.InNamespace(s.namespace))).To(Succeed())
	return slices.DeleteFunc(runs.Items, func(run v1alpha1.Run) bool { return run.Ended() })
}

func (s *shop) feeds() (feeds []v1alpha1.Feed) {
	var (
		sources v1alpha1.DatasourceList
		outputs v1alpha1.OutputList
	)
	Expect(cluster.List(ctx, &sources, client.InNamespace(s.namespace))).To(Succeed())
	Expect(cluster.List(ctx, &outputs, client.InNamespace(s.namespace))).To(Succeed())
	for i := range sources.Items {
		feeds = append(feeds, &sources.Items[i])
	}
	for i := range outputs.Items {
		feeds = append(feeds, &outputs.Items[i])
	}
	return feeds
}

// runJob gives a Job pods until it ends, by its own limit and failure policy.
func (s *shop) runJob(job *batchv1.Job) {
	GinkgoHelper()
	frozen := must(plan.Unmarshal([]byte(job.Spec.Template.Annotations["daybook.dev/plan"])))
	var moment kill
	if frozen.Run.Task == "" {
		moment = s.kills[frozen.Name]
	}
	now := metav1.Now()
	status := batchv1.JobStatus{StartTime: &now}
	end := func(reason string, kinds ...batchv1.JobConditionType) {
		for _, kind := range kinds {
			status.Conditions = append(status.Conditions, batchv1.JobCondition{Type: kind, Status: corev1.ConditionTrue, Reason: reason})
		}
	}
	for len(status.Conditions) == 0 {
		pod := fmt.Sprintf("%.8s-%d", job.UID, status.Failed)
		var ended corev1.ContainerStateTerminated
		if frozen.Run.Show != nil {
			ended = s.runReader(job, pod)
		} else {
			ended = s.runWorker(frozen, moment)
		}
		s.logf("  %s: exit %d %s", job.Name, ended.ExitCode, describe(ended, moment))
		s.afterPod(frozen, ended.ExitCode == exitKilled && moment != killEveryPod)
		s.showPod(job, pod, ended)
		if moment != killEveryPod {
			moment = ""
		}
		if ended.ExitCode == 0 {
			status.Succeeded, status.CompletionTime = 1, &now
			end("", batchv1.JobSuccessCriteriaMet, batchv1.JobComplete)
			break
		}
		if status.Failed++; failsJob(job, ended.ExitCode) {
			end(batchv1.JobReasonPodFailurePolicy, batchv1.JobFailureTarget, batchv1.JobFailed)
		} else if status.Failed > *job.Spec.BackoffLimit {
			end(batchv1.JobReasonBackoffLimitExceeded, batchv1.JobFailureTarget, batchv1.JobFailed)
		}
	}
	restarts := s.restartsManager
	if s.restartsManager = false; restarts {
		stopManager()
	}
	job.Status = status
	Expect(cluster.Status().Update(ctx, job)).To(Succeed())
	if restarts {
		startManager()
	}
}

func failsJob(job *batchv1.Job, code int32) bool {
	return slices.ContainsFunc(job.Spec.PodFailurePolicy.Rules, func(rule batchv1.PodFailurePolicyRule) bool {
		return rule.Action == batchv1.PodFailurePolicyActionFailJob && rule.OnExitCodes != nil && slices.Contains(rule.OnExitCodes.Values, code)
	})
}

func describe(ended corev1.ContainerStateTerminated, moment kill) string {
	reported, err := report.Decode(ended.Message)
	if err != nil {
		return "killed: " + string(moment)
	}
	return fmt.Sprintf("%s %q", cmp.Or(reported.Error, report.Summary(&reported.Result)), reported.Result.Notes)
}

func (s *shop) showPod(job *batchv1.Job, name string, ended corev1.ContainerStateTerminated) {
	pod := &corev1.Pod{ObjectMeta: *job.Spec.Template.ObjectMeta.DeepCopy(), Spec: job.Spec.Template.Spec}
	pod.Namespace, pod.Name = job.Namespace, name
	Expect(cluster.Create(ctx, pod)).To(Succeed())
	pod.Status.Phase = corev1.PodFailed
	if ended.ExitCode == 0 {
		pod.Status.Phase = corev1.PodSucceeded
	}
	pod.Status.ContainerStatuses = []corev1.ContainerStatus{{Name: "worker", State: corev1.ContainerState{Terminated: &ended}}}
	Expect(cluster.Status().Update(ctx, pod)).To(Succeed())
}

// runWorker is one pod. A goroutine cannot be killed, so one that dies never gets an answer from its clock again: like
// a killed process, it runs no deferred call and goes no further.
func (s *shop) runWorker(frozen *plan.Plan, moment kill) corev1.ContainerStateTerminated {
	s.pods++
	killed := corev1.ContainerStateTerminated{ExitCode: exitKilled}
	if moment == killEveryPod {
		s.killed[frozen.Name+", "+string(moment)]++
		return killed
	}
	alive, die := context.WithCancel(ctx)
	defer die()
	hadEffect := func() bool { return false }
	switch moment {
	case killAfterEffect:
		before := s.effects(frozen.Name)
		hadEffect = func() bool { return s.effects(frozen.Name) != before }
	case killBeforeMail:
		s.links[mail].trap.Store(&trap{"Subject: ", die})
		defer s.links[mail].trap.Store(nil)
	}
	stop := make(chan struct{})
	halt := sync.OnceFunc(func() { close(stop) })
	env := runenv.Env{Secret: s.secret, ClaimDir: func(string) string { return s.claim }, Scratch: s.scratch, Now: func() time.Time {
		if alive.Err() != nil || hadEffect() {
			halt()
			select {}
		}
		return clock.Now()
	}}
	ended := make(chan corev1.ContainerStateTerminated, 1)
	go func() {
		defer close(ended)
		defer GinkgoRecover()
		ended <- terminationOf(worker.Run(ctx, frozen, env))
	}()
	select {
	case state, returned := <-ended:
		Expect(returned).To(BeTrue(), "the worker panicked")
		if moment != killAtEnd {
			return state
		}
	case <-stop:
		for _, link := range s.links {
			link.cut()
		}
		if frozen.Name == mail {
			s.killedMail[dayOf(frozen.Run.At.In(rome).Format(time.DateOnly))-1] = true
		}
	}
	s.killed[frozen.Name+", "+string(moment)]++
	return killed
}

// runReader is a pod that only reads a journal for the plugin, and answers in its log.
func (s *shop) runReader(job *batchv1.Job, pod string) corev1.ContainerStateTerminated {
	s.pods++
	dir, frozen := GinkgoT().TempDir(), []byte(job.Spec.Template.Annotations["daybook.dev/plan"])
	Expect(os.WriteFile(filepath.Join(dir, "plan"), frozen, 0o600)).To(Succeed())
	Expect(os.Symlink(s.claim, filepath.Join(dir, v1alpha1.DefaultTableClaim))).To(Succeed())
	defer slog.SetDefault(slog.Default())
	var log bytes.Buffer
	code := worker.RunInPod(ctx, []string{
		"--" + handover.FlagPlan, filepath.Join(dir, "plan"), "--" + handover.FlagPlanHash, handover.Hash(frozen),
		"--" + handover.FlagClaims, dir, "--" + handover.FlagScratch, dir, "--" + handover.FlagReport, filepath.Join(dir, "report"),
	}, &log, clock.Now)
	podLogs.Store(pod, log.Bytes())
	return corev1.ContainerStateTerminated{ExitCode: int32(code), Message: string(must(os.ReadFile(filepath.Join(dir, "report"))))}
}

func terminationOf(result v1alpha1.RunResult, err error) (state corev1.ContainerStateTerminated) {
	reported := report.Report{Result: result}
	if err != nil {
		reported.Error, state.ExitCode = err.Error(), handover.ExitTransient
	}
	if fault.IsPermanent(err) {
		state.ExitCode = handover.ExitPermanent
	}
	state.Message = string(reported.Encode())
	Expect(len(state.Message)).To(BeNumerically("<=", 2048), state.Message)
	return state
}

// ageTables dates the tables' new files by the simulated clock, so that snapshots expire as they would.
func (s *shop) ageTables() {
	now := clock.Now()
	for _, name := range must(fs.Glob(os.DirFS(s.claim), "*/sales/*/*")) {
		path := filepath.Join(s.claim, name)
		file, err := os.Stat(path)
		if err == nil && file.ModTime().After(now) {
			err = os.Chtimes(path, now, now)
		}
		// A write that was under way when its worker was halted may just have renamed its temporary file.
		if !errors.Is(err, fs.ErrNotExist) || !connector.HasMark(name, "") {
			Expect(err).NotTo(HaveOccurred())
		}
	}
}
