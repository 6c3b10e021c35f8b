package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// BookStatus is the cluster's copy of a feed's days. Workers keep the original beside the tables.
type BookStatus struct {
	// How far the copy has read the journal.
	// +kubebuilder:validation:MaxLength=64
	// +optional
	Cursor string `json:"cursor,omitempty"`

	// The days, compressed. kubectl daybook days prints them.
	// +kubebuilder:validation:MaxLength=32768
	// +optional
	Copy []byte `json:"copy,omitempty"`

	// What happened without a worker, and is not in the journal yet.
	// +kubebuilder:validation:MaxItems=50
	// +listType=atomic
	// +optional
	Notices []Notice `json:"notices,omitempty"`

	// The highest number given to a notice.
	// +optional
	LastNotice int64 `json:"lastNotice,omitempty"`

	// Where an Output's journal is, so that an edit to from does not move it.
	// +optional
	Store *JournalStore `json:"store,omitempty"`

	// The UID of the feed that this status was written for. A restored feed has another.
	// +kubebuilder:validation:MaxLength=64
	// +optional
	FeedUID string `json:"feedUID,omitempty"`

	// When the controller first saw that feed. What was due before then may have been sent by the one before it.
	// +optional
	Since metav1.Time `json:"since,omitzero"`

	// Whether the journal may know more than the copy, as after a restore or a lost report.
	// +optional
	Behind bool `json:"behind,omitempty"`

	// The feed's generation when a worker last reported the days.
	// +optional
	SyncedGeneration int64 `json:"syncedGeneration,omitempty"`

	// Whether the feed was suspended when the controller last saw it.
	// +optional
	Suspended bool `json:"suspended,omitempty"`

	// The latest time that has a notice because the feed was suspended or its source failed.
	// +optional
	NoticedUntil metav1.Time `json:"noticedUntil,omitzero"`

	// How many Syncs and owed deliveries of the controller's own have ended. It is part of the next one's name.
	// +optional
	Runs int64 `json:"runs,omitempty"`

	// How many of them in a row have achieved nothing.
	// +optional
	Failures int32 `json:"failures,omitempty"`

	// The earliest time for the next one.
	// +optional
	NextTryTime metav1.Time `json:"nextTryTime,omitzero"`
}

// JournalStore is the store that holds an Output's journal.
type JournalStore struct {
	// The Connection's name, or none for the claim daybook-tables.
	// +optional
	Connection string `json:"connection,omitempty"`
}

// NoticeKind says what a notice tells of.
// +kubebuilder:validation:Enum=Failed;Owed;Skipped;Dismissed;Unknown
type NoticeKind string

// The kinds of notice.
const (
	// NoticeFailed is a Run that ended with no report: it was refused, timed out, killed or deleted.
	NoticeFailed NoticeKind = "Failed"
	// NoticeOwed is a delivery that was not tried, because its source failed.
	NoticeOwed NoticeKind = "Owed"
	// NoticeSkipped is times that suspend or catchUp left out. They are not owed.
	NoticeSkipped NoticeKind = "Skipped"
	// NoticeDismissed is days that someone has marked as not coming.
	NoticeDismissed NoticeKind = "Dismissed"
	// NoticeUnknown stands for older notices that no longer fitted.
	NoticeUnknown NoticeKind = "Unknown"
)

// Notice is something that only the controller knows. The next worker writes it to the journal.
type Notice struct {
	// 1, 2, 3 and so on among the feed's notices.
	// +optional
	Number int64 `json:"number,omitempty"`

	// What happened.
	Kind NoticeKind `json:"kind"`

	// The first of the times that it is about.
	// +optional
	From metav1.Time `json:"from,omitzero"`

	// The last of those times.
	// +optional
	To metav1.Time `json:"to,omitzero"`

	// The first of the days that those times stand for, such as 2026-10-15.
	// +kubebuilder:validation:MaxLength=10
	FirstDay string `json:"firstDay"`

	// The last of those days.
	// +kubebuilder:validation:MaxLength=10
	LastDay string `json:"lastDay"`

	// The UID of the last Run that it is about.
	// +kubebuilder:validation:MaxLength=64
	// +optional
	RunUID string `json:"runUID,omitempty"`

	// Why it happened.
	// +kubebuilder:validation:MaxLength=256
	// +optional
	Cause string `json:"cause,omitempty"`
}

// Trouble sums up the days in trouble that have one state.
type Trouble struct {
	// Their state. Pending stands for days whose Run is held up.
	// +kubebuilder:validation:Enum=Pending;Outdated;Incomplete;Missing;Failed
	State string `json:"state"`

	// How many they are.
	Days int32 `json:"days"`

	// When the oldest of them fell due.
	Since metav1.Time `json:"since"`
}
