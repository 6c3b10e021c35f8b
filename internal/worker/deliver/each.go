package deliver

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/utils/ptr"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/book"
	"daybook.dev/daybook/internal/connector/smtp"
	"daybook.dev/daybook/internal/data/duckdb"
	"daybook.dev/daybook/internal/data/duckdb/sqltext"
	"daybook.dev/daybook/internal/fault"
	"daybook.dev/daybook/internal/plan/resolve"
	"daybook.dev/daybook/internal/protocol/report"
)

const (
	forEachField  = "spec.forEach"
	toColumnField = "spec.email.toColumn"
	// maxInARow is how many files in a row may fail transiently before the store counts as down.
	maxInARow = 5
)

// share is one value of forEach: its rows, and the job that delivers them.
type share struct {
	job
	label     string
	hasSuffix bool
	rows      chosenRows
	digest    string
	// obstacle, if set, is why it cannot be sent.
	obstacle error
}

func toColumn(spec *v1alpha1.OutputSpec) string {
	if spec.Email == nil {
		return ""
	}
	return spec.Email.ToColumn
}

// selectWithKeys returns spec.select, with the columns of forEach and toColumn if it leaves them out.
func selectWithKeys(j job, rows duckdb.Relation) ([]string, error) {
	spec := j.plan.Output
	if spec.ForEach == "" {
		return spec.Select, nil
	}
	selected, err := duckdb.Select(rows, spec.Select)
	if err != nil {
		return nil, err
	}
	columns := selected.Columns
	for _, key := range []struct{ field, name string }{{forEachField, spec.ForEach}, {toColumnField, toColumn(spec)}} {
		switch i := rows.Columns.Index(key.name); {
		case key.name == "", columns.Index(key.name) >= 0:
		case i < 0:
			return nil, fault.Permanentf("%s: there is no column %q: the columns are %s", key.field, key.name, strings.Join(rows.Columns.Names(), ", "))
		default:
			columns = append(columns, rows.Columns[i])
		}
	}
	return columns.Names(), nil
}

// withoutKeys drops what selectWithKeys has added.
func withoutKeys(j job, rows duckdb.Relation) (duckdb.Relation, error) {
	names := slices.Clone(j.plan.Output.Select)
	if len(names) == 0 {
		return duckdb.Select(rows, nil)
	}
	for _, constant := range j.resolved.Set {
		names = append(names, constant.Name)
	}
	return duckdb.Select(rows, names)
}

// distinctIn returns up to limit of a column's values.
func distinctIn(ctx context.Context, j job, rows duckdb.Relation, column string, limit int64) (cells []*string, _ error) {
	one, err := duckdb.Select(rows, []string{column})
	if err != nil {
		return nil, err
	}
	err = j.db.EachRow(ctx, duckdb.DistinctRows(one), limit, func(row []*string) error {
		cells = append(cells, row[0])
		return nil
	})
	return cells, err
}

// labelsIn returns the values of forEach as the book knows them, sorted.
func labelsIn(ctx context.Context, j job, rows duckdb.Relation) (labels []string, _ error) {
	cells, err := distinctIn(ctx, j, rows, j.resolved.ForEach, resolve.MaxForEach+1)
	if len(cells) > resolve.MaxForEach {
		return nil, fault.Permanentf("%s: the column has more than the limit of %d values: choose a coarser one, or divide them among Outputs with spec.where",
			forEachField, resolve.MaxForEach)
	}
	for _, cell := range cells {
		labels = append(labels, j.resolved.Label(resolve.ValueOf(cell)))
	}
	slices.Sort(labels)
	return labels, err
}

// divide returns the rows of each value, in the values' order. All of them cost one pass.
func divide(ctx context.Context, j job, rows chosenRows) ([]share, error) {
	if err := checkKeys(j, *layoutOf(j)); err != nil {
		return nil, err
	}
	// Split drops the column that it divides by, so that is a copy.
	key := rows.Columns[rows.Columns.Index(j.resolved.ForEach)]
	column := sqltext.Identifier(key.Name)
	for rows.Columns.Index(key.Name) >= 0 {
		key.Name += "'"
	}
	groups, err := j.db.Partition(ctx, duckdb.Relation{
		SQL:  fmt.Sprintf("SELECT *, %s AS %s FROM (%s)", column, sqltext.Identifier(key.Name), rows.SQL),
		Args: rows.Args, Columns: append(slices.Clone(rows.Columns), key),
	}, forEachField, []string{key.Name})
	if err != nil {
		return nil, err
	}
	parts, err := j.db.Split(ctx, groups)
	shares := make([]share, len(parts))
	for i := 0; err == nil && i < len(parts); i++ {
		shares[i], err = shareOf(ctx, j, groups.Values[i][0], parts[i])
	}
	if err != nil {
		return nil, err
	}
	keepApart(shares)
	return shares, nil
}

func layoutOf(j job) *resolve.Layout {
	if j.resolved.Email != nil {
		return &j.resolved.Email.Attachment
	}
	return &j.resolved.File.Layout
}

