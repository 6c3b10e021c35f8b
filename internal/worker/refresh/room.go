package refresh

import (
	"context"
	"errors"
	"fmt"
	"syscall"

	"daybook.dev/daybook/internal/data/iceberg"
	"daybook.dev/daybook/internal/plan"
	"daybook.dev/daybook/internal/worker/publish"
	"daybook.dev/daybook/internal/worker/runenv"
)

// MakeRoom follows a refresh that failed for a full disk. Snapshots expire only with a commit, so a volume that has no
// room for one refresh would otherwise never get any back.
func MakeRoom(ctx context.Context, e runenv.Env, p *plan.Plan, failure error) error {
	if p.Datasource == nil || p.Run.DryRun || !errors.Is(failure, syscall.ENOSPC) && !errors.Is(failure, syscall.EDQUOT) {
		return failure
	}
	t, err := e.OpenTable(ctx, p, p.Tables[0])
	if err != nil {
		return failure
	}
	defer t.Close()
	advice, err := expire(ctx, e, p, t)
	if err = errors.Join(err, t.Discard(ctx)); err != nil {
		e.Log.Warn("making room for the next attempt", "error", err)
	} else if advice != "" {
		return fmt.Errorf("%w; %s", failure, advice)
	}
	return failure
}

// expire deletes what is past the retention, and says what that means for the next attempt.
func expire(ctx context.Context, e runenv.Env, p *plan.Plan, t runenv.Table) (advice string, _ error) {
	kept := retention(p, e.Now())
	dropped, err := t.Expire(ctx, iceberg.Change{Now: e.Now(), Retention: kept, Scratch: e.Scratch})
	// A catalog may have held back the files of snapshots that were dropped earlier.
	if err != nil || !t.State().Exists || !dropped && p.Datasource.Table.Catalog == nil {
		return "", err
	}
	if published := publish.Table(ctx, e, p, t.Table); !published.MayCleanUp {
		return "old files stay for now, since " + published.Note, nil
	}
	if dropped {
		advice = "the snapshots past spec.table.retention have now been deleted, so the next attempt may fit"
	}
	return advice, t.CleanUp(ctx, kept)
}
