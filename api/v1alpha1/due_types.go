package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// FilesDue is when a scheduled Run's files are due, under files.dueBy.
type FilesDue struct {
	// The time that dueBy gives for this Run.
	Time metav1.Time `json:"time"`

	// What a poll at that time or later did not find. Its days are in trouble while this is set.
	// +kubebuilder:validation:MaxLength=4096
	// +optional
	Overdue string `json:"overdue,omitempty"`
}
