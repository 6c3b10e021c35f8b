package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// TableStatus describes a table after a commit.
type TableStatus struct {
	// Where the table is.
	// +kubebuilder:validation:MaxLength=2048
	// +optional
	Location string `json:"location,omitempty"`

	// The id of the Iceberg snapshot.
	// +kubebuilder:validation:MaxLength=20
	// +optional
	Snapshot string `json:"snapshot,omitempty"`

	// How many rows the table holds.
	Rows int64 `json:"rows"`

	// Whether the catalog shows that snapshot.
	// +optional
	Catalog *CatalogStatus `json:"catalog,omitempty"`
}

// CatalogStatus is how the latest try to publish a table ended.
type CatalogStatus struct {
	// The table's name in the catalog, and the catalog's Connection.
	// +kubebuilder:validation:MaxLength=1100
	Entry string `json:"entry"`

	// Why the catalog is behind. It is empty when the catalog shows the table as it is.
	// +kubebuilder:validation:MaxLength=1024
	// +optional
	Failure string `json:"failure,omitempty"`
}

// DatasourceStatus is a Datasource's state. Its facts about the table are copies: the table is the source of truth.
// ---
// It has one writer. Managed fields for each of its parts would only slow every request for the object.
// +structType=atomic
type DatasourceStatus struct {
	FeedStatus `json:",inline"`

	// The value of last_refresh for the next run.
	// +optional
	LastRefresh *metav1.Time `json:"lastRefresh,omitempty"`

	// The table after the latest refresh.
	// +optional
	Table *TableStatus `json:"table,omitempty"`

	// The latest successful refreshes, oldest first, which trigger the Runs of Outputs with afterRefresh.
	// Backfills are not among them.
	// +kubebuilder:validation:MaxItems=10
	// +listType=atomic
	// +optional
	Refreshes []Refresh `json:"refreshes,omitempty"`
}

// Refresh is one successful Run of a Datasource.
type Refresh struct {
	// The Run's number.
	Number int64 `json:"number"`

	// The time that the Run stood for.
	At metav1.Time `json:"at"`

	// When it ended. No two refreshes of a Datasource have the same value.
	Ended metav1.MicroTime `json:"ended"`

	// The id of the table's snapshot after it.
	// +kubebuilder:validation:MaxLength=20
	// +optional
	Snapshot string `json:"snapshot,omitempty"`

	// Whether it read nothing new, and so left every row as it was.
	// +optional
	Unchanged bool `json:"unchanged,omitempty"`

	// Whether it found no files or records. Such a refresh does not count for Fresh.
	// +optional
	FoundNothing bool `json:"foundNothing,omitempty"`
}
