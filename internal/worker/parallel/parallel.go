// Package parallel runs numbered tasks at once, and fails as if it had run them in order.
package parallel

import (
	"context"
	"errors"
	"sync"
)

// Do runs the tasks 0 to count-1, at most width at once. A failure stops only the tasks after it, so that
// the error is that of the first bad one. Stopping those may end a connection that earlier tasks share, whose errors then
// say nothing of their own, and do not count.
func Do(ctx context.Context, count, width int, task func(ctx context.Context, i int) error) error {
	var (
		mutex   sync.Mutex
		workers sync.WaitGroup
		next    int
		end     = count
		failure error
		cancels = map[int]context.CancelFunc{}
	)
	for range min(width, count) {
		workers.Go(func() {
			mutex.Lock()
			defer mutex.Unlock()
			for next < end {
				i := next
				taskCtx, cancel := context.WithCancel(ctx)
				next, cancels[i] = next+1, cancel
				mutex.Unlock()
				err := task(taskCtx, i)
				cancel()
				mutex.Lock()
				delete(cancels, i)
				isBystander := failure != nil && errors.Is(err, context.Canceled)
				if err != nil && i < end && !isBystander {
					end, failure = i, err
					cancelAfter(cancels, i)
				}
			}
		})
	}
	workers.Wait()
	return failure
}

func cancelAfter(cancels map[int]context.CancelFunc, failed int) {
	for i, cancel := range cancels {
		if i > failed {
			cancel()
		}
	}
}
