package v1alpha1

import (
	"cmp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// IfIncompletePolicy says what an Output does when a source's day lacks some values.
// +kubebuilder:validation:Enum=Deliver;Wait
type IfIncompletePolicy string

// The policies for an incomplete day.
const (
	IfIncompleteDeliver IfIncompletePolicy = "Deliver"
	IfIncompleteWait    IfIncompletePolicy = "Wait"
)

// Redelivery says which outdated deliveries are sent again.
type Redelivery struct {
	// How long after a delivery's own time it is still sent again. 0s means never. Default: 14d.
	// +optional
	Within Duration `json:"within,omitempty"`
}

// IfEmptyPolicy says what an Output does when it has no rows.
// +kubebuilder:validation:Enum=Fail;Skip;Write
type IfEmptyPolicy string

// The policies for no rows.
const (
	IfEmptyFail  IfEmptyPolicy = "Fail"
	IfEmptySkip  IfEmptyPolicy = "Skip"
	IfEmptyWrite IfEmptyPolicy = "Write"
)

// OutputSpec says which rows to deliver, where, and when. It has exactly one of file, dataset, email and database.
type OutputSpec struct {
	FeedSpec `json:",inline"`

	// The Datasources whose tables give the rows. More than one needs a query.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=16
	// +listType=atomic
	From []OutputSource `json:"from"`

	// The value of {flow}. Default: the Output's name.
	// +kubebuilder:validation:MaxLength=255
	// +optional
	Flow string `json:"flow,omitempty"`

	// Makes one Run for each successful refresh of the Datasource, standing for the same time. With several
	// Datasources, makes one after all of those that are scheduled most often, and reads the others as they are.
	// A refresh that is repeated for the same time delivers again only as redeliver says.
	// +optional
	AfterRefresh bool `json:"afterRefresh,omitempty"`

	// One read-only SELECT, in DuckDB's SQL, over the tables of from. It takes parameters as $name, and can reach
	// no file, network or setting. where, select and set apply to its result.
	// +kubebuilder:validation:MaxLength=65536
	// +optional
	Query string `json:"query,omitempty"`

	// The columns to write, in order. Default: all but _file and _file_modified_at.
	// +kubebuilder:validation:MaxItems=4096
	// +kubebuilder:validation:items:MaxLength=255
	// +listType=atomic
	// +optional
	Select []string `json:"select,omitempty"`

	// Constant text columns, added after the others. Their values are templates.
	// +kubebuilder:validation:MaxItems=50
	// +listType=atomic
	// +optional
	Set []NameValue `json:"set,omitempty"`

	// A column. A file or an email is then delivered for each of its values, up to 1,000, with that value's rows.
	// The destination's templates have the value under the column's name, as in {store}.
	// +kubebuilder:validation:MaxLength=63
	// +optional
	ForEach string `json:"forEach,omitempty"`

	// With no rows, Fail fails the Run, Skip succeeds and writes nothing, and Write writes the columns alone.
	// Default: Fail, but Write for a database where set gives every column of partitionBy.
	// +optional
	IfEmpty IfEmptyPolicy `json:"ifEmpty,omitempty"`

	// When a source's day lacks some values, Deliver sends what there is and marks the day Incomplete, and Wait holds
	// the delivery until the day is complete or lateFor has passed. Default: Deliver.
	// +optional
	IfIncomplete IfIncompletePolicy `json:"ifIncomplete,omitempty"`

	// Sends a delivery again when a late or corrected file has changed its rows. Default: within 14d for a dataset or
	// a ReplacePartition whose partitions hold the day, and otherwise never.
	// +optional
	Redeliver *Redelivery `json:"redeliver,omitempty"`

	// Writes one file.
	// +optional
	File *FileDestination `json:"file,omitempty"`

	// Writes a file for each partition.
	// +optional
	Dataset *DatasetDestination `json:"dataset,omitempty"`

	// Sends one message.
	// +optional
	Email *EmailDestination `json:"email,omitempty"`

	// Loads a table of a database.
	// +optional
	Database *DatabaseDestination `json:"database,omitempty"`
}

// OutputSource names a table that an Output reads.
type OutputSource struct {
	// The Datasource's name.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	Name string `json:"name"`

	// The table's name in the query. Default: the Datasource's name.
	// +kubebuilder:validation:MaxLength=63
	// +optional
	As string `json:"as,omitempty"`
}

// OutputStatus tells how an Output is doing.
// ---
// It is atomic for the same reason as DatasourceStatus.
// +structType=atomic
type OutputStatus struct {
	FeedStatus `json:",inline"`

	// For afterRefresh: the latest refresh of each Datasource that has been handled.
	// +kubebuilder:validation:MaxItems=16
	// +listType=atomic
	// +optional
	RefreshesSeen []SeenRefresh `json:"refreshesSeen,omitempty"`

	// For afterRefresh: what was last delivered.
	// +optional
	LastDelivery *Delivery `json:"lastDelivery,omitempty"`
}

// Delivery is a successful Run of an Output.
type Delivery struct {
	// The time that the Run stood for.
	At metav1.Time `json:"at"`

	// The snapshots that it read.
	// +kubebuilder:validation:MaxItems=16
	// +listType=atomic
	// +optional
	Snapshots []SnapshotRead `json:"snapshots,omitempty"`
}

// SeenRefresh is how far an Output has followed one Datasource.
type SeenRefresh struct {
	// The Datasource's name.
	// +kubebuilder:validation:MaxLength=253
	Datasource string `json:"datasource"`

	// The refresh. It is absent until the Datasource has had one.
	// +optional
	Refresh Refresh `json:"refresh,omitzero"`

	// Whether it has had no Run yet, because it waits for the refresh of another Datasource.
	// +optional
	Waiting bool `json:"waiting,omitempty"`
}

// Output delivers a table's rows under a dated name.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:categories=daybook,shortName=out
// +kubebuilder:printcolumn:name="Schedule",type=string,JSONPath=`.spec.schedule`
// +kubebuilder:printcolumn:name="After refresh",type=boolean,JSONPath=`.spec.afterRefresh`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Last run",type=string,JSONPath=`.status.lastRun.phase`
// +kubebuilder:printcolumn:name="Trouble",type=integer,JSONPath=`.status.troubleDays`
// +kubebuilder:printcolumn:name="Next",type=string,JSONPath=`.status.nextScheduleTime`
// +kubebuilder:printcolumn:name="Suspend",type=boolean,JSONPath=`.spec.suspend`,priority=1
// +kubebuilder:printcolumn:name="Status",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`,priority=1
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type Output struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	// What to deliver, where, and when.
	Spec OutputSpec `json:"spec"`

	// How the deliveries are doing.
	// +kubebuilder:default={}
	// +optional
	Status OutputStatus `json:"status,omitzero"`
}

