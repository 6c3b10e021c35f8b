package book_test

import (
	"fmt"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"daybook.dev/daybook/internal/book"
)

const day = 24 * time.Hour

var start = time.Date(2026, 10, 1, 6, 0, 0, 0, time.UTC)

func night(n int) time.Time { return start.Add(time.Duration(n) * day) }

func date(n int) string { return night(n).Format(time.DateOnly) }

func must[T any](v T, err error) T {
	GinkgoHelper()
	Expect(err).NotTo(HaveOccurred())
	return v
}

// feed is a Book with a writer.
type feed struct {
	*book.Book
	book.Feed
	now time.Time
}

func newFeed(output bool) *feed {
	f := &feed{Book: book.New(book.Head{}, nil), Feed: book.Feed{Output: output, UID: "first"}, now: start.Add(-time.Hour)}
	return f.add()
}

func (f *feed) add(entries ...book.Entry) *feed {
	GinkgoHelper()
	s := book.Segment{N: f.N + 1, Token: fmt.Sprintf("%t%d", f.Output, f.N), Time: f.now, Feed: f.Feed, Entries: entries}
	for _, e := range entries {
		if e.Kind == book.Loaded || e.Kind == book.RolledBack {
			s.Commit = book.Commit{Snapshot: s.Token, Sequence: f.Commit.Sequence + 1}
		}
	}
	Expect(f.Apply(s)).To(Succeed())
	return f
}

func (f *feed) on(n int) book.Day {
	GinkgoHelper()
	days := must(f.Days(book.Span{FirstDay: date(n), LastDay: date(n)}))
	Expect(days).To(HaveLen(1))
	return days[0]
}

type change = func(*book.Entry)

func with(e book.Entry, changes ...change) book.Entry {
	for _, change := range changes {
		change(&e)
	}
	return e
}

// of is an entry of a Datasource for a store's file on day n.
func of(kind book.Kind, n int, store string, changes ...change) book.Entry {
	want := book.Want{At: night(n), Period: book.Period{Day: date(n)}, Value: store}
	return with(book.Entry{Kind: kind, Want: want, Name: store + ".csv", Rows: 10, SHA256: "1", Fingerprint: "f"}, changes...)
}

// out is an entry of an Output for night n.
func out(kind book.Kind, n int, changes ...change) book.Entry {
	want := book.Want{At: night(n), Period: book.Period{Day: date(n), Time: night(n)}}
	return with(book.Entry{Kind: kind, Want: want, RunUID: "run", Revision: 1}, changes...)
}

func allowed(e *book.Entry)    { e.Allowed = true }
func corrected(e *book.Entry)  { e.SHA256 = "2" }
func renamed(e *book.Entry)    { e.Name = "other.csv" }
func replaces(e *book.Entry)   { e.Replaces = true }
func supersedes(e *book.Entry) { e.Supersedes = true }
func incomplete(e *book.Entry) { e.Incomplete = true }
func live(e *book.Entry)       { e.Deadline = night(0).Add(time.Hour) }

func each(f *feed, entries []book.Entry) *feed {
	GinkgoHelper()
	for _, e := range entries {
		f.add(e)
	}
	return f
}

