package v1alpha1

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// RunSpec asks for one execution of a Datasource or an Output. It cannot be changed.
type RunSpec struct {
	// The Datasource to refresh. Set this or outputRef.
	// +optional
	DatasourceRef *Reference `json:"datasourceRef,omitempty"`

	// The Output to deliver. Set this or datasourceRef.
	// +optional
	OutputRef *Reference `json:"outputRef,omitempty"`

	// The time that the Run stands for: the "now" of its placeholders. Never in the future. Default: its creation.
	// +optional
	At *metav1.Time `json:"at,omitempty"`

	// Fills in the past: the Run waits behind others, leaves last_refresh alone and triggers no Output.
	// +optional
	Backfill bool `json:"backfill,omitempty"`

	// Connects and reports what would be read or written, and changes nothing.
	// +optional
	DryRun bool `json:"dryRun,omitempty"`

	// Makes a dry run of a Datasource read its table, for kubectl daybook show. It needs publicKey. Such a Run
	// never becomes the active Run, has no number, and does not contact the source.
	// +optional
	Show *ShowSpec `json:"show,omitempty"`

	// The one-time key to which a dry run encrypts the rows that it shows. kubectl daybook sets it. Without it no
	// row leaves the pod.
	// +kubebuilder:validation:MaxLength=2048
	// +optional
	PublicKey string `json:"publicKey,omitempty"`

	// Reads unchanged files too, accepts files that look truncated or have other columns, rebuilds a damaged Snapshot,
	// and lets a backfill put old rows over newer ones. An Output reads its tables as they are now, and not as they
	// stood at the Run's time.
	// +optional
	Force bool `json:"force,omitempty"`

	// Lines that replace the Datasource's variables of the same name, for this run.
	// +kubebuilder:validation:MaxItems=10
	// +kubebuilder:validation:items:MaxLength=16384
	// +listType=atomic
	// +optional
	Variables []string `json:"variables,omitempty"`

	// Lines that replace the parent's parameters of the same name, for this run.
	// +kubebuilder:validation:MaxItems=50
	// +kubebuilder:validation:items:MaxLength=4096
	// +listType=atomic
	// +optional
	Parameters []string `json:"parameters,omitempty"`

	// What the Run does in place of an ordinary refresh or delivery. Sync only brings the feed's days up to date.
	// Repair reads a Datasource's owed values, whatever their age. Dismiss marks days as not coming. Rollback puts a
	// Datasource's table back. Notify sends a message, and only the controller may ask for it.
	// +optional
	Task RunTask `json:"task,omitempty"`

	// The days that Dismiss marks, or that Repair keeps to, such as 2026-10-15.
	// +kubebuilder:validation:MaxItems=400
	// +kubebuilder:validation:items:Pattern=`^\d{4}-\d{2}-\d{2}$`
	// +kubebuilder:validation:items:MaxLength=10
	// +listType=atomic
	// +optional
	Days []string `json:"days,omitempty"`

	// For Rollback: the table becomes as the last refresh with an at up to this time left it.
	// +optional
	RollbackTo *metav1.Time `json:"rollbackTo,omitempty"`

	// For an Output: which delivery for that time this is, from 1. One that has been made is not made again. Without
	// it, a Run that a person asks for always delivers.
	// +kubebuilder:validation:Minimum=1
	// +optional
	Revision int32 `json:"revision,omitempty"`

	// For Notify: what to send.
	// +optional
	Message *Message `json:"message,omitempty"`
}

// RunTask is work on a feed's days other than its ordinary refresh or delivery.
// +kubebuilder:validation:Enum=Sync;Repair;Dismiss;Rollback;Notify
type RunTask string

// The tasks.
const (
	TaskSync     RunTask = "Sync"
	TaskRepair   RunTask = "Repair"
	TaskDismiss  RunTask = "Dismiss"
	TaskRollback RunTask = "Rollback"
	TaskNotify   RunTask = "Notify"
)

// Parent returns the kind and the name of the feed that the Run executes.
func (s *RunSpec) Parent() (kind, name string) {
	switch {
	case s.DatasourceRef != nil:
		return KindDatasource, s.DatasourceRef.Name
	case s.OutputRef != nil:
		return KindOutput, s.OutputRef.Name
	default:
		return "", ""
	}
}

// RunPhase sums up a Run for display.
// +kubebuilder:validation:Enum=Pending;Waiting;Running;Succeeded;Failed
type RunPhase string

// The phases.
const (
	// RunPending waits for the Runs before it, for a slot or for its pod.
	RunPending RunPhase = "Pending"
	// RunWaiting waits for data, and holds no pod and no slot.
	RunWaiting   RunPhase = "Waiting"
	RunRunning   RunPhase = "Running"
	RunSucceeded RunPhase = "Succeeded"
	RunFailed    RunPhase = "Failed"
)

