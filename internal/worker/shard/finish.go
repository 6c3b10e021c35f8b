package shard

import (
	"bytes"
	"context"
	"slices"

	"daybook.dev/daybook/internal/data/duckdb"
	"daybook.dev/daybook/internal/data/iceberg"
	"daybook.dev/daybook/internal/data/read"
	"daybook.dev/daybook/internal/data/schema"
	"daybook.dev/daybook/internal/worker/parallel"
	"daybook.dev/daybook/internal/worker/refresh"
)

// parallelRequests is how many small files the finisher asks the store for at once.
const parallelRequests = 12

// gathered is the Source that the finisher gives to refresh.Steps. It answers List from the division and Read from the
// receipts, as the real Source would have in one pod.
type gathered struct {
	refresh.Source
	staging  iceberg.Staging
	division division
	receipts []receipt
}

func gather(ctx context.Context, t refresh.Task, source refresh.Source, staging iceberg.Staging) (gathered, error) {
	g := gathered{Source: source, staging: staging, receipts: make([]receipt, t.Plan.Shards())}
	err := parallel.Do(ctx, len(g.receipts), parallelRequests, func(ctx context.Context, share int) (err error) {
		g.receipts[share], err = readStaged[receipt](ctx, staging, receiptName(share))
		return err
	})
	if err == nil {
		g.division, err = readStaged[division](ctx, staging, divisionName)
	}
	if err != nil {
		return g, orGone(err)
	}
	if g.division.Snapshot != t.State.Snapshot {
		return g, errTableChanged
	}
	for _, done := range g.receipts {
		if done.Stale != "" {
			return g, done.Stale
		}
	}
	return g, nil
}

func (g gathered) List(context.Context, refresh.Task) (refresh.Listing, error) {
	return g.division.Listing, nil
}

func (g gathered) Read(ctx context.Context, t refresh.Task, request refresh.Request) (refresh.Batch, error) {
	batch, err := g.Source.Read(ctx, t, refresh.Request{Items: request.Items})
	if err != nil {
		return batch, err
	}
	for share, done := range g.receipts {
		copy(batch.Sums[g.division.Bounds[share]:], done.Sums)
		batch.Result, batch.Findings = refresh.Sum(batch.Result, done.Counts), append(batch.Findings, done.Findings...)
		if done.Summary != nil {
			if err := batch.Stage.MergeSummary(done.Summary); err != nil {
				return batch, err
			}
		}
	}
	batch.Uploaded = func(ctx context.Context, types refresh.Types) ([]iceberg.DataFile, []duckdb.Passed, error) {
		return g.dataFiles(ctx, t, types)
	}
	return batch, nil
}

// dataFiles returns the rows of all shares, with the types of the whole.
func (g gathered) dataFiles(ctx context.Context, t refresh.Task, types refresh.Types) (all []iceberg.DataFile, passed []duckdb.Passed, err error) {
	for share, done := range g.receipts {
		own := written{passed: done.Passed}
		if done.fits(types.Columns) {
			own.files, err = adopt(ctx, t, done.Files, types.Columns)
		} else {
			t.Env.Log.Info("writing a share again with the types of all", "share", share)
			own, err = inOwnFolder(t, func(t refresh.Task) (written, error) { return g.rewrite(ctx, t, share, types) })
		}
		if err != nil {
			return nil, nil, err
		}
		all, passed = append(all, own.files...), append(passed, own.passed...)
	}
	return all, passed, nil
}

// written is a share's data files, and which of its rows they have.
type written struct {
	files  []iceberg.DataFile
	passed []duckdb.Passed
}

// fits reports whether a share's files are right for the columns that all shares give. One that they lack is null there.
func (done receipt) fits(columns schema.Columns) bool {
	if done.Summary == nil {
		return true
	}
	byID := make(map[int]schema.Column, len(columns))
	for _, c := range columns {
		byID[c.ID] = c
	}
	return len(done.Columns) > 0 && !slices.ContainsFunc(done.Columns, func(c schema.Column) bool { return !read.ReadsAlike(c, byID[c.ID]) })
}

func adopt(ctx context.Context, t refresh.Task, shared []iceberg.SharedFile, columns schema.Columns) ([]iceberg.DataFile, error) {
	files := make([]iceberg.DataFile, len(shared))
	err := parallel.Do(ctx, len(files), parallelRequests, func(ctx context.Context, i int) (err error) {
		files[i], err = t.Table.Adopt(ctx, shared[i], columns)
		return err
	})
	return files, orGone(err)
}

func (g gathered) rewrite(ctx context.Context, t refresh.Task, share int, types refresh.Types) (written, error) {
	batch, err := g.readAgain(ctx, t, share)
	if err != nil {
		return written{}, err
	}
	batch.Stage.Adopt(types.Decision)
	work, err := refresh.OpenWorkspace(ctx, t)
	if err != nil {
		return written{}, err
	}
	defer work.Close()
	files, err := writeShare(ctx, t, work, batch, types, share)
	return written{files, work.Passed}, err
}

// readAgain stages a share from its recordings if it has any, and otherwise from the source.
func (g gathered) readAgain(ctx context.Context, t refresh.Task, share int) (refresh.Batch, error) {
	done := g.receipts[share]
	if done.Recordings != nil {
		batch, err := g.Source.Read(ctx, t, refresh.Request{Items: g.division.Items})
		if err != nil {
			return batch, err
		}
		return batch, replay(ctx, g.staging, done.Recordings, batch.Stage, t.Env.Scratch)
	}
	batch, err := readShare(ctx, t, g.Source, g.division.request(share))
	if err != nil {
		return batch, err
	}
	// A file may change and keep its size and time, and the types were proved only for what was read first.
	summary, err := batch.Stage.Summary(g.Scrub)
	if err == nil && !bytes.Equal(summary, done.Summary) {
		err = errFileChanged
	}
	return batch, err
}