var _ = Describe("a Datasource's day", func() {
	a, noB := of(book.Loaded, 0, "a"), of(book.NoFile, 0, "b")

	DescribeTable("after a segment for each entry",
		func(state book.State, rows int, lacks string, entries ...book.Entry) {
			f := each(newFeed(false), entries)
			Expect(f.on(0)).To(And(HaveField("State", state), HaveField("Rows", int64(rows))))
			Expect(fmt.Sprint(f.on(0).Names)).To(Equal(lacks))
			Expect(must(f.OwedValues(start))).To(HaveLen(len(f.on(0).Names)))
		},
		Entry("loaded", book.Complete, 10, "[]", a),
		Entry("one lacking", book.Incomplete, 10, "[b]", a, noB),
		Entry("all lacking", book.Missing, 0, "[b]", noB),
		Entry("late", book.Complete, 20, "[]", a, noB, of(book.Loaded, 0, "b")),
		Entry("archived", book.Complete, 10, "[]", a, of(book.NoFile, 0, "a")),
		Entry("a failure after a load", book.Complete, 10, "[]", a, of(book.Failed, 0, "a")),
		Entry("a failure", book.StateFailed, 10, "[b]", a, of(book.Failed, 0, "b")),
		Entry("no file after a failure", book.Incomplete, 10, "[b]", a, of(book.Failed, 0, "b"), noB),
		Entry("allowed", book.StateSkipped, 0, "[]", with(noB, allowed), of(book.Failed, 0, "b")),
		Entry("partly allowed", book.Complete, 10, "[]", a, with(noB, allowed)),
		Entry("a bad file", book.Incomplete, 10, "[b]", a, of(book.Invalid, 0, "b")),
		Entry("a bad correction", book.Complete, 10, "[]", a, of(book.Invalid, 0, "a")),
		Entry("a bad second file", book.Incomplete, 10, "[a]", a, of(book.Invalid, 0, "a", renamed)),
		Entry("which is removed", book.Complete, 10, "[]", a, of(book.Invalid, 0, "a", renamed), of(book.Unchanged, 0, "a")),
		Entry("which is archived with the first", book.Incomplete, 10, "[a]", a, of(book.Invalid, 0, "a", renamed), of(book.NoFile, 0, "a")),
		Entry("a bad correction that is archived", book.Complete, 10, "[]", a, of(book.Invalid, 0, "a"), of(book.NoFile, 0, "a")),
		Entry("a second file", book.Complete, 20, "[]", a, with(a, renamed)),
		Entry("a file in its place", book.Complete, 10, "[]", a, with(a, renamed, replaces)),
		Entry("dismissed", book.StateSkipped, 10, "[]", a, noB, of(book.Dismissed, 0, ""), noB),
		Entry("dismissed, and come", book.Complete, 10, "[]", noB, of(book.Dismissed, 0, ""), of(book.Loaded, 0, "b")),
		Entry("skipped", book.StateSkipped, 0, "[]", of(book.Skipped, 0, "a"), of(book.Owed, 0, "a")),
		Entry("skipped after a load", book.Complete, 10, "[]", a, of(book.Skipped, 0, "a")),
		Entry("rolled back", book.Missing, 0, "[a]", a, book.Undo([]book.Entry{a}, true, "undone")[0]),
		Entry("partly there before the book", book.Unknown, 10, "[]", of(book.Unchanged, 0, "a"), of(book.Untold, 0, "")),
		Entry("a Snapshot that has moved on", book.StateSkipped, 0, "[]", of(book.Failed, 0, "a", supersedes), of(book.Loaded, 1, "a", supersedes)),
		Entry("failures that name no value", book.Complete, 10, "[]", of(book.Failed, 0, ""), a, of(book.Failed, 0, "")),
	)

	It("owes a value, at its first at, only within lateFor", func() {
		f := newFeed(false).add(noB).add(of(book.NoFile, 1, "b"), with(noB, func(e *book.Entry) { e.At = night(1) }))
		Expect(must(f.OwedValues(night(0)))).To(Equal([]book.Want{noB.Want, of(book.NoFile, 1, "b").Want}))
		Expect(must(f.OwedValues(night(1)))).To(HaveLen(1))
	})

	It("bars a file that was rolled back until it changes", func() {
		f := newFeed(false).add(a).add(book.Undo([]book.Entry{a}, true, "undone")...)
		Expect(f.BadFiles([]book.Want{a.Want})).To(Equal(map[string]book.BadFile{"f": {Fingerprint: "f", Cause: "undone"}}))
		Expect([]bool{f.IsBarred("f"), f.IsBarred("g"), f.add(a).IsBarred("f")}).To(Equal([]bool{true, false, false}))
	})

	It("counts neither a new night nor the same bytes as a correction", func() {
		f := newFeed(false).add(a).add(a, of(book.Loaded, 1, "a"))
		Expect([]int64{f.Corrections, f.Lines[date(0)].Revision, f.Lines[date(0)].Changed}).To(Equal([]int64{0, 1, 2}))
		f.add(with(a, corrected))
		Expect([]int64{f.Corrections, f.Lines[date(0)].Revision}).To(Equal([]int64{1, 3}))
	})
})

