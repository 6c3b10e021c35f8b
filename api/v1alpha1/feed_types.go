package v1alpha1

import (
	"fmt"
	"math"
	"regexp"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"
)

// Reference names an object in the same namespace.
type Reference struct {
	// The object's name.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	Name string `json:"name"`
}

// Duration is a length of time such as 90m, 1h30m or 14d. A day is 24 hours.
// +kubebuilder:validation:MaxLength=32
type Duration string

var leadingDays = regexp.MustCompile(`^(\d+(?:\.\d+)?)d(\d.*)?$`)

// Parse reads a duration as Go writes it, after an optional number of days.
func (d Duration) Parse() (time.Duration, error) {
	match := leadingDays.FindStringSubmatch(string(d))
	if match == nil {
		return time.ParseDuration(string(d))
	}
	hourPerDay, daysErr := time.ParseDuration(match[1] + "h")
	rest, restErr := time.ParseDuration("0s" + match[2])
	if daysErr != nil || restErr != nil || hourPerDay > (math.MaxInt64-rest)/24 {
		return 0, fmt.Errorf("invalid duration %q", d)
	}
	return 24*hourPerDay + rest, nil
}

// Or returns the duration, or fallback when it is unset. The checker refuses one that does not parse.
func (d Duration) Or(fallback time.Duration) time.Duration {
	parsed, err := d.Parse()
	if err != nil {
		return fallback
	}
	return parsed
}

// CatchUpPolicy says which missed times still run.
// +kubebuilder:validation:Enum=All;Latest;None
type CatchUpPolicy string

// The catch-up policies.
const (
	CatchUpAll    CatchUpPolicy = "All"
	CatchUpLatest CatchUpPolicy = "Latest"
	CatchUpNone   CatchUpPolicy = "None"
)

// FeedSpec holds the fields that a Datasource and an Output share.
type FeedSpec struct {
	// When to run: five cron fields, or @hourly, @daily, @weekly, @monthly or @yearly.
	// Without it there are only manual runs.
	// +kubebuilder:validation:MaxLength=256
	// +optional
	Schedule string `json:"schedule,omitempty"`

	// The IANA zone, such as Europe/Rome, of both the schedule and the placeholders. Default: UTC.
	// +kubebuilder:validation:MaxLength=64
	// +optional
	TimeZone string `json:"timeZone,omitempty"`

	// The Calendar that says which days are business days, for runOn, businessDayOfMonth and the unit bd.
	// Default: Monday to Friday.
	// +optional
	CalendarRef *Reference `json:"calendarRef,omitempty"`

	// Calendar is the spec that CalendarRef names, once BindCalendar has found it. It is no part of a stored feed.
	Calendar *CalendarSpec `json:"-"`

	// BusinessDays leaves out the schedule's times on closed days.
	// +optional
	RunOn RunOn `json:"runOn,omitempty"`

	// Keeps the schedule to these business days of each month: 1 is the first, and -1 the last.
	// +kubebuilder:validation:MaxItems=31
	// +kubebuilder:validation:items:Minimum=-31
	// +kubebuilder:validation:items:Maximum=31
	// +listType=atomic
	// +optional
	BusinessDayOfMonth []int32 `json:"businessDayOfMonth,omitempty"`

	// Stops automatic runs. Times missed meanwhile are not caught up. Manual Runs still start.
	// +optional
	Suspend bool `json:"suspend,omitempty"`

	// What happens to times missed through downtime or a long run. All runs each in order (the newest
	// 100 at most), Latest runs the newest, and None runs none that is over 5 minutes late.
	// Default: All, and Latest for a Snapshot.
	// +optional
	CatchUp CatchUpPolicy `json:"catchUp,omitempty"`

	// Lines of the form "name = value". Each has one value for the whole run, used in templates as {name}.
	// +kubebuilder:validation:MaxItems=50
	// +kubebuilder:validation:items:MaxLength=4096
	// +listType=atomic
	// +optional
	Parameters []string `json:"parameters,omitempty"`

	// Row filters, all of which must hold.
	// +kubebuilder:validation:MaxItems=50
	// +listType=atomic
	// +optional
	Where []Filter `json:"where,omitempty"`

	// How many times a Run is retried after a transient error. Default: 3.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=20
	// +optional
	Retries *int32 `json:"retries,omitempty"`

	// How long a Run's Job may take, retries included. Default: 1h.
	// +optional
	Timeout Duration `json:"timeout,omitempty"`

	// How many succeeded Runs to keep. Runs from a manifest are never pruned. Default: 10.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=1000
	// +optional
	SuccessfulRunsHistoryLimit *int32 `json:"successfulRunsHistoryLimit,omitempty"`

	// How many failed Runs to keep. Runs from a manifest are never pruned. Default: 10.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=1000
	// +optional
	FailedRunsHistoryLimit *int32 `json:"failedRunsHistoryLimit,omitempty"`

	// How long without a success before the condition Fresh turns false. A refresh that finds nothing does not count.
	// Nor do closed days, for a feed that keeps business days. Without it there is no such condition.
	// +optional
	StaleAfter Duration `json:"staleAfter,omitempty"`

	// How long a Run goes on trying a server that is down, with no pod and no slot in between. It gives way at the
	// next scheduled time. 0s means not at all. Default: 12h.
	// +optional
	RetryFor Duration `json:"retryFor,omitempty"`

	// How long later Runs make up for a missing value or a delivery that was never made. 0s means not at all. Default: 14d.
	// +optional
	LateFor Duration `json:"lateFor,omitempty"`

	// How long the journal says what was read and sent. Default: 400d.
	// +optional
	JournalRetention Duration `json:"journalRetention,omitempty"`

	// The name that this feed had before. It takes over that feed's days and journal, and a Datasource its table.
	// +kubebuilder:validation:MaxLength=253
	// +optional
	RenamedFrom string `json:"renamedFrom,omitempty"`

	// Who is told when a day's trouble starts or ends.
	// +kubebuilder:validation:MaxItems=10
	// +listType=atomic
	// +optional
	Notify []Notification `json:"notify,omitempty"`

	// Settings for the pods that do the work.
	// +optional
	Worker WorkerSpec `json:"worker,omitzero"`
}

