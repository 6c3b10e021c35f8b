package check

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/fault"
	"daybook.dev/daybook/internal/placeholders"
	"daybook.dev/daybook/internal/plan/connections"
	"daybook.dev/daybook/internal/plan/findings"
	"daybook.dev/daybook/internal/plan/valid"
)

var (
	tablePath   = specPath.Child("table")
	catalogPath = tablePath.Child("catalog")
)

// TableLocation returns the Connection that holds a Datasource's table, or "" for the default claim, and the folder there.
func TableLocation(ds *v1alpha1.Datasource) (connection, folder string) {
	if ref := ds.Spec.Table.ConnectionRef; ref != nil {
		connection = ref.Name
	}
	return connection, cmp.Or(placeholders.Tidy(ds.Spec.Table.Path), path.Join(ds.Namespace, cmp.Or(ds.Spec.RenamedFrom, ds.Name)))
}

// Table returns a permanent error if a Datasource's table cannot be opened where its spec says.
func Table(ds *v1alpha1.Datasource, w World) error {
	var f findings.List
	checkTable(&f, &ds.Spec.Table, w)
	if err := f.Result().Usable(); err != nil {
		return fault.Permanentf("the table of %s %q: %w", v1alpha1.KindDatasource, ds.Name, err)
	}
	return nil
}

func checkTable(f *findings.List, table *v1alpha1.TableSpec, w World) {
	if table.ConnectionRef != nil {
		checkConnectionRef(f, tablePath, table.ConnectionRef.Name, connections.HoldTables, w)
	}
	valid.FixedPath(f, tablePath.Child("path"), table.Path)
}

// checkCatalog is no part of checkTable, since those who only read the table need no catalog.
func checkCatalog(f *findings.List, entry *v1alpha1.CatalogSpec, w World) {
	if entry == nil {
		return
	}
	if entry.Namespace != "" && slices.ContainsFunc(strings.Split(entry.Namespace, "."), isNoCatalogName) {
		f.Invalid(catalogPath.Child("namespace"), entry.Namespace, "write letters, digits, _ and -, with a dot between two levels")
	}
	if entry.Table != "" && isNoCatalogName(entry.Table) {
		f.Invalid(catalogPath.Child("table"), entry.Table, "write the table's name alone, in letters, digits, _ and -")
	}
	name, ref := entry.ConnectionRef.Name, catalogPath.Child("connectionRef", "name")
	checkConnectionRef(f, catalogPath, name, connections.HoldCatalog, w)
	switch kind := w.kindOf(name); {
	case kind.Type == v1alpha1.ConnectionHTTP:
		if login := w.Connections[name].Spec.HTTP.Auth.Type; login == v1alpha1.AuthSignature || login == v1alpha1.AuthSecretURL {
			f.Invalid(ref, name, "this Connection's auth is %s, which is only for notify: name another", login)
		}
		if entry.CatalogName != "" {
			f.Forbidden(catalogPath.Child("catalogName"), "only the JDBC catalog has this: remove it, or write warehouse")
		}
	case kind.Driver == v1alpha1.MySQL:
		f.Invalid(ref, name, "this Connection is to MySQL: name one to PostgreSQL, or to a REST catalog")
	case kind.Type == v1alpha1.ConnectionDatabase && entry.Warehouse != "":
		f.Forbidden(catalogPath.Child("warehouse"), "only a REST catalog has this: write catalogName instead")
	case kind.Type == v1alpha1.ConnectionDatabase && entry.CatalogName == "":
		f.Required(catalogPath.Child("catalogName"), "write the name that the engines use, such as Trino's iceberg.jdbc-catalog.catalog-name")
	}
}

func isNoCatalogName(name string) bool {
	return name == "" || strings.Trim(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-") != ""
}

func warnOfAbandonedEntry(f *findings.List, ds, old *v1alpha1.Datasource) {
	now, before := ds.Spec.CatalogOrDefault(ds.Namespace, ds.Name), old.Spec.CatalogOrDefault(old.Namespace, old.Name)
	if before != nil && (now == nil || *now != *before) {
		f.Warn(catalogPath, "the former entry gets no more commits, and will lose its files: unregister it, never DROP it")
	}
}

func checkRetention(f *findings.List, spec *v1alpha1.DatasourceSpec) {
	path, stated := tablePath.Child("retention"), spec.Table.Retention
	valid.Duration(f, path, stated)
	if stated != "" && !f.Refused(path) && !f.Refused(specPath.Child("timeout")) && spec.RetentionOrDefault() <= spec.TimeoutOrDefault() {
		f.Invalid(path, string(stated), "it must be above timeout (%s), so that a Run which is tried again finds its commit: raise it, or lower timeout",
			cmp.Or(spec.Timeout, "1h"))
	}
}
