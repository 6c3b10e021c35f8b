package scratch

import (
	"context"
	"runtime/debug"

	"golang.org/x/sync/semaphore"
)

// Memory is shared by the readers that need much. It is safe for concurrent use.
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
	// It cannot fail, and those that it waits for wait for no reservation.
	_ = m.free.Acquire(context.Background(), min(bytes, m.shared))
	return func() { m.release(bytes) }
}

// tryReserve returns nil where Reserve would wait.
func (m *Memory) tryReserve(bytes int64) (release func()) {
	if !m.free.TryAcquire(min(bytes, m.shared)) {
		return nil
	}
	return func() { m.release(bytes) }
}

func (m *Memory) release(bytes int64) {
	const worthCollecting = 32 << 20
	if bytes >= worthCollecting {
		debug.FreeOSMemory()
	}
	m.free.Release(min(bytes, m.shared))
}
