package run

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/calendar/wallclock"
	"daybook.dev/daybook/internal/controller/status"
	"daybook.dev/daybook/internal/plan"
	"daybook.dev/daybook/internal/plan/due"
	"daybook.dev/daybook/internal/protocol/report"
)

// setDue records when a Run's files are due. Each poll follows the feed's spec as it then is.
func setDue(run *v1alpha1.Run, parent v1alpha1.Feed) {
	switch at := due.Of(run, parent).Due; {
	case at.IsZero():
		run.Status.Due = nil
	case run.Status.Due == nil || !run.Status.Due.Time.Time.Equal(at):
		run.Status.Due = &v1alpha1.FilesDue{Time: *status.Seconds(at)}
	}
}

// allowWait tells a poll's worker what it may wait for, and returns the time of the last poll.
func allowWait(frozen *plan.Run, run *v1alpha1.Run, parent v1alpha1.Feed, now time.Time) time.Time {
	wait := due.Of(run, parent)
	if frozen.MayWait = now.Before(wait.Until); frozen.MayWait {
		frozen.LoadsWhatCame = wait.LoadsWhatCame && !now.Before(wait.Due)
		if !wait.Due.IsZero() {
			frozen.WaitsFrom = status.DueDays(parent, run.At())[0]
		}
	}
	return wait.Until
}

// restGivesWay ends the Repair that waits for late files once it holds up another Run. The feed makes a new one afterwards.
func restGivesWay(run *v1alpha1.Run, runs []*v1alpha1.Run) (_ status.Progress, givesWay bool) {
	i := slices.IndexFunc(runs, func(other *v1alpha1.Run) bool { return other.UID != run.UID && status.IsOutstanding(other) })
	if i < 0 || !due.IsRest(run) {
		return status.Progress{}, false
	}
	if run.Status.NextLookTime = nil; run.Status.Result != nil {
		run.Status.Result.Outcome = v1alpha1.OutcomeNoData
	}
	return status.Progress{Phase: v1alpha1.RunSucceeded, Reason: string(v1alpha1.OutcomeNoData), Message: "nothing had come when it gave way to Run " + runs[i].Name}, true
}

// noteOverdue records what a poll did not find, if it began when the files were due. A lost report proves nothing.
func noteOverdue(run *v1alpha1.Run) {
	files, result := run.Status.Due, run.Status.Result
	if files == nil || result == nil || run.Status.StartTime.Before(&files.Time) {
		return
	}
	lacks := result.Notes // They tell of the files that are not ready.
	if missing := result.Missing; missing != nil && len(lacks) == 0 {
		lacks = []string{describeMissing(missing)}
	}
	clock := files.Time.In(wallclock.ZoneOrUTC(run.Status.TimeZone)).Format("15:04")
	files.Overdue = report.Cut("due by "+clock+", and still awaited: "+strings.Join(lacks, "; "), maxCauseBytes)
}

// describeMissing names the files without their values, since a notification ends a cause at the first =.
func describeMissing(missing *v1alpha1.MissingValues) string {
	const shown = 3
	var paths []string
	for _, value := range missing.Sample[:min(shown, len(missing.Sample))] {
		if label, path, found := strings.Cut(value, " ("); found && strings.Contains(label, "=") {
			value = strings.TrimSuffix(path, ")")
		}
		paths = append(paths, value)
	}
	switch more := int(missing.Count) - len(paths); {
	case len(paths) == 0:
		return report.Count(more, "file")
	case more > 0:
		return fmt.Sprintf("%s and %d more", strings.Join(paths, ", "), more)
	default:
		return strings.Join(paths, ", ")
	}
}
