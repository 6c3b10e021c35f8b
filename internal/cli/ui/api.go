package ui

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"daybook.dev/daybook/internal/cli/ui/overview"
)

const (
	// maxRequest is above what the API server stores as one object.
	maxRequest = 2 << 20
	// previewCacheAge is how old the objects behind a preview may be, so that a keystroke costs the cluster nothing.
	previewCacheAge = 10 * time.Second
)

// api answers the page's scripts: each call is a POST of JSON.
type api struct {
	Options

	mutex  sync.Mutex
	last   Objects
	readAt time.Time

	reading atomic.Pointer[tableReading]
}

func (a *api) register(routes *http.ServeMux) {
	routes.Handle("POST /api/feeds", call(a.feeds))
	routes.Handle("POST /api/overview", call(a.overview))
	routes.Handle("POST /api/calendar", call(a.calendar))
	routes.Handle("POST /api/journal", call(a.journal))
	routes.Handle("POST /api/starts", call(a.starts))
	routes.Handle("POST /api/start", call(a.start))
	routes.Handle("POST /api/review", call(a.review))
	routes.Handle("POST /api/dry-run", call(a.dryRun))
}

func call[Request, Answer any](answer func(context.Context, Request) (Answer, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var request Request
		if err := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxRequest)).Decode(&request); err != nil {
			http.Error(w, fmt.Sprintf("a request is JSON of at most %d MiB: %v", maxRequest>>20, err), http.StatusBadRequest)
			return
		}
		answered, err := answer(r.Context(), request)
		if err != nil {
			http.Error(w, err.Error(), http.StatusUnprocessableEntity)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(answered) // It fails only when the page has gone.
	}
}

func (a *api) objects(ctx context.Context, maxAge time.Duration) (Objects, error) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	if a.Now().Sub(a.readAt) < maxAge {
		return a.last, nil
	}
	objects, err := a.Source.Objects(ctx)
	if err == nil {
		a.last, a.readAt = objects, a.Now()
	}
	return objects, err
}

type feedList struct {
	Title  string          `json:"title"`
	Feeds  []overview.Name `json:"feeds"`
	Faults []string        `json:"faults"`
}

func (a *api) feeds(ctx context.Context, _ struct{}) (feedList, error) {
	objects, err := a.objects(ctx, 0)
	return feedList{a.Title, overview.Names(objects.Feeds), objects.Faults}, err
}
