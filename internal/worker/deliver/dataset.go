package deliver

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"path"
	"slices"
	"strings"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/book"
	"daybook.dev/daybook/internal/connector"
	"daybook.dev/daybook/internal/data/duckdb"
	"daybook.dev/daybook/internal/data/expr"
	"daybook.dev/daybook/internal/data/schema"
	"daybook.dev/daybook/internal/fault"
	"daybook.dev/daybook/internal/placeholders"
	"daybook.dev/daybook/internal/plan/connections"
	"daybook.dev/daybook/internal/plan/resolve"
	"daybook.dev/daybook/internal/protocol/report"
)

const (
	partitionByField = "spec.dataset.partitionBy"
	// nullPartition is how Hive, Spark, Trino and PyArrow spell null in a folder's name.
	nullPartition = "__HIVE_DEFAULT_PARTITION__"
	noPartition   = "there are no rows, and so no partition to write"
)

// datasetDestination is a file for each partition. Each has a fixed name, so one rename replaces a partition.
type datasetDestination struct {
	job
	dataset *resolve.Dataset
}

// datasetPayload is the partitions. Each is encoded only as it is sent, so that scratch holds one file at a time.
type datasetPayload struct {
	to   datasetDestination
	rows chosenRows
	// groups is nil without partitionBy. paths has the file of each group.
	groups *duckdb.Partitioning
	paths  []string
}

func (d datasetDestination) check(ctx context.Context, rows chosenRows) (result v1alpha1.RunResult, err error) {
	if _, result.Written, err = d.partition(ctx, rows.Relation); err != nil {
		return result, err
	}
	store, err := openStore(ctx, d.job)
	if err != nil {
		return result, err
	}
	defer store.Close()
	return result, checkFolder(ctx, d.job, store, d.dataset.Prefix, d.dataset.CreatePrefix)
}

func (d datasetDestination) encode(ctx context.Context, rows chosenRows) (payload, error) {
	groups, paths, err := d.partition(ctx, rows.Relation)
	return datasetPayload{d, rows, groups, paths}, err
}

func (datasetDestination) find(context.Context, book.Entry) (finding, error) { return harmless, nil }

func (p datasetPayload) send(ctx context.Context, out *sending) (result v1alpha1.RunResult, _ error) {
	if len(p.paths) == 0 {
		return v1alpha1.RunResult{Outcome: v1alpha1.OutcomeSkipped, Notes: []string{noPartition}}, nil
	}
	d := p.to
	store, err := openStore(ctx, d.job)
	if err != nil {
		return result, err
	}
	defer store.Close()
	if err := checkFolder(ctx, d.job, store, d.dataset.Prefix, d.dataset.CreatePrefix); err != nil {
		return result, err
	}
	parts := []duckdb.Relation{p.rows.Relation}
	if p.groups != nil {
		if parts, err = d.db.Split(ctx, p.groups); err != nil {
			return result, err
		}
	}
	out.entry.Name = targetOf(d.job)
	for i, part := range parts {
		if result, err = d.sendPartition(ctx, store, part, p.paths[i], out, result); err != nil {
			return result, fmt.Errorf("after %s of %d: %w", report.Count(i, "partition"), len(parts), err)
		}
	}
	if out.entry.Bytes = result.BytesWritten; p.groups == nil {
		out.entry.SHA256, out.parts = out.parts[0].SHA256, nil
	}
	result.Outcome, result.RowsWritten = v1alpha1.OutcomeDelivered, p.rows.count
	return result, nil
}

func (d datasetDestination) sendPartition(ctx context.Context, store connector.Store, rows duckdb.Relation, name string, out *sending,
	result v1alpha1.RunResult,
) (v1alpha1.RunResult, error) {
	local, _, err := encodeFile(ctx, d.job, rows, d.dataset.Layout) // A dataset is never escaped, so it has no notes.
	if err != nil {
		return result, err
	}
	file := connector.Delivery{Path: name, LocalFile: local, CreateFolder: true}
	if out.parts = append(out.parts, book.Entry{}); len(out.parts) == 1 {
		file.Gate = out.gate
	}
	if err := describeFile(&out.parts[len(out.parts)-1], name, local); err != nil {
		return result, err
	}
	if result, err = upload(ctx, d.job, store, *out.entry, file, result); err != nil {
		return result, err
	}
	sweep(ctx, d.job, store, *out.entry, name)
	return result, os.Remove(local)
}

// partition returns the groups, or nil with no partitionBy, and the path of each one's file.
func (d datasetDestination) partition(ctx context.Context, rows duckdb.Relation) (*duckdb.Partitioning, []string, error) {
	dataset, columns := d.dataset, d.plan.Output.Dataset.PartitionBy
	if len(columns) == 0 {
		return nil, []string{path.Join(dataset.Prefix, dataset.Name)}, nil
	}
	groups, err := d.db.Partition(ctx, rows, partitionByField, columns)
	if err != nil {
		return nil, nil, err
	}
	if constants, all := constantsOf(d.resolved, columns); all && len(groups.Values) == 0 {
		// The partition is known without any row, and its old rows must go.
		groups.Values = [][]*string{constants}
	}
	_, spec := d.plan.Destination()
	kind, paths := connections.KindOf(&spec), make([]string, len(groups.Values))
	for i, values := range groups.Values {
		if paths[i], err = partitionPath(kind, dataset.Prefix, groups.By.Names(), values, dataset.Name); err != nil {
			return nil, nil, fault.Permanentf("%s: %w", partitionByField, err)
		}
	}
	return groups, paths, nil
}

// constantsOf returns the values that spec.set gives to the columns, and whether it gives one to each.
func constantsOf(resolved *resolve.Delivery, columns []string) (values []*string, all bool) {
	for _, column := range columns {
		i := slices.IndexFunc(resolved.Set, func(c expr.Constant) bool { return schema.Fold(c.Name) == schema.Fold(column) })
		if i < 0 {
			return nil, false
		}
		values = append(values, &resolved.Set[i].Value)
	}
	return values, true
}

func partitionPath(kind connections.Kind, prefix string, columns []string, values []*string, name string) (string, error) {
	levels := []string{prefix}
	for i, value := range values {
		text := nullPartition
		if value != nil {
			if text = escapeLevel(*value); text == nullPartition {
				return "", fmt.Errorf("%s holds the text %s, which readers would take for null", columns[i], nullPartition)
			}
		}
		levels = append(levels, kind.ProtectLevel(escapeLevel(columns[i])+"="+text))
	}
	whole := path.Join(append(levels, name)...)
	return whole, placeholders.CheckPath(whole)
}

// escapeLevel percent-encodes all but letters, digits and -_.~, so that a value stays within its folder's name.
func escapeLevel(text string) string { return strings.ReplaceAll(url.QueryEscape(text), "+", "%20") }
