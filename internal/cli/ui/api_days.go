package ui

import (
	"context"
	"fmt"
	"time"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/book"
	"daybook.dev/daybook/internal/cli/ui/days"
	"daybook.dev/daybook/internal/cli/ui/overview"
)

func (a *api) overview(ctx context.Context, _ struct{}) ([]overview.Row, error) {
	objects, err := a.objects(ctx, time.Second)
	if err != nil {
		return nil, err
	}
	runs, err := a.Source.Runs(ctx, nil)
	bookOf := func(feed v1alpha1.Feed, own []v1alpha1.Run) (book.Copy, error) {
		known, err := objects.Book(ctx, feed, own)
		if err == nil && objects.Obstacle != nil {
			err = objects.Obstacle(feed)
		}
		return known, err
	}
	rows := overview.Rows(objects.Feeds, runs, bookOf, a.Now())
	for i, row := range rows {
		if feed, err := objects.feed(row.ID); err == nil && days.IsCut(row.Why) && !objects.EntriesTakePod {
			entries, _ := objects.Entries(ctx, feed, row.LastTrouble.Date) // The reason then stays cut.
			rows[i].Why = days.WholeReason(row.Why, entries)
		}
	}
	return rows, err
}

type calendarRequest struct{ Feed, Month, Day string }

type calendarAnswer struct {
	days.Sheet
	Detail *days.Detail `json:"detail"`
	// JournalTakesPod tells the page not to ask for the journal again by itself.
	JournalTakesPod bool `json:"journalTakesPod"`
}

func (a *api) calendar(ctx context.Context, r calendarRequest) (answer calendarAnswer, err error) {
	objects, err := a.objects(ctx, time.Second)
	if err != nil {
		return answer, err
	}
	h := days.History{Now: a.Now()}
	if h.Feed, err = objects.feed(r.Feed); err != nil {
		return answer, err
	}
	if h.Days, h.Runs, err = a.bookOf(ctx, objects, h.Feed); err != nil {
		return answer, err
	}
	c, err := days.New(h)
	if err != nil {
		return answer, err
	}
	if answer.Sheet, err = c.Sheet(r.Month); err != nil || r.Day == "" {
		return answer, err
	}
	for _, other := range objects.Feeds {
		if days.AreNeighbours(h.Feed, other) {
			n := days.Neighbour{ID: overview.ID(other), Feed: other}
			n.Days, _, n.Err = a.bookOf(ctx, objects, other)
			c.Neighbours = append(c.Neighbours, n)
		}
	}
	detail, err := c.Detail(r.Day, a.Source.Flags(h.Feed.GetNamespace()))
	answer.Detail, answer.JournalTakesPod = &detail, objects.EntriesTakePod
	return answer, err
}

func (a *api) bookOf(ctx context.Context, objects Objects, feed v1alpha1.Feed) ([]book.Day, []v1alpha1.Run, error) {
	runs, err := a.Source.Runs(ctx, feed)
	if err != nil {
		return nil, nil, err
	}
	known, err := objects.Book(ctx, feed, runs)
	return known.Days, runs, err
}

// journalRequest has the day's Reason as the book gave it.
type journalRequest struct{ Feed, Day, Reason string }

type journalAnswer struct {
	Lines  []string `json:"lines"`
	Reason string   `json:"reason"`
}

// journal is a call of its own, so that a day neither waits for a pod nor fails with it.
func (a *api) journal(ctx context.Context, r journalRequest) (answer journalAnswer, err error) {
	if _, err := time.Parse(time.DateOnly, r.Day); err != nil {
		return answer, fmt.Errorf("the day is %q: write one such as %s", r.Day, a.Now().Format(time.DateOnly))
	}
	objects, err := a.objects(ctx, time.Second)
	if err != nil {
		return answer, err
	}
	feed, err := objects.feed(r.Feed)
	if err != nil {
		return answer, err
	}
	entries, err := objects.Entries(ctx, feed, r.Day)
	return journalAnswer{days.Journal(entries), days.WholeReason(r.Reason, entries)}, err
}
