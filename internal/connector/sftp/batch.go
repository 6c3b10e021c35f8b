package sftp

import (
	"context"
	"io"
	"runtime"
	"sync"
)

// batcher sends the requests that are made at about the same time in one SSH packet, since with small files most of the
// work at both ends is per packet. Its queue stays short because each request's sender waits for the reply.
type batcher struct {
	// filled holds a signal while the queue is not empty.
	filled chan struct{}

	mu    sync.Mutex
	queue []byte
}

func (b *batcher) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.queue = append(b.queue, p...)
	select {
	case b.filled <- struct{}{}:
	default:
	}
	return len(p), nil
}

// Close has nothing to do: the session closes the socket.
func (*batcher) Close() error { return nil }

// send empties the queue into w, until that fails or ctx ends.
func (b *batcher) send(ctx context.Context, w io.Writer) {
	var batch []byte
	for {
		select {
		case <-ctx.Done():
			return
		case <-b.filled:
		}
		runtime.Gosched() // Others that are ready to run add their requests.
		b.mu.Lock()
		batch, b.queue = b.queue, batch[:0]
		b.mu.Unlock()
		if _, err := w.Write(batch); err != nil {
			return
		}
	}
}