// RunStatus tells how far a Run is and what it did.
type RunStatus struct {
	ObjectStatus `json:",inline"`

	// The condition Succeeded in one word.
	// +optional
	Phase RunPhase `json:"phase,omitempty"`

	// The time that the Run stands for.
	// +optional
	At *metav1.Time `json:"at,omitempty"`

	// Its parent's time zone when the Job was made, in which its dates were worked out.
	// +kubebuilder:validation:MaxLength=64
	// +optional
	TimeZone string `json:"timeZone,omitempty"`

	// Its parent's generation when the Job was made.
	// +optional
	ParentGeneration int64 `json:"parentGeneration,omitempty"`

	// 1, 2, 3 and so on among its parent's Runs: the value of {run_id}.
	// +optional
	Number int64 `json:"number,omitempty"`

	// The Job that does the work. Its pod's log holds the full report.
	// +kubebuilder:validation:MaxLength=63
	// +optional
	Job string `json:"job,omitempty"`

	// How many pods have been started, for all shards together. One that was evicted may be left out.
	// +optional
	Attempts int32 `json:"attempts,omitempty"`

	// How many of its Jobs have ended in a wait: for files under waitFor, or for a server under retryFor.
	// +optional
	Looks int32 `json:"looks,omitempty"`

	// When it will try again.
	// +optional
	NextLookTime *metav1.Time `json:"nextLookTime,omitempty"`

	// When its files are due, under files.dueBy.
	// +optional
	Due *FilesDue `json:"due,omitempty"`

	// The transient errors that it is waiting out under retryFor.
	// +optional
	Outage *Outage `json:"outage,omitempty"`

	// When the Job was made.
	// +optional
	StartTime *metav1.Time `json:"startTime,omitempty"`

	// When the Run ended.
	// +optional
	CompletionTime *metav1.Time `json:"completionTime,omitempty"`

	// What the worker reported.
	// +optional
	Result *RunResult `json:"result,omitempty"`
}

// Outage is a series of Jobs that have each ended in a transient error.
type Outage struct {
	// When the first of them ended.
	Since metav1.Time `json:"since"`

	// The latest error.
	// +kubebuilder:validation:MaxLength=4096
	Cause string `json:"cause"`
}

// Outcome says what a successful Run changed.
// +kubebuilder:validation:Enum=Committed;UpToDate;NoData;NotReady;Delivered;Skipped;DryRun;Notified
type Outcome string

// The outcomes.
const (
	// OutcomeCommitted means that the table has a new snapshot.
	OutcomeCommitted Outcome = "Committed"
	// OutcomeUpToDate means that a range from last_refresh had caught up, or that an Output had delivered these rows for this time.
	OutcomeUpToDate Outcome = "UpToDate"
	// OutcomeNoData means that the source had nothing, which the spec allows.
	OutcomeNoData Outcome = "NoData"
	// OutcomeNotReady means that a Run with waitFor lacks files, and will poll again.
	OutcomeNotReady Outcome = "NotReady"
	// OutcomeDelivered means that an Output wrote its rows.
	OutcomeDelivered Outcome = "Delivered"
	// OutcomeSkipped means that an Output wrote nothing, as its spec asks.
	OutcomeSkipped Outcome = "Skipped"
	// OutcomeDryRun means that the Run changed nothing, as a dry run.
	OutcomeDryRun Outcome = "DryRun"
	// OutcomeNotified means that a Run with the task Notify sent its message.
	OutcomeNotified Outcome = "Notified"
)

// RunResult is the worker's report. Long lists are cut to fit status; the pod's log has them whole.
type RunResult struct {
	// What a successful Run changed.
	// +optional
	Outcome Outcome `json:"outcome,omitempty"`

	// Whether the refresh was a backfill: marked as one, or standing for a time before the table's latest.
	// +optional
	Backfill bool `json:"backfill,omitempty"`

	// How many files were read.
	// +optional
	FilesRead int64 `json:"filesRead,omitempty"`

	// How many files were not read again, because the table holds them as they are.
	// +optional
	FilesUnchanged int64 `json:"filesUnchanged,omitempty"`

	// How many requests an API answered. Each page counts as one.
	// +optional
	PagesRead int64 `json:"pagesRead,omitempty"`

	// How many bytes were read.
	// +optional
	BytesRead int64 `json:"bytesRead,omitempty"`

	// How many rows were read, before where.
	// +optional
	RowsRead int64 `json:"rowsRead,omitempty"`

	// How many of the table's rows were replaced by new ones.
	// +optional
	RowsReplaced int64 `json:"rowsReplaced,omitempty"`

	// How many new rows went into the table, or to the destination.
	// +optional
	RowsWritten int64 `json:"rowsWritten,omitempty"`

	// How many bytes went to the destination.
	// +optional
	BytesWritten int64 `json:"bytesWritten,omitempty"`

	// The values that had no file.
	// +optional
	Missing *MissingValues `json:"missing,omitempty"`

	// The table after a refresh.
	// +optional
	Table *TableStatus `json:"table,omitempty"`

	// The table's last_refresh after a refresh.
	// +optional
	LastRefresh *metav1.Time `json:"lastRefresh,omitempty"`

	// Where an Output's journal is.
	// +optional
	JournalStore *JournalStore `json:"journalStore,omitempty"`

	// The snapshots that an Output read.
	// +kubebuilder:validation:MaxItems=16
	// +listType=atomic
	// +optional
	SnapshotsRead []SnapshotRead `json:"snapshotsRead,omitempty"`

	// The names that an Output wrote, or in a dry run would write.
	// +kubebuilder:validation:MaxItems=100
	// +kubebuilder:validation:items:MaxLength=2048
	// +listType=atomic
	// +optional
	Written []string `json:"written,omitempty"`

	// What a dry run found, such as the files that each value takes.
	// +kubebuilder:validation:MaxItems=100
	// +kubebuilder:validation:items:MaxLength=2048
	// +listType=atomic
	// +optional
	Found []string `json:"found,omitempty"`

	// What was skipped, guessed or changed.
	// +kubebuilder:validation:MaxItems=100
	// +kubebuilder:validation:items:MaxLength=2048
	// +listType=atomic
	// +optional
	Notes []string `json:"notes,omitempty"`

	// The days that changed, compressed, on their way to the parent's status.book.
	// +kubebuilder:validation:MaxLength=2048
	// +optional
	Page []byte `json:"page,omitempty"`
}

