// Package check validates Calendars, Datasources, Outputs and Runs. The webhook, the controller and the CLI all call it, so they
// refuse the same specs in the same words. It does no I/O.
//
// A new check goes in the file named for its part of the spec. Templates and destinations are checked in package
// resolve, and Connections in package connections.
package check

import (
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/calendar/schedule"
	"daybook.dev/daybook/internal/plan/findings"
	"daybook.dev/daybook/internal/plan/resolve"
	"daybook.dev/daybook/internal/plan/valid"
)

var (
	specPath  = field.NewPath("spec")
	wherePath = specPath.Child("where")
)

// Feed checks a Datasource or an Output as it is saved. On creation old is nil. It binds the feed's Calendar.
//
// When an update leaves templates, variables and zone alone, a fault that depends on the time is only a
// warning. So Feed(feed, feed, w) tells whether a stored spec can run at all.
func Feed(feed, old v1alpha1.Feed, w World) findings.Verdict {
	var f findings.List
	updated := false
	w.bindCalendars(feed)
	switch feed := feed.(type) {
	case *v1alpha1.Datasource:
		resolved := checkDatasource(&f, feed, w)
		resolved.CheckInitialRanges()
		resolved.CheckSomeRunHasValues()
		if before, _ := old.(*v1alpha1.Datasource); before != nil {
			checkDatasourceUpdate(&f, feed, before, resolved.FixedFolder, w)
			updated = true
		}
	case *v1alpha1.Output:
		checkOutput(&f, feed, feed.Status.LastRunNumber+1, w)
		before, _ := old.(*v1alpha1.Output)
		updated = before != nil
	}
	checkAgainstOthers(&f, feed, w)
	checkNotify(&f, feed.FeedSpec().Notify, w)
	if updated && slices.EqualFunc(resolve.TemplateInputs(feed), resolve.TemplateInputs(old), slices.Equal) {
		f.ForgiveTime()
	}
	return f.Result()
}

// checkShared checks what both kinds have, other than templates and their zone.
func checkShared(f *findings.List, spec *v1alpha1.FeedSpec, w World) {
	if spec.Schedule != "" {
		if _, err := schedule.Parse(spec.Schedule, time.UTC); err != nil {
			f.Refuse(specPath.Child("schedule"), spec.Schedule, err)
		}
	}
	valid.Duration(f, specPath.Child("timeout"), spec.Timeout)
	valid.Duration(f, specPath.Child("staleAfter"), spec.StaleAfter)
	valid.Duration(f, specPath.Child("journalRetention"), spec.JournalRetention)
	checkWindow(f, specPath.Child("retryFor"), spec.RetryFor)
	checkWindow(f, specPath.Child("lateFor"), spec.LateFor)
	checkWorker(f, &spec.Worker, w.AllowedPodKeys)
}

// checkWindow checks a duration for which 0s means never.
func checkWindow(f *findings.List, path *field.Path, window v1alpha1.Duration) {
	if parsed, err := window.Parse(); err != nil || parsed != 0 {
		valid.Duration(f, path, window)
	}
}

// checkAgainstOthers checks what depends on other objects, both as a feed is saved and as its Runs start.
func checkAgainstOthers(f *findings.List, feed v1alpha1.Feed, w World) {
	checkBusinessDays(f, feed, w)
	if ds, ok := feed.(*v1alpha1.Datasource); ok {
		checkAPILogin(f, ds, w)
	}
	if feed.FeedKind() == v1alpha1.KindOutput {
		checkRenamedFrom(f, feed, w.Outputs)
	} else {
		checkRenamedFrom(f, feed, w.Datasources)
	}
}

// checkRenamedFrom keeps two feeds from one journal, in which each would take the other's deliveries for its own.
func checkRenamedFrom[F v1alpha1.Feed](f *findings.List, feed v1alpha1.Feed, others map[string]F) {
	path, old := specPath.Child("renamedFrom"), feed.FeedSpec().RenamedFrom
	if old == "" || !valid.ObjectName(f, path, old) {
		return
	}
	if old == feed.GetName() {
		f.Invalid(path, old, "this is the feed's own name: write the one that it had before, or remove this")
		return
	}
	for _, name := range slices.Sorted(maps.Keys(others)) {
		switch {
		case name == old:
			f.Invalid(path, old, "that %s still exists, and two feeds cannot share their days: delete it first, which keeps its table and journal", feed.FeedKind())
		case name != feed.GetName() && others[name].FeedSpec().RenamedFrom == old:
			f.Invalid(path, old, "the %s %s has taken over from that one too, and two feeds cannot share their days: remove this from the one that is a copy", feed.FeedKind(), name)
		}
	}
}

// feed returns the feed of a kind and a name, or nil.
func (w World) feed(kind, name string) v1alpha1.Feed {
	if ds := w.Datasources[name]; ds != nil && kind == v1alpha1.KindDatasource {
		return ds
	}
	if output := w.Outputs[name]; output != nil && kind == v1alpha1.KindOutput {
		return output
	}
	return nil
}
