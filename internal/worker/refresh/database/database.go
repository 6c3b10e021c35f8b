// Package database is the refresh.Source for spec.database: it runs the query once for each combination of the
// variables, all in one read-only transaction.
package database

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"math"

	"daybook.dev/daybook/internal/connector/database"
	"daybook.dev/daybook/internal/connector/redact"
	"daybook.dev/daybook/internal/data/read"
	"daybook.dev/daybook/internal/protocol/report"
	"daybook.dev/daybook/internal/worker/refresh"
	"daybook.dev/daybook/internal/worker/refresh/expect"
	"daybook.dev/daybook/internal/worker/runenv"
)

// source gets Scrub and ScrubError from its Secrets.
type source struct {
	*redact.Secrets
	label runenv.StoreLabel
}

// Open reads the Connection's login, and sends nothing.
func Open(t refresh.Task) (refresh.Source, error) {
	name := t.Spec.Database.ConnectionRef.Name
	label := runenv.ConnectionLabel(name, t.Plan.Connections[name])
	login, err := t.Env.Login(t.Plan.Connections[name])
	if err != nil {
		return nil, label.On(err)
	}
	return source{redact.New(login["password"], login["proxyPassword"]), label}, nil
}

// Close has nothing to do: each Read has its own connection, so that no snapshot is held while the table is written.
func (source) Close() {}

// List has an item for each combination. A dry run asks only for the first.
func (s source) List(ctx context.Context, t refresh.Task) (refresh.Listing, error) {
	// The journal then shows when the query was changed, without holding what it says.
	sum := sha256.Sum256([]byte(t.Spec.Database.Query))
	items := make([]refresh.Item, len(t.Targets))
	for i, target := range t.Targets {
		items[i] = refresh.Item{Name: fmt.Sprintf("query %x", sum[:4]), Fingerprint: target.Fingerprint(), Combination: i}
	}
	if t.Plan.Run.DryRun {
		items = items[:1]
	}
	return t.Sift(ctx, s, refresh.Listing{Items: items})
}

// Read stages each result as it comes. One that breaks off fails the whole Batch.
func (s source) Read(ctx context.Context, t refresh.Task, request refresh.Request) (refresh.Batch, error) {
	batch, err := newBatch(t, request.Items)
	if err != nil || request.Span.Len() == 0 {
		return batch, err
	}
	snapshot, err := t.Env.ReadDatabase(ctx, t.Plan.Connections[t.Spec.Database.ConnectionRef.Name], t.Resolved.Zone)
	if err != nil {
		return batch, refresh.GeneralError{Err: s.label.On(err)}
	}
	defer snapshot.Close()
	enough := math.MaxInt
	if t.Plan.Run.DryRun {
		enough = refresh.PreviewRows
	}
	t.Env.Meter.Begin(report.Progress{CallsDue: int64(request.Span.Len())})
	for i := request.Span.From; i < request.Span.To; i++ {
		var staging error
		name := batch.Origins[i].Name
		querying, abandon := context.WithCancel(ctx)
		err := snapshot.Query(querying, t.Resolved.Combinations[request.Items[i].Combination].Query, func(result *database.Result) error {
			for _, f := range result.Fields {
				if f.IsBinary && i == 0 {
					refresh.Note(&batch.Result, "column %s holds bytes, which are read as text in base64", f.Name)
				}
			}
			rows := newRows(result, t.Spec.Columns, enough, t.Env.Meter)
			count, err := batch.Stage.Add(i, read.Only(read.Part{Name: name, Rows: rows}))
			if staging = err; err != nil {
				abandon() // The next row may be long in coming.
			}
			batch.Sums[i] = rows.finish()
			batch.Result.RowsRead += count
			batch.Result.BytesRead += batch.Sums[i].Bytes
			return rows.failure
		})
		abandon()
		if _, isOfAll := errors.AsType[database.StatementError](err); isOfAll {
			return batch, refresh.GeneralError{Err: s.label.On(fmt.Errorf("spec.database.query: %w", err))}
		}
		if err != nil {
			return batch, s.label.On(fmt.Errorf("%s: %w", name, err))
		}
		if staging != nil {
			return batch, staging
		}
		t.Env.Meter.Add(report.Progress{Calls: 1})
	}
	return batch, nil
}

func newBatch(t refresh.Task, items []refresh.Item) (refresh.Batch, error) {
	origins := make([]refresh.Origin, len(items))
	for i, item := range items {
		c, name := t.Resolved.Combinations[item.Combination], "the query's result"
		if c.Label != "" {
			name = "the result for " + c.Label
		}
		origins[i] = refresh.Origin{Source: expect.Source{Name: name, Sender: t.Sender(item.Combination)}, Values: c.Values, Combination: item.Combination}
	}
	return refresh.NewBatch(t, t.Resolved.Params, origins)
}
