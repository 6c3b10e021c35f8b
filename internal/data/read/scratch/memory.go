package scratch

import (
	"context"
	"runtime/debug"

	"golang.org/x/sync/semaphore"
)

// Memory is shared by the readers that know beforehand how much they need. It is safe for concurrent use.
type Memory struct {
	limit, shared int64
	free          *semaphore.Weighted
}

// One reader may have five eighths of the process's memory. Several share a quarter, since garbage may double it.
const aloneEighths, sharedEighths = 5, 2

// NewMemory returns the Memory of a process that may use limit bytes.
func NewMemory(limit int64) *Memory {
	shared := limit / 8 * sharedEighths
	return &Memory{limit: limit, shared: shared, free: semaphore.NewWeighted(shared)}
}

// Limit returns what the process may use.
func (m *Memory) Limit() int64 { return m.limit }

// LimitFor returns the least limit under which a reader may reserve that many bytes.
func LimitFor(bytes int64) int64 { return (bytes/aloneEighths + 1) * 8 }

// Reserve waits until that many bytes are free, or until no other reader has any. The caller must hold no other
// reservation, and calls release once it has dropped what it allocated.
func (m *Memory) Reserve(bytes int64) (release func()) {
	const worthCollecting = 32 << 20
	share := min(bytes, m.shared)
	// It cannot fail, and those that it waits for read only the scratch disk.
	_ = m.free.Acquire(context.Background(), share)
	return func() {
		if bytes >= worthCollecting {
			debug.FreeOSMemory()
		}
		m.free.Release(share)
	}
}
