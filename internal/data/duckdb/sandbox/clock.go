package sandbox

import (
	"context"
	"slices"
	"strings"
	"time"

	"daybook.dev/daybook/internal/lazy"
)

// plainClock has no localtime and no bare today, which may well be columns. Its group is set for a date.
var plainClock = lazy.Regexp(`(?i)^(?:(current_date(?:\s*\(\s*\))?|today\s*\(\s*\))|current_timestamp|now\s*\(\s*\))$`)

// Clocked is a query that is yet to be told the time.
type Clocked struct {
	sql      string
	readings []span
}

// FindClock finds current_date, today(), current_timestamp and now() in a query.
func (p *Parser) FindClock(ctx context.Context, sql string) (Clocked, error) {
	root, err := p.oneSelect(ctx, sql)
	if err != nil {
		return Clocked{}, asQueryError(err)
	}
	var readings []span
	root.walk(func(n node) {
		isKeyword := n.text("type") == "COLUMN_REF" && len(n.items("column_names")) == 1
		if !isKeyword && !hasName(clockReaders, n.text("function_name")) {
			return
		}
		// Its place may hold more, as quotes or a schema, and the guard then refuses it.
		if at := spanOf(n); 0 <= at.start && at.start < at.end && at.end <= len(sql) && plainClock().MatchString(sql[at.start:at.end]) {
			readings = append(readings, at)
		}
	})
	slices.SortFunc(readings, func(a, b span) int { return a.start - b.start })
	return Clocked{sql, slices.Compact(readings)}, nil
}

// At returns the query with a time, and its date in its own zone, in their places. It then gives the same rows whenever it runs.
func (c Clocked) At(now time.Time) string {
	var text strings.Builder
	done := 0
	for _, reading := range c.readings {
		value := "(TIMESTAMPTZ '" + now.Format("2006-01-02 15:04:05-07:00") + "')"
		if plainClock().FindStringSubmatch(c.sql[reading.start:reading.end])[1] != "" {
			value = "(DATE '" + now.Format(time.DateOnly) + "')"
		}
		text.WriteString(c.sql[done:reading.start] + value)
		done = reading.end
	}
	return text.String() + c.sql[done:]
}
