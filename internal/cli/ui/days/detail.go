package days

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"daybook.dev/daybook/internal/book"
)

// Detail is what the page shows for an opened day.
type Detail struct {
	Day
	Title  string `json:"title"`
	Reason string `json:"reason"`
	// Lacks names the values that the day lacks, and its times that are in trouble.
	Lacks    []string  `json:"lacks"`
	Commands []Command `json:"commands"`
	// HasJournal says that the journal may tell of the day. On a cluster, Version changes as the journal grows.
	HasJournal bool   `json:"hasJournal"`
	Version    string `json:"version"`
	// Feeds are a Datasource's Outputs, and Sources an Output's Datasources.
	Feeds   []Link `json:"feeds"`
	Sources []Link `json:"sources"`
	// Runs are those for this day that are still kept, the newest first.
	Runs []Run `json:"runs"`
}

// Command is a line for a shell, and what it is for. The page never runs it.
type Command struct {
	Advice string `json:"advice"`
	Line   string `json:"line"`
}

// Detail opens a day, such as 2026-10-15. The flags point a command at the feed's cluster or files.
func (c *Calendar) Detail(day, flags string) (Detail, error) {
	date, err := time.Parse(time.DateOnly, day)
	if err != nil {
		return Detail{}, fmt.Errorf("the day is %q: write one such as %s", day, c.today())
	}
	d := c.find(day)
	detail := Detail{Day: c.cell(d), Title: date.Format("Monday 2 January 2006"), Reason: d.Reason, Lacks: c.lacks(d), Runs: c.runsFor(day)}
	detail.HasJournal = slices.ContainsFunc(c.Days, func(known book.Day) bool { return known.Date == day }) && (d.State != book.Pending || !d.At.IsZero())
	detail.Version = c.Feed.FeedStatus().Book.Cursor
	if c.isOutput() {
		detail.Sources = c.links(day)
	} else {
		detail.Feeds = c.links(day)
	}
	offer := func(advice, verb, arguments string) {
		line := fmt.Sprintf("kubectl daybook %s %s/%s %s %s", verb, strings.ToLower(c.Feed.FeedKind()), c.Feed.GetName(), arguments, flags)
		detail.Commands = append(detail.Commands, Command{advice, strings.TrimSpace(line)})
	}
	switch {
	case !d.State.IsTrouble():
	case c.reachesOtherDays() && c.isOutput():
		offer("To put it right, or with --dismiss to give it up. Without --only, its sources first load all the days that they lack:", "repair", "--day "+day+" --only")
	case c.reachesOtherDays():
		offer("To put it right, or with --dismiss to give it up. Without --only, other days' deliveries that hold its rows go again too:", "repair", "--day "+day+" --only")
	default:
		offer("To put it right, or with --dismiss to give it up:", "repair", "--day "+day)
	}
	if d.State != book.Unknown && d.State != book.Pending {
		offer("To list what was read or sent:", "history", "--from "+day+" --to "+date.AddDate(0, 0, 1).Format(time.DateOnly))
	}
	return detail, nil
}

func (c *Calendar) lacks(d book.Day) []string {
	lines := slices.Clone(d.Names)
	for _, stretch := range d.Times {
		times := FormatTime(stretch.First, c.zone)
		if !stretch.Last.Equal(stretch.First) {
			times += " to " + FormatTime(stretch.Last, c.zone)
		}
		lines = append(lines, times+": "+string(stretch.State))
	}
	if d.Cut {
		lines = append(lines, "… the history has the rest")
	}
	return lines
}
