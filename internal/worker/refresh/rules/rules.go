// Package rules finds the new rows that break spec.expect.rules or spec.expect.unique, and where they stand in their
// files. Package expect decides what follows.
package rules

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/data/duckdb"
	"daybook.dev/daybook/internal/data/duckdb/sandbox"
	"daybook.dev/daybook/internal/data/duckdb/upsert"
	"daybook.dev/daybook/internal/data/parquetfile"
	"daybook.dev/daybook/internal/data/read"
	"daybook.dev/daybook/internal/data/schema"
	"daybook.dev/daybook/internal/data/tabular"
	"daybook.dev/daybook/internal/fault"
	"daybook.dev/daybook/internal/worker/refresh/expect"
)

// shownValues is how many of a row's values a message has, so that a long rule does not give the row away.
const shownValues = 4

// Rows are the new rows of a refresh. They are numbered from 0, through all Files.
type Rows struct {
	DB      *duckdb.Engine
	Columns schema.Columns
	Files   []parquetfile.File
	// Stage has the rows as they were read, from a number of Sources. Passed says which of them spec.where has kept, if it is set.
	Stage   *read.Stage
	Sources int
	Passed  []duckdb.Passed
	// Scrub hides credentials in a value.
	Scrub func(string) string

	spans []span
}

// Breaches evaluates each rule.
func (r *Rows) Breaches(ctx context.Context, rules []v1alpha1.Rule) (breaches []expect.Breach, _ error) {
	if len(rules) == 0 {
		return nil, nil
	}
	conditions := make([]string, len(rules))
	for i, rule := range rules {
		conditions[i] = rule.SQL
	}
	err := sandbox.Offenders(ctx, r.DB, r.Files, r.Columns, conditions, func(i int, rows duckdb.Relation) error {
		offences, err := r.collect(ctx, rows, false, func(row duckdb.Row) string { return r.values(rows.Columns[1:], row[1:]) })
		breaches = append(breaches, expect.Breach{Check: fmt.Sprintf("the rule %q", rules[i].Name), Offences: offences})
		return err
	})
	if unsound, ok := errors.AsType[sandbox.ConditionError](err); ok {
		return nil, fault.Permanentf("spec.expect.rules[%d].sql, of the rule %q: %w", unsound.Index, rules[unsound.Index].Name, unsound)
	}
	return breaches, err
}

// ErrNoColumn is matched by the error for a column of spec.expect.unique that the rows lack.
var ErrNoColumn = errors.New("there is no column")

// IsOfSpec reports whether an error says that a check is wrong, whichever rows are read.
func IsOfSpec(err error) bool {
	unsound, ok := errors.AsType[sandbox.ConditionError](err)
	return ok && !unsound.OfTypes || errors.Is(err, ErrNoColumn)
}

// Unique holds the new rows' values of spec.expect.unique.
type Unique struct {
	upsert.NumberedKeys
	rows    *Rows
	columns schema.Columns
}

// Unique reads the named columns. With lastOf, of the rows that share those columns only the last counts.
func (r *Rows) Unique(ctx context.Context, names, lastOf []string) (u Unique, err error) {
	u.rows = r
	for i, name := range names {
		position := r.Columns.Index(name)
		if position < 0 {
			return u, fault.Permanentf("spec.expect.unique[%d]: %w %q: the columns are %s", i, ErrNoColumn, name, tabular.List(r.Columns.Names()))
		}
		u.columns = append(u.columns, r.Columns[position])
	}
	var keys schema.Columns
	for _, name := range lastOf {
		// The merge refuses a key that is no column.
		if position := r.Columns.Index(name); position >= 0 {
			keys = append(keys, r.Columns[position])
		}
	}
	u.NumberedKeys, err = upsert.NumberKeys(ctx, r.DB, r.Files, u.columns, keys)
	return u, err
}

// Breach finds the rows whose values an earlier one has, or a row of the table's data files at some paths.
func (u Unique) Breach(ctx context.Context, stored []string) (expect.Breach, error) {
	r := u.rows
	var origin *schema.Column
	if i := r.Columns.Index(schema.FileColumn); i >= 0 {
		origin = &r.Columns[i]
	}
	offences, err := r.collect(ctx, u.Repeats(stored, origin), true, func(row duckdb.Row) string {
		other := "the table"
		if first, err := strconv.ParseInt(string(row[1]), 10, 64); err == nil && first >= 0 {
			other = r.placeOf(first)
		} else if row[2] != nil {
			other += ", from " + string(row[2])
		}
		return r.values(u.columns, row[3:]) + ", as in " + other
	})
	return expect.Breach{Check: "spec.expect.unique", Offences: offences}, err
}

// collect counts rows, which begin with their numbers and are in order, by their sources. It describes the first of each.
// With areRepeats, each goes on with the number of the row that it repeats, or -1.
func (r *Rows) collect(ctx context.Context, rows duckdb.Relation, areRepeats bool, describe func(duckdb.Row) string) (offences []expect.Offence, _ error) {
	err := r.DB.Stream(ctx, duckdb.Spelled(rows), func(row duckdb.Row) error {
		number, err := strconv.ParseInt(string(row[0]), 10, 64)
		if err != nil {
			return err
		}
		if source := r.sourceOf(number); len(offences) == 0 || offences[len(offences)-1].Source != source {
			offences = append(offences, expect.Offence{Source: source, Repeats: map[int]bool{}})
		}
		last := &offences[len(offences)-1]
		if last.Rows++; last.Rows <= expect.ShownRows {
			last.First = append(last.First, strings.TrimSuffix(r.placeOf(number)+": "+describe(row), ": "))
		}
		if areRepeats {
			var first int64
			if first, err = strconv.ParseInt(string(row[1]), 10, 64); first < 0 {
				first = number
			}
			last.Repeats[r.sourceOf(first)] = true
		}
		return err
	})
	return offences, err
}

func (r *Rows) values(columns schema.Columns, row duckdb.Row) string {
	var pairs []string
	for i, c := range columns[:min(len(columns), shownValues)] {
		value := r.Scrub(string(row[i]))
		if row[i] == nil {
			value = "null"
		} else if c.Type == schema.Text {
			value = tabular.Quote(value)
		}
		pairs = append(pairs, c.Name+"="+value)
	}
	return strings.Join(pairs, ", ")
}