var _ = Describe("a delivery", func() {
	sent, intent := out(book.Delivered, 0), out(book.Intent, 0)
	restore := func(f *feed) *feed {
		f.UID, f.Created, f.now = "second", night(1), night(1)
		return f.add()
	}

	DescribeTable("is decided by at and revision",
		func(ask book.Ask, verdict book.Verdict, state book.State, entries ...book.Entry) {
			f := each(newFeed(true), entries)
			ask.Period, ask.Now = book.Period{Day: "2026-01-01", Time: night(0)}, night(0)
			Expect(must(f.Decide(ask)).Verdict).To(Equal(verdict))
			Expect(f.on(0).State).To(Equal(state))
		},
		Entry("owed", book.Ask{}, book.Send, book.Missing, out(book.Owed, 0)),
		Entry("sent by another Run", book.Ask{}, book.AlreadySent, book.Complete, intent, sent),
		Entry("sent, and timed out", book.Ask{}, book.AlreadySent, book.Complete, sent, out(book.Failed, 0)),
		Entry("the next revision", book.Ask{Revision: 2}, book.Send, book.StateOutdated, sent, out(book.Outdated, 0)),
		Entry("again by hand", book.Ask{ByHand: true}, book.Send, book.Incomplete, with(sent, incomplete)),
		Entry("that Run's retry", book.Ask{ByHand: true, RunUID: "run"}, book.AlreadySent, book.Complete, sent),
		Entry("being sent", book.Ask{ByHand: true}, book.Busy, book.StateFailed, with(intent, live)),
		Entry("its sender killed", book.Ask{}, book.Check, book.StateFailed, with(intent, live), out(book.Failed, 0)),
		Entry("its own earlier attempt", book.Ask{ByHand: true, RunUID: "run"}, book.Check, book.StateFailed, with(intent, live)),
		Entry("uncertain, by hand", book.Ask{ByHand: true}, book.Send, book.StateFailed, intent),
		Entry("uncertain, and harmless", book.Ask{Repeatable: true}, book.Send, book.StateFailed, intent),
		Entry("refused", book.Ask{}, book.Send, book.StateFailed, intent, out(book.Refused, 0)),
		Entry("superseded", book.Ask{}, book.Unwanted, book.StateSkipped, out(book.Failed, 0), out(book.Delivered, 1, supersedes)),
		Entry("dismissed", book.Ask{}, book.Unwanted, book.StateSkipped, out(book.Owed, 0), of(book.Dismissed, 0, "")),
		Entry("sent with other parameters", book.Ask{}, book.Send, book.Missing, out(book.Owed, 0), with(sent, func(e *book.Entry) { e.Aside = true })),
	)

	It("is fenced by a restore, until it is made by hand", func() {
		f := restore(newFeed(true).add(sent))
		verdict := func(n, revision int) book.Verdict {
			return must(f.Decide(book.Ask{Period: out("", n).Period, Revision: revision})).Verdict
		}
		Expect([]book.Verdict{verdict(0, 1), verdict(0, 2), verdict(1, 1), verdict(2, 1)}).To(HaveExactElements(book.AlreadySent, book.Fenced, book.Fenced, book.Send))
		Expect(f.add(out(book.Owed, 1)).on(1).Uncertain).To(BeTrue())
		f.add(out(book.Delivered, 1))
		Expect(verdict(1, 2)).To(Equal(book.Send))
	})

	rulesAt := func(now time.Time, coverage book.Coverage) book.Rules {
		return book.Rules{Now: now, LateFor: 14 * day, All: true, Coverage: func(book.Period) (book.Coverage, error) { return coverage, nil }}
	}
	DescribeTable("is in one list of the work",
		func(after time.Duration, coverage book.Coverage, edit func(*book.Rules), list string, askAfter time.Duration, entries ...book.Entry) {
			f, rules := newFeed(true), rulesAt(start.Add(after), coverage)
			if f.now = start; edit != nil {
				edit(&rules)
			}
			w := must(each(f, entries).Work(rules))
			Expect(w).To(HaveField(list, HaveLen(1)))
			Expect(len(w.Due) + len(w.Held) + len(w.Uncertain) + len(w.Manual)).To(Equal(1))
			Expect(max(0, w.Agenda().AskAt.Sub(start))).To(Equal(askAfter))
		},
		Entry("data has come", day, book.SomeData, nil, "Due", 0*day, out(book.Owed, 0)),
		Entry("no data", day, book.NoData, nil, "Held", 0*day, out(book.Owed, 0)),
		Entry("too late", 14*day, book.AllData, nil, "Manual", 0*day, out(book.Owed, 0)),
		Entry("waiting", day, book.SomeData, func(r *book.Rules) { r.Wait = true }, "Held", 14*day, out(book.Held, 0)),
		Entry("released", 14*day, book.SomeData, func(r *book.Rules) { r.Wait = true }, "Due", 0*day, out(book.Held, 0)),
		Entry("failed twice", time.Hour, book.AllData, nil, "Held", 2*time.Hour, out(book.Failed, 0), out(book.Failed, 0),
			out(book.Failed, 0, func(e *book.Entry) { e.RunUID = "next" })),
		Entry("failed, and edited", 0*day, book.AllData, func(r *book.Rules) { r.Spec = "new" }, "Due", 0*day, out(book.Failed, 0)),
		Entry("an open intent", day, book.AllData, nil, "Uncertain", 0*day, intent),
		Entry("outdated", day, book.AllData, nil, "Manual", 0*day, sent, out(book.Outdated, 0)),
		Entry("outdated, with redeliver", day, book.AllData, func(r *book.Rules) { r.RedeliverWithin = 2 * day }, "Due", 0*day, sent, out(book.Outdated, 0)),
	)

	It("is compared when its own source days change, or are dismissed", func() {
		source := newFeed(false).add(of(book.Loaded, 0, "a"), of(book.NoFile, 0, "b"))
		span := book.Span{FirstDay: date(0), LastDay: date(0)}
		reads := func(e *book.Entry) {
			e.Reads = []book.Read{{Journal: source.ID, Revision: source.RevisionAt(source.Commit.Sequence), Span: span}}
		}
		rules := book.Rules{Sources: []*book.Book{source.Book}, Coverage: func(book.Period) (book.Coverage, error) { return source.Coverage(span, nil) }}
		f := newFeed(true).add(with(sent, reads, incomplete))
		toCompare := func() []book.Entry {
			deliveries, _, err := f.ToCompare(rules)
			return must(deliveries, err)
		}
		agenda := must(f.Work(rules)).Agenda()
		source.add(of(book.Loaded, 1, "a"))
		Expect(toCompare()).To(BeEmpty())
		Expect(agenda.IsStale(start, []book.Progress{source.Progress})).To(BeFalse())

		source.add(of(book.Loaded, 0, "a", corrected))
		Expect(agenda.IsStale(start, []book.Progress{source.Progress})).To(BeTrue())
		Expect(toCompare()).To(HaveLen(1))
		f.add(out(book.Verified, 0, reads, incomplete))
		Expect(toCompare()).To(BeEmpty())

		source.add(of(book.Dismissed, 0, ""))
		Expect(toCompare()).To(HaveLen(1))
		Expect(f.add(out(book.Verified, 0, reads)).on(0).State).To(Equal(book.Complete))
	})

	It("falls due only after the book began, and once", func() {
		source := newFeed(false).add(of(book.Loaded, -1, "a")).add(of(book.Loaded, 0, "a")).add(of(book.Failed, 1, "a"))
		Expect(source.Refreshes[1:]).To(Equal([]book.Refresh{{At: night(0), Loaded: true}, {At: night(1), Trouble: true}}))
		owed := must(newFeed(true).add(sent).FellDue([]book.Want{out("", -1).Want, sent.Want, out("", 1).Want}, "its source failed"))
		Expect(owed).To(HaveExactElements(HaveField("Want.At", night(1))))
	})
})
