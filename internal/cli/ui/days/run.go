package days

import (
	"cmp"
	"math"
	"slices"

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
	Name    string   `json:"name"`
	State   State    `json:"state"`
	At      string   `json:"at"`
	Message string   `json:"message"`
	Notes   []string `json:"notes"`
}

func (c *Calendar) runsFor(day string) (runs []Run) {
	for _, run := range slices.Backward(ByNumber(c.Runs)) {
		if c.isFor(&run, day) {
			notes := ptr.Deref(run.Status.Result, v1alpha1.RunResult{}).Notes
			runs = append(runs, Run{run.Name, StateOf(&run), FormatTime(run.At(), c.zone), status.ProgressOf(&run).Message, notes})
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

// ByNumber returns the Runs in the order in which they were started. Those that have no number yet come last.
func ByNumber(runs []v1alpha1.Run) []v1alpha1.Run {
	return slices.SortedStableFunc(slices.Values(runs), func(a, b v1alpha1.Run) int {
		return cmp.Or(cmp.Compare(cmp.Or(a.Status.Number, math.MaxInt64), cmp.Or(b.Status.Number, math.MaxInt64)), a.At().Compare(b.At()))
	})
}