func shareOf(ctx context.Context, j job, cell *string, part duckdb.Part) (s share, err error) {
	rows, value := part.Relation, resolve.ValueOf(cell)
	s = share{job: j, label: j.resolved.Label(value), hasSuffix: value.HasSuffix, rows: chosenRows{count: part.Count}}
	s.resolved, s.obstacle = j.resolved.For(value)
	if s.rows.Relation, err = withoutKeys(j, rows); err != nil {
		return s, err
	}
	// The constants may hold the Run's number, and another Run must not take that for a change.
	compared := rows
	compared.Columns = rows.Columns[:len(rows.Columns)-len(j.resolved.Set)]
	if s.digest, err = digestText(ctx, j, digestOf(compared)); err != nil || s.obstacle != nil || toColumn(j.plan.Output) == "" {
		return s, err
	}
	cells, err := distinctIn(ctx, j, rows, toColumn(j.plan.Output), 2)
	if err == nil {
		s.obstacle = s.address(cells)
	}
	return s, err
}

// address adds the recipients that its rows name. If they disagree, some of them may be another's.
func (s share) address(cells []*string) error {
	if len(cells) != 1 {
		return errors.New(toColumnField + ": its rows differ in this column: give them all the same addresses")
	}
	name, connection := s.plan.Destination()
	own, err := resolve.AddressesIn(ptr.Deref(cells[0], ""), connection.SMTP.AllowedDomains, name)
	s.resolved.Email.To = slices.Concat(own, s.resolved.Email.To)
	return err
}

// keepApart stops the values whose files, markers or control files would take each other's place, on a server that ignores letter case.
func keepApart(shares []share) {
	owners := map[string]*share{}
	for i := range shares {
		s := &shares[i]
		to, isFile := destinationOf(s.job, nil).(fileDestination)
		if !isFile || s.obstacle != nil {
			continue
		}
		names := []string{to.path()}
		for _, file := range to.companionsOf(book.Entry{Name: to.path()}) {
			names = append(names, file.path)
		}
		for _, name := range names {
			if other := owners[strings.ToLower(name)]; other != nil {
				s.obstacle = fmt.Errorf("%s and %s could both write %s: spell the values alike in a query, as with upper(), or change the names' templates", other.label, s.label, name)
				other.obstacle = s.obstacle
			}
			owners[strings.ToLower(name)] = s
		}
	}
}

// visitShares calls visit for some of total shares, and sums up. A failure stops the rest only if they would meet it too.
func visitShares(ctx context.Context, shares []share, total int, visit func(share) (v1alpha1.RunResult, error)) (sum v1alpha1.RunResult, _ error) {
	store := &sharedStore{}
	defer store.drop()
	var cause error
	var done, inARow int
	var suffixed []string
	for _, s := range shares {
		s.shared = store
		result, err := visit(s)
		sum.RowsWritten, sum.BytesWritten = sum.RowsWritten+result.RowsWritten, sum.BytesWritten+result.BytesWritten
		sum.Written, sum.Found, sum.Notes = append(sum.Written, result.Written...), append(sum.Found, result.Found...), append(sum.Notes, result.Notes...)
		if s.hasSuffix {
			suffixed = append(suffixed, s.label)
		}
		if err == nil {
			done, inARow = done+1, 0
			continue
		}
		s.env.Log.Warn("delivering a value", "value", s.label, "error", err)
		// A transient cause comes first, since it decides that the Run tries again.
		if cause == nil || fault.IsPermanent(cause) && !fault.IsPermanent(err) {
			cause = fmt.Errorf("%s: %w", s.label, err)
		}
		if !fault.IsPermanent(err) && s.resolved.File != nil {
			inARow++
			store.drop()
		}
		if ctx.Err() != nil || smtp.StopsAnyMessage(err) || store.isUnreachable || inARow >= maxInARow || errors.Is(err, errUnjournaled) {
			break
		}
	}
	if len(suffixed) > 0 {
		sum.Notes = slices.Insert(sum.Notes, 0, "a suffix keeps some values' names apart: "+report.Some(suffixed, ", "))
	}
	if cause != nil {
		return sum, fmt.Errorf("%d of %s did not go: %w", len(shares)-done, report.Count(total, "value"), cause)
	}
	return sum, nil
}

func dryRunEach(ctx context.Context, j job, rows chosenRows) (result v1alpha1.RunResult, _ error) {
	if _, err := labelsIn(ctx, j, rows.Relation); err != nil {
		return result, err
	}
	shares, err := divide(ctx, j, rows)
	if err != nil {
		return result, err
	}
	result, err = visitShares(ctx, shares, len(shares), func(s share) (v1alpha1.RunResult, error) {
		if s.obstacle != nil {
			return v1alpha1.RunResult{}, fault.Permanentf("%w", s.obstacle)
		}
		return destinationOf(s.job, nil).check(ctx, s.rows)
	})
	if err != nil {
		return result, err
	}
	rows.Columns = shares[0].rows.Columns
	return asDryRun(result, rows), nil
}
