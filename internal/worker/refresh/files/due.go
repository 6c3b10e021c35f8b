package files

import (
	"context"
	"slices"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/connector/discover"
	"daybook.dev/daybook/internal/fault"
	"daybook.dev/daybook/internal/worker/refresh"
)

// awaited reports whether a poll reads nothing, and the gaps that it waits for.
func (s *source) awaited(ctx context.Context, t refresh.Task, own found, ready discover.Readiness) (gaps discover.Result, waits bool, _ error) {
	run := t.Plan.Run
	if !run.MayWait {
		return gaps, false, nil
	}
	gaps = own.gapsFrom(t, run.WaitsFrom)
	waits = len(gaps.Missing)+len(gaps.NotReady) > 0 || run.Task == v1alpha1.TaskRepair
	if !waits || !run.LoadsWhatCame {
		return gaps, waits, nil
	}
	late, err := s.find(ctx, t, refresh.Span{From: t.Own(), To: len(t.Targets)}, ready, &refresh.Listing{})
	if t.Own() == 0 {
		gaps = discover.Result{Missing: late.owed, NotReady: late.NotReady}
	} else if fault.IsPermanent(err) { // addLate tells of it.
		err = nil
	}
	return gaps, !slices.ContainsFunc(slices.Concat(own.files, late.files), t.IsNew), err
}

// gapsFrom leaves out the missing files of the days before one.
func (f found) gapsFrom(t refresh.Task, day string) discover.Result {
	isMissing := map[string]bool{}
	for _, name := range f.Missing {
		isMissing[name] = true
	}
	gaps := discover.Result{NotReady: f.NotReady}
	for i, c := range f.combinations {
		if isMissing[c.String()] && t.Targets[f.from+i].Day >= day {
			gaps.Missing = append(gaps.Missing, c.String())
		}
	}
	return gaps
}