// MissingValues lists the combinations of variables that had no file.
type MissingValues struct {
	// How many there were.
	Count int32 `json:"count"`

	// The first of them, each with the path that was expected: day=2026-10-15 (in/sales_20261015.csv).
	// +kubebuilder:validation:MaxItems=100
	// +kubebuilder:validation:items:MaxLength=2048
	// +listType=atomic
	// +optional
	Sample []string `json:"sample,omitempty"`
}

// SnapshotRead is the state of a table that an Output read.
type SnapshotRead struct {
	// The Datasource's name.
	// +kubebuilder:validation:MaxLength=253
	Datasource string `json:"datasource"`

	// The id of the Iceberg snapshot.
	// +kubebuilder:validation:MaxLength=20
	Snapshot string `json:"snapshot"`
}

// Run is one execution of a Datasource or an Output, and its record. Deleting it cancels it.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:categories=daybook,shortName=drun
// +kubebuilder:selectablefield:JSONPath=`.spec.datasourceRef.name`
// +kubebuilder:selectablefield:JSONPath=`.spec.outputRef.name`
// +kubebuilder:selectablefield:JSONPath=`.status.phase`
// +kubebuilder:printcolumn:name="Number",type=integer,JSONPath=`.status.number`
// +kubebuilder:printcolumn:name="At",type=string,JSONPath=`.status.at`
// +kubebuilder:printcolumn:name="Phase",type=string,JSONPath=`.status.phase`
// +kubebuilder:printcolumn:name="Rows",type=integer,JSONPath=`.status.result.rowsWritten`
// +kubebuilder:printcolumn:name="Missing",type=integer,JSONPath=`.status.result.missing.count`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Succeeded")].reason`
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.conditions[?(@.type=="Succeeded")].message`,priority=1
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type Run struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	// What to execute, and for which time.
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="a Run's spec cannot be changed: create another Run"
	Spec RunSpec `json:"spec"`

	// How far the Run is, and what it did.
	// +kubebuilder:default={}
	// +optional
	Status RunStatus `json:"status,omitzero"`
}

// At returns the time that the Run stands for. It is zero for a Run with no spec.at that is not yet stored.
func (r *Run) At() time.Time {
	if r.Spec.At != nil {
		return r.Spec.At.Time
	}
	return r.CreationTimestamp.Time
}

// IsByHand reports whether a person asked for the Run, and not a schedule, a refresh or the feed's book.
func (r *Run) IsByHand() bool {
	trigger := r.Labels[LabelTrigger]
	return trigger != TriggerSchedule && trigger != TriggerRefresh && trigger != TriggerBook
}

// Ended reports whether the Run has succeeded or failed.
func (r *Run) Ended() bool {
	return r.Status.Phase == RunSucceeded || r.Status.Phase == RunFailed
}

// Restored reports whether the Run is a copy of one that started, as a backup gives. It never starts again.
func (r *Run) Restored() bool {
	started, ok := r.Annotations[AnnotationStartedUID]
	return ok && started != string(r.UID)
}

// RunList is a list of Runs.
// +kubebuilder:object:root=true
type RunList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`

	Items []Run `json:"items"`
}

// FilesDue is when a scheduled Run's files are due, under files.dueBy.
type FilesDue struct {
	// The time that dueBy gives for this Run.
	Time metav1.Time `json:"time"`

	// What a poll at that time or later did not find. Its days are in trouble while this is set.
	// +kubebuilder:validation:MaxLength=4096
	// +optional
	Overdue string `json:"overdue,omitempty"`
}
