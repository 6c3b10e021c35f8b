package ui

import (
	"context"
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
	daysOf := func(feed v1alpha1.Feed, own []v1alpha1.Run) ([]book.Day, error) { return objects.Days(ctx, feed, own) }
	return overview.Rows(objects.Feeds, runs, daysOf, a.Now()), err
}

type calendarRequest struct{ Feed, Month, Day string }

type calendarAnswer struct {
	days.Sheet
	Detail *days.Detail `json:"detail"`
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
	if h.Runs, err = a.Source.Runs(ctx, h.Feed); err != nil {
		return answer, err
	}
	if h.Days, err = objects.Days(ctx, h.Feed, h.Runs); err != nil {
		return answer, err
	}
	c, err := days.New(h)
	if err != nil {
		return answer, err
	}
	if answer.Sheet, err = c.Sheet(r.Month); err != nil || r.Day == "" {
		return answer, err
	}
	detail, err := c.Detail(r.Day, a.Source.Flags(h.Feed.GetNamespace()))
	if answer.Detail = &detail; err != nil || objects.Entries == nil {
		return answer, err
	}
	entries, err := objects.Entries(ctx, h.Feed, r.Day)
	detail.Journal = days.Journal(entries)
	return answer, err
}
