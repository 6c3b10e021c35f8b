package days

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"time"

	"k8s.io/utils/ptr"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/controller/status"
)

// State is how a Run went.
type State string

// The states of a Run.
const (
	Succeeded State = "succeeded"
	Missing   State = "missing"
	Failed    State = "failed"
	Running   State = "running"
	Skipped   State = "skipped"
	// Neutral is for a remark that is neither good nor bad.
	Neutral State = "none"
)

// Run is a Run as a day lists it.
type Run struct {
	Name  string `json:"name"`
	State State  `json:"state"`
	// Words, if set, say more than the State.
	Words   string   `json:"words,omitempty"`
	At      string   `json:"at"`
	Message string   `json:"message"`
	Notes   []string `json:"notes"`
}

func (c *Calendar) runsFor(day string) (runs []Run) {
	for _, run := range slices.Backward(ByNumber(c.Runs)) {
		if c.isFor(&run, day) {
			notes := ptr.Deref(run.Status.Result, v1alpha1.RunResult{}).Notes
			listed := Run{Name: run.Name, State: StateOf(&run), At: FormatTime(run.At(), c.zone), Message: status.ProgressOf(&run).Message, Notes: notes}
			if !run.Ended() {
				listed.State, listed.Words, listed.Message = Underway(&run, c.Now)
			}
			runs = append(runs, listed)
		}
	}
	return runs
}

// isFor goes by the spec as it is now, since a Run does not list its days.
func (c *Calendar) isFor(run *v1alpha1.Run, day string) bool {
	if !status.StandsForItsDays(run) {
		return !run.Spec.DryRun && slices.Contains(run.Spec.Days, day)
	}
	first, last := status.DaysAt(c.Feed, run.At())
	return first <= day && day <= last
}

// StateOf returns how a Run went.
func StateOf(run *v1alpha1.Run) State {
	switch result := ptr.Deref(run.Status.Result, v1alpha1.RunResult{}); {
	case !run.Ended():
		return Running
	case run.Status.Phase == v1alpha1.RunFailed:
		return Failed
	case result.Missing != nil:
		return Missing
	case result.Outcome == v1alpha1.OutcomeSkipped:
		return Skipped
	default:
		return Succeeded
	}
}

// Underway returns how a Run stands that has not ended, in a word or two, and why.
func Underway(run *v1alpha1.Run, now time.Time) (_ State, words, why string) {
	progress, stuck := status.ProgressOf(run), status.Stuck(run, now)
	switch {
	case progress.Reason == status.ReasonCannotStart && stuck == "":
		return Running, "waiting to start", strings.TrimPrefix(progress.Message, status.PodCannotStart)
	case progress.Reason == status.ReasonCannotStart, progress.Reason == status.ReasonObjectAbsent:
		return Failed, "cannot start", progress.Message
	case stuck != "":
		return Failed, "held up", stuck
	case progress.IsTrouble():
		return Missing, "retrying", progress.Message
	case progress.Phase == v1alpha1.RunRunning:
		return Running, "running", progress.Message
	default:
		return Running, "waiting", progress.Message
	}
}

// ByNumber returns the Runs in the order in which they were started. Those that have no number yet come last.
func ByNumber(runs []v1alpha1.Run) []v1alpha1.Run {
	return slices.SortedStableFunc(slices.Values(runs), func(a, b v1alpha1.Run) int {
		return cmp.Or(cmp.Compare(cmp.Or(a.Status.Number, math.MaxInt64), cmp.Or(b.Status.Number, math.MaxInt64)), a.At().Compare(b.At()))
	})
}
