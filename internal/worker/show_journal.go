package worker

import (
	"context"
	"os"
	"time"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/book"
	"daybook.dev/daybook/internal/plan"
	"daybook.dev/daybook/internal/protocol/report"
	"daybook.dev/daybook/internal/worker/deliver"
	"daybook.dev/daybook/internal/worker/keeper"
	"daybook.dev/daybook/internal/worker/runenv"
)

// Book returns the days and the progress that the journal of a Plan's feed knows. It creates nothing.
func Book(ctx context.Context, p *plan.Plan, env runenv.Env) (book.Copy, error) {
	k, err := keeper.Read(ctx, env, p)
	if err != nil {
		return book.Copy{}, err
	}
	defer k.Close()
	days, err := k.Book.Days(book.Span{})
	return book.Copy{Days: days, Progress: k.Book.Progress}, err
}

// LastRefresh returns that of the table of a Plan's Datasource, or the zero time. It creates nothing.
func LastRefresh(ctx context.Context, p *plan.Plan, env runenv.Env) (time.Time, error) {
	k, err := keeper.Read(ctx, env, p)
	if err != nil {
		return time.Time{}, err
	}
	defer k.Close()
	if k.Table.Table == nil {
		return time.Time{}, nil
	}
	return k.Table.State().LastRefresh, nil
}

// History visits entries of the journal of a Plan's feed, in the order of their writing. It creates nothing.
// If visit fails, rest asks for that entry and those after it.
func History(ctx context.Context, p *plan.Plan, env runenv.Env, wanted v1alpha1.JournalQuery, visit func(report.Entry) error) (rest v1alpha1.JournalQuery, _ error) {
	k, err := keeper.Read(ctx, env, p)
	if err != nil {
		return wanted, err
	}
	defer k.Close()
	rest = v1alpha1.JournalQuery{FirstDay: wanted.FirstDay, LastDay: wanted.LastDay}
	err = k.Entries(ctx, wanted.FirstDay, wanted.LastDay, func(s book.Segment, e book.Entry) error {
		if rest.Skip++; s.N != rest.Segment {
			rest.Segment, rest.Skip = s.N, 0
		}
		if s.N < wanted.Segment || s.N == wanted.Segment && rest.Skip < wanted.Skip {
			return nil
		}
		return visit(report.Entry{Entry: e, Time: s.Time, Snapshot: s.Commit.Snapshot})
	})
	return rest, err
}

// Note appends a Plan's notices to its feed's journal. With a cause, it also marks the Run's own time as owed.
func Note(ctx context.Context, p *plan.Plan, env runenv.Env, cause string) error {
	k, err := keeper.Open(ctx, env, p)
	if err != nil {
		return err
	}
	defer k.Close()
	if cause != "" {
		err = k.Update(ctx, func(b *book.Book) ([]book.Entry, error) { return b.FellDue(k.WantsAt(p.Run.At), cause) })
	}
	k.Finish(ctx, v1alpha1.RunResult{}, book.Agenda{})
	return err
}

// Owed returns what the Output of a Sync's Plan owes, and changes nothing.
func Owed(ctx context.Context, p *plan.Plan, env runenv.Env) (_ book.Work, err error) {
	if env.Scratch, err = os.MkdirTemp(env.Scratch, "daybook-owed-"); err != nil {
		return book.Work{}, err
	}
	defer os.RemoveAll(env.Scratch)
	return deliver.Owed(ctx, p, env)
}