// RetriesOrDefault returns how many times a Run is retried.
func (s *FeedSpec) RetriesOrDefault() int32 { return ptr.Deref(s.Retries, 3) }

// TimeoutOrDefault returns how long a Run's Job may take.
func (s *FeedSpec) TimeoutOrDefault() time.Duration { return s.Timeout.Or(time.Hour) }

// RetryForOrDefault returns how long a Run goes on trying a server that is down.
func (s *FeedSpec) RetryForOrDefault() time.Duration { return s.RetryFor.Or(12 * time.Hour) }

// LateForOrDefault returns how long what is owed is made up for.
func (s *FeedSpec) LateForOrDefault() time.Duration { return s.LateFor.Or(14 * 24 * time.Hour) }

// JournalRetentionOrDefault returns how long the journal's entries are kept.
func (s *FeedSpec) JournalRetentionOrDefault() time.Duration {
	return s.JournalRetention.Or(400 * 24 * time.Hour)
}

// HistoryLimits returns how many succeeded and failed Runs are kept.
func (s *FeedSpec) HistoryLimits() (succeeded, failed int) {
	return int(ptr.Deref(s.SuccessfulRunsHistoryLimit, 10)), int(ptr.Deref(s.FailedRunsHistoryLimit, 10))
}

// Operator compares a column with a value.
// +kubebuilder:validation:Enum=Equals;NotEquals;LessThan;AtMost;GreaterThan;AtLeast;In;IsNull;IsNotNull
type Operator string

// The operators.
const (
	Equals      Operator = "Equals"
	NotEquals   Operator = "NotEquals"
	LessThan    Operator = "LessThan"
	AtMost      Operator = "AtMost"
	GreaterThan Operator = "GreaterThan"
	AtLeast     Operator = "AtLeast"
	In          Operator = "In"
	IsNull      Operator = "IsNull"
	IsNotNull   Operator = "IsNotNull"
)

// Filter keeps the rows whose column passes a test.
type Filter struct {
	// The column's name, in any letter case.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=255
	Column string `json:"column"`

	// The test. In takes values, IsNull and IsNotNull take nothing, and the others take value.
	Operator Operator `json:"operator"`

	// A template. It must fit the column's type exactly, and is read in the spec's zone.
	// +kubebuilder:validation:MaxLength=4096
	// +optional
	Value *string `json:"value,omitempty"`

	// The templates for In.
	// +kubebuilder:validation:MaxItems=1000
	// +kubebuilder:validation:items:MaxLength=4096
	// +listType=atomic
	// +optional
	Values []string `json:"values,omitempty"`
}

