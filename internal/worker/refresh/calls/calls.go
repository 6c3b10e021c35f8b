// Package calls is the refresh.Source for spec.api: it makes one call for each combination of the variables, and
// reads the records on its pages.
package calls

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"strings"
	"sync/atomic"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/connector/api"
	"daybook.dev/daybook/internal/connector/egress"
	"daybook.dev/daybook/internal/connector/httpclient"
	"daybook.dev/daybook/internal/data/read"
	"daybook.dev/daybook/internal/plan/resolve"
	"daybook.dev/daybook/internal/protocol/report"
	"daybook.dev/daybook/internal/worker/parallel"
	"daybook.dev/daybook/internal/worker/refresh"
	"daybook.dev/daybook/internal/worker/refresh/expect"
	"daybook.dev/daybook/internal/worker/runenv"
)

// parallelCalls is how many calls are made at once: few enough that most APIs do not start to throttle.
const parallelCalls = 4

// source gets Scrub, ScrubError and Close from its client.
type source struct {
	*httpclient.Client
	label runenv.StoreLabel
}

// Open reads the Connection's login, and sends nothing.
func Open(t refresh.Task) (refresh.Source, error) {
	name := t.Spec.API.ConnectionRef.Name
	label := runenv.ConnectionLabel(name, t.Plan.Connections[name])
	client, err := t.Env.OpenHTTP(t.Plan.Connections[name], t.Spec.API.MinInterval.Or(0))
	if err != nil {
		return nil, label.On(err)
	}
	return source{client, label}, nil
}

// callsOf returns the calls to make. A dry run makes only the first.
func callsOf(t refresh.Task) []resolve.Combination {
	if t.Plan.Run.DryRun {
		return t.Resolved.Combinations[:1]
	}
	return t.Resolved.Combinations
}

func (s source) List(ctx context.Context, t refresh.Task) (refresh.Listing, error) {
	var items []refresh.Item
	for i, call := range callsOf(t) {
		items = append(items, refresh.Item{
			// A query may hold what the journal should not.
			Name:        fmt.Sprintf("%s /%s", cmp.Or(t.Spec.API.Method, http.MethodGet), strings.TrimPrefix(call.Request.Path, "/")),
			Fingerprint: t.Targets[i].Fingerprint(), Combination: i,
		})
	}
	return t.Sift(ctx, s, refresh.Listing{Items: items})
}

// Read follows each call's pages to their end, or in a dry run until there are enough records to show.
func (s source) Read(ctx context.Context, t refresh.Task, request refresh.Request) (refresh.Batch, error) {
	batch, err := newBatch(t, request.Items)
	if err != nil || request.Span.Len() == 0 {
		return batch, err
	}
	spec := t.Spec.API
	caller, err := api.New(s.Client, api.Config{
		Response: spec.Response, Pagination: spec.Pagination, ScratchDir: t.Env.Scratch,
		ScanCSV: func(call int, name string, content io.Reader, visit func(cells [][]byte)) ([]string, error) {
			return batch.Stage.Scan(call, read.Part{Name: name, Format: v1alpha1.SourceCSV, Content: content}, visit)
		},
	})
	if err != nil {
		return batch, err
	}
	width, enough := parallelCalls, math.MaxInt
	if spec.MinInterval != "" {
		width = 1
	}
	if t.Plan.Run.DryRun {
		enough = refresh.PreviewRows
	}
	var pagesRead, bytesRead, rowsRead atomic.Int64
	t.Env.Meter.Begin(report.Progress{CallsDue: int64(request.Span.Len())})
	err = parallel.Do(ctx, request.Span.Len(), width, func(ctx context.Context, i int) (err error) {
		call := requestOf(t, request.Items, request.Span.From+i)
		sum, hash := &batch.Sums[call.Number], sha256.New()
		parts := partsOf(withRecords(caller.Pages(ctx, call), enough, func(page *api.Page) {
			pagesRead.Add(1)
			bytesRead.Add(page.Size)
			t.Env.Meter.Add(report.Progress{Bytes: page.Size})
			sum.Bytes, page.Content = sum.Bytes+page.Size, io.TeeReader(page.Content, hash)
		}), call.Label, s.label)
		var rows int64
		if request.Record != nil {
			rows, err = request.Record(ctx, batch.Stage, call.Number, parts)
		} else {
			rows, err = batch.Stage.Add(call.Number, parts)
		}
		sum.SHA256 = hex.EncodeToString(hash.Sum(nil))
		rowsRead.Add(rows)
		t.Env.Meter.Add(report.Progress{Calls: 1, Rows: rows})
		return err
	})
	batch.Result = v1alpha1.RunResult{PagesRead: pagesRead.Load(), BytesRead: bytesRead.Load(), RowsRead: rowsRead.Load()}
	if _, byProxy := errors.AsType[egress.Refusal](err); byProxy || httpclient.StatusOf(err) == http.StatusUnauthorized {
		return batch, refresh.GeneralError{Err: err}
	}
	if err == nil {
		batch.Findings, err = json.Marshal(caller.CrossCheck())
	}
	return batch, err
}

func newBatch(t refresh.Task, items []refresh.Item) (refresh.Batch, error) {
	var origins []refresh.Origin
	for _, item := range items {
		i, call := item.Combination, t.Resolved.Combinations[item.Combination]
		origins = append(origins, refresh.Origin{
			Source: expect.Source{Name: "the answer for " + call.Label, Sender: t.Sender(i)}, Values: call.Values, Combination: i,
		})
	}
	return refresh.NewBatch(t, t.Resolved.Params, origins)
}

func requestOf(t refresh.Task, items []refresh.Item, number int) api.Request {
	call := t.Resolved.Combinations[items[number].Combination]
	request := api.Request{
		Number: number,
		Method: string(t.Spec.API.Method), Path: call.Request.Path, Query: call.Request.Query, Headers: call.Request.Headers, Body: call.Request.Body,
	}
	if call.Label != "" {
		request.Label = call.Label + ": "
	}
	return request
}
