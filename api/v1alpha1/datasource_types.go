package v1alpha1

import (
	"cmp"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Mode says what a refresh does with the rows that the table already holds.
// +kubebuilder:validation:Enum=Snapshot;Append
type Mode string

// The modes.
const (
	ModeSnapshot Mode = "Snapshot"
	ModeAppend   Mode = "Append"
)

// RepeatedKeysPolicy says what happens to new rows that share a key.
// +kubebuilder:validation:Enum=KeepAll;KeepLast;Fail
type RepeatedKeysPolicy string

// The policies for repeated keys.
const (
	RepeatedKeysKeepAll  RepeatedKeysPolicy = "KeepAll"
	RepeatedKeysKeepLast RepeatedKeysPolicy = "KeepLast"
	RepeatedKeysFail     RepeatedKeysPolicy = "Fail"
)

// SchemaChangePolicy says whether a table's columns may change.
// +kubebuilder:validation:Enum=Evolve;Fail
type SchemaChangePolicy string

// The policies for schema changes.
const (
	SchemaChangeEvolve SchemaChangePolicy = "Evolve"
	SchemaChangeFail   SchemaChangePolicy = "Fail"
)

// DatasourceSpec says what to read, when, and how the rows go into the table.
type DatasourceSpec struct {
	FeedSpec `json:",inline"`

	// Lists ("branch = MI, RM") and ranges ("day = today-3 .. today step 1d"). The source is read for
	// every combination, and each row carries its values in the columns _param_<name>.
	// +kubebuilder:validation:MaxItems=10
	// +kubebuilder:validation:items:MaxLength=16384
	// +listType=atomic
	// +optional
	Variables []string `json:"variables,omitempty"`

	// What last_refresh is before the first refresh, written like a range's bound: 2026-01-01 or today-30.
	// +kubebuilder:validation:MaxLength=128
	// +optional
	InitialLastRefresh string `json:"initialLastRefresh,omitempty"`

	// The files to read. Set this, api or database.
	// +optional
	Files *FilesSource `json:"files,omitempty"`

	// The API to call. Set this, files or database.
	// +optional
	API *APISource `json:"api,omitempty"`

	// The database to query. Set this, files or api.
	// +optional
	Database *DatabaseSource `json:"database,omitempty"`

	// Snapshot rebuilds the table. Append replaces the rows whose key appears again and keeps all others.
	// Default: Snapshot, but a spec with keys or last_refresh must state its mode.
	// +optional
	Mode Mode `json:"mode,omitempty"`

	// The columns that identify rows, such as [_file] or [_param_day, id]. Append needs them.
	// +kubebuilder:validation:MaxItems=32
	// +kubebuilder:validation:items:MaxLength=255
	// +listType=atomic
	// +optional
	Keys []string `json:"keys,omitempty"`

	// What happens to new rows that share a key. Default: KeepAll from files, and KeepLast from an API or a database.
	// +optional
	RepeatedKeys RepeatedKeysPolicy `json:"repeatedKeys,omitempty"`

	// Types for the columns that should not be inferred, and aliases for columns.
	// +kubebuilder:validation:MaxItems=4096
	// +listType=atomic
	// +optional
	Columns []ColumnSpec `json:"columns,omitempty"`

	// Evolve adds columns and widens types, with a note on the Run. Fail refuses every change. Default: Evolve.
	// +optional
	SchemaChange SchemaChangePolicy `json:"schemaChange,omitempty"`

	// What to do with rows that may not be data, such as totals, where the source leaves that unclear.
	// +optional
	Rows RowRules `json:"rows,omitzero"`

	// Checks that the source is complete. A refresh that does not pass them fails, and leaves the table as it was.
	// +optional
	Expect Expectations `json:"expect,omitzero"`

	// Where the table is kept. Default: on the claim daybook-tables, which the controller makes.
	// +optional
	Table TableSpec `json:"table,omitzero"`
}

// ModeOrDefault returns what a refresh does with the table's rows.
func (s *DatasourceSpec) ModeOrDefault() Mode { return cmp.Or(s.Mode, ModeSnapshot) }

// AsksForRows reports whether the source is asked once for each combination of the variables, as an API and a database
// are. Unlike files, its answers cannot be listed, and may differ each time.
func (s *DatasourceSpec) AsksForRows() bool { return s.API != nil || s.Database != nil }

// HasKey reports whether a column is among the keys, ignoring case and outer spaces.
func (s *DatasourceSpec) HasKey(column string) bool {
	return slices.ContainsFunc(s.Keys, func(key string) bool { return strings.EqualFold(strings.TrimSpace(key), column) })
}

// CSVReading returns how the source's CSV is written, and the path of that block in the spec.
func (s *DatasourceSpec) CSVReading() (settings CSVReading, field string) {
	switch {
	case s.API != nil:
		return s.API.Response.CSV, "spec.api.response.csv"
	case s.Files != nil:
		settings = s.Files.CSV
	}
	return settings, "spec.files.csv"
}

// ColumnType is the type of a table's column.
// +kubebuilder:validation:Enum=text;integer;decimal;float;boolean;date;timestamp;timestamptz
type ColumnType string

// ColumnSpec declares a column.
type ColumnSpec struct {
	// The column's name, in any letter case.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=255
	Name string `json:"name"`

	// The column's type. A value that does not fit fails the Run. Default: inferred from the values.
	// +optional
	Type ColumnType `json:"type,omitempty"`

	// Other names under which the source sends this column.
	// +kubebuilder:validation:MaxItems=16
	// +kubebuilder:validation:items:MaxLength=255
	// +listType=atomic
	// +optional
	Aliases []string `json:"aliases,omitempty"`

	// How a date or a timestamp is written, in the placeholders' readable form: dd/MM/yyyy.
	// +kubebuilder:validation:MaxLength=64
	// +optional
	Format string `json:"format,omitempty"`
}

// TableSpec says where an Iceberg table is kept, and how much of its history.
type TableSpec struct {
	// A Connection that can hold tables, such as s3 or volume. It cannot be changed.
	// +optional
	ConnectionRef *Reference `json:"connectionRef,omitempty"`

	// The table's folder. It cannot be changed. Default: <namespace>/<name>.
	// +kubebuilder:validation:MaxLength=768
	// +optional
	Path string `json:"path,omitempty"`

	// How long a snapshot can still be read after it was replaced. It must be above timeout.
	// Default: 168h, or a day more than a timeout of 168h or longer.
	// +optional
	Retention Duration `json:"retention,omitempty"`

	// An Iceberg catalog that is told of each commit, so that other engines see it. Default: none.
	// +optional
	Catalog *CatalogSpec `json:"catalog,omitempty"`
}

// CatalogSpec is a table's entry in an Iceberg catalog.
type CatalogSpec struct {
	// An http Connection for a REST catalog, or a PostgreSQL database Connection for the JDBC catalog.
	ConnectionRef Reference `json:"connectionRef"`

	// For a REST catalog: the warehouse, where the server asks for one.
	// +kubebuilder:validation:MaxLength=255
	// +optional
	Warehouse string `json:"warehouse,omitempty"`

	// For the JDBC catalog, which needs it: the catalog_name that its engines are set to.
	// +kubebuilder:validation:MaxLength=255
	// +optional
	CatalogName string `json:"catalogName,omitempty"`

	// The namespace there, with dots between its levels. Default: the Datasource's, with _ for each -.
	// +kubebuilder:validation:MaxLength=255
	// +optional
	Namespace string `json:"namespace,omitempty"`

	// The table's name there. Default: renamedFrom or the Datasource's name, with _ for each - and dot.
	// +kubebuilder:validation:MaxLength=255
	// +optional
	Table string `json:"table,omitempty"`
}

// String names an entry whose defaults are filled in.
func (c *CatalogSpec) String() string {
	name := c.Namespace + "." + c.Table
	if within := cmp.Or(c.Warehouse, c.CatalogName); within != "" {
		name += " in " + within
	}
	return name + " on Connection " + c.ConnectionRef.Name
}

// CatalogOrDefault returns table.catalog with the defaults of a Datasource of that namespace and name, or nil.
func (s *DatasourceSpec) CatalogOrDefault(namespace, name string) *CatalogSpec {
	if s.Table.Catalog == nil {
		return nil
	}
	entry, plain := *s.Table.Catalog, strings.NewReplacer("-", "_", ".", "_").Replace
	entry.Namespace, entry.Table = cmp.Or(entry.Namespace, plain(namespace)), cmp.Or(entry.Table, plain(cmp.Or(s.RenamedFrom, name)))
	return &entry
}

// CatalogConnection returns the name of the catalog's Connection, or "".
func (t *TableSpec) CatalogConnection() string {
	if t.Catalog == nil {
		return ""
	}
	return t.Catalog.ConnectionRef.Name
}

// RetentionOrDefault returns how long a snapshot stays after it was replaced.
func (s *DatasourceSpec) RetentionOrDefault() time.Duration {
	const day, week = 24 * time.Hour, 168 * time.Hour
	if timeout := s.TimeoutOrDefault(); timeout >= week {
		return s.Table.Retention.Or(timeout + day)
	}
	return s.Table.Retention.Or(week)
}

// Datasource reads dated files, an API or a database into a table, on a schedule.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:categories=daybook,shortName=dsrc
// +kubebuilder:printcolumn:name="Schedule",type=string,JSONPath=`.spec.schedule`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Last run",type=string,JSONPath=`.status.lastRun.phase`
// +kubebuilder:printcolumn:name="Trouble",type=integer,JSONPath=`.status.troubleDays`
// +kubebuilder:printcolumn:name="Missing",type=integer,JSONPath=`.status.lastRun.missing.count`
// +kubebuilder:printcolumn:name="Rows",type=integer,JSONPath=`.status.table.rows`
// +kubebuilder:printcolumn:name="Next",type=string,JSONPath=`.status.nextScheduleTime`
// +kubebuilder:printcolumn:name="Suspend",type=boolean,JSONPath=`.spec.suspend`,priority=1
// +kubebuilder:printcolumn:name="Status",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`,priority=1
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type Datasource struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	// What to read, and when.
	Spec DatasourceSpec `json:"spec"`

	// How the refreshes and the table are doing.
	// +kubebuilder:default={}
	// +optional
	Status DatasourceStatus `json:"status,omitzero"`
}

