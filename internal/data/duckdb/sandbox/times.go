package sandbox

import (
	"context"
	"database/sql"
	"maps"
	"slices"
	"strings"
	"time"

	"daybook.dev/daybook/internal/calendar/wallclock"
	"daybook.dev/daybook/internal/data/duckdb/sqltext"
	"daybook.dev/daybook/internal/data/expr"
)

// pinTimes makes a query agree with spec.where about a local time that occurs twice, when the clocks go back: DuckDB
// takes the second instant, and wallclock the first. It returns the query with such times rewritten, or "" if it has none.
func (s *sandbox) pinTimes(ctx context.Context, r *review) (string, error) {
	pins := map[span]string{}
	for _, c := range r.casts {
		if c.to.text("id") != "TIMESTAMP WITH TIME ZONE" || c.as != "" && c.as != "DATE" && !zonelessTime().MatchString(c.as) {
			continue
		}
		isAround := func(outer span) bool {
			return outer.start <= c.span.start && c.span.end <= outer.end && c.span != span{}
		}
		pinned, err := s.pinned(ctx, c.quoted, slices.ContainsFunc(r.besideWall, isAround))
		if err != nil {
			return "", err
		}
		if pinned == "" {
			continue
		}
		if written := r.text[c.span.start:c.span.end]; written == "" || strings.Count(written, "(") != strings.Count(written, ")") {
			return "", refuse("the clocks of %s show %q twice: give it an offset, or cast it with ::TIMESTAMPTZ where it first stands", s.Options().Zone, c.text)
		}
		pins[c.span] = pinned
	}
	if len(pins) == 0 {
		return "", nil
	}
	text := s.statement.text
	for _, at := range slices.SortedFunc(maps.Keys(pins), func(a, b span) int { return b.start - a.start }) {
		text = text[:r.inQuery(at.start)] + " " + sqltext.Literal(pins[at]) + "::TIMESTAMPTZ " + text[r.inQuery(at.end):]
	}
	return text, nil
}

// pinned returns the text that replaces a quoted time, or "" if that is right as it is.
func (s *sandbox) pinned(ctx context.Context, q quoted, besideWall bool) (string, error) {
	var reading, instant sql.NullInt64
	const query = "SELECT TRY(epoch_us($1::VARCHAR::TIMESTAMP)), TRY(epoch_us($1::VARCHAR::TIMESTAMPTZ))"
	// Before 1970 the time zone databases of Go and DuckDB may differ, by local mean times.
	if err := s.Query(ctx, query, []any{q.text}, []any{&reading, &instant}, nil); err != nil || instant.Int64 <= 0 {
		return "", err
	}
	taken, hasOffset := time.UnixMicro(instant.Int64).In(s.Options().Zone), endsInZone().MatchString(q.text)
	switch {
	case besideWall && hasOffset && wallclock.Instant(taken, s.Options().Zone).Equal(taken) && isRepeated(taken):
		// DuckDB reads the column's local times as the second instant, so compare them with a local time too.
		return taken.Format(expr.WallLayout), nil
	case besideWall, hasOffset, !reading.Valid:
		return "", nil
	}
	if first := wallclock.Instant(time.UnixMicro(reading.Int64).UTC(), s.Options().Zone); !first.Equal(taken) {
		return first.UTC().Format(expr.WallLayout) + "+00", nil
	}
	return "", nil
}

// isRepeated reports whether the clocks will go back to what they show at an instant.
func isRepeated(t time.Time) bool {
	_, change := t.ZoneBounds()
	return !change.IsZero() && !wallclock.Reading(change).After(wallclock.Reading(t))
}
