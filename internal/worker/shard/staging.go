package shard

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strconv"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/data/duckdb"
	"daybook.dev/daybook/internal/data/iceberg"
	"daybook.dev/daybook/internal/data/schema"
	"daybook.dev/daybook/internal/plan"
	"daybook.dev/daybook/internal/worker/refresh"
	"daybook.dev/daybook/internal/worker/runenv"
)

// The files in the Staging.
const (
	divisionName = "division"
	// finisherName holds the index of the shard that finishes the refresh.
	finisherName = "finisher"
)

func receiptName(share int) string { return "receipt-" + strconv.Itoa(share) }

// division is the work as the first shard found it.
type division struct {
	// Snapshot is that of the table, which gave the range and the columns that all shards work from.
	Snapshot string
	refresh.Listing
	// Bounds holds where each share begins among the items, and then where the last one ends.
	Bounds []int
}

func (d division) request(share int) refresh.Request {
	return refresh.Request{Items: d.Items, Span: refresh.Span{From: d.Bounds[share], To: d.Bounds[share+1]}}
}

// receipt is what a shard made of its share.
type receipt struct {
	Stale staleError `json:"Spoiled,omitempty"`
	// Counts, Summary, Findings and Sums are its Batch's. An empty share has none.
	Counts   v1alpha1.RunResult
	Summary  json.RawMessage  `json:",omitempty"`
	Findings json.RawMessage  `json:"Doubts,omitempty"`
	Sums     []refresh.Sum256 `json:",omitempty"`
	// Columns are those that the share alone would give the table, and Files its rows in them. There are none of
	// either when the share alone cannot be typed.
	Columns schema.Columns
	Files   []iceberg.SharedFile
	// Passed is the Workspace's, and goes with Files.
	Passed []duckdb.Passed `json:",omitempty"`
	// Recordings are set by a Source that must not be asked twice.
	Recordings []recording `json:"Calls"`
}

// divide reads the division, or makes it. When there is nothing to share, it has no Bounds and is not stored.
func divide(ctx context.Context, t refresh.Task, source refresh.Source, staging iceberg.Staging, exists bool) (division, error) {
	if exists {
		return readStaged[division](ctx, staging, divisionName)
	}
	listing, err := refresh.List(ctx, t, source)
	made := division{Snapshot: t.State.Snapshot, Listing: listing}
	if err != nil || len(listing.Items) == 0 {
		return made, err
	}
	made.Bounds = []int{0}
	for _, span := range refresh.Divide(listing.Items, t.Plan.Shards()) {
		made.Bounds = append(made.Bounds, span.To)
	}
	return writeOnce(ctx, staging, divisionName, made)
}

func allDone(ctx context.Context, staging iceberg.Staging, shares int) (bool, error) {
	names, err := staging.Names(ctx)
	for share := range shares {
		if !names[receiptName(share)] {
			return false, err
		}
	}
	return true, err
}

// claimFinish reports whether this shard is the first to ask.
func claimFinish(ctx context.Context, staging iceberg.Staging, index int) (bool, error) {
	finisher, err := writeOnce(ctx, staging, finisherName, index)
	return finisher == index, err
}

// writeOnce stores a value unless another pod was first, and returns the one that counts.
func writeOnce[T division | receipt | int](ctx context.Context, staging iceberg.Staging, name string, value T) (settled T, _ error) {
	content, err := json.Marshal(value)
	if err == nil {
		content, err = staging.WriteOnce(ctx, name, content)
	}
	if err == nil {
		err = json.Unmarshal(content, &settled)
	}
	return settled, err
}

func readStaged[T division | receipt](ctx context.Context, staging iceberg.Staging, name string) (value T, _ error) {
	content, err := staging.Read(ctx, name)
	if err == nil {
		err = json.Unmarshal(content, &value)
	}
	if err != nil {
		return value, fmt.Errorf("reading the shards' %s: %w", name, err)
	}
	return value, nil
}

// orGone turns the error for a file that a clean-up has taken into errSharesGone.
func orGone(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return errSharesGone
	}
	return err
}

// clear removes what the shards left for each other, once the Run has its outcome.
func (r round) clear(ctx context.Context, env runenv.Env, p *plan.Plan) error {
	ctx, cancel := context.WithTimeout(ctx, p.Datasource.TimeoutOrDefault()/10)
	defer cancel()
	t, err := env.OpenTable(ctx, p, p.Tables[0])
	if err != nil {
		return err
	}
	defer t.Close()
	staging := r.staging(t, p)
	names, err := staging.Names(ctx)
	if err != nil || len(names) == 0 {
		return err
	}
	var files []iceberg.SharedFile
	for share := range p.Shards() {
		done, err := readStaged[receipt](ctx, staging, receiptName(share))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		files = append(files, done.Files...)
	}
	committed, err := t.RemoveUnadopted(ctx, p.Run.UID, files)
	if err != nil || !committed && !names[finisherName] {
		return err
	}
	if !committed && r.id == "" {
		// With no commit to find, only this file tells a restarted finisher that no other shard will come.
		delete(names, finisherName)
	}
	return staging.Remove(ctx, slices.Collect(maps.Keys(names))...)
}
