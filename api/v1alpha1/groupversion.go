// Package v1alpha1 holds Daybook's kinds: Calendar, Connection, Datasource, Output and Run.
//
// Defaults live in accessor methods and not in the CRDs, so that a manifest means the same with and
// without a cluster.
//
// +kubebuilder:object:generate=true
// +groupName=daybook.dev
package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// The names of the kinds.
const (
	KindConnection = "Connection"
	KindDatasource = "Datasource"
	KindOutput     = "Output"
	KindRun        = "Run"
)

// GroupVersion is the API group and version of all the kinds.
var GroupVersion = schema.GroupVersion{Group: "daybook.dev", Version: "v1alpha1"}

// AddToScheme registers the kinds.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion,
		&Calendar{}, &CalendarList{},
		&Connection{}, &ConnectionList{},
		&Datasource{}, &DatasourceList{},
		&Output{}, &OutputList{},
		&Run{}, &RunList{},
	)
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}
