// Package editor turns a draft's YAML into a form with the checker's verdict under each field, and the form's
// edits back into YAML. It does no I/O.
package editor

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/calendar/wallclock"
	"daybook.dev/daybook/internal/plan/check"
	"daybook.dev/daybook/internal/plan/timing"
)

const comingRuns = 5

var errNotOneFeed = errors.New("write one manifest, of a Datasource or an Output")

// Request is a draft, and what was done to its form since the last Answer.
type Request struct {
	YAML  string `json:"yaml"`
	Edits []Edit `json:"edits"`
	// At is a local time in the draft's zone, such as 2026-10-17T14:30, or "" for now.
	At string `json:"at"`
}

// Environment is what a draft is checked against.
type Environment struct {
	// Namespace is that of a draft that names none.
	Namespace string
	World     func(namespace string) check.World
	Now       time.Time
}

// Answer is all that the editor shows.
type Answer struct {
	YAML string `json:"yaml"`
	// Sections is empty when the YAML cannot be shown as a form.
	Sections []Section `json:"sections"`
	// Notes are those that belong under no field of the form.
	Notes  []Note `json:"notes"`
	Faults int    `json:"faults"`
	// Moment is the time of the previews, and When says when the draft would run after it.
	Moment string   `json:"moment"`
	When   []string `json:"when"`

	// Feed is the draft, with the status of the stored feed that it would replace.
	Feed v1alpha1.Feed `json:"-"`
	At   time.Time     `json:"-"`
	// DryRunErr says why the draft can have no dry run.
	DryRunErr error `json:"-"`
	// IsUpToDate is set when a range from the stored last_refresh is empty. Admission would refuse its stand-in.
	IsUpToDate bool `json:"-"`
}

// Review applies a Request's edits and checks the result. A draft's faults are in the Answer, and not errors.
func Review(r Request, env Environment) (Answer, error) {
	a := Answer{YAML: r.YAML, DryRunErr: errors.New("the draft has a fault: fix it first")}
	d, err := parse(r.YAML)
	if err == nil && !slices.Contains([]string{v1alpha1.KindDatasource, v1alpha1.KindOutput}, d.text("kind")) {
		err = errNotOneFeed
	}
	if err != nil {
		a.attach(unreadable(r.YAML, env.Namespace, err))
		return a, nil
	}
	namespace := cmp.Or(d.text("metadata.namespace"), env.Namespace)
	form := layout{d, env.World(namespace)}
	notes := form.apply(r.Edits)
	if len(r.Edits) > 0 {
		if a.YAML, err = d.encode(); err != nil {
			return a, err
		}
	}
	if a.At, err = momentOf(r.At, d.text("spec.timeZone"), env.Now); err != nil {
		return a, err
	}
	form.world.At = a.At
	feed, found, absent := checkDraft(a.YAML, namespace, d.text("kind"), form.world)

	a.Sections, a.Moment = form.sections(), a.At.Format("Mon 2006-01-02 15:04 -07:00")
	accepted := placeholdersOf(d, feed, form.world)
	for _, f := range flatten(a.Sections) {
		f.read(d)
		f.Placeholders = accepted[f.accepts]
	}
	switch a.attach(append(notes, found...)); {
	case a.Faults > 0:
	case len(absent) > 0:
		a.DryRunErr = fmt.Errorf("a dry run needs %s: create what is absent, or fix the name", strings.Join(absent, " and "))
	default:
		a.Feed, a.DryRunErr = feed, nil
		// The checker gives a preview of spec.variables only when the range is up to date.
		a.IsUpToDate = slices.ContainsFunc(found, func(n Note) bool { return n.Level == levelPreview && n.path == "spec.variables" })
	}
	if feed != nil {
		a.When = timing.WhenItRuns(feed, timing.NextRuns(feed.FeedSpec(), a.At, comingRuns))
	}
	return a, nil
}

// apply lays the form out anew for each edit, since one may add the field of the next.
func (l layout) apply(edits []Edit) (refused []Note) {
	for _, edit := range edits {
		fields := flatten(l.sections())
		err := errors.New("the form has no such field")
		if i := slices.IndexFunc(fields, func(f *Field) bool { return f.Path == edit.Path }); i >= 0 {
			err = fields[i].write(l.document, edit.Value)
		}
		if err != nil {
			refused = append(refused, Note{Level: levelFault, Text: err.Error(), path: edit.Path})
		}
	}
	return refused
}

// momentOf treats an unknown zone as UTC: the checker refuses it.
func momentOf(reading, timeZone string, now time.Time) (time.Time, error) {
	zone := wallclock.ZoneOrUTC(timeZone)
	if reading == "" {
		return now.Truncate(time.Second).In(zone), nil
	}
	parsed, err := time.Parse("2006-01-02T15:04", reading)
	if err != nil {
		return time.Time{}, fmt.Errorf("the time is %q: write one such as 2026-10-17T14:30", reading)
	}
	return wallclock.Instant(parsed, zone).In(zone), nil
}
