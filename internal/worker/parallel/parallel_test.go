package parallel_test

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"sync/atomic"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"daybook.dev/daybook/internal/fault"
	"daybook.dev/daybook/internal/worker/parallel"
)

var _ = Describe("Do", func() {
	It("runs each task once, and no more than its width at a time", func(ctx context.Context) {
		var running, tooMany atomic.Int32
		runs := make([]int, 50)
		Expect(parallel.Do(ctx, len(runs), 3, func(_ context.Context, i int) error {
			if running.Add(1) > 3 {
				tooMany.Add(1)
			}
			defer running.Add(-1)
			runs[i]++
			runtime.Gosched()
			return nil
		})).To(Succeed())
		Expect(runs).To(HaveEach(1))
		Expect(tooMany.Load()).To(BeZero())
	})

	It("returns the error of the first task in order, and cancels only later ones", func(ctx context.Context) {
		started, cancelled := make(chan struct{}), make(chan struct{})
		Expect(parallel.Do(ctx, 3, 3, func(ctx context.Context, i int) error {
			switch i {
			case 0:
				<-cancelled
				return cmp.Or(ctx.Err(), errors.New("first"))
			case 1:
				<-started
				return errors.New("second")
			default:
				close(started)
				<-ctx.Done()
				close(cancelled)
				return ctx.Err()
			}
		})).To(MatchError("first"))
	}, SpecTimeout(time.Minute))

	It("keeps a task's error when cancelling the later ones takes an earlier one along", func(ctx context.Context) {
		started, cancelled := make(chan struct{}), make(chan struct{})
		Expect(parallel.Do(ctx, 3, 3, func(ctx context.Context, i int) error {
			switch i {
			case 0:
				<-cancelled
				return fault.Transientf("reading a.csv: %w", context.Canceled)
			case 1:
				<-started
				return errors.New("b.csv is bad")
			default:
				close(started)
				<-ctx.Done()
				close(cancelled)
				return ctx.Err()
			}
		})).To(MatchError("b.csv is bad"))
	}, SpecTimeout(time.Minute))
})
