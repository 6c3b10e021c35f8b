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

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/calendar/wallclock"
	"daybook.dev/daybook/internal/cli/manifest"
	"daybook.dev/daybook/internal/plan/check"
	"daybook.dev/daybook/internal/plan/timing"
)

const comingRuns = 5

var errNotOneManifest = errors.New("write one manifest, of a Datasource, an Output, a Connection or a Calendar")

// Kinds are those that have a form.
var Kinds = []string{v1alpha1.KindDatasource, v1alpha1.KindOutput, v1alpha1.KindConnection, v1alpha1.KindCalendar}

// Request is a draft's YAML as it was last written by hand, and all that has been done to its form since.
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
	// LastRefresh reads a stored Datasource's from its table. It is nil where the status has it.
	LastRefresh func(*v1alpha1.Datasource) (*metav1.Time, error)
}

// Answer is all that the editor shows.
type Answer struct {
	YAML string `json:"yaml"`
	// Sections is empty when the YAML cannot be shown as a form.
	Sections []Section `json:"sections"`
	// Notes are those that belong under no field of the form.
	Notes  []Note `json:"notes"`
	Faults int    `json:"faults"`
	// Refused are the edits that are not in the YAML. Their fields show them, each with its fault.
	Refused []Edit `json:"refused"`
	// IsFeed says that the draft is of a kind that runs.
	IsFeed bool `json:"isFeed"`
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

// Review applies a Request's edits and checks the result.
func Review(r Request, env Environment) Answer {
	a := Answer{YAML: r.YAML, Refused: r.Edits, DryRunErr: errors.New("the draft has a fault: fix it first")}
	d, err := parse(r.YAML)
	if err == nil && !slices.Contains(Kinds, d.text("kind")) {
		err = errNotOneManifest
	}
	if err != nil {
		a.attach(unreadable(r.YAML, env.Namespace, err))
		return a
	}
	namespace := cmp.Or(d.text("metadata.namespace"), env.Namespace)
	form := layout{d, env.World(namespace)}
	var notes []Note
	a.Refused, notes = form.apply(r.Edits)
	if a.At, err = momentOf(r.At, d.text("spec.timeZone"), env.Now); err != nil {
		a.At, _ = momentOf("", d.text("spec.timeZone"), env.Now)
		notes = append(notes, Note{Level: levelFault, Text: err.Error()})
	}
	form.world.At = a.At
	a.YAML, a.Sections, a.Moment = d.String(), form.sections(), a.At.Format("Mon 2006-01-02 15:04 -07:00")
	checked := checkDraft(d, namespace, form.world, env.LastRefresh)
	if r.At != "" {
		checked.dateWith(a.At)
	}
	accepted := placeholdersOf(d, checked.feed, form.world)
	for _, f := range flatten(a.Sections) {
		f.read(d)
		f.Placeholders = accepted[f.accepts]
		if i := slices.IndexFunc(a.Refused, func(e Edit) bool { return e.Path == f.Path }); i >= 0 {
			f.Value = a.Refused[i].Value
		}
	}
	a.attach(append(notes, checked.notes...))
	_, a.IsFeed = manifest.New(d.text("kind")).(v1alpha1.Feed)
	a.describeRuns(checked)
	return a
}

// describeRuns says when the draft would run, and whether it can have a dry run.
func (a *Answer) describeRuns(c checked) {
	switch {
	case !a.IsFeed:
		a.DryRunErr = errors.New("only a Datasource or an Output has a dry run")
	case a.Faults > 0:
	case len(c.absent) > 0:
		a.DryRunErr = fmt.Errorf("a dry run needs %s: create what is absent, or fix the name", strings.Join(c.absent, " and "))
	default:
		a.Feed, a.DryRunErr = c.feed, nil
		// The checker gives a preview of spec.variables only when the range is up to date.
		a.IsUpToDate = slices.ContainsFunc(c.notes, func(n Note) bool { return n.Level == levelPreview && n.path == "spec.variables" })
	}
	if c.feed != nil {
		a.When = timing.WhenItRuns(c.feed, timing.NextRuns(c.feed.FeedSpec(), a.At, comingRuns))
	}
}

// apply lays the form out anew for each edit, since one may add the field of the next.
func (l layout) apply(edits []Edit) (refused []Edit, faults []Note) {
	why := map[string]error{}
	for i, edit := range edits {
		fields := flatten(l.sections())
		at := slices.IndexFunc(fields, func(f *Field) bool { return f.Path == edit.Path })
		refused = slices.DeleteFunc(refused, func(earlier Edit) bool { return earlier.Path == edit.Path })
		err := errors.New("the form has no such field any more: undo, or discard the draft")
		if at >= 0 {
			err = fields[at].write(l.document, edit.Value)
		}
		switch {
		case err == nil:
		case at < 0 || !fields[at].isPressed():
			refused, why[edit.Path] = append(refused, edit), err
		case i == len(edits)-1: // A button leaves no text to mend, so its refusal lasts until the next edit.
			faults = append(faults, Note{Level: levelFault, Text: err.Error(), path: edit.Path})
		}
	}
	if err := l.finish(); err != nil {
		faults = append(faults, Note{Level: levelFault, Text: err.Error()})
	}
	// What was typed into a block that is gone goes with it.
	refused = slices.DeleteFunc(refused, func(e Edit) bool {
		return slices.ContainsFunc(l.blocks, func(block string) bool { return block != l.chosen && strings.HasPrefix(e.Path, "spec."+block+".") })
	})
	for _, edit := range refused {
		faults = append(faults, Note{Level: levelFault, Text: why[edit.Path].Error(), path: edit.Path})
	}
	return refused, faults
}

// momentOf treats an unknown zone as UTC: the checker refuses it.
func momentOf(reading, timeZone string, now time.Time) (time.Time, error) {
	zone := wallclock.ZoneOrUTC(timeZone)
	if reading == "" {
		return now.Truncate(time.Second).In(zone), nil
	}
	parsed, err := time.Parse("2006-01-02T15:04", reading)
	if err != nil {
		return time.Time{}, errors.New(`"As if it were" needs a whole date and a time, such as 2026-10-17 14:30: finish it, or press Now`)
	}
	return wallclock.Instant(parsed, zone).In(zone), nil
}
