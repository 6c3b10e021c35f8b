package deliver

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/data/duckdb"
	"daybook.dev/daybook/internal/data/expr"
	"daybook.dev/daybook/internal/data/iceberg"
	"daybook.dev/daybook/internal/fault"
	"daybook.dev/daybook/internal/placeholders"
	"daybook.dev/daybook/internal/protocol/report"
	"daybook.dev/daybook/internal/worker/runenv"
)

// chosenRows are the rows that an Output writes.
type chosenRows struct {
	duckdb.Relation
	count int64
	notes []string
	// digest is worked out when it is first needed, or as a file is written.
	digest *duckdb.Digest
}

// chooseRows downloads the data files that it needs, and applies the query, where, select and set.
func chooseRows(ctx context.Context, j job, from tables) (rows chosenRows, err error) {
	if j.plan.Output.Query != "" {
		rows.Relation, rows.notes, err = queryRows(ctx, j, from)
	} else {
		rows.Relation, err = tableRows(ctx, j, from[0])
	}
	if err == nil {
		rows.digest = digestOf(rows.Relation)
		rows.count, err = j.db.CountRows(ctx, rows.Relation)
	}
	return rows, err
}

// shape applies where, select and set. It keeps the columns by which forEach divides and addresses the rows.
func shape(j job, rows duckdb.Relation) (duckdb.Relation, error) {
	rows, err := j.db.Where(rows, j.resolved.Where)
	if err != nil {
		return duckdb.Relation{}, err
	}
	names, err := selectWithKeys(j, rows)
	if err == nil {
		rows, err = duckdb.Select(rows, names)
	}
	if err != nil {
		return duckdb.Relation{}, err
	}
	if len(rows.Columns) == 0 {
		return duckdb.Relation{}, fault.Permanentf("no column is left, since _file and _file_modified_at are left out by default: name them in spec.select")
	}
	return duckdb.Set(rows, j.resolved.Set)
}

func tableRows(ctx context.Context, j job, source table) (duckdb.Relation, error) {
	// A wrong column fails before anything is downloaded.
	if _, err := shape(j, duckdb.Scan(nil, source.snapshot.Columns)); err != nil {
		return duckdb.Relation{}, err
	}
	var due []expr.Filter
	if source.lastDay.Column != "" {
		due = append(due, source.lastDay)
	}
	files, err := filesThatMayPass(ctx, j.db, source.snapshot, slices.Concat(due, j.resolved.Where))
	if err != nil {
		return duckdb.Relation{}, err
	}
	paths, err := source.fetch(ctx, j, files)
	if err != nil {
		return duckdb.Relation{}, err
	}
	rows, err := j.db.Where(duckdb.WithoutFiles(duckdb.Scan(paths, source.snapshot.Columns), source.laterFiles), due)
	if err != nil {
		return rows, err
	}
	return shape(j, rows)
}

// filesThatMayPass keeps the cost of one day's rows from growing with the table.
func filesThatMayPass(ctx context.Context, db *duckdb.Engine, snapshot iceberg.Snapshot, where []expr.Filter) ([]iceberg.DataFile, error) {
	files := snapshot.Files
	for _, filter := range where {
		column := snapshot.Columns[snapshot.Columns.Index(filter.Column)]
		bounds := make([]duckdb.Bounds, len(files))
		for i, file := range files {
			bounds[i] = runenv.BoundsOf(file, column)
		}
		positions, err := db.MayPass(ctx, filter, snapshot.Columns, bounds)
		if err != nil {
			return nil, err
		}
		kept := make([]iceberg.DataFile, len(positions))
		for i, position := range positions {
			kept[i] = files[position]
		}
		files = kept
	}
	return files, nil
}

// writesEmpty reports whether a delivery goes ahead with no rows. Unless ifEmpty says otherwise it does so for a
// database's partition that spec.set names, which must not keep an earlier Run's rows.
func writesEmpty(j job) bool {
	policy := j.plan.Output.IfEmpty
	return policy == v1alpha1.IfEmptyWrite || policy == "" && j.resolved.NamedPartition() != nil
}

// withoutRows ends a Run that has no rows and is not to write: it is skipped, or fails.
func withoutRows(j job, from tables) (v1alpha1.RunResult, error) {
	if j.plan.Output.IfEmpty != v1alpha1.IfEmptySkip {
		return v1alpha1.RunResult{}, fault.Permanentf("%s: if that may happen, set spec.ifEmpty to Skip or Write", whyEmpty(j, from))
	}
	result := v1alpha1.RunResult{Outcome: v1alpha1.OutcomeSkipped, Notes: []string{whyEmpty(j, from) + ", and ifEmpty is Skip"}}
	if j.plan.Run.DryRun {
		result.Outcome = v1alpha1.OutcomeDryRun
	}
	return result, nil
}

// whyEmpty shows the parameters and filters as resolved, since the usual cause is a day that has not arrived.
func whyEmpty(j job, read tables) string {
	const lead = "there are no rows to write: "
	sources := make([]string, len(read))
	for i, t := range read {
		sources[i] = t.name
	}
	from, rows := strings.Join(sources, " and "), report.Count(read.rows(), "row")
	where := ""
	joint := " where "
	for _, f := range j.resolved.Where {
		where += joint + strings.TrimSpace(fmt.Sprintf("%s %s %s", f.Column, f.Operator, strings.Join(f.Values, ", ")))
		joint = " and "
	}
	switch {
	case j.plan.Output.Query != "":
		return fmt.Sprintf("%sfrom %s of %s%s, the query gives none%s", lead, rows, from, parametersOfQuery(j), where)
	case read.rows() == 0:
		return fmt.Sprintf("%sthe table of %s is empty", lead, from)
	default:
		return fmt.Sprintf("%sthe table of %s has %s, and none%s", lead, from, rows, where)
	}
}

func parametersOfQuery(j job) string {
	const shownValue = 80
	var values []string
	for _, p := range j.resolved.Parameters {
		if strings.Contains(strings.ToLower(j.plan.Output.Query), "$"+strings.ToLower(p.Name)) {
			values = append(values, fmt.Sprintf("$%s = %q", p.Name, placeholders.Shorten(p.Value, shownValue)))
		}
	}
	if len(values) == 0 {
		return ""
	}
	return ", with " + strings.Join(values, " and ")
}
