package check

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/placeholders"
	"daybook.dev/daybook/internal/plan/findings"
	"daybook.dev/daybook/internal/plan/resolve"
	"daybook.dev/daybook/internal/plan/valid"
)

// clockSkew is how far ahead the clock of whoever makes a Run may be.
const clockSkew = time.Minute

// Run checks a Run, and that its parent resolves with the Run's overrides at the Run's time.
//
// The faults of a parent do not refuse a Run that the controller makes: Freeze then fails that Run, so
// that the time which could not run is on record.
func Run(run *v1alpha1.Run, w World) findings.Verdict {
	var f findings.List
	if at := run.Spec.At; at != nil && at.After(w.At.Add(clockSkew)) {
		f.Invalid(specPath.Child("at"), at.UTC().Format(time.RFC3339), "it is in the future: write a time up to now, or leave it out")
	}
	checkPublicKey(&f, &run.Spec)
	checkTask(&f, &run.Spec)
	if run.Spec.Show != nil {
		checkShow(&f, &run.Spec, w)
		return f.Result()
	}
	c := checkParent(&f, run, 0, w)
	if c == nil {
		return f.Result()
	}
	if ds, ok := c.parent.(*v1alpha1.Datasource); ok && ds.Status.LastRefresh == nil {
		c.leaveTimeToTable() // The status may have been lost, while the table still has last_refresh.
	}
	automatic := []string{v1alpha1.TriggerSchedule, v1alpha1.TriggerRefresh, v1alpha1.TriggerRequest, v1alpha1.TriggerBook}
	if slices.Contains(automatic, run.Labels[v1alpha1.LabelTrigger]) && len(c.overridden) == 0 {
		c.ForgiveAll()
	}
	c.reportTo(&f)
	return f.Result()
}

// Parent checks a Run as it starts. It returns a copy of the parent with the Run's overrides, and the Run's time.
// Errors are permanent.
//
// Where a Datasource uses last_refresh, faults that depend on the time are left to the worker: only the table knows
// the true value.
func Parent(run *v1alpha1.Run, number int64, w World) (v1alpha1.Feed, time.Time, error) {
	var f findings.List
	c := checkParent(&f, run, number, w)
	if c != nil {
		c.leaveTimeToTable()
		c.reportTo(&f)
	}
	if err := f.Result().Usable(); err != nil {
		return nil, time.Time{}, err
	}
	return c.parent, c.at, nil
}

// parentCheck is what the checker finds in a Run's parent.
type parentCheck struct {
	findings.List
	// parent is a copy, with the Run's overrides applied.
	parent v1alpha1.Feed
	ref    *field.Path
	at     time.Time
	// overridden gives, for the path of a line in the parent, the path of the Run's line that replaced it.
	overridden      map[string]string
	usesLastRefresh bool
}

// checkParent returns nil when there is no parent to check. A number of 0 stands for the parent's next.
func checkParent(f *findings.List, run *v1alpha1.Run, number int64, w World) *parentCheck {
	c := &parentCheck{at: run.At(), overridden: map[string]string{}}
	if c.at.IsZero() {
		c.at = w.At
	}
	w.At = c.at
	kind, name := run.Spec.Parent()
	c.ref = specPath.Child(strings.ToLower(kind) + "Ref")
	switch {
	case kind == "":
		f.Required(specPath, "set exactly one of datasourceRef and outputRef")
	case run.Spec.DatasourceRef != nil && run.Spec.OutputRef != nil:
		f.Forbidden(specPath, "it has datasourceRef and outputRef: keep exactly one, and make a Run for each")
	case kind == v1alpha1.KindOutput && len(run.Spec.Variables) > 0:
		f.Forbidden(specPath.Child("variables"), "only a Datasource has variables: use parameters")
	case kind == v1alpha1.KindDatasource && w.Datasources[name] != nil:
		ds := w.Datasources[name].DeepCopy()
		w.bindCalendars(ds)
		c.override(f, "variables", ds.Spec.Variables, run.Spec.Variables)
		c.override(f, "parameters", ds.Spec.Parameters, run.Spec.Parameters)
		resolved := checkDatasource(&c.List, ds, w)
		if len(run.Spec.Variables) == 0 && run.Spec.Task == "" {
			resolved.CheckSomeRunHasValues()
		}
		c.parent, c.usesLastRefresh = ds, resolved.Scope.UsesLastRefresh()
		return c.finish(run, w)
	case kind == v1alpha1.KindOutput && w.Outputs[name] != nil:
		output := w.Outputs[name].DeepCopy()
		w.bindCalendars(output)
		if number == 0 {
			number = output.Status.LastRunNumber + 1
		}
		c.override(f, "parameters", output.Spec.Parameters, run.Spec.Parameters)
		checkOutput(&c.List, output, number, w)
		c.parent = output
		return c.finish(run, w)
	case valid.ObjectName(f, c.ref.Child("name"), name):
		f.NotFound(c.ref, kind, name)
	}
	return nil
}

