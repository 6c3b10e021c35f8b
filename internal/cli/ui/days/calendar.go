// Package days lays out a feed's days, as its book has them, for the page. It does no I/O.
package days

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/book"
	"daybook.dev/daybook/internal/plan/timing"
)

const monthLayout = "2006-01"

// History is all that is known of a feed.
type History struct {
	Feed v1alpha1.Feed
	// Days are in order. They alone say how a day stands: Runs are only listed.
	Days []book.Day
	Runs []v1alpha1.Run
	Now  time.Time
	// Neighbours are needed only to open a day.
	Neighbours []Neighbour
}

// Calendar shows one feed's days.
type Calendar struct {
	History
	zone     *time.Location
	business *timing.Business
}

// New fails only if the feed's zone is unknown.
func New(h History) (*Calendar, error) {
	zone, err := timing.Zone(h.Feed.FeedSpec())
	if err != nil {
		return nil, fmt.Errorf("spec.timeZone: %w", err)
	}
	return &Calendar{h, zone, timing.BusinessOf(h.Feed)}, nil
}

// Sheet is two months.
type Sheet struct {
	// Meaning says what a day and its number are.
	Meaning string  `json:"meaning"`
	Today   string  `json:"today"`
	Months  []Month `json:"months"`
	// IsBehind says that the journal may know more than the cluster does.
	IsBehind bool `json:"isBehind"`
	// Earlier and Later are the last months of the sheets on either side. Later is empty at the present.
	Earlier string `json:"earlier"`
	Later   string `json:"later"`
	// Trouble has the days in trouble that are on other sheets.
	Trouble []Day `json:"trouble"`
}

// Month is a grid whose weeks start on Monday.
type Month struct {
	Title string `json:"title"`
	// Blanks is how many cells stand before the first day.
	Blanks int   `json:"blanks"`
	Days   []Day `json:"days"`
}

// Sheet returns a month, such as 2026-10 or "" for the present one, and the month before it.
func (c *Calendar) Sheet(month string) (Sheet, error) {
	present := c.Now.In(c.zone).Format(monthLayout)
	month = cmp.Or(month, present)
	last, err := time.Parse(monthLayout, month)
	if err != nil {
		return Sheet{}, fmt.Errorf("the month is %q: write one such as %s", month, present)
	}
	first := last.AddDate(0, -1, 0)
	sheet := Sheet{Meaning: c.meaning(), Today: c.today(), IsBehind: c.Feed.FeedStatus().Book.Behind, Earlier: first.Format(monthLayout)}
	if month < present {
		sheet.Later = last.AddDate(0, 1, 0).Format(monthLayout)
	}
	for _, start := range []time.Time{first, last} {
		grid := Month{Title: start.Format("January 2006"), Blanks: (int(start.Weekday()) + 6) % 7}
		for date := start; date.Month() == start.Month(); date = date.AddDate(0, 0, 1) {
			grid.Days = append(grid.Days, c.cell(c.find(date.Format(time.DateOnly))))
		}
		sheet.Months = append(sheet.Months, grid)
	}
	for _, d := range c.Days {
		if own := d.Date[:len(monthLayout)]; d.InTrouble() && own != month && own != sheet.Earlier {
			sheet.Trouble = append(sheet.Trouble, c.cell(d))
		}
	}
	return sheet, nil
}

func (c *Calendar) meaning() string {
	ds, ok := c.Feed.(*v1alpha1.Datasource)
	if !ok {
		return fmt.Sprintf("The days that deliveries are for, in %s, with the rows delivered.", c.zone)
	}
	if variable, hasRange := timing.DayVariableOf(&ds.Spec); hasRange {
		return fmt.Sprintf("Days of data, by the variable %s, in %s, with the rows read.", variable.Name, c.zone)
	}
	return fmt.Sprintf("Days in %s, with the rows read.", c.zone)
}

func (c *Calendar) find(date string) book.Day {
	if i, found := slices.BinarySearchFunc(c.Days, date, func(d book.Day, date string) int { return cmp.Compare(d.Date, date) }); found {
		return c.Days[i]
	}
	if why := c.business.Closed(date); why != "" && date <= c.today() && len(c.Days) > 0 && date > c.Days[0].Date {
		return book.Day{Date: date, State: book.StateSkipped, Reason: why}
	}
	return book.Day{Date: date, State: book.Unknown}
}

func (c *Calendar) today() string { return c.Now.In(c.zone).Format(time.DateOnly) }

func (c *Calendar) isOutput() bool { return c.Feed.FeedKind() == v1alpha1.KindOutput }

// FormatTime formats a time for the page.
func FormatTime(t time.Time, zone *time.Location) string {
	return t.In(zone).Format("Mon 2006-01-02 15:04")
}
