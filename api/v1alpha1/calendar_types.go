package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// KindCalendar is the name of the kind.
const KindCalendar = "Calendar"

// Weekday is a day of the week.
// +kubebuilder:validation:Enum=Monday;Tuesday;Wednesday;Thursday;Friday;Saturday;Sunday
type Weekday string

// HolidaySet names the public holidays of a country or a payment system.
// +kubebuilder:validation:Enum=DE;ECB;GB;IT;US;US-Fed
type HolidaySet string

// CalendarSpec says which days are closed. All others are business days.
type CalendarSpec struct {
	// The days that are closed every week. An empty list means none. Default: Saturday and Sunday.
	// +kubebuilder:validation:MaxItems=7
	// +listType=atomic
	// +optional
	Weekend []Weekday `json:"weekend,omitzero"`

	// Sets of holidays. A day in any of them is closed.
	// +kubebuilder:validation:MaxItems=16
	// +listType=atomic
	// +optional
	Holidays []HolidaySet `json:"holidays,omitempty"`

	// More dates that are closed, such as 2026-12-24.
	// +kubebuilder:validation:MaxItems=500
	// +kubebuilder:validation:items:MaxLength=32
	// +listType=atomic
	// +optional
	Closed []string `json:"closed,omitempty"`

	// Dates that are business days, although they are holidays or in a weekend.
	// +kubebuilder:validation:MaxItems=500
	// +kubebuilder:validation:items:MaxLength=32
	// +listType=atomic
	// +optional
	Open []string `json:"open,omitempty"`
}

// WeekendOrDefault returns the days that are closed every week.
func (s *CalendarSpec) WeekendOrDefault() []Weekday {
	if s.Weekend == nil {
		return []Weekday{"Saturday", "Sunday"}
	}
	return s.Weekend
}

// Calendar says which days are business days, for the feeds that name it in calendarRef.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:categories=daybook
// +kubebuilder:printcolumn:name="Holidays",type=string,JSONPath=`.spec.holidays`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type Calendar struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	// The days that are closed.
	Spec CalendarSpec `json:"spec"`

	// Whether the spec is valid.
	// +kubebuilder:default={}
	// +optional
	Status ObjectStatus `json:"status,omitzero"`
}

// CalendarList is a list of Calendars.
// +kubebuilder:object:root=true
type CalendarList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`

	Items []Calendar `json:"items"`
}

// RunOn says on which of its days a schedule runs.
// +kubebuilder:validation:Enum=BusinessDays
type RunOn string

// RunOnBusinessDays leaves out the times on closed days.
const RunOnBusinessDays RunOn = "BusinessDays"

// IsNarrowed reports whether the schedule runs only on some business days, or on all of them.
func (s *FeedSpec) IsNarrowed() bool {
	return s.RunOn == RunOnBusinessDays || len(s.BusinessDayOfMonth) > 0
}

// BindCalendar gives a feed the Calendar that it names, from those of its namespace, or takes away one that is gone.
func (s *FeedSpec) BindCalendar(calendars map[string]*Calendar) {
	if s.Calendar = nil; s.CalendarRef != nil && calendars[s.CalendarRef.Name] != nil {
		s.Calendar = &calendars[s.CalendarRef.Name].Spec
	}
}
