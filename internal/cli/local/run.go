package local

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/uuid"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/book"
	"daybook.dev/daybook/internal/cli/reference"
	"daybook.dev/daybook/internal/controller/job"
	"daybook.dev/daybook/internal/controller/status"
	"daybook.dev/daybook/internal/fault"
	"daybook.dev/daybook/internal/plan"
	"daybook.dev/daybook/internal/plan/check"
	"daybook.dev/daybook/internal/protocol/report"
	"daybook.dev/daybook/internal/worker"
	"daybook.dev/daybook/internal/worker/runenv"
)

// Runner does in this process what a cluster's Jobs do.
type Runner struct {
	Manifests *Manifests
	Volumes   Volumes
	Now       func() time.Time
	// Watch shows the progress of a Run, until stop is called.
	Watch func(ctx context.Context, subject string, meter *report.Meter) (stop func())
	// Number is the value of {run_id}.
	Number int64
	// AtFlag is --at as it was typed, for a message.
	AtFlag string
	// Present, if set, is the time that the book takes for now.
	Present time.Time

	// watched holds the days that feeds with receivers had before their first Run here.
	watched []watched
	// days holds what KnownDays has read.
	days map[v1alpha1.Feed][]book.Day
}

func (r *Runner) newRun(f v1alpha1.Feed, spec v1alpha1.RunSpec, trigger string, at time.Time) *v1alpha1.Run {
	// Each Run needs its own UID: a table treats one that it has seen as a retry, and does nothing.
	uid := uuid.NewUUID()
	run := &v1alpha1.Run{
		TypeMeta: metav1.TypeMeta{APIVersion: v1alpha1.GroupVersion.String(), Kind: v1alpha1.KindRun},
		ObjectMeta: metav1.ObjectMeta{
			Name: fmt.Sprintf("%.240s-%.8s", f.GetName(), uid), Namespace: f.GetNamespace(), UID: uid,
			CreationTimestamp: metav1.NewTime(r.Now()), Labels: map[string]string{v1alpha1.LabelTrigger: trigger},
		},
		Spec: status.WithParent(spec, f),
	}
	run.Spec.At = &metav1.Time{Time: at}
	run.Status.At, run.Status.Number = run.Spec.At, r.Number
	return run
}

// Run makes one attempt at a Run, and always returns the ended Run. The error is why that failed. The trigger is a
// value of v1alpha1.LabelTrigger.
func (r *Runner) Run(ctx context.Context, trigger string, f v1alpha1.Feed, spec v1alpha1.RunSpec, at time.Time) (*v1alpha1.Run, error) {
	run := r.newRun(f, spec, trigger, at)
	if !spec.DryRun {
		r.watch(ctx, f)
	}
	err := r.attempt(ctx, f, run)
	delete(r.days, f)
	// As on a cluster, the book hears of a failure even if no worker could tell it.
	if err != nil && ctx.Err() == nil && status.StandsForItsDays(run) && !r.isAhead(run) && !wasRecorded(run) {
		notice := status.NoticeOf(f, v1alpha1.NoticeFailed, at, at, err.Error())
		notice.RunUID = string(run.UID)
		_ = r.notice(ctx, f, notice) // Otherwise the next Run finds the gap.
	}
	return run, err
}

// Obstacle returns why a Run of a feed could not start now, if it could not. It reads no data and creates nothing.
func (r *Runner) Obstacle(f v1alpha1.Feed) error {
	p, err := r.freeze(f, r.newRun(f, v1alpha1.RunSpec{DryRun: true}, v1alpha1.TriggerCLI, r.Now()))
	if err == nil {
		_, err = r.Volumes.mount(*p, "")
	}
	return err
}

// wasRecorded reports whether a failed Run's worker could tell the book. One that is stopped cannot.
func wasRecorded(run *v1alpha1.Run) bool {
	return run.Status.Result != nil && run.Status.Conditions[0].Reason != status.ReasonTimedOut
}

func (r *Runner) isAhead(run *v1alpha1.Run) bool { return run.At().After(r.Now().Add(time.Minute)) }