// SourceConnection returns the name of the Connection that the Datasource reads.
func (s *DatasourceSpec) SourceConnection() string {
	switch {
	case s.Files != nil:
		return s.Files.ConnectionRef.Name
	case s.API != nil:
		return s.API.ConnectionRef.Name
	case s.Database != nil:
		return s.Database.ConnectionRef.Name
	default:
		return ""
	}
}

// SourceBlocks returns the names of the sources that the spec sets. A valid one has exactly one.
func (s *DatasourceSpec) SourceBlocks() (names []string) {
	for i, isSet := range []bool{s.Files != nil, s.API != nil, s.Database != nil} {
		if isSet {
			names = append(names, []string{"files", "api", "database"}[i])
		}
	}
	return names
}

// SourceNames implements Feed.
func (*Datasource) SourceNames() []string { return nil }

// FeedKind implements Feed.
func (*Datasource) FeedKind() string { return KindDatasource }

// FeedSpec implements Feed.
func (d *Datasource) FeedSpec() *FeedSpec { return &d.Spec.FeedSpec }

// FeedStatus implements Feed.
func (d *Datasource) FeedStatus() *FeedStatus { return &d.Status.FeedStatus }

// CatchUpOrDefault implements Feed. Older Snapshots would only be overwritten, so just the latest runs.
func (d *Datasource) CatchUpOrDefault() CatchUpPolicy {
	if d.Spec.ModeOrDefault() == ModeSnapshot {
		return cmp.Or(d.Spec.CatchUp, CatchUpLatest)
	}
	return cmp.Or(d.Spec.CatchUp, CatchUpAll)
}

// DatasourceList is a list of Datasources.
// +kubebuilder:object:root=true
type DatasourceList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`

	Items []Datasource `json:"items"`
}

// DatabaseSource runs one query for each combination of the variables, all in one read-only transaction.
type DatabaseSource struct {
	// A database Connection.
	ConnectionRef Reference `json:"connectionRef"`

	// One SELECT, in the database's own SQL. $name is a variable, a parameter or a built-in name such as
	// $yesterday, and is bound as a value.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=65536
	Query string `json:"query"`
}
