// Package wallclock turns local times (readings of a zone's clock) into instants, by one rule for clock changes.
// time.Date leaves that choice open.
//
// A reading is a time.Time of which only the calendar and clock fields count.
package wallclock

import (
	"fmt"
	"sort"
	"time"
	_ "time/tzdata" // Images and laptops without a zone database still know every zone.

	"daybook.dev/daybook/internal/lazy"
)

// day exceeds any zone's offset, and no zone changes its clocks twice within two days.
const day = 24 * 60 * 60

// zoneName keeps out the files that lie beside a system's zones, such as localtime and right/UTC.
var zoneName = lazy.Regexp(`^[A-Z][\w+-]*(/[A-Z][\w+-]*)*$`)

// Zone returns the zone with an IANA name, or UTC for "".
func Zone(name string) (*time.Location, error) {
	if name == "" {
		return time.UTC, nil
	}
	if name != "Local" && zoneName().MatchString(name) {
		if zone, err := time.LoadLocation(name); err == nil {
			return zone, nil
		}
	}
	return nil, fmt.Errorf("unknown time zone %.64q: write an IANA name, such as Europe/Rome or UTC", name)
}

// ZoneOrUTC is for showing times where another check reports an unknown name.
func ZoneOrUTC(name string) *time.Location {
	if zone, err := Zone(name); err == nil {
		return zone
	}
	return time.UTC
}

// Reading returns what t's own clock reads, in UTC, where calendar arithmetic meets no clock change.
func Reading(t time.Time) time.Time {
	_, offset := t.Zone()
	return t.UTC().Add(time.Duration(offset) * time.Second)
}

// Instant returns when the zone's clock shows the reading. A reading that occurs twice means its first
// occurrence, and one that is skipped moves forward by the length of the gap.
func Instant(reading time.Time, zone *time.Location) time.Time {
	unix, _ := locate(Reading(reading).Unix(), zone)
	return time.Unix(unix, int64(reading.Nanosecond())).In(zone)
}

// Reached returns when the zone's clock first shows the reading or a later one. It differs from Instant
// only for a skipped reading, which gives the end of the gap.
func Reached(reading time.Time, zone *time.Location) time.Time {
	unix, gap := locate(Reading(reading).Unix(), zone)
	if gap == 0 {
		return time.Unix(unix, int64(reading.Nanosecond())).In(zone)
	}
	after, start := Offset(unix, zone), unix-gap
	change := sort.Search(int(gap), func(i int) bool { return Offset(start+int64(i), zone) == after })
	return time.Unix(start+int64(change), 0).In(zone)
}

// Offset returns the seconds by which the zone is ahead of UTC at a Unix time.
func Offset(unix int64, zone *time.Location) int64 {
	_, offset := time.Unix(unix, 0).In(zone).Zone()
	return int64(offset)
}

func locate(wall int64, zone *time.Location) (unix, gap int64) {
	before := Offset(wall-day, zone)
	after := Offset(wall-before, zone)
	if after == before {
		return wall - before, 0
	}
	if Offset(wall-after, zone) == after {
		return wall - after, 0
	}
	return wall - before, after - before
}
