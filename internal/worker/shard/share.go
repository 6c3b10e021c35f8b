package shard

import (
	"context"
	"errors"
	"os"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/connector"
	"daybook.dev/daybook/internal/data/iceberg"
	"daybook.dev/daybook/internal/fault"
	"daybook.dev/daybook/internal/worker/parallel"
	"daybook.dev/daybook/internal/worker/refresh"
)

const parallelUploads = 2

// doShare leaves the receipt for this pod's share, and returns its counts. follows says that another pod, or an earlier
// attempt, may just have called the same API.
func doShare(ctx context.Context, t refresh.Task, source refresh.Source, staging iceberg.Staging, d division, follows bool) (_ v1alpha1.RunResult, err error) {
	var done receipt
	t = t.WithLate(d.Late)
	request := d.request(*t.Env.Shard)
	t.Env.Log.Info("doing its share", "from", request.Span.From, "to", request.Span.To)
	switch {
	case d.Snapshot != t.State.Snapshot:
		err = errTableChanged
	case request.Span.Len() > 0:
		done, err = inOwnFolder(t, func(t refresh.Task) (receipt, error) {
			if follows {
				if err := connector.Sleep(ctx, t.Plan.MinInterval()); err != nil {
					return receipt{}, err
				}
			}
			return loadShare(ctx, t, source, staging, request)
		})
		err = blame(ctx, t, source, refresh.Suspect(d.Listing, request.Span, err))
	}
	if why, ok := errors.AsType[staleError](err); ok {
		done, err = receipt{Stale: why}, nil
	}
	if err == nil {
		_, err = writeOnce(ctx, staging, receiptName(*t.Env.Shard), done)
	}
	if err == nil {
		t.Env.Log.Info("did its share", "dataFiles", len(done.Files))
	}
	return done.Counts, err
}

// loadShare reads a share, and writes it with the types that it alone would get, which are most often those of the whole.
func loadShare(ctx context.Context, t refresh.Task, source refresh.Source, staging iceberg.Staging, request refresh.Request) (receipt, error) {
	kept := recorder{staging: staging, scratch: t.Env.Scratch}
	request.Record = kept.record
	batch, err := readShare(ctx, t, source, request)
	done := receipt{Counts: batch.Result, Findings: batch.Findings, Recordings: kept.recordings}
	if err != nil {
		return done, err
	}
	done.Sums = batch.Sums[request.Span.From:request.Span.To]
	if done.Summary, err = batch.Stage.Summary(source.Scrub); err != nil {
		return done, err
	}
	work, err := refresh.OpenWorkspace(ctx, t)
	if err != nil {
		return done, err
	}
	defer work.Close()
	var files []iceberg.DataFile
	types, err := refresh.DecideTypes(ctx, t, work, batch)
	if err == nil {
		files, err = writeShare(ctx, t, work, batch, types, *t.Env.Shard)
	}
	if fault.IsPermanent(err) {
		// Other shares may settle what this one leaves open. If not, the finisher meets the same fault.
		t.Env.Log.Info("leaving this share's rows to the last step", "reason", source.Scrub(err.Error()))
		return done, nil
	}
	done.Columns, done.Passed = types.Columns, work.Passed
	for _, file := range files {
		done.Files = append(done.Files, t.Table.HandOver(file))
	}
	return done, err
}

// readShare asks for a new round when a file has changed. A retry of the pod would not help, as the division stays.
func readShare(ctx context.Context, t refresh.Task, source refresh.Source, request refresh.Request) (refresh.Batch, error) {
	batch, err := source.Read(ctx, t, request)
	if errors.Is(err, connector.ErrChanged) {
		err = staleError(err.Error())
	}
	return batch, err
}

func writeShare(ctx context.Context, t refresh.Task, work *refresh.Workspace, batch refresh.Batch, types refresh.Types, share int) ([]iceberg.DataFile, error) {
	local, err := refresh.WriteLocal(ctx, t, work, batch, types)
	if err != nil {
		return nil, err
	}
	files := make([]iceberg.DataFile, len(local))
	err = parallel.Do(ctx, len(local), parallelUploads, func(ctx context.Context, i int) (err error) {
		files[i], err = t.Table.UploadForShare(ctx, share, i, local[i].Path, types.Columns)
		return err
	})
	if err != nil {
		return nil, err
	}
	return files, nil
}

// inOwnFolder removes a share's scratch files after its work, so that a pod needs room for only one share.
func inOwnFolder[T any](t refresh.Task, work func(refresh.Task) (T, error)) (made T, err error) {
	if t.Env.Scratch, err = os.MkdirTemp(t.Env.Scratch, "share-"); err != nil {
		return made, err
	}
	made, err = work(t)
	return made, errors.Join(err, os.RemoveAll(t.Env.Scratch))
}
