package plan

import (
	"slices"
	"time"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/calendar/wallclock"
	"daybook.dev/daybook/internal/plan/check"
	"daybook.dev/daybook/internal/plan/connections"
	"daybook.dev/daybook/internal/plan/findings"
	"daybook.dev/daybook/internal/plan/resolve"
)

// noteIdleSources marks, for a Run from afterRefresh, the leading sources whose refresh had an empty range.
func (p *Plan) noteIdleSources(run *v1alpha1.Run, w check.World) {
	if run.Labels[v1alpha1.LabelTrigger] != v1alpha1.TriggerRefresh {
		return
	}
	pace := p.Pace()
	round, _ := pace.RoundAt(p.Run.At)
	for _, t := range p.Tables {
		if !slices.Contains(pace.Leaders, t.Datasource) {
			continue
		}
		ds, at := w.Datasources[t.Datasource], wallclock.Later(p.Run.At, round.Due[t.Datasource])
		if resolve.Datasource(new(findings.List), &ds.Spec, connections.Kind{}, p.Limits, at, time.Time{}).IsIdle() {
			t.Source.IdleFor = p.Run.At
		}
	}
}

// IsIdle reports whether a source had nothing to read in the refresh that an Output's Run follows.
func (p *Plan) IsIdle(datasource string) bool {
	return slices.ContainsFunc(p.Tables, func(t Table) bool {
		return t.Datasource == datasource && t.Source != nil && !t.Source.IdleFor.IsZero() && t.Source.IdleFor.Equal(p.Run.At)
	})
}

// WhyIdle names such a source, or returns "". areAll says that the Run follows no other kind.
func (p *Plan) WhyIdle() (cause string, areAll bool) {
	leaders := p.Pace().Leaders
	i := slices.IndexFunc(leaders, p.IsIdle)
	if i < 0 {
		return "", false
	}
	return "Datasource " + leaders[i] + " had nothing to read: its range is empty at that time",
		!slices.ContainsFunc(leaders, func(name string) bool { return !p.IsIdle(name) })
}
