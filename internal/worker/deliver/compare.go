package deliver

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"slices"
	"strings"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/book"
	"daybook.dev/daybook/internal/data/duckdb"
	"daybook.dev/daybook/internal/data/schema"
	"daybook.dev/daybook/internal/fault"
	"daybook.dev/daybook/internal/plan"
)

const (
	changedCause = "its rows have changed since it was delivered"
	leftBehind   = ", and sending it again would leave rows that are gone"
	insertCause  = ", and an Insert would hold them twice"
	// maxPartitions is the most that an entry lists.
	maxPartitions = 10_000
)

// compare returns the entry that says how a delivery stands with the present data: Verified, Outdated or Skipped.
func compare(ctx context.Context, j job, sent book.Entry) (book.Entry, error) {
	defer j.scratch.Scope()()
	replaced := book.Entry{Kind: book.Skipped, Want: sent.Want, Revision: sent.Revision, Cause: replacedCause}
	then, err := j.at(sent.At, sent.Number)
	var e book.Entry
	if err == nil {
		var later overlap
		if later, err = overlapWithLater(ctx, then, chosenRows{}, sent.Partitions, true); later == wholly {
			return replaced, err
		}
	}
	if err == nil {
		e, err = compareRows(ctx, then, sent)
	}
	if fault.IsPermanent(err) {
		e, err = book.Entry{Kind: book.Outdated, Manual: true, Cause: "its source has changed, and its rows cannot be compared: " + err.Error()}, nil
	}
	e.Want, e.Backfill = sent.Want, true
	if e.Kind == book.Outdated { // It keeps the snapshots of what the destination holds.
		e.Reads = slices.Clone(sent.Reads)
		for i, read := range e.Reads {
			if at := slices.IndexFunc(j.sources, func(s source) bool { return s.Book.ID == read.Journal }); at >= 0 {
				e.Reads[i].Revision = j.sources[at].Book.Revision
			}
		}
	}
	return e, err
}

// recheck returns the entry for a delivery that was skipped for having no rows: that again, or Held if it has some now.
func recheck(ctx context.Context, j job, skipped book.Entry) (book.Entry, error) {
	defer j.scratch.Scope()()
	skipped.Backfill = true
	then, err := j.at(skipped.At, j.plan.Run.Number)
	var rows chosenRows
	if err == nil {
		_, rows, err = rowsAsRead(ctx, then, nil)
	}
	switch {
	case fault.IsPermanent(err): // With no Reads, it is not looked at again.
		return skipped, nil
	case rows.count > 0:
		skipped.Kind, skipped.Cause = book.Held, "its rows have come since it was skipped"
	case err == nil:
		skipped.Reads = then.awaited()
	}
	return skipped, err
}

func compareRows(ctx context.Context, j job, sent book.Entry) (e book.Entry, _ error) {
	from, rows, err := rowsAsRead(ctx, j, nil)
	if err != nil {
		return e, err
	}
	digest, err := digestText(ctx, j, rows.digest)
	if err != nil {
		return e, err
	}
	partitions, err := partitionsOf(ctx, j, rows)
	isEdited, isMixed := sent.Shape != shapeOf(j.plan), sent.Digest == book.Mixed
	if err == nil && isEdited && !isMixed && digest != sent.Digest {
		// Only the data counts, so what was delivered goes through the present spec.
		var old chosenRows
		if _, old, err = rowsAsRead(ctx, j, sent.Reads); err == nil {
			sent.Digest, err = digestText(ctx, j, old.digest)
		}
	}
	isCurrent := digest == sent.Digest
	if err == nil && !isCurrent && !isMixed {
		if isCurrent, err = hasOnlyMovedOn(ctx, j, sent, from, rows); fault.IsPermanent(err) {
			isCurrent, err = false, nil // The rows differ, and nothing shows why, as when the snapshot has expired.
		}
	}
	switch {
	case err != nil:
		return e, err
	case isCurrent:
		data, err := arrivalOf(j)
		return book.Entry{Kind: book.Verified, Reads: from.reads(j), Incomplete: data.lack != "", Cause: data.lack}, err
	case isEdited:
		return book.Entry{Kind: book.Outdated, Manual: true, Cause: changedCause + ", and so has the spec"}, nil
	}
	obstacle, err := obstacleTo(ctx, j, sent, rows, partitions)
	e = book.Entry{Kind: book.Outdated, Manual: obstacle != "", LeavesRows: obstacle == leftBehind, Cause: changedCause + obstacle}
	if j.resolved.ForEach != "" {
		e.Partitions = slices.DeleteFunc(partitions, func(label string) bool { return countIn([]string{label}, sent.Partitions) > 0 })
	}
	return e, err
}