func (r *Runner) attempt(ctx context.Context, f v1alpha1.Feed, run *v1alpha1.Run) error {
	p, err := r.freeze(f, run)
	if err != nil {
		r.end(run, v1alpha1.RunFailed, status.ReasonRefused, err.Error())
		return err
	}
	r.applyDueBy(p, run, f)
	if p.Datasource != nil && !p.Run.DryRun {
		p.Book.KeepSince = r.oldestOwed(ctx, f)
	}
	timeout := f.FeedSpec().TimeoutOrDefault()
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	run.Status.StartTime, run.Status.Attempts = &metav1.Time{Time: r.Now()}, 1
	run.Status.Result, err = r.work(ctx, f, p)
	reason := status.ReasonRetriesExhausted
	switch {
	case err == nil:
		r.end(run, v1alpha1.RunSucceeded, string(run.Status.Result.Outcome), report.Success(run.Status.Result))
		return nil
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		reason, err = status.ReasonTimedOut, fmt.Errorf("it outlasted its timeout of %s: %w", timeout, err)
	case fault.IsPermanent(err):
		reason = status.ReasonPermanentFault
	}
	r.end(run, v1alpha1.RunFailed, reason, err.Error())
	return err
}

func (r *Runner) work(ctx context.Context, f v1alpha1.Feed, p *plan.Plan) (*v1alpha1.RunResult, error) {
	empty, err := os.MkdirTemp("", "daybook-empty-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(empty)
	mounted, err := r.Volumes.mount(*p, empty)
	if err != nil {
		return nil, err
	}
	env := r.sizedEnv(mounted, p.Namespace, p.Feed().Worker)
	env.Meter = &report.Meter{}
	defer r.Watch(ctx, reference.To(f), env.Meter)()
	result, err := worker.Run(ctx, p, env)
	return &result, err
}

// workerEnv stands for what a pod would have mounted.
func (r *Runner) workerEnv(volumes Volumes, namespace string) runenv.Env {
	return runenv.Env{
		Secret:   func(name string) (map[string][]byte, error) { return r.Manifests.secret(namespace, name) },
		ClaimDir: volumes.dir,
		Scratch:  os.TempDir(),
		Now:      r.Now,
		Present:  r.Present,
		Log:      slog.New(slog.DiscardHandler),
	}
}

// sizedEnv is workerEnv for work on rows, with the memory that a pod would have.
func (r *Runner) sizedEnv(volumes Volumes, namespace string, spec v1alpha1.WorkerSpec) runenv.Env {
	env := r.workerEnv(volumes, namespace)
	env.MemoryLimit = job.MemoryLimit(spec)
	return env
}

func (r *Runner) freeze(f v1alpha1.Feed, run *v1alpha1.Run) (*plan.Plan, error) {
	// A table that has seen a future time would treat every Run before it as a backfill.
	if r.isAhead(run) && !run.Spec.DryRun {
		return nil, fmt.Errorf("--at %s is in the future: only preview and --dry-run look ahead", r.AtFlag)
	}
	w := r.Manifests.world(run.Namespace, run.At())
	p, err := plan.Freeze(run, r.Number, w)
	if err == nil {
		return p, nil
	}
	// Prefer the feed's own faults, which are clearer and have line numbers.
	if faults := check.Feed(f, nil, w).Faults; len(faults) > 0 && len(run.Spec.Variables)+len(run.Spec.Parameters) == 0 {
		var located []error
		for _, found := range faults {
			if at := r.Manifests.position(f, found.Field); at.File != "" {
				located = append(located, fmt.Errorf("%s: %w", at, found))
			} else { // A draft is in no file.
				located = append(located, found)
			}
		}
		return nil, errors.Join(located...)
	}
	return nil, err
}

func (r *Runner) end(run *v1alpha1.Run, phase v1alpha1.RunPhase, reason, message string) {
	now := metav1.NewTime(r.Now())
	run.Status.Phase, run.Status.CompletionTime = phase, &now
	run.Status.Conditions = []metav1.Condition{
		{Type: v1alpha1.ConditionSucceeded, Status: status.Succeeded(phase), Reason: reason, Message: message, LastTransitionTime: now},
	}
}
