package check

import (
	"cmp"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/fault"
	"daybook.dev/daybook/internal/plan/connections"
	"daybook.dev/daybook/internal/plan/findings"
	"daybook.dev/daybook/internal/plan/valid"
	"daybook.dev/daybook/internal/protocol/seal"
)

// NeedsKey is the message for a Run that would expose rows in its pod's log.
const NeedsKey = "rows leave a pod only encrypted to a key: use kubectl daybook show, of this release"

// Show checks a Run with show as it starts, and returns its parent. Errors are permanent.
func Show(run *v1alpha1.Run, w World) (v1alpha1.Feed, error) {
	var f findings.List
	checkPublicKey(&f, &run.Spec)
	checkShow(&f, &run.Spec, w)
	if err := f.Result().Usable(); err != nil {
		return nil, err
	}
	feed := w.feed(run.Spec.Parent())
	return feed, usableWorker(feed, w)
}

func usableWorker(feed v1alpha1.Feed, w World) error {
	var f findings.List
	checkWorker(&f, &feed.FeedSpec().Worker, w.AllowedPodKeys)
	if err := f.Result().Err(); err != nil {
		return fault.Permanentf("%s %q: %w", feed.FeedKind(), feed.GetName(), err)
	}
	return nil
}

func checkPublicKey(f *findings.List, spec *v1alpha1.RunSpec) {
	switch path := specPath.Child("publicKey"); {
	case spec.PublicKey == "" && spec.Show != nil:
		f.Required(path, NeedsKey)
	case spec.PublicKey == "":
	case !spec.DryRun && spec.Show == nil:
		f.Forbidden(path, "only a dry run shows rows: remove this, or set dryRun")
	default:
		if _, err := seal.ParseRecipient(spec.PublicKey); err != nil {
			f.Conceal(path, err.Error())
		}
	}
}

// checkShow skips the parent's templates: a table can be read even when its source is broken.
func checkShow(f *findings.List, spec *v1alpha1.RunSpec, w World) {
	kind, name := spec.Parent()
	path, ref, journal := specPath.Child("show"), specPath.Child(strings.ToLower(kind)+"Ref"), spec.Show.Journal
	switch {
	case journal == nil && (spec.DatasourceRef == nil || spec.OutputRef != nil):
		f.Forbidden(path, "only a Datasource has a table: set datasourceRef, and no outputRef")
	case (spec.DatasourceRef == nil) == (spec.OutputRef == nil):
		f.Required(specPath, "set exactly one of datasourceRef and outputRef")
	case journal != nil && !reflect.DeepEqual(*spec.Show, v1alpha1.ShowSpec{Journal: journal}):
		f.Forbidden(path.Child("journal"), "the other fields of show are for a table: remove them")
	case journal != nil && journal.Owed && (kind != v1alpha1.KindOutput || *journal != v1alpha1.JournalQuery{Owed: true}):
		f.Forbidden(path.Child("journal", "owed"), "it lists all that an Output owes: set outputRef, and no other field of journal")
	case !spec.DryRun:
		// A release that does not know the field drops it, and must not then run a real refresh.
		f.Required(specPath.Child("dryRun"), "a Run with show changes nothing: set this to true")
	case spec.Backfill || spec.Force || len(spec.Variables)+len(spec.Parameters) > 0:
		f.Forbidden(path, "it reads the table as it is: remove backfill, force, variables and parameters")
	case w.feed(kind, name) == nil && valid.ObjectName(f, ref.Child("name"), name):
		f.NotFound(ref, kind, name)
	}
	if journal == nil {
		checkShownTables(f, name, spec.Show)
	}
}

func checkShownTables(f *findings.List, parent string, show *v1alpha1.ShowSpec) {
	path := specPath.Child("show")
	checkSnapshot := func(path *field.Path, id string) {
		switch {
		case id == "" && show.Offset > 0:
			f.Required(path, "rows have their places only in one snapshot: name it, or remove offset")
		case id != "" && show.AsOf != nil:
			f.Forbidden(path, "asOf chooses the snapshot: remove one of the two")
		}
	}
	checkSnapshot(path.Child("snapshot"), show.Snapshot)
	if len(show.With) > 0 && show.Query == "" {
		f.Required(path.Child("query"), "only a query reads several tables: write one, or remove with")
	}
	for i, table := range show.With {
		path := path.Child("with").Index(i)
		checkSnapshot(path.Child("snapshot"), table.Snapshot)
		if valid.ObjectName(f, path.Child("name"), table.Name) && table.Name == parent {
			f.Invalid(path.Child("name"), table.Name, "datasourceRef already names it: remove this")
		}
	}
}

// Reader returns the Datasource whose worker settings a pod takes to read the tables of all. A Connection with no login
// of its own uses the pod's service account, and no table may be opened as the account of another Datasource.
// Errors are permanent.
func Reader(all []*v1alpha1.Datasource, w World) (*v1alpha1.Datasource, error) {
	byIdentity := slices.DeleteFunc(slices.Clone(all), func(ds *v1alpha1.Datasource) bool {
		name, _ := TableLocation(ds)
		return w.Connections[name] == nil || connections.LoginOf(&w.Connections[name].Spec).Identity == nil
	})
	if len(byIdentity) == 0 {
		return all[0], nil
	}
	reader := byIdentity[0]
	for _, ds := range byIdentity {
		if accountOf(ds) != accountOf(reader) {
			return nil, fault.Permanentf("the table of %s is read as the service account %s and that of %s as %s, but a query has one pod: "+
				"query them apart, or give both the same spec.worker.serviceAccountName", reader.Name, accountOf(reader), ds.Name, accountOf(ds))
		}
	}
	return reader, usableWorker(reader, w)
}

func accountOf(ds *v1alpha1.Datasource) string {
	return cmp.Or(ds.Spec.Worker.ServiceAccountName, "default")
}
