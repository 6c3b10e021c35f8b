package journal

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"strings"
	"time"

	"daybook.dev/daybook/internal/book"
	"daybook.dev/daybook/internal/fault"
)

const (
	// checkpointEvery segments, or manyEntries in fewer, are worth a checkpoint.
	checkpointEvery, manyEntries = 4, 1000
	// sweepEvery is how many segments pass between clean-ups, each of which lists every day's file.
	sweepEvery = 32
	// maxExpired bounds one clean-up after the retention was shortened. It may also delete as many as were added.
	maxExpired = 1000
	// minRetention outlasts a Run, so that no writer can take the number of a segment that has expired.
	minRetention = 48 * time.Hour
)

// checkpoint is a head's file.
type checkpoint struct {
	// First is the oldest segment that is kept, and Swept the last segment at the time of the last clean-up.
	First int64     `json:"first"`
	Swept int64     `json:"swept,omitempty"`
	Head  book.Head `json:"head"`
}

// numbered returns the numbers of the files in a folder, in rising order.
func (j *Journal) numbered(ctx context.Context, level string) (numbers []int64, _ error) {
	names, err := j.list(ctx, level)
	for _, name := range names {
		if n, err := strconv.ParseInt(strings.TrimSuffix(name, extension), 10, 64); err == nil {
			numbers = append(numbers, n)
		}
	}
	slices.Sort(numbers)
	return numbers, err
}

// restore starts the Book from the newest head that can be read, or from nothing.
func (j *Journal) restore(ctx context.Context) error {
	heads, err := j.numbered(ctx, headsFolder)
	if err != nil {
		return err
	}
	j.saved = checkpoint{First: 1}
	for _, n := range slices.Backward(heads) {
		c, err := read[checkpoint](ctx, j.folder, headName(n))
		if err == nil {
			j.saved = c
			break
		}
		if !errors.Is(err, errDamaged) && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	j.Book = book.New(j.saved.Head, func(date string, changed int64) ([]byte, error) {
		return read[json.RawMessage](ctx, j.folder, dayName(date, changed))
	})
	if j.Book.N > 0 {
		return nil
	}
	segments, err := j.numbered(ctx, segmentsFolder)
	if len(segments) > 0 && segments[0] > 1 {
		return fault.Permanentf("the journal at %s has lost its checkpoint, and its first entries have expired: put %s back from a backup", j.dir, headsFolder)
	}
	return err
}

// IsCheckpointDue reports whether the segments since the last checkpoint cost the next Open more than one costs now.
func (j *Journal) IsCheckpointDue() bool {
	return j.Book.N >= j.saved.Head.N+checkpointEvery || j.unsaved >= manyEntries
}

// Checkpoint saves the fold, so that the next Open reads no segment, and now and then deletes what has expired. Call it
// once, at the end of a Run. If it fails, nothing is lost.
func (j *Journal) Checkpoint(ctx context.Context) error {
	b, base := j.Book, j.saved.Head.N
	if j.options.ReadOnly || b.N == base || b.Err() != nil {
		return b.Err()
	}
	next := checkpoint{First: j.saved.First, Swept: j.saved.Swept, Head: b.Head}
	var sweepErr error
	if base > 0 && b.N >= next.Swept+sweepEvery {
		next.Swept = b.N
		if sweepErr = j.sweep(ctx); sweepErr == nil {
			next.First, sweepErr = j.expire(ctx)
		}
	}
	// A file's name says what it holds, so one that exists is right.
	for date, line := range b.Lines {
		if line.Changed <= base {
			continue
		}
		details, err := b.Details(date)
		if err == nil {
			err = create(ctx, j.folder, dayName(date, line.Changed), json.RawMessage(details))
		}
		if err != nil && !errors.Is(err, fs.ErrExist) {
			return fmt.Errorf("saving the journal's checkpoint: %w", err)
		}
	}
	if err := create(ctx, j.folder, headName(b.N), next); err != nil && !errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("saving the journal's checkpoint: %w", err)
	}
	if j.saved = next; sweepErr != nil {
		return fmt.Errorf("cleaning up the journal: %w", sweepErr)
	}
	return nil
}

// sweep deletes the heads before the saved one, and the days' files that only they name. The saved one stays whole,
// for readers that have it open and in case the next is damaged.
func (j *Journal) sweep(ctx context.Context) error {
	// The Book has changed the saved head's lines since it was read.
	kept, err := read[checkpoint](ctx, j.folder, headName(j.saved.Head.N))
	if err != nil {
		return err
	}
	heads, headsErr := j.numbered(ctx, headsFolder)
	days, daysErr := j.list(ctx, daysFolder)
	if err := cmp.Or(headsErr, daysErr); err != nil {
		return err
	}
	var unused []string
	for _, n := range heads {
		if n < kept.Head.N {
			unused = append(unused, headName(n))
		}
	}
	for _, name := range days {
		date, number, _ := strings.Cut(strings.TrimSuffix(name, extension), ".")
		n, err := strconv.ParseInt(number, 10, 64)
		if line := kept.Head.Lines[date]; err == nil && n <= kept.Head.N && (line == nil || line.Changed != n) {
			unused = append(unused, dayName(date, n))
		}
	}
	for _, name := range unused {
		if err := j.remove(ctx, name); err != nil {
			return err
		}
	}
	return nil
}

// expire deletes old segments that the saved head covers, and returns the first that is left.
func (j *Journal) expire(ctx context.Context) (first int64, _ error) {
	oldest := j.options.Now().Add(-max(minRetention, cmp.Or(j.options.Feed.Retention, book.DefaultRetention)))
	end := min(j.saved.Head.N, j.saved.First+maxExpired+j.Book.N-j.saved.Swept)
	for first = j.saved.First; first < end; first++ {
		s, err := j.segment(ctx, first)
		if err == nil && !s.Time.Before(oldest) {
			break
		}
		if err == nil {
			err = j.remove(ctx, segmentName(first))
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return first, err
		}
	}
	return first, nil
}