// Encryption returns the encrypt block of a file or an email, or nil, and the name of the block that holds it.
func (s *OutputSpec) Encryption() (_ *Encryption, block string) {
	switch {
	case s.File != nil:
		return s.File.Encrypt, "file"
	case s.Email != nil:
		return s.Email.Encrypt, "email"
	default:
		return nil, ""
	}
}

// SigningSecret returns the name of the Secret whose key signs the deliveries, or "".
func (s *OutputSpec) SigningSecret() string {
	if encrypt, _ := s.Encryption(); encrypt != nil && encrypt.SignWith != nil {
		return encrypt.SignWith.SecretRef.Name
	}
	return ""
}

// SourceNames implements Feed.
func (o *Output) SourceNames() (names []string) {
	for _, source := range o.Spec.From {
		if source.Name != "" && !slices.Contains(names, source.Name) {
			names = append(names, source.Name)
		}
	}
	return names
}

// FeedKind implements Feed.
func (*Output) FeedKind() string { return KindOutput }

// FeedSpec implements Feed.
func (o *Output) FeedSpec() *FeedSpec { return &o.Spec.FeedSpec }

// FeedStatus implements Feed.
func (o *Output) FeedStatus() *FeedStatus { return &o.Status.FeedStatus }

// CatchUpOrDefault implements Feed.
func (o *Output) CatchUpOrDefault() CatchUpPolicy { return cmp.Or(o.Spec.CatchUp, CatchUpAll) }

// OutputList is a list of Outputs.
// +kubebuilder:object:root=true
type OutputList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`

	Items []Output `json:"items"`
}
