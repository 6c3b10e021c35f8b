package deliver

import (
	"context"
	"path"
	"reflect"
	"slices"
	"time"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/book"
	"daybook.dev/daybook/internal/data/duckdb"
	"daybook.dev/daybook/internal/data/schema"
	"daybook.dev/daybook/internal/fault"
	"daybook.dev/daybook/internal/plan"
	"daybook.dev/daybook/internal/plan/resolve"
	"daybook.dev/daybook/internal/plan/timing"
)

const (
	replacedCause = "a later one took its place"
	partlyCause   = "it would put older rows over some that a later delivery wrote: set force (--force) to deliver it all the same, or dismiss the day"
	// maxMerges is the most later deliveries whose keys are worked out again.
	maxMerges = 100
)

// overlap says how far another delivery has taken the place of one.
type overlap int

const (
	apart overlap = iota
	partly
	wholly
)

func isMode(j job, mode v1alpha1.LoadMode) bool {
	return j.resolved.Database != nil && j.resolved.Database.Mode == mode
}

// isRepeatable reports whether sending a delivery twice does no harm.
func isRepeatable(j job) bool {
	return j.resolved.Dataset != nil || j.resolved.Database != nil && !isMode(j, v1alpha1.LoadInsert)
}

func partitionBy(j job) []string {
	if j.resolved.Dataset != nil {
		return j.plan.Output.Dataset.PartitionBy
	} else if j.resolved.Database != nil {
		return j.resolved.Database.PartitionBy
	}
	return nil
}

// namedPartitions returns the one partition that spec.set names, if it does.
func namedPartitions(j job) []string {
	if values, all := constantsOf(j.resolved, partitionBy(j)); all && len(values) > 0 {
		return []string{partitionName(values)}
	}
	return nil
}

// targetOf returns the name under which the journal knows what a delivery writes.
func targetOf(j job) string {
	switch to := j.resolved; {
	case to.Email != nil:
		return to.Email.Attachment.Name
	case to.Database != nil:
		return j.plan.Output.Database.Table
	case to.File != nil:
		return path.Join(to.File.Folder, to.File.Name)
	case len(partitionBy(j)) == 0:
		return path.Join(to.Dataset.Prefix, to.Dataset.Name)
	default:
		return path.Join(to.Dataset.Prefix, "**", to.Dataset.Name)
	}
}

// holdsDay reports whether a dataset's prefix, the partitions or a Merge's keys keep each day's rows apart.
func holdsDay(j job) bool {
	columns := partitionBy(j)
	if isMode(j, v1alpha1.LoadMerge) {
		columns = j.resolved.Database.Keys
	}
	differsFrom := func(days int) bool {
		other, err := j.plan.For(j.plan.Run.At.In(j.resolved.Zone).AddDate(0, 0, days), j.plan.Run.Number).ResolveDelivery()
		return err == nil && (other.Dataset != nil && other.Dataset.Prefix != j.resolved.Dataset.Prefix ||
			slices.ContainsFunc(columns, func(column string) bool { return !slices.Equal(valuesOf(j.resolved, column), valuesOf(other, column)) }))
	}
	// Three days pass a weekend, and leave a week or a month the same on one side at least.
	isDaily := differsFrom(-3) && differsFrom(3)
	return isDaily || slices.ContainsFunc(columns, func(column string) bool {
		return j.isDated && j.choice.FollowsParameter(column) || slices.ContainsFunc(j.plan.Tables, func(t plan.Table) bool {
			return t.Source != nil && t.Source.DayColumn != "" && j.choice.Gives(column, t.Source.DayColumn)
		})
	})
}

// valuesOf returns what spec.set and spec.where say of a column.
func valuesOf(resolved *resolve.Delivery, column string) (values []string) {
	if constants, found := constantsOf(resolved, []string{column}); found {
		return []string{*constants[0]}
	}
	for _, f := range resolved.Where {
		if schema.Fold(f.Column) == schema.Fold(column) {
			values = append(values, f.Values...)
		}
	}
	return values
}

// supersedes reports whether each delivery takes the place of all before it.
func supersedes(j job) bool {
	isPiecemeal := len(partitionBy(j)) > 0 || isMode(j, v1alpha1.LoadMerge)
	return !j.use.KeepsApart && (!j.use.ChoosesRows || !isPiecemeal)
}

// emptiedPartitions returns those that the last delivery of a whole Append table wrote, and that now have no row. Those
// that a Snapshot leaves are its history.
func emptiedPartitions(j job, now book.Entry) ([]string, error) {
	isSnapshot := func(t plan.Table) bool { return t.Source == nil || !t.Source.Appends }
	if len(now.Partitions) == 0 || len(now.Partitions) >= maxPartitions || now.Aside || j.use.Filters || j.use.KeepsApart ||
		slices.ContainsFunc(j.plan.Tables, isSnapshot) {
		return nil, nil
	}
	last, err := j.keeper.Book.LastSent()
	if last.Name != targetOf(j) || last.Shape != now.Shape || last.At.After(now.At) {
		return nil, err
	}
	return slices.DeleteFunc(slices.Clone(last.Partitions), func(name string) bool { return countIn([]string{name}, now.Partitions) > 0 }), err
}