// finish adds what is the same for both kinds. A task does not resolve the parent's templates at its own time, so
// faults of that time, such as a range that has outgrown its cap, do not stop it.
func (c *parentCheck) finish(run *v1alpha1.Run, w World) *parentCheck {
	checkAgainstOthers(&c.List, c.parent, w)
	if run.Spec.Task != "" {
		c.ForgiveTime()
	}
	return c
}

// leaveTimeToTable turns into warnings the faults that the table's last_refresh may fix. A Run that is refused anyway
// still reports them, as admission would.
func (c *parentCheck) leaveTimeToTable() {
	if c.usesLastRefresh && len(c.Faults) == 0 {
		c.ForgiveTime()
	}
}

// override puts each of the Run's lines in place of the parent's line of the same name.
func (c *parentCheck) override(f *findings.List, section string, lines, overrides []string) {
	names := lineNames(lines)
	for i, line := range overrides {
		path := specPath.Child(section).Index(i)
		name, _, err := placeholders.SplitLine(line)
		target := slices.Index(names, name)
		replaced := specPath.Child(section).Index(target).String()
		switch {
		case err != nil:
			f.Refuse(path, line, err)
		case len(names) == 0:
			f.Invalid(path, line, "a Run only replaces its parent's %s, and the parent has none", section)
		case target < 0:
			f.Invalid(path, line, "a Run only replaces its parent's %s, which are %s", section, placeholders.Shorten(strings.Join(names, ", "), findings.MaxLine))
		case c.overridden[replaced] != "":
			f.Invalid(path, line, "%s already replaces that line: remove one", c.overridden[replaced])
		default:
			lines[target], c.overridden[replaced] = line, path.String()
		}
	}
}

// lineNames returns the name that each line declares, or "" for a malformed line, which package resolve reports.
func lineNames(lines []string) []string {
	names := make([]string, len(lines))
	for i, line := range lines {
		names[i], _, _ = placeholders.SplitLine(line)
	}
	return names
}

// reportTo records the parent's faults against the Run's fields.
func (c *parentCheck) reportTo(f *findings.List) {
	v := c.Result()
	for _, found := range v.Faults {
		if own := c.overridden[found.Field]; own != "" {
			found.Field = own
		} else {
			found = field.Invalid(c.ref.Child("name"), c.parent.GetName(),
				fmt.Sprintf("the %s cannot run for %s: %s", c.parent.FeedKind(), c.at.UTC().Format(time.RFC3339), found))
		}
		f.Add(found)
	}
	f.Warnings = append(f.Warnings, v.Warnings...)
	f.Previews, f.Absent = v.Previews, v.Absent
}

// BackfillHazard returns what a Run would risk as a backfill, with its overrides applied, before there is a Plan.
func BackfillHazard(run *v1alpha1.Run, feed v1alpha1.Feed) resolve.Hazard {
	ds, ok := feed.(*v1alpha1.Datasource)
	if !ok {
		return resolve.NoHazard
	}
	c := checkParent(new(findings.List), run, 0, World{Datasources: map[string]*v1alpha1.Datasource{ds.Name: ds}})
	if c == nil {
		return resolve.NoHazard
	}
	spec := &c.parent.(*v1alpha1.Datasource).Spec
	scope, _ := resolve.ScopeOf(spec) // Admission reports faults.
	return (&resolve.Refresh{UsesLastRefresh: c.usesLastRefresh, Params: resolve.ParamColumns(scope)}).BackfillHazard(spec)
}
