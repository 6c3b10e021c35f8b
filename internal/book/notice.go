package book

import (
	"slices"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/calendar/wallclock"
)

// MaxNotices is the most that a status holds.
const MaxNotices = 50

// AddNotice numbers a notice and adds it to a status. It joins the last one if it continues it.
// Past MaxNotices the two oldest become one that is Unknown.
func AddNotice(status *v1alpha1.BookStatus, n v1alpha1.Notice) {
	status.LastNotice++
	n.Number, n.Cause = status.LastNotice, shorten(n.Cause)
	notices := slices.Clone(status.Notices)
	if last := len(notices) - 1; last >= 0 && continues(notices[last], n) {
		n, notices = join(notices[last], n), notices[:last]
	}
	if notices = append(notices, n); len(notices) > MaxNotices {
		both := join(notices[0], notices[1])
		both.Kind, both.Cause, both.RunUID = v1alpha1.NoticeUnknown, "too much happened while no worker ran", ""
		notices = append([]v1alpha1.Notice{both}, notices[2:]...)
	}
	status.Notices = notices
}

// continues reports whether b tells the same as a, with no day between them.
func continues(a, b v1alpha1.Notice) bool {
	return a.Kind == b.Kind && a.Cause == b.Cause && !b.From.Before(&a.To) && b.FirstDay >= a.FirstDay && len(datesOf(a.LastDay, b.FirstDay)) <= 2
}

func join(a, b v1alpha1.Notice) v1alpha1.Notice {
	b.From.Time, b.To.Time = wallclock.Earlier(a.From.Time, b.From.Time), wallclock.Later(a.To.Time, b.To.Time)
	b.FirstDay, b.LastDay = min(a.FirstDay, b.FirstDay), max(a.LastDay, b.LastDay)
	return b
}

var noticeKinds = map[v1alpha1.NoticeKind]Kind{
	v1alpha1.NoticeFailed: Failed, v1alpha1.NoticeOwed: Owed, v1alpha1.NoticeSkipped: Skipped, v1alpha1.NoticeUnknown: Untold,
}

// NoticeEntries returns the entries for the notices that the journal lacks. One with no number always counts as new.
// wants returns what the Runs from a notice's From to its To stood for. With supersedes, as for a Snapshot, each
// failure takes the place of those before it.
func (b *Book) NoticeEntries(notices []v1alpha1.Notice, supersedes bool, wants func(v1alpha1.Notice) []Want) (entries []Entry) {
	for _, n := range notices {
		if n.Number != 0 && n.Number <= b.Noticed {
			continue
		}
		if n.Kind == v1alpha1.NoticeDismissed {
			for _, date := range datesOf(n.FirstDay, n.LastDay) {
				entries = append(entries, Entry{Kind: Dismissed, Want: Want{Period: Period{Day: date}}, Cause: n.Cause})
			}
		} else {
			for _, w := range wants(n) {
				kind := noticeKinds[n.Kind]
				entries = append(entries, Entry{Kind: kind, Want: w, RunUID: n.RunUID, Cause: n.Cause, Supersedes: supersedes && kind == Failed})
			}
		}
		mark := Entry{Kind: noticed, Number: n.Number}
		if n.Kind == v1alpha1.NoticeSkipped {
			mark.At = n.To.UTC()
		}
		entries = append(entries, mark)
	}
	return entries
}