// overlapOf says how far a delivery that was made takes the place of the job's, as far as its entry tells. wasSent says
// that the job's was made too.
func overlapOf(j job, partitions []string, wasSent bool, other book.Entry) overlap {
	isLater := other.At.After(j.plan.Run.At)
	switch {
	case other.At.Equal(j.plan.Run.At):
		return apart
	case other.Day == j.want.Day && (isLater || !wasSent) && hasSameRows(j, other), isLater && wasSent && !j.use.Filters:
		return wholly
	case !isLater, j.resolved.Email != nil, isMode(j, v1alpha1.LoadInsert), other.Name != targetOf(j):
		return apart
	case len(partitionBy(j)) == 0 && !isMode(j, v1alpha1.LoadMerge):
		return wholly
	case other.Day != j.want.Day && holdsDay(j) && j.use.ChoosesRows && !slices.ContainsFunc(j.plan.Tables, func(t plan.Table) bool { return t.AsOf != nil }):
		return apart // Both take a day's rows from the present.
	case isMode(j, v1alpha1.LoadMerge):
		return partly
	}
	switch countIn(partitions, other.Partitions) {
	case 0:
		return apart
	case len(partitions):
		return wholly
	default:
		return partly
	}
}

// hasSameRows reports whether another delivery chose its rows as the job does, and from tables at least as new.
func hasSameRows(j job, other book.Entry) bool {
	then, err := j.at(other.At, j.plan.Run.Number)
	if err != nil || !reflect.DeepEqual(then.resolved.Where, j.resolved.Where) || !slices.Equal(then.resolved.Parameters, j.resolved.Parameters) {
		return false
	}
	own, err := j.at(j.plan.Run.At, j.plan.Run.Number)
	isSameTables := err == nil && reflect.DeepEqual(then.plan.Tables, own.plan.Tables)
	if !other.At.After(j.plan.Run.At) { // Only a bare date stands for a later time.
		return isSameTables && other.At.In(j.resolved.Zone).Format(time.TimeOnly) == "00:00:00" && !isScheduled(j, other.At)
	}
	return isSameTables || targetOf(then) == targetOf(j) && slices.Equal(then.resolved.Set, j.resolved.Set) && !isScheduled(j, other.At)
}

// overlapWithLater says how far later deliveries have taken the job's place. With no rows it compares no keys.
func overlapWithLater(ctx context.Context, j job, rows chosenRows, partitions []string, wasSent bool) (most overlap, _ error) {
	others, err := j.keeper.Book.SentSince(j.plan.Run.At.Add(time.Second))
	for i, other := range others {
		if other.At.Before(j.plan.Run.At) && j.plan.Run.Revision == 0 {
			continue
		}
		found := overlapOf(j, partitions, wasSent, other)
		if found == partly && most == apart && isMode(j, v1alpha1.LoadMerge) && rows.SQL != "" && i < maxMerges {
			found, err = overlapOfKeys(ctx, j, rows, other)
		}
		if most = max(most, found); most == wholly || err != nil {
			break
		}
	}
	return most, err
}

func overlapOfKeys(ctx context.Context, j job, rows chosenRows, later book.Entry) (overlap, error) {
	var theirs chosenRows
	var shared int64
	then, err := j.at(later.At, later.Number)
	if err == nil {
		_, theirs, err = rowsAsRead(ctx, then, nil)
	}
	if err == nil {
		shared, err = sharedKeys(ctx, j, rows, theirs)
	}
	switch {
	case fault.IsPermanent(err):
		return partly, nil
	case shared == 0:
		return apart, err
	case shared == rows.count:
		return wholly, nil
	default:
		return partly, nil
	}
}

func sharedKeys(ctx context.Context, j job, a, b chosenRows) (_ int64, err error) {
	var keys [2]duckdb.Relation
	for i, rows := range []chosenRows{a, b} {
		if keys[i], err = modeColumns(rows.Relation, "keys", j.resolved.Database.Keys); err != nil {
			return 0, err
		}
	}
	return j.db.CountShared(ctx, keys[0], keys[1])
}

// countIn returns how many of some names a sorted list has.
func countIn(names, sorted []string) (n int) {
	for _, name := range names {
		if _, found := slices.BinarySearch(sorted, name); found {
			n++
		}
	}
	return n
}

// replacedBy returns a Skipped entry for each period in trouble whose place a new delivery takes.
func replacedBy(j job, done book.Entry) (replaced []book.Entry, _ error) {
	if done.Aside {
		return nil, nil
	}
	// Far enough back for the delivery before a monthly one.
	troubled, err := j.keeper.Book.Replaceable(done.At.Add(-max(j.plan.Output.LateForOrDefault(), 32*24*time.Hour)))
	for _, e := range troubled {
		then, failure := j.at(e.At, j.plan.Run.Number)
		if failure != nil {
			continue
		}
		if e.Revision == 0 {
			e.Partitions = namedPartitions(then)
		}
		if overlapOf(then, e.Partitions, e.Revision > 0, done) == wholly {
			e.Partitions, e.Cause, e.Backfill = nil, replacedCause, true
			replaced = append(replaced, e)
		}
	}
	return replaced, err
}

// isScheduled reports whether the schedule of the Output, or of a source that it follows, has a time.
func isScheduled(j job, at time.Time) bool {
	if cron, _ := timing.Schedule(j.plan.Feed()); cron != nil && cron.Latest(at).Equal(at) {
		return true
	}
	return j.plan.Output.AfterRefresh && slices.ContainsFunc(j.plan.Tables, func(t plan.Table) bool {
		return t.Schedule() != nil && t.Schedule().Latest(at).Equal(at)
	})
}
