package iceberg

import (
	"errors"
	"strconv"
	"time"

	icetable "github.com/apache/iceberg-go/table"

	"github.com/apache/iceberg-go"

	"daybook.dev/daybook/internal/fault"
)

// FormatVersion is the version of what Daybook adds to Iceberg. It rises only when an older release
// would do harm by committing; properties and record fields that a release does not know do not count.
// Version 2 renames reserved columns, and may have two snapshots in a commit. Any commit turns a table of version 1 into it.
const FormatVersion = 2

const icebergVersion = 2

// The table's properties. Stored tables hold these names, so none may change.
const (
	propertyFormat         = "daybook.format-version"
	propertyOwnerNamespace = "daybook.owner.namespace"
	propertyOwnerName      = "daybook.owner.name"
	propertyLastRefresh    = "daybook.last-refresh"
	propertyLatestAt       = "daybook.latest-at"
	// propertyCleanUp is the time of the last commit that asked for a clean-up.
	propertyCleanUp = "daybook.clean-up-at"
	// propertyChecksum is the checksum of the metadata file itself.
	propertyChecksum = "daybook.checksum"
	// propertyReading is followed by a field id.
	propertyReading = "daybook.reading."
	// propertyGC is Iceberg's. When it is false, other engines refuse to expire snapshots and delete files.
	propertyGC = "gc.enabled"
)

// The keys in a snapshot's summary.
const (
	// summaryVersion is the N of the metadata file that the snapshot first came in.
	summaryVersion = "daybook.version"
	summaryRunUID  = "daybook.run.uid"
	summaryRunAt   = "daybook.run.at"
	// summaryRunUntil is a time after which the Run makes no more attempts.
	summaryRunUntil = "daybook.run.until"
	// summaryRecord is the path of the commit's record, relative to the table's folder.
	summaryRecord = "daybook.record"
	// summarySources is the path of the record that holds the snapshot's Sources: its own, or an earlier one.
	summarySources = "daybook.sources"
	// summaryBase is the path of the record that the commit's own is a delta of, if it is one.
	summaryBase = "daybook.base"
	// summaryRestorable says that the record has the commit's properties, so that a rollback does not need its version.
	summaryRestorable = "daybook.restorable"
	// summaryRestored, on a rollback, is the version that it went back to.
	summaryRestored = "daybook.restored"
	summaryRows     = "total-records"
	summaryFiles    = "total-data-files"
)

// stateOf reads Daybook's properties, and refuses a table that owner must not use.
func stateOf(metadata icetable.Metadata, owner Owner, formerName string) (State, error) {
	properties := metadata.Properties()
	format, err := strconv.Atoi(properties[propertyFormat])
	stored := Owner{properties[propertyOwnerNamespace], properties[propertyOwnerName]}
	current := metadata.CurrentSnapshot()
	switch {
	case err != nil:
		return State{}, fault.Permanentf("Daybook did not make it: choose another spec.table.path")
	case format > FormatVersion:
		return State{}, newerFormat(format)
	case stored != owner && (formerName == "" || stored != Owner{owner.Namespace, formerName}):
		return State{}, fault.Permanentf("it belongs to the Datasource %s, not to %s: choose another spec.table.path, or if that one was renamed to this, set spec.renamedFrom", stored, owner)
	case metadata.Version() != icebergVersion:
		return State{}, foreignChange("made it Iceberg version " + strconv.Itoa(metadata.Version()))
	case !metadata.PartitionSpec().IsUnpartitioned():
		return State{}, foreignChange("partitioned it")
	case current == nil || current.Summary == nil:
		return State{}, foreignChange("left it with no snapshot")
	}
	lastRefresh, lastRefreshErr := parseTime(properties[propertyLastRefresh])
	latestAt, latestAtErr := parseTime(properties[propertyLatestAt])
	rows, rowsErr := strconv.ParseInt(current.Summary.Properties[summaryRows], 10, 64)
	if err := errors.Join(lastRefreshErr, latestAtErr, rowsErr); err != nil {
		return State{}, damaged("its metadata", err)
	}
	return State{
		Exists: true, Owner: owner, FormatVersion: format,
		Snapshot: strconv.FormatInt(current.SnapshotID, 10), Rows: rows,
		LastRefresh: lastRefresh, LatestAt: latestAt,
	}, nil
}

// propertiesAfter returns the properties that a change sets.
func propertiesAfter(before State, c Change) iceberg.Properties {
	properties := restorableAfter(before, c)
	properties[propertyFormat], properties[propertyGC] = strconv.Itoa(FormatVersion), "false"
	properties[propertyOwnerNamespace], properties[propertyOwnerName] = before.Owner.Namespace, before.Owner.Name
	return properties
}

// restorableAfter returns the properties that a rollback to a change puts back.
func restorableAfter(before State, c Change) iceberg.Properties {
	properties := iceberg.Properties{}
	if !c.LastRefresh.IsZero() {
		properties[propertyLastRefresh] = formatTime(c.LastRefresh)
	} else if !before.LastRefresh.IsZero() {
		properties[propertyLastRefresh] = formatTime(before.LastRefresh)
	}
	if !c.Backfill && c.At.After(before.LatestAt) {
		properties[propertyLatestAt] = formatTime(c.At)
	} else if !before.LatestAt.IsZero() {
		properties[propertyLatestAt] = formatTime(before.LatestAt)
	}
	if c.restores != nil {
		properties[propertyLastRefresh], properties[propertyLatestAt] = c.restores.lastRefresh, c.restores.latestAt
	}
	for _, column := range c.Columns {
		if column.Reading != "" {
			properties[readingKey(column.ID)] = column.Reading
		}
	}
	return properties
}

func readingKey(fieldID int) string { return propertyReading + strconv.Itoa(fieldID) }

func formatTime(t time.Time) string { return t.UTC().Format(time.RFC3339Nano) }

func parseTime(text string) (time.Time, error) {
	if text == "" {
		return time.Time{}, nil
	}
	return time.Parse(time.RFC3339Nano, text)
}

func newerFormat(format int) error {
	return fault.Permanentf("it has stored format %d, and this release knows only up to %d: upgrade Daybook", format, FormatVersion)
}

func foreignChange(what string) error {
	return fault.Permanentf("another program has %s, which Daybook cannot follow: restore the table's folder, and let other programs only read it", what)
}
