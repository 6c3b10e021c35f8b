package files

import (
	"daybook.dev/daybook/internal/connector/discover"
	"daybook.dev/daybook/internal/worker/refresh"
)

// awaited returns the gaps for which a Run that may wait does so.
func (f found) awaited(t refresh.Task) discover.Result {
	isMissing := map[string]bool{}
	for _, name := range f.Missing {
		isMissing[name] = true
	}
	gaps := discover.Result{NotReady: f.NotReady}
	for i, c := range f.combinations {
		if isMissing[c.String()] && t.Targets[f.from+i].Day >= t.Plan.Run.WaitsFrom {
			gaps.Missing = append(gaps.Missing, c.String())
		}
	}
	return gaps
}