// obstacleTo returns the end of a cause that says why a delivery is not to be sent again unasked, or "".
func obstacleTo(ctx context.Context, j job, sent book.Entry, rows chosenRows, partitions []string) (string, error) {
	switch {
	case isMode(j, v1alpha1.LoadInsert):
		return insertCause, nil
	case rows.count == 0 && !writesEmpty(j), countIn(sent.Partitions, partitions) < len(sent.Partitions):
		return leftBehind, nil
	case isMode(j, v1alpha1.LoadMerge):
		_, old, err := rowsAsRead(ctx, j, sent.Reads)
		if fault.IsPermanent(err) {
			return ", and the snapshot that would show which rows are gone has expired", nil
		} else if err != nil {
			return "", err
		}
		if kept, err := sharedKeys(ctx, j, old, rows); err != nil || kept < old.count {
			return leftBehind, err
		}
	}
	later, err := overlapWithLater(ctx, j, rows, partitions, true)
	if later == partly {
		return ", and " + partlyCause, err
	}
	return "", err
}

// rowsAsRead chooses a job's rows from the snapshots that a delivery read, or with no reads from the present ones.
func rowsAsRead(ctx context.Context, j job, reads []book.Read) (tables, chosenRows, error) {
	p := *j.plan
	p.Tables = slices.Clone(p.Tables)
	for i := 0; reads != nil && i < len(p.Tables); i++ {
		s := j.sourceOf(p.Tables[i])
		at := slices.IndexFunc(reads, func(read book.Read) bool { return read.Journal == s.Book.ID || read.Datasource == s.name })
		if at < 0 {
			return nil, chosenRows{}, fault.Permanentf("it did not read Datasource %s", s.name)
		}
		p.Tables[i].Snapshot = reads[at].Snapshot
	}
	j.plan = &p
	from, err := openTables(ctx, j)
	if err != nil {
		return nil, chosenRows{}, err
	}
	rows, err := chooseRows(ctx, j, from)
	return from, rows, err
}

// partitionsOf returns the partitions that rows replace, or the values that forEach finds in them.
func partitionsOf(ctx context.Context, j job, rows chosenRows) (partitions []string, _ error) {
	if j.resolved.ForEach != "" {
		return labelsIn(ctx, j, rows.Relation)
	}
	partitions = namedPartitions(j)
	// The destination has the better words for columns that are wrong.
	isLacking := func(name string) bool { return rows.Columns.Index(name) < 0 }
	if partitions != nil || len(partitionBy(j)) == 0 || slices.ContainsFunc(partitionBy(j), isLacking) {
		return partitions, nil
	}
	by, err := duckdb.Select(rows.Relation, partitionBy(j))
	if err != nil {
		return nil, err
	}
	err = j.db.EachRow(ctx, duckdb.DistinctRows(by), maxPartitions, func(values []*string) error {
		partitions = append(partitions, partitionName(values))
		return nil
	})
	slices.Sort(partitions)
	return partitions, err
}

// digestOf leaves out the order of the rows, and the time of the file that they came from.
func digestOf(rows duckdb.Relation) *duckdb.Digest {
	if len(rows.Columns) > 1 {
		rows.Columns = slices.DeleteFunc(slices.Clone(rows.Columns), func(c schema.Column) bool { return c.Name == schema.FileModifiedAtColumn })
	}
	return duckdb.NewDigest(rows)
}

func digestText(ctx context.Context, j job, digest *duckdb.Digest) (string, error) {
	text, err := digest.Text(ctx, j.db)
	return shortHash([]byte(text)), err
}

func partitionName(values []*string) string {
	levels := make([]string, len(values))
	for i, value := range values {
		if levels[i] = nullPartition; value != nil {
			levels[i] = escapeLevel(*value)
		}
	}
	return strings.Join(levels, "/")
}

// shapeOf returns a hash of the fields that choose and shape an Output's rows.
func shapeOf(p *plan.Plan) string {
	spec := p.Output
	shape := v1alpha1.OutputSpec{Flow: spec.Flow, Query: spec.Query, Select: spec.Select, Set: spec.Set}
	shape.From = slices.Clone(spec.From)
	for i, t := range p.Tables { // A source that was renamed is the same one.
		shape.From[i].Name = cmp.Or(t.RenamedFrom, t.Datasource)
	}
	if shape.ForEach = spec.ForEach; toColumn(spec) != "" {
		shape.Email = &v1alpha1.EmailDestination{ToColumn: toColumn(spec)}
	}
	shape.Where, shape.Parameters, shape.TimeZone = spec.Where, spec.Parameters, spec.TimeZone
	encoded, _ := json.Marshal(shape) // A spec always has a JSON form.
	return shortHash(encoded)
}

func shortHash(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:12])
}
