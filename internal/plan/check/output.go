package check

import (
	"reflect"
	"slices"
	"strings"
	"time"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/data/schema"
	"daybook.dev/daybook/internal/fault"
	"daybook.dev/daybook/internal/plan/findings"
	"daybook.dev/daybook/internal/plan/resolve"
	"daybook.dev/daybook/internal/plan/timing"
	"daybook.dev/daybook/internal/plan/valid"
)

var selectPath = specPath.Child("select")

func checkOutput(f *findings.List, output *v1alpha1.Output, number int64, w World) {
	spec := &output.Spec
	on := checkDestination(f, spec, w)
	checkFrom(f, spec)
	checkQuery(f, spec)
	var known schema.Columns
	for i, source := range spec.From {
		path := fromPath.Index(i)
		if !valid.ObjectName(f, path.Child("name"), source.Name) ||
			slices.ContainsFunc(spec.From[:i], func(earlier v1alpha1.OutputSource) bool { return earlier.Name == source.Name }) {
			continue
		}
		if ds := w.Datasources[source.Name]; ds != nil {
			known = checkAgainstSource(f, spec, ds)
		} else {
			f.NotFound(path, v1alpha1.KindDatasource, source.Name)
		}
	}
	resolve.Output(f, spec, output.Name, w.At, number, on, known)
	previewPace(f, output, w)
	valid.Columns(f, selectPath, spec.Select)
	checkShared(f, &spec.FeedSpec, w)
	checkRedelivery(f, spec)
	previewOutput(f, spec)
	if encrypt, block := spec.Encryption(); encrypt != nil && encrypt.SignWith != nil {
		valid.ObjectName(f, specPath.Child(block, "encrypt", "signWith", "secretRef", "name"), encrypt.SignWith.SecretRef.Name)
	}
	if spec.Worker.Shards != 0 {
		f.Forbidden(shardsPath, "an Output runs in one pod: remove this, and for more speed raise spec.worker.resources")
	}
}

func checkRedelivery(f *findings.List, spec *v1alpha1.OutputSpec) {
	if spec.Redeliver == nil {
		return
	}
	path := specPath.Child("redeliver")
	if within, err := spec.Redeliver.Within.Parse(); spec.Redeliver.Within != "" && err == nil && within == 0 {
		return
	}
	valid.Duration(f, path.Child("within"), spec.Redeliver.Within)
	if spec.Database != nil && spec.Database.Mode == v1alpha1.LoadInsert {
		f.Warn(path, "an Insert is never sent again unasked, since the table would hold its rows twice: use the mode ReplacePartition")
	}
}

// checkDestination returns the spec of the destination's Connection, if that exists.
func checkDestination(f *findings.List, spec *v1alpha1.OutputSpec, w World) (on v1alpha1.ConnectionSpec) {
	blocks := resolve.Destinations(spec)
	var paths []string
	for _, block := range blocks {
		checkConnectionRef(f, block.Path, block.Connection, block.Needs, w)
		paths = append(paths, block.Path.String())
	}
	switch {
	case len(blocks) == 0:
		f.Required(specPath, "set exactly one of file, dataset, email and database")
	case len(blocks) > 1:
		f.Forbidden(specPath, "it has "+strings.Join(paths, " and ")+": keep exactly one, and make an Output for each")
	case w.Connections[blocks[0].Connection] != nil:
		on = w.Connections[blocks[0].Connection].Spec
	}
	return on
}

// DateOfRefresh refuses an afterRefresh Run whose date would be off by a day, because the Output has no zone and its source has one.
func DateOfRefresh(run *v1alpha1.Run, output *v1alpha1.Output, w World) error {
	trigger := run.Labels[v1alpha1.LabelTrigger]
	isOwed := trigger == v1alpha1.TriggerBook && run.Spec.Task == "" && output.Spec.AfterRefresh
	if trigger != v1alpha1.TriggerRefresh && !isOwed || output.Spec.TimeZone != "" {
		return nil
	}
	at := run.At().UTC()
	for _, name := range timing.PaceOf(output, w.Datasources).Leaders {
		zone, err := timing.Zone(&w.Datasources[name].Spec.FeedSpec)
		if err != nil {
			continue // The source's own check reports it.
		}
		year, month, day := at.In(zone).Date()
		onItsDate := time.Date(year, month, day, at.Hour(), at.Minute(), at.Second(), 0, time.UTC)
		if !onItsDate.Equal(at) && !reflect.DeepEqual(resolve.OutputAt(output, at, 1), resolve.OutputAt(output, onItsDate, 1)) {
			return fault.Permanentf("spec.timeZone: it is not set, so this Run's date is %s, while the refresh of Datasource %q was on %s in %s: "+
				"set it to %[4]s, or to UTC if that is meant", at.Format(time.DateOnly), name, onItsDate.Format(time.DateOnly), zone)
		}
	}
	return nil
}

// previewPace says which of several sources start the Output, once all of them exist.
func previewPace(f *findings.List, output *v1alpha1.Output, w World) {
	sources := output.SourceNames()
	if !output.Spec.AfterRefresh || len(sources) < 2 || slices.ContainsFunc(sources, func(name string) bool { return w.Datasources[name] == nil }) {
		return
	}
	pace := findings.Preview{Field: specPath.Child("afterRefresh").String(), Text: timing.PaceOf(output, w.Datasources).String()}
	f.Previews = slices.Insert(f.Previews[:min(len(f.Previews), findings.MaxPreviews-1)], 0, pace)
}

// checkAgainstSource returns the columns whose types the Datasource's spec fixes.
func checkAgainstSource(f *findings.List, spec *v1alpha1.OutputSpec, ds *v1alpha1.Datasource) schema.Columns {
	if spec.TimeZone == "" && ds.Spec.TimeZone != "" && ds.Spec.TimeZone != "UTC" {
		f.Warn(specPath.Child("timeZone"), "not set, so dates are in UTC, but Datasource %q uses %s", ds.Name, ds.Spec.TimeZone)
	}
	if spec.Query != "" { // where and select then see the query's columns.
		return nil
	}
	scope, ok := resolve.ScopeOf(&ds.Spec)
	if ok {
		// Only a warning: the table may keep a former variable's column, or the Datasource may be applied next.
		for _, use := range unknownParams(scope, selectPath, spec.Select, spec.Where) {
			f.Warn(use.path, "%s: %s", use.name, use.fix)
		}
	}
	return resolve.KnownColumns(&ds.Spec, scope)
}
