package check

import (
	"time"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/plan/due"
	"daybook.dev/daybook/internal/plan/findings"
	"daybook.dev/daybook/internal/plan/timing"
)

// checkDueBy previews the wait of the first scheduled Run from now on.
func checkDueBy(f *findings.List, ds *v1alpha1.Datasource, now time.Time) {
	files, path := ds.Spec.Files, filesPath.Child("dueBy")
	if files == nil || files.DueBy == "" {
		return
	}
	switch _, err := due.ParseClock(files.DueBy); {
	case err != nil:
		f.Refuse(path, files.DueBy, err)
	case ds.Spec.Schedule == "":
		f.Forbidden(path, "only a scheduled Run has a due time: set spec.schedule to when it should start looking, or remove this")
	case files.Missing == v1alpha1.MissingAllow:
		f.Forbidden(path, "missing is Allow, so no file is owed: remove one of the two")
	}
	cron, _ := timing.Schedule(&ds.Spec.FeedSpec) // checkShared reports a fault.
	if cron == nil || f.Refused(path) {
		return
	}
	const layout = "Mon 2006-01-02 15:04"
	at := cron.Next(now.Add(-time.Second))
	wait := due.At(ds, at)
	text := "for the Run of " + at.Format(layout) + ": " + wait.Due.Format(layout) + ", waits until " + wait.Until.In(at.Location()).Format("Mon 15:04")
	f.Previews = append(f.Previews[:min(len(f.Previews), findings.MaxPreviews-1)], findings.Preview{Field: path.String(), Text: text})
	if waitFor := files.WaitFor.Or(0); waitFor > 0 && at.Add(waitFor).Before(wait.Due) {
		f.Warn(filesPath.Child("waitFor"), "it ends before dueBy, so the Run waits until dueBy: to go on waiting after that, raise or remove this")
	}
}
