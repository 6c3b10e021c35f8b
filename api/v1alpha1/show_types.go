package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// ShowSpec says what to read of tables or of a journal. One Run reads as much as its pod's log can hold, and says where the next
// must continue.
type ShowSpec struct {
	// One read-only SELECT, as in an Output, over the Datasource's table and those of with. Default: the table as it is stored.
	// +kubebuilder:validation:MaxLength=65536
	// +optional
	Query string `json:"query,omitempty"`

	// The other Datasources whose tables the query reads.
	// +kubebuilder:validation:MaxItems=99
	// +listType=map
	// +listMapKey=name
	// +optional
	With []ShownTable `json:"with,omitempty"`

	// Reads each table as it was before its first refresh with a later at.
	// +optional
	AsOf *metav1.Time `json:"asOf,omitempty"`

	// How many rows to read at most. Default: all.
	// +kubebuilder:validation:Minimum=1
	// +optional
	Limit int64 `json:"limit,omitempty"`

	// The id of the snapshot to read. Default: the current one.
	// +kubebuilder:validation:MaxLength=20
	// +optional
	Snapshot string `json:"snapshot,omitempty"`

	// How many rows to skip. It needs the snapshot of each table.
	// +kubebuilder:validation:Minimum=0
	// +optional
	Offset int64 `json:"offset,omitempty"`

	// Reads the feed's journal, and no table. An Output has one too.
	// +optional
	Journal *JournalQuery `json:"journal,omitempty"`
}

// ShownTable is one more table for a query.
type ShownTable struct {
	// The name of its Datasource.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	Name string `json:"name"`

	// The id of the snapshot to read. Default: the current one.
	// +kubebuilder:validation:MaxLength=20
	// +optional
	Snapshot string `json:"snapshot,omitempty"`
}

// JournalQuery says what to read of a journal.
type JournalQuery struct {
	// The first day whose entries are wanted, such as 2026-10-15.
	// +kubebuilder:validation:Pattern=`^\d{4}-\d{2}-\d{2}$`
	// +kubebuilder:validation:MaxLength=10
	// +optional
	FirstDay string `json:"firstDay,omitempty"`

	// The last such day.
	// +kubebuilder:validation:Pattern=`^\d{4}-\d{2}-\d{2}$`
	// +kubebuilder:validation:MaxLength=10
	// +optional
	LastDay string `json:"lastDay,omitempty"`

	// The segment at which to go on.
	// +kubebuilder:validation:Minimum=0
	// +optional
	Segment int64 `json:"segment,omitempty"`

	// How many of that segment's entries for those days to skip.
	// +kubebuilder:validation:Minimum=0
	// +optional
	Skip int64 `json:"skip,omitempty"`

	// Lists the deliveries that an Output owes, in place of entries.
	// +optional
	Owed bool `json:"owed,omitempty"`
}
