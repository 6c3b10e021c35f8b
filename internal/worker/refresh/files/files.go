// Package files is the refresh.Source for spec.files: it lists a Connection's files, leaves out the unchanged ones,
// and reads the rest.
package files

import (
	"context"
	"log/slog"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/connector"
	"daybook.dev/daybook/internal/fault"
	"daybook.dev/daybook/internal/worker/refresh"
)

// source connects when it must. A connection serves a List and the Read after it, so no server waits through a merge.
type source struct {
	log        *slog.Logger
	connection connector.Source
}

// Open connects to nothing yet.
func Open(t refresh.Task) refresh.Source { return &source{log: t.Env.Log} }

func (s *source) connect(ctx context.Context, t refresh.Task) (err error) {
	if s.connection != nil {
		return nil
	}
	name := t.Spec.Files.ConnectionRef.Name
	s.connection, err = t.Env.OpenSource(ctx, name, t.Plan.Connections[name])
	return err
}

func (s *source) Close() {
	if s.connection == nil {
		return
	}
	if err := s.connection.Close(); err != nil {
		s.log.Warn("closing the source", "error", err)
	}
	s.connection = nil
}

// A file's content cannot echo the login that fetched it.
func (*source) Scrub(text string) string   { return text }
func (*source) ScrubError(err error) error { return err }

func (*source) Review(t refresh.Task, listing refresh.Listing, batch refresh.Batch) (v refresh.Verdict, _ error) {
	switch {
	case len(listing.Items) == 0 && listing.Result.FilesUnchanged > 0:
		v.Next = refresh.CommitNoRows
	case len(listing.Items) == 0:
		v.Result.Outcome = v1alpha1.OutcomeNoData
	case batch.Stage.HasColumns() || t.State.Exists:
		v.Next = refresh.Load
	case t.IsSnapshot() && !t.Spec.Expect.EmptyFiles:
		return v, fault.Permanentf("%s is empty, without even a header, and no other file has one: have it sent again, or set spec.expect.emptyFiles", listing.Items[0].Path)
	default:
		refresh.Note(&v.Result, "%s is empty, and no other file has a header", listing.Items[0].Path)
		v.Result.Outcome = v1alpha1.OutcomeNoData
	}
	return v, nil
}
