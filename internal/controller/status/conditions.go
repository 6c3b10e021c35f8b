// Package status reads and sets, in memory, what the controllers record on objects: conditions, a Run's progress,
// and its place among its feed's Runs. It does no I/O.
package status

import (
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/plan/findings"
	"daybook.dev/daybook/internal/protocol/report"
)

const maxMessageBytes = 4096

// The reasons of Ready, Reconciling and Stalled.
const (
	reasonValid       = "Valid"
	reasonInvalidSpec = "InvalidSpec"
)

// Conditions sets the conditions of one object at one time.
type Conditions struct {
	status     *v1alpha1.ObjectStatus
	generation int64
	now        time.Time
}

// ConditionsOf returns the setter for an object's status.
func ConditionsOf(status *v1alpha1.ObjectStatus, generation int64, now time.Time) Conditions {
	return Conditions{status, generation, now}
}

// Set also records the generation as observed. The transition time changes only with the condition's status.
func (c Conditions) Set(name string, status metav1.ConditionStatus, reason, message string) {
	c.status.ObservedGeneration = c.generation
	meta.SetStatusCondition(&c.status.Conditions, metav1.Condition{
		Type: name, Status: status, Reason: reason, Message: report.Cut(message, maxMessageBytes),
		ObservedGeneration: c.generation, LastTransitionTime: *Seconds(c.now),
	})
}

// Remove drops a condition, if it is set.
func (c Conditions) Remove(name string) { meta.RemoveStatusCondition(&c.status.Conditions, name) }

// SetReadiness follows kstatus: Stalled and Reconciling are present only while true, and Ready is then false.
func (c Conditions) SetReadiness(verdict findings.Verdict) {
	switch {
	case len(verdict.Faults) > 0:
		c.Remove(v1alpha1.ConditionReconciling)
		c.setNotReady(v1alpha1.ConditionStalled, reasonInvalidSpec, verdict.Err().Error())
	case len(verdict.Absent) > 0:
		c.Remove(v1alpha1.ConditionStalled)
		c.setNotReady(v1alpha1.ConditionReconciling, ReasonObjectAbsent, WaitingFor(verdict.Absent))
	default:
		c.Remove(v1alpha1.ConditionStalled)
		c.Remove(v1alpha1.ConditionReconciling)
		c.Set(v1alpha1.ConditionReady, metav1.ConditionTrue, reasonValid, "the spec is valid")
	}
}

func (c Conditions) setNotReady(because, reason, message string) {
	c.Set(v1alpha1.ConditionReady, metav1.ConditionFalse, reason, message)
	c.Set(because, metav1.ConditionTrue, reason, message)
}

// SetPublished says whether a Datasource's catalog shows its table. Other feeds have no such condition.
func (c Conditions) SetPublished(feed v1alpha1.Feed) {
	switch wanted, tried := catalogOf(feed); {
	case wanted == "":
		c.Remove(v1alpha1.ConditionPublished)
	case tried == nil:
		c.Set(v1alpha1.ConditionPublished, metav1.ConditionUnknown, "NotPublishedYet", "no Run has published "+wanted+" yet")
	case tried.Failure != "":
		c.Set(v1alpha1.ConditionPublished, metav1.ConditionFalse, "CatalogBehind", wanted+" is behind: "+tried.Failure)
	default:
		c.Set(v1alpha1.ConditionPublished, metav1.ConditionTrue, "Published", wanted+" shows the table as it is")
	}
}

// OwesCatalog reports a Datasource with a table that its catalog is not known to show.
func OwesCatalog(feed v1alpha1.Feed) bool {
	wanted, tried := catalogOf(feed)
	return wanted != "" && feed.(*v1alpha1.Datasource).Status.Table != nil && (tried == nil || tried.Failure != "")
}

// catalogOf returns the entry that a feed's spec names, or "", and the latest try at that very entry, or nil.
func catalogOf(feed v1alpha1.Feed) (wanted string, tried *v1alpha1.CatalogStatus) {
	ds, ok := feed.(*v1alpha1.Datasource)
	if !ok || ds.Spec.Table.Catalog == nil {
		return "", nil
	}
	wanted = ds.Spec.CatalogOrDefault(ds.Namespace, ds.Name).String()
	// With no snapshot, the report of a later Run was lost.
	if table := ds.Status.Table; table != nil && table.Snapshot != "" && table.Catalog != nil && table.Catalog.Entry == wanted {
		tried = table.Catalog
	}
	return wanted, tried
}

// WaitingFor returns the message for objects that a spec names and that do not exist.
func WaitingFor(absent []string) string {
	return "waiting for someone to create " + strings.Join(absent, " and ")
}

// Seconds truncates a time to what status can store, so that an unchanged status compares as equal.
func Seconds(t time.Time) *metav1.Time { return &metav1.Time{Time: t.Truncate(time.Second)} }
