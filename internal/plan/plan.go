// Package plan freezes a Run, its parent and their Connections into a Plan: all that a worker needs. It does no I/O.
//
// Below it, package check validates specs, resolve turns their templates into a Refresh or a Delivery, and
// connections has the table of the kinds of Connection.
package plan

import (
	"encoding/json"
	"time"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/fault"
	"daybook.dev/daybook/internal/plan/check"
	"daybook.dev/daybook/internal/plan/resolve"
)

// FormatVersion is the version of the Plan's JSON that this release writes.
const FormatVersion = 1

// Plan is all that a worker needs to carry out one Run. It is frozen when the Run starts, and holds no secret.
type Plan struct {
	Version int `json:"version"`
	Run     Run `json:"run"`
	// Namespace and Name are the parent's.
	Namespace string `json:"namespace"`
	Name      string `json:"name"`

	// One of Datasource and Output is set, with the Run's variables and parameters in place of its own.
	Datasource *v1alpha1.DatasourceSpec `json:"datasource,omitempty"`
	Output     *v1alpha1.OutputSpec     `json:"output,omitempty"`
	// Calendar is the one that the parent names, as it stood when the Run started.
	Calendar *v1alpha1.CalendarSpec `json:"calendar,omitempty"`

	// Connections holds, by name, each Connection that the Run uses, those of tables included.
	Connections map[string]v1alpha1.ConnectionSpec `json:"connections,omitempty"`
	// Tables holds the table that a Datasource writes, or those that an Output reads, in the order of from.
	Tables []Table        `json:"tables"`
	Limits resolve.Limits `json:"limits"`
	Book   Book           `json:"book,omitzero"`
}

// Book is what a worker needs from the cluster to keep the feed's journal. It is empty without a cluster.
type Book struct {
	// FeedUID and FeedCreated are the parent's. A journal that knows another UID has been restored.
	FeedUID     string    `json:"feedUID,omitempty"`
	FeedCreated time.Time `json:"feedCreated,omitzero"`
	// Cursor and Notices are those of the parent's status.book.
	Cursor  string            `json:"cursor,omitempty"`
	Notices []v1alpha1.Notice `json:"notices,omitempty"`
	// Store is where an Output's journal is, once the cluster knows. Its Connection is among the Plan's.
	Store *v1alpha1.JournalStore `json:"store,omitempty"`
	// KeepSince is the time of the oldest delivery that is owed from a Datasource's table, whose snapshot must stay.
	// The CLI sets it too.
	KeepSince time.Time `json:"keepSince,omitzero"`
}

// Run is what a Plan keeps of its Run.
type Run struct {
	Name     string    `json:"name"`
	UID      string    `json:"uid"`
	At       time.Time `json:"at"`
	Number   int64     `json:"number"`
	Backfill bool      `json:"backfill,omitempty"`
	DryRun   bool      `json:"dryRun,omitempty"`
	Force    bool      `json:"force,omitempty"`
	// Show asks for the table's rows in place of a refresh.
	Show *v1alpha1.ShowSpec `json:"show,omitempty"`
	// PublicKey is the key to which rows are sealed before they go to the log.
	PublicKey string `json:"publicKey,omitempty"`
	// MayWait says that another poll will follow if a file is missing or not ready.
	MayWait bool `json:"mayWait,omitempty"`
	// WaitsFrom, if set, is the first day for whose missing files it waits.
	WaitsFrom string `json:"waitsFrom,omitempty"`
	// LoadsWhatCame ends the wait as soon as there is a new file, though others are missing.
	LoadsWhatCame bool `json:"loadsWhatCame,omitempty"`
	// Looks counts the polls before this one, each of which had a Plan of its own.
	Looks int32 `json:"looks,omitempty"`

	Task       v1alpha1.RunTask  `json:"task,omitempty"`
	Days       []string          `json:"days,omitempty"`
	RollbackTo time.Time         `json:"rollbackTo,omitzero"`
	Revision   int32             `json:"revision,omitempty"`
	Message    *v1alpha1.Message `json:"message,omitempty"`
	// ByHand says that a person asked for this Run, and not a schedule, a refresh or the agenda.
	ByHand bool `json:"byHand,omitempty"`
	// Overridden says that the Run replaces some of its parent's variables or parameters.
	Overridden bool `json:"overridden,omitempty"`
}

// Table says where a Datasource's table is.
type Table struct {
	Datasource string `json:"datasource"`
	// RenamedFrom is the name under which the table may still be owned.
	RenamedFrom string `json:"renamedFrom,omitempty"`
	// Connection is empty for the namespace's default claim.
	Connection string `json:"connection,omitempty"`
	Path       string `json:"path"`
	// Snapshot is the id of the snapshot that an Output reads. Empty means the current one.
	Snapshot string `json:"snapshot,omitempty"`
	// AsOf, if set, chooses between that snapshot and those before it.
	AsOf *AsOf `json:"asOf,omitempty"`
	// Source describes the Datasource to an Output.
	Source *Source `json:"source,omitempty"`
}

// Feed returns the fields that both kinds of parent have.
func (p *Plan) Feed() *v1alpha1.FeedSpec {
	if p.Datasource != nil {
		return &p.Datasource.FeedSpec
	}
	return &p.Output.FeedSpec
}

// Parent returns as much of the Run's parent as the Plan knows: its name and its spec.
func (p *Plan) Parent() v1alpha1.Feed {
	if p.Output != nil {
		return p.output()
	}
	ds := &v1alpha1.Datasource{Spec: *p.Datasource}
	ds.Name = p.Name
	return ds
}

// Store returns the Connection that holds a table.
func (p *Plan) Store(t Table) v1alpha1.ConnectionSpec {
	if t.Connection == "" {
		return v1alpha1.ConnectionSpec{Volume: &v1alpha1.VolumeConnection{ClaimName: v1alpha1.DefaultTableClaim}}
	}
	return p.Connections[t.Connection]
}

// TableOf returns where a Datasource's table is.
func TableOf(ds *v1alpha1.Datasource) Table {
	connection, path := check.TableLocation(ds)
	return Table{Datasource: ds.Name, RenamedFrom: ds.Spec.RenamedFrom, Connection: connection, Path: path}
}

// Destination returns the name of the Connection that an Output's Plan writes to, and its spec.
func (p *Plan) Destination() (string, v1alpha1.ConnectionSpec) {
	for _, block := range resolve.Destinations(p.Output) {
		return block.Connection, p.Connections[block.Connection]
	}
	return "", v1alpha1.ConnectionSpec{}
}

// Marshal returns the Plan as JSON. The same Plan always gives the same bytes.
func (p *Plan) Marshal() ([]byte, error) { return json.Marshal(p) }

// Unmarshal reads what Marshal wrote. Errors are permanent.
func Unmarshal(data []byte) (*Plan, error) {
	var p Plan
	// A field of another type does not stop Unmarshal, so the version of a newer format is still read.
	err := json.Unmarshal(data, &p)
	switch {
	case p.Version > FormatVersion:
		return nil, fault.Permanentf("the plan has the newer format %d, and this worker reads up to %d: give the manager and the worker the same image",
			p.Version, FormatVersion)
	case err != nil:
		return nil, fault.Permanentf("the plan is damaged: %w", err)
	case p.Version < 1 || (p.Datasource == nil) == (p.Output == nil) || len(p.Tables) == 0 && p.Run.Task != v1alpha1.TaskNotify:
		return nil, fault.Permanentf("the plan is damaged: it needs a version, a table, and one of datasource and output")
	}
	p.Feed().Calendar = p.Calendar
	return &p, nil
}