// ObjectStatus is the part of status that kstatus reads.
type ObjectStatus struct {
	// The generation of the spec that this status describes.
	// +kubebuilder:default=-1
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// Ready, Reconciling and Stalled say whether the spec can run. LastRunSucceeded, Fresh, DaysComplete and Published
	// say how the data is doing. A Run has Succeeded, and Disrupted after an eviction.
	// +listType=map
	// +listMapKey=type
	// +kubebuilder:validation:MaxItems=8
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// FeedStatus holds the status that a Datasource and an Output share.
type FeedStatus struct {
	ObjectStatus `json:",inline"`

	// What the next run will use: a line for each templated field.
	// +kubebuilder:validation:MaxItems=20
	// +kubebuilder:validation:items:MaxLength=1024
	// +listType=atomic
	// +optional
	Preview []string `json:"preview,omitempty"`

	// The latest scheduled time that was given a Run or skipped.
	// +optional
	LastScheduleTime *metav1.Time `json:"lastScheduleTime,omitempty"`

	// The next scheduled time. It lies in the past while missed times are being caught up.
	// +optional
	NextScheduleTime *metav1.Time `json:"nextScheduleTime,omitempty"`

	// The schedule and zone that nextScheduleTime was worked out from.
	// +kubebuilder:validation:MaxLength=512
	// +optional
	ObservedSchedule string `json:"observedSchedule,omitempty"`

	// A digest of the Calendar as it was last seen.
	// +kubebuilder:validation:MaxLength=16
	// +optional
	ObservedCalendar string `json:"observedCalendar,omitempty"`

	// How many scheduled times catchUp has skipped in all.
	// +optional
	SkippedTimes int64 `json:"skippedTimes,omitempty"`

	// The latest value of the annotation daybook.dev/requestedAt that was given a Run.
	// +kubebuilder:validation:MaxLength=256
	// +optional
	LastRequestedAt string `json:"lastRequestedAt,omitempty"`

	// The highest number given to a Run.
	// +optional
	LastRunNumber int64 `json:"lastRunNumber,omitempty"`

	// The active Run. Only one is active at a time.
	// +optional
	ActiveRun *ActiveRun `json:"activeRun,omitempty"`

	// The latest refresh or delivery to end. A Run for an earlier time does not replace a failure.
	// +optional
	LastRun *RunSummary `json:"lastRun,omitempty"`

	// When a Run last succeeded, other than a backfill or a refresh that found nothing.
	// +optional
	LastSuccessTime *metav1.Time `json:"lastSuccessTime,omitempty"`

	// How many days are in trouble. It is absent until the book has begun.
	// +optional
	TroubleDays *int32 `json:"troubleDays,omitempty"`

	// Those days, by state.
	// +kubebuilder:validation:MaxItems=5
	// +listType=atomic
	// +optional
	Trouble []Trouble `json:"trouble,omitempty"`

	// What each item of notify has been told.
	// +kubebuilder:validation:MaxItems=10
	// +listType=atomic
	// +optional
	Notified []ReceiverStatus `json:"notified,omitempty"`

	// The feed's days.
	// +optional
	Book BookStatus `json:"book,omitzero"`
}

// ActiveRun identifies the one Run of a feed that may execute now.
type ActiveRun struct {
	// The Run's name.
	// +kubebuilder:validation:MaxLength=253
	Name string `json:"name"`

	// The Run's UID.
	// +kubebuilder:validation:MaxLength=64
	UID string `json:"uid"`

	// The Run's number. The controller's own Sync has none.
	Number int64 `json:"number"`

	// The time for which the feed owes a refresh or a delivery if this Run is deleted.
	// +optional
	At *metav1.Time `json:"at,omitempty"`
}

// RunSummary is what a parent remembers of a Run that has ended.
type RunSummary struct {
	// The Run's name.
	// +kubebuilder:validation:MaxLength=253
	Name string `json:"name"`

	// The Run's number.
	// +optional
	Number int64 `json:"number,omitempty"`

	// The time that the Run stood for.
	At metav1.Time `json:"at"`

	// Whether it was a backfill.
	// +optional
	Backfill bool `json:"backfill,omitempty"`

	// Succeeded or Failed.
	Phase RunPhase `json:"phase"`

	// What it did, or why it failed.
	// +kubebuilder:validation:MaxLength=4096
	// +optional
	Message string `json:"message,omitempty"`

	// The values that had no file.
	// +optional
	Missing *MissingValues `json:"missing,omitempty"`
}

// Feed is a Datasource or an Output: the parent of Runs.
// +kubebuilder:object:generate=false
type Feed interface {
	metav1.Object
	runtime.Object

	// FeedKind returns KindDatasource or KindOutput.
	FeedKind() string
	FeedSpec() *FeedSpec
	FeedStatus() *FeedStatus
	// SourceNames returns the Datasources that the feed reads, each once.
	SourceNames() []string
	// CatchUpOrDefault returns which missed times still run.
	CatchUpOrDefault() CatchUpPolicy
}
