package deliver

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"os"
	"path"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/book"
	"daybook.dev/daybook/internal/connector"
	"daybook.dev/daybook/internal/data/duckdb"
	"daybook.dev/daybook/internal/data/expr"
	"daybook.dev/daybook/internal/data/schema"
	"daybook.dev/daybook/internal/data/write"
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

	filesAtOnce, smallFileBytes = 16, 8 << 20
)

// datasetDestination is a file for each partition. Each has a fixed name, so one rename replaces a partition.
type datasetDestination struct {
	job
	dataset *resolve.Dataset
}

// datasetPayload is the partitions. Each is encoded only as it is sent, so that scratch holds one large file at a time.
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
	out.entry.Name = targetOf(d.job)
	files, err := p.sendFiles(ctx, store, out)
	for _, file := range files {
		result.Written, result.BytesWritten = append(result.Written, file.Name), result.BytesWritten+file.Bytes
	}
	if out.parts = files; err != nil {
		return result, fmt.Errorf("after %s of %d: %w", report.Count(len(files), "partition"), len(p.paths), err)
	}
	if out.entry.Bytes = result.BytesWritten; p.groups == nil {
		out.entry.SHA256, out.parts = out.parts[0].SHA256, nil
	}
	result.Outcome, result.RowsWritten = v1alpha1.OutcomeDelivered, p.rows.count
	return result, nil
}

// sendFiles returns the files that have arrived, also after a failure. A small file's time goes into waiting for the
// store, so several are sent at once.
func (p datasetPayload) sendFiles(ctx context.Context, store connector.Store, out *sending) ([]book.Entry, error) {
	j, files := p.to.job, make([]book.Entry, len(p.paths))
	send := func(i int, local string, gate *connector.Gate) error {
		var file book.Entry
		if err := describeFile(&file, p.paths[i], local); err != nil {
			return err
		}
		delivery := connector.Delivery{Path: file.Name, LocalFile: local, CreateFolder: true, Gate: gate}
		if _, err := upload(ctx, j, store, *out.entry, delivery, v1alpha1.RunResult{}); err != nil {
			return err
		}
		files[i] = file
		return os.Remove(local)
	}
	uploads, encoding := errgroup.WithContext(ctx)
	uploads.SetLimit(filesAtOnce)
	err := p.encodeFiles(encoding, func(i int, local string) error {
		switch info, err := os.Stat(local); {
		case err != nil:
			return err
		case i == 0: // No other file may appear before the gate is passed.
			if err = send(i, local, out.gate); err == nil {
				sweep(ctx, j, store, *out.entry, p.paths...)
			}
			return err
		case info.Size() > min(smallFileBytes, j.scratch.Limit/(8*filesAtOnce)):
			return send(i, local, nil)
		default:
			uploads.Go(func() error { return send(i, local, nil) })
			return nil
		}
	})
	err = cmp.Or(uploads.Wait(), err)
	return slices.DeleteFunc(files, func(file book.Entry) bool { return file.Name == "" }), err
}

func (p datasetPayload) encodeFiles(ctx context.Context, take func(position int, local string) error) error {
	d := p.to
	if p.groups != nil {
		return write.EncodeParts(ctx, d.db, p.groups, d.dataset.Format, d.dataset.CSV, take)
	}
	local, _, err := encodeFile(ctx, d.job, chosenRows{Relation: p.rows.Relation}, d.dataset.Layout) // A dataset is never escaped, so it has no notes.
	if err != nil {
		return err
	}
	return take(0, local)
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
