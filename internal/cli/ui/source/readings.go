package source

import (
	"sync"

	"k8s.io/apimachinery/pkg/types"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/book"
)

// readings keep what pods have read until the feed's journal grows, so that a reload or a second tab takes no pod.
type readings struct {
	mutex  sync.Mutex
	byFeed map[types.UID]reading
}

type reading struct {
	cursor string
	byDay  map[string][]book.Entry
}

func (r *readings) get(feed v1alpha1.Feed, day string) ([]book.Entry, bool) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	entries, found := r.current(feed)[day]
	// While the status is behind, its cursor does not show that the journal has grown.
	return entries, found && !feed.FeedStatus().Book.Behind
}

func (r *readings) put(feed v1alpha1.Feed, day string, entries []book.Entry) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.current(feed)[day] = entries
}

// current first drops what was read of the feed at another cursor.
func (r *readings) current(feed v1alpha1.Feed) map[string][]book.Entry {
	if r.byFeed == nil {
		r.byFeed = map[types.UID]reading{}
	}
	uid, cursor := feed.GetUID(), feed.FeedStatus().Book.Cursor
	if last, found := r.byFeed[uid]; !found || last.cursor != cursor {
		r.byFeed[uid] = reading{cursor, map[string][]book.Entry{}}
	}
	return r.byFeed[uid].byDay
}
