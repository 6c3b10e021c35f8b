package worker

import (
	"context"
	"encoding/base64"
	"errors"
	"log/slog"
	"slices"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/fault"
	"daybook.dev/daybook/internal/plan"
	"daybook.dev/daybook/internal/plan/check"
	"daybook.dev/daybook/internal/protocol/report"
	"daybook.dev/daybook/internal/protocol/seal"
	"daybook.dev/daybook/internal/worker/runenv"
)

const (
	// partBytes is about what one line of the log holds of a table, before it is compressed.
	partBytes = 256 << 10
	// pageBytes is what one pod writes of a table. A node rotates a log at 10 MiB, and then serves only its end.
	pageBytes = 8 << 20
)

var errPageFull = errors.New("the log is full")

// sealedLog is the only way by which rows leave a pod for a person: in numbered parts, sealed to the Run's key.
type sealedLog struct {
	log     *slog.Logger
	to      seal.Recipient
	part    report.Shown
	pending int
	written int
}

func newSealedLog(log *slog.Logger, p *plan.Plan) (*sealedLog, error) {
	if p.Run.PublicKey == "" {
		return nil, fault.Permanentf("spec.publicKey: %s", check.NeedsKey)
	}
	to, err := seal.ParseRecipient(p.Run.PublicKey)
	if err != nil {
		return nil, fault.Permanentf("spec.publicKey: %w", err)
	}
	return &sealedLog{log: log, to: to}, nil
}

func (s *sealedLog) add(row []*string) error {
	if s.written >= pageBytes {
		return errPageFull
	}
	for _, value := range row {
		if s.pending += len(`"",`); value != nil {
			s.pending += len(*value)
		}
	}
	if s.part.Rows = append(s.part.Rows, row); s.pending >= partBytes {
		return s.flush()
	}
	return nil
}

func (s *sealedLog) flush() error {
	s.part.Part++
	sealed, err := s.part.Seal(s.to)
	if err != nil {
		return err
	}
	s.log.Info("rows sealed", "sealed", sealed)
	s.part, s.pending = report.Shown{Part: s.part.Part}, 0
	s.written += base64.StdEncoding.EncodedLen(len(sealed))
	return nil
}

func (s *sealedLog) close() error {
	s.part.Last = true
	return s.flush()
}

// showInLog carries out a Plan with Show.
func showInLog(ctx context.Context, p *plan.Plan, env runenv.Env) (v1alpha1.RunResult, error) {
	result := v1alpha1.RunResult{Outcome: v1alpha1.OutcomeDryRun}
	log, err := newSealedLog(env.Log, p)
	switch {
	case err != nil:
	case p.Run.Show.Journal != nil:
		err = log.showJournal(ctx, p, env, *p.Run.Show.Journal)
	default:
		err = viewRows(ctx, env, p, func(v view) (err error) {
			result.RowsRead, err = log.showPage(ctx, v, *p.Run.Show)
			return err
		})
	}
	if failure, ok := errors.AsType[queryFailure](err); ok && ctx.Err() == nil {
		log.part.Failure, result.Notes = failure.Error(), []string{"the query failed, and the cause is sealed as its rows would be"}
	} else if err != nil {
		return v1alpha1.RunResult{}, err
	}
	return result, log.close()
}

// showPage writes as many of the wanted rows as the log holds, and what to ask for next.
func (s *sealedLog) showPage(ctx context.Context, v view, wanted v1alpha1.ShowSpec) (rows int64, err error) {
	if s.part.Columns = v.columns; wanted.Offset > 0 {
		if s.part.Digest, err = v.digest(ctx); err != nil {
			return 0, err
		}
	}
	rows, err = v.eachRow(ctx, wanted.Offset, wanted.Limit, s.add)
	if !errors.Is(err, errPageFull) {
		return rows, err
	}
	if s.part.Rest = v.after(wanted, rows); wanted.Offset > 0 {
		return rows, nil
	}
	s.part.Digest, err = v.digest(ctx)
	return rows, err
}

// showJournal writes as many of the wanted entries as the log holds, and what to ask for next.
func (s *sealedLog) showJournal(ctx context.Context, p *plan.Plan, env runenv.Env, wanted v1alpha1.JournalQuery) error {
	if wanted.Owed {
		work, err := Owed(ctx, p, env)
		s.part.Owed = &work
		return err
	}
	rest, err := History(ctx, p, env, wanted, s.addEntry)
	if !errors.Is(err, errPageFull) {
		return err
	}
	s.part.Rest = &v1alpha1.ShowSpec{Journal: &rest}
	return nil
}

func (s *sealedLog) addEntry(e report.Entry) error {
	if s.written >= pageBytes {
		return errPageFull
	}
	const fixedBytes = 400
	s.pending += fixedBytes + len(e.Name) + len(e.Value) + len(e.Cause)
	if s.part.Entries = append(s.part.Entries, e); s.pending >= partBytes {
		return s.flush()
	}
	return nil
}

// withholdSample takes a dry run's rows, which follow the line of their columns, out of a result that is about to be
// logged and stored. Only the holder of the Run's key, if there is one, gets them. For files it shows only paths.
func withholdSample(log *slog.Logger, p *plan.Plan, result *v1alpha1.RunResult) error {
	if p.Datasource == nil || p.Datasource.Files != nil || len(result.Found) < 2 {
		return nil
	}
	rows := result.Found[1:]
	result.Found, result.Notes = result.Found[:1], slices.Insert(result.Notes, 0, report.RowsWithheld)
	if p.Run.PublicKey == "" {
		return nil
	}
	sealed, err := newSealedLog(log, p)
	if err != nil {
		return err
	}
	sealed.part.Found = rows
	return sealed.close()
}
