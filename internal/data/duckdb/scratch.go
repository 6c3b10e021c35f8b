package duckdb

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"

	"daybook.dev/daybook/internal/fault"
)

// measureEvery is short enough that a disk takes only a few megabytes more than the limit.
const measureEvery = 10 * time.Millisecond

// Scratch is the disk space that the engines of one Run share. DuckDB can limit only what overflows from its memory,
// so their folders are measured while they work. A nil Scratch has no limit.
type Scratch struct {
	Limit int64

	// reserved counts files outside dirs, which are the engines' folders.
	reserved int64
	dirs     []string
}

// Reserve counts files that are about to be written outside the engines' folders, and that stay.
func (s *Scratch) Reserve(bytes int64) error {
	err := s.Check(bytes)
	if err == nil && s != nil {
		s.reserved += bytes
	}
	return err
}

// Check fails if what is there, and that many bytes more, exceed the limit.
func (s *Scratch) Check(more int64) error {
	if s == nil {
		return nil
	}
	used := s.reserved + more
	for _, dir := range s.dirs {
		// Files come and go during the walk, so errors mean nothing.
		_ = filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
			if err == nil && entry.Type().IsRegular() {
				if info, err := entry.Info(); err == nil {
					used += info.Size()
				}
			}
			return nil
		})
	}
	if used > s.Limit {
		return fault.Permanentf("the work takes more than the %d bytes of scratch space: raise spec.worker.scratchSize", s.Limit)
	}
	return nil
}

// Watch returns a context that ends, with Check's error as its cause, once the limit is exceeded.
func (s *Scratch) Watch(ctx context.Context) (_ context.Context, stop func()) {
	if s == nil {
		return ctx, func() {}
	}
	ctx, cancel := context.WithCancelCause(ctx)
	var watching sync.WaitGroup
	watching.Go(func() {
		for {
			select {
			case <-ctx.Done():
				return
			case <-time.After(measureEvery):
				if err := s.Check(0); err != nil {
					cancel(err)
				}
			}
		}
	})
	return ctx, func() {
		cancel(nil)
		watching.Wait()
	}
}

// Scope returns a function that removes the files of the engines opened since, such as the results of queries.
func (s *Scratch) Scope() (end func()) {
	kept := len(s.dirs)
	return func() {
		for _, dir := range s.dirs[kept:] {
			_ = os.RemoveAll(dir) // It goes with the Run's folder at the latest.
		}
		s.dirs = s.dirs[:kept]
	}
}
