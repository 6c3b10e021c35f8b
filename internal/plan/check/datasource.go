package check

import (
	"slices"

	"golang.org/x/text/encoding/htmlindex"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/data/schema"
	"daybook.dev/daybook/internal/plan/connections"
	"daybook.dev/daybook/internal/plan/findings"
	"daybook.dev/daybook/internal/plan/resolve"
	"daybook.dev/daybook/internal/plan/valid"
)

var keysPath = specPath.Child("keys")

func checkDatasource(f *findings.List, ds *v1alpha1.Datasource, w World) *resolve.Templates {
	spec := &ds.Spec
	lastRefresh := ptr.Deref(ds.Status.LastRefresh, metav1.Time{}).Time
	resolved := resolve.Datasource(f, spec, w.kindOf(spec.SourceConnection()), w.Limits, w.At, lastRefresh)
	if resolved.IsIdle() {
		f.Previews = append(f.Previews, findings.Preview{Field: "spec.variables", Text: "nothing to do: a range is empty at this time"})
	} else if resolved.UpToDate {
		f.Previews = append(f.Previews, findings.Preview{Field: "spec.variables", Text: "up to date: nothing is new since last_refresh"})
	}
	switch blocks := spec.SourceBlocks(); {
	case len(blocks) == 0:
		f.Required(filesPath, "say which files to read, or set api to call an API, or database to run a query")
	case len(blocks) > 1:
		f.Forbidden(specPath, "it has "+valid.Join(blocks, " and ")+": keep exactly one, and make a Datasource for each")
	case spec.API != nil:
		checkAPI(f, spec, w)
	case spec.Database != nil:
		checkConnectionRef(f, specPath.Child("database"), spec.Database.ConnectionRef.Name, connections.QueryDatabase, w)
		checkAskedColumns(f, spec, "rows from a database have no such column: use a column of the query, or a _param_ column")
	default:
		checkFiles(f, spec, w)
	}
	checkShared(f, &spec.FeedSpec, w)
	checkDueBy(f, ds, w.At)
	checkMode(f, spec, resolved.Scope.UsesLastRefresh())
	valid.Columns(f, keysPath, spec.Keys)
	checkColumns(f, spec.Columns)
	checkExpect(f, spec.Expect, resolved)
	previewDatasource(f, spec)
	checkTable(f, &spec.Table, w)
	checkCatalog(f, spec.Table.Catalog, w)
	checkShards(f, ds, w)
	checkRetention(f, spec)
	if resolved.ScopeOK {
		for _, use := range unknownParams(resolved.Scope, keysPath, spec.Keys, spec.Where) {
			f.Invalid(use.path, use.name, "%s", use.fix)
		}
	}
	return resolved
}

func checkMode(f *findings.List, spec *v1alpha1.DatasourceSpec, usesLastRefresh bool) {
	const choice = ": Append keeps older rows, and Snapshot rebuilds the table"
	switch {
	case spec.Mode == "" && len(spec.Keys) > 0:
		f.Required(specPath.Child("mode"), "a spec with keys must state its mode"+choice)
	case spec.Mode == "" && usesLastRefresh:
		f.Required(specPath.Child("mode"), "a spec that uses last_refresh must state its mode"+choice)
	case spec.Mode == v1alpha1.ModeAppend && len(spec.Keys) == 0:
		f.Required(keysPath, "Append needs keys to know which old rows to replace, such as [_file] for files or [id] for an API or a database")
	}
	if spec.RepeatedKeys != "" && len(spec.Keys) == 0 {
		f.Forbidden(specPath.Child("repeatedKeys"), "there are no keys to repeat: set keys, or remove this")
	}
}

func checkDatasourceUpdate(f *findings.List, ds, old *v1alpha1.Datasource, fixedFolder string, w World) {
	const immutable = "the table cannot be moved, so this cannot be changed: create another Datasource"
	connection, folder := TableLocation(ds)
	oldConnection, oldFolder := TableLocation(old)
	if connection != oldConnection {
		f.Forbidden(tablePath.Child("connectionRef"), immutable)
	}
	if folder != oldFolder {
		f.Forbidden(tablePath.Child("path"), immutable)
	}
	warnOfAbandonedEntry(f, ds, old)
	if old.Spec.Mode == v1alpha1.ModeAppend && ds.Spec.Mode == "" && !f.Refused(specPath.Child("mode")) {
		f.Required(specPath.Child("mode"), "it was Append, and the next refresh would wipe the table's history: "+
			"write Append with its keys to keep that, or Snapshot to give it up")
	}
	keys := keySet(ds.Spec.Keys)
	if oldKeys := keySet(old.Spec.Keys); !slices.Equal(keys, oldKeys) {
		f.Warn(keysPath, "the keys change: rows in the table are matched by the new ones from now on")
	}
	if !slices.Contains(keys, schema.FileColumn) || ds.Spec.Files == nil || old.Spec.Files == nil {
		return
	}
	scope, _ := resolve.ScopeOf(&old.Spec)
	if template, err := scope.Parse(old.Spec.Files.Folder); err == nil && !f.Refused(filesPath.Child("folder")) &&
		w.kindOf(ds.Spec.SourceConnection()).Folder(template.FixedFolder()) != fixedFolder {
		f.Warn(filesPath.Child("folder"), "its fixed part changes, and so may the key _file: a Run that would load a file twice fails")
	}
}

func keySet(keys []string) []string {
	set := make([]string, len(keys))
	for i, key := range keys {
		set[i] = schema.Fold(key)
	}
	slices.Sort(set)
	return set
}

var filesPath = specPath.Child("files")

func checkFiles(f *findings.List, spec *v1alpha1.DatasourceSpec, w World) {
	files := spec.Files
	if files.IfInvalid == v1alpha1.IfInvalidSkip && spec.ModeOrDefault() == v1alpha1.ModeSnapshot {
		f.Invalid(filesPath.Child("ifInvalid"), string(files.IfInvalid), "a Snapshot would lose the rows of a file that it skips: use mode Append, or remove this")
	}
	checkConnectionRef(f, filesPath, files.ConnectionRef.Name, connections.ReadFiles, w)
	checkCSV(f, filesPath.Child("csv"), &files.CSV)
	checkSending(f, spec, w)
	valid.Duration(f, filesPath.Child("waitFor"), files.WaitFor)
	valid.Duration(f, filesPath.Child("minAge"), files.MinAge)
	valid.MarkerSuffix(f, filesPath.Child("markerSuffix"), files.MarkerSuffix, files.Pattern)
	if decrypt := files.Decrypt; decrypt != nil {
		valid.ObjectName(f, filesPath.Child("decrypt", "secretRef", "name"), decrypt.SecretRef.Name)
	}
}

func checkCSV(f *findings.List, path *field.Path, csv *v1alpha1.CSVReading) {
	valid.Delimiter(f, path.Child("delimiter"), csv.Delimiter)
	checkTrailer(f, path.Child("trailer"), csv.Trailer)
	if csv.Encoding != "" {
		// The index maps encodings that it cannot read to one named "replacement".
		encoding, err := htmlindex.Get(csv.Encoding)
		if name, _ := htmlindex.Name(encoding); err != nil || name == "replacement" {
			f.Invalid(path.Child("encoding"), csv.Encoding, "unknown encoding: write a name such as utf-8, windows-1252, iso-8859-2, shift_jis or utf-16le")
		}
	}
	if csv.Decimal != "" && csv.Decimal == csv.Thousands {
		f.Invalid(path.Child("thousands"), csv.Thousands, "it is also the decimal mark: change one of them")
	}
}
