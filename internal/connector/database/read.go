package database

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"daybook.dev/daybook/internal/data/schema"
	"daybook.dev/daybook/internal/data/tabular"
	"daybook.dev/daybook/internal/fault"
	"daybook.dev/daybook/internal/plan/sqltext"
)

// reading is a server's read-only transaction.
type reading interface {
	// stream runs a query, and calls use with its result. Its next returns nil only once the server has said that all is sent.
	stream(ctx context.Context, q sqltext.Query, use func(fields []Field, next func() ([][]byte, error)) error) error
}

// Snapshot is a read-only transaction, in which every query sees the same rows.
type Snapshot struct {
	session *Session
	reading reading
	// isSpent says that a result was left unfinished, so that the connection can only be closed.
	isSpent bool
}

// StatementError is a refusal of the statement as it is written, whatever its values.
type StatementError struct{ Err error }

func (e StatementError) Error() string { return e.Err.Error() }
func (e StatementError) Unwrap() error { return e.Err }

// Snapshot begins to read, with zone as the session's. It takes the Session over, and closes it if it fails.
func (s *Session) Snapshot(ctx context.Context, zone *time.Location) (*Snapshot, error) {
	reading, err := s.server.beginReading(ctx, zone)
	if err != nil {
		s.Close()
		return nil, s.secrets.ScrubError(err)
	}
	return &Snapshot{session: s, reading: reading}, nil
}

// Query calls use with a query's result, whose rows come from the server as they are asked for. It must not be called
// again after a failure, or after use has stopped before the last row.
func (s *Snapshot) Query(ctx context.Context, q sqltext.Query, use func(*Result) error) error {
	result := &Result{}
	err := s.reading.stream(ctx, q, func(fields []Field, next func() ([][]byte, error)) error {
		if err := checkFields(fields); err != nil {
			return StatementError{err}
		}
		result.Fields, result.next = fields, next
		return use(result)
	})
	s.isSpent = !result.hasEnded
	return s.session.secrets.ScrubError(err)
}

// Close ends the transaction and the connection.
func (s *Snapshot) Close() {
	if !s.isSpent {
		// A pool would drop a server's session that is left within a transaction.
		ctx, cancel := context.WithTimeout(context.Background(), closeTimeout)
		defer cancel()
		_, _ = s.session.server.exec(ctx, "ROLLBACK")
	}
	s.session.Close()
}

func checkFields(fields []Field) error {
	if len(fields) == 0 {
		return fault.Permanentf("the statement gives no columns: write a SELECT that names some")
	}
	seen := map[string]bool{}
	for _, f := range fields {
		if seen[schema.Fold(f.Name)] {
			return fault.Permanentf("two columns have the name %s, and letter case does not count: give one another with AS", tabular.Quote(f.Name))
		}
		seen[schema.Fold(f.Name)] = true
	}
	return nil
}

// Result is the rows of one query.
type Result struct {
	Fields []Field

	next     func() ([][]byte, error)
	rows     int64
	hasEnded bool
}

var errLongRow = fault.Permanentf("a row is longer than the limit of %d MiB: leave its longest column out of the query", tabular.MaxRowBytes>>20)

// Next returns a row in the canonical spelling of each Field's Kind, with nil for null. It is valid until the next call.
// The error is io.EOF after the last row of a whole result, and never matches io.EOF otherwise.
func (r *Result) Next() ([][]byte, error) {
	cells, err := r.next()
	switch {
	case err != nil && (errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)):
		return nil, fault.Transientf("the connection was lost before the last row")
	case err != nil:
		return nil, err
	case cells == nil:
		r.hasEnded = true
		return nil, io.EOF
	}
	r.rows++
	size := 0
	for i, cell := range cells {
		if spell := r.Fields[i].spell; spell != nil && cell != nil {
			if cell, err = spell(cell); err != nil {
				return nil, fault.Permanentf("row %d, column %s: %w", r.rows, r.Fields[i].Name, err)
			}
			cells[i] = cell
		}
		size += len(cell)
	}
	if size > tabular.MaxRowBytes {
		return nil, fmt.Errorf("row %d: %w", r.rows, errLongRow)
	}
	return cells, nil
}
