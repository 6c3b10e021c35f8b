package feed

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/book"
	"daybook.dev/daybook/internal/controller/status"
)

var _ = Describe("A schedule for business days, from Saturday the 17th,", func() {
	var s *state
	var bank *v1alpha1.CalendarSpec
	on := func(day int, clock string) time.Time { return at(clock).AddDate(0, 0, day-17) }
	due := func(day int, clock string) (days []int) {
		for s.now = on(day, clock); ; {
			run := s.scheduledRun()
			if run == nil {
				return days
			}
			days = append(days, run.At().Day())
		}
	}
	BeforeEach(func() {
		bank = &v1alpha1.CalendarSpec{Closed: []string{"2026-10-21"}}
		s = newState(datasource("sales", "0 6 * * *"), at("00:30"))
		spec := s.feed.FeedSpec()
		spec.RunOn, spec.CatchUp, spec.CalendarRef, spec.Calendar = v1alpha1.RunOnBusinessDays, v1alpha1.CatchUpAll, &v1alpha1.Reference{Name: "bank"}, bank
		Expect(due(17, "00:30")).To(BeEmpty())
	})

	It("neither runs, catches up nor skips closed days", func() {
		Expect(due(26, "07:00")).To(Equal([]int{19, 20, 22, 23, 26}))
		Expect(s.status.SkippedTimes).To(BeZero())
	})

	It("follows an edit of the Calendar, but not into the past", func() {
		bank.Closed = []string{"2026-10-19"}
		Expect(due(17, "09:00")).To(BeEmpty())
		Expect(s.status.NextScheduleTime.Time).To(Equal(on(20, "06:00")))
		bank.Open = []string{"2026-10-17", "2026-10-18"}
		Expect(due(17, "10:00")).To(BeEmpty())
		Expect(due(20, "07:00")).To(Equal([]int{18, 20}))
	})

	It("keeps its backlog through an edit of the Calendar", func() {
		bank.Closed = []string{"2026-10-20"}
		Expect(due(21, "07:00")).To(Equal([]int{19, 21}))
	})

	It("counts only business days as dropped when it is edited", func() {
		s.feed.FeedSpec().BusinessDayOfMonth = []int32{1, -1}
		Expect(due(26, "07:00")).To(BeEmpty())
		Expect(s.status.SkippedTimes).To(BeEquivalentTo(5))
		s.feed.FeedSpec().RunOn, s.feed.FeedSpec().BusinessDayOfMonth = "", nil
		Expect(due(31, "05:00")).To(BeEmpty())
		Expect(s.status.SkippedTimes).To(BeEquivalentTo(6))
	})

	It("makes one Run while the Calendar is gone, and catches up when it is back", func() {
		s.feed.FeedSpec().Calendar = nil
		Expect(due(18, "07:00")).To(BeEmpty())
		Expect(due(22, "07:00")).To(Equal([]int{19}))
		s.feed.FeedSpec().Calendar = bank
		Expect(due(22, "08:00")).To(Equal([]int{20, 22}))
	})

	It("ends when no time is left, and starts again", func() {
		s.feed.FeedSpec().Schedule, bank.Open = "0 6 * * SUN", []string{"2026-10-18"}
		Expect(due(17, "01:00")).To(BeEmpty())
		Expect(due(26, "07:00")).To(Equal([]int{18}))
		Expect(s.status.NextScheduleTime).To(BeNil())
		bank.Weekend = []v1alpha1.Weekday{"Friday"}
		Expect(due(26, "08:00")).To(BeEmpty())
		Expect(s.status.NextScheduleTime.Time).To(Equal(on(32, "06:00")))
	})

	It("asks for a Sync when the Calendar is edited in trouble", func() {
		s.copy.Days = []book.Day{{Date: "2026-10-16", State: book.Missing}}
		s.noticeCalendar()
		s.noticeCalendar()
		Expect(s.status.Book.Behind).To(BeFalse())
		bank.Closed = []string{"2026-10-16"}
		s.noticeCalendar()
		Expect(s.needsSync()).To(BeTrue())
	})

	Describe("with an Output that follows it,", func() {
		var source *v1alpha1.Datasource
		var follower *state
		BeforeEach(func() {
			source = s.feed.(*v1alpha1.Datasource)
			follower = newState(&v1alpha1.Output{Spec: v1alpha1.OutputSpec{From: []v1alpha1.OutputSource{{Name: "sales"}}, AfterRefresh: true}}, at("00:30"))
			follower.world.Datasources = map[string]*v1alpha1.Datasource{"sales": source}
		})

		It("turns stale only in business days, and so does the Output", func() {
			expectStaleAt := func(want time.Time) {
				GinkgoHelper()
				for _, each := range []*state{s, follower} {
					each.feed.FeedSpec().StaleAfter, each.status.LastSuccessTime = "26h", status.Seconds(on(16, "06:00"))
					staleAt, _ := each.staleAt()
					Expect(staleAt).To(BeTemporally("==", want))
				}
			}
			expectStaleAt(on(19, "08:00"))
			source.Spec.RunOn = ""
			expectStaleAt(on(17, "08:00"))
			source.Spec.Variables = []string{"d = today-1bd .. today"}
			expectStaleAt(on(19, "08:00"))
			source.Spec.Calendar = nil
			expectStaleAt(on(17, "08:00"))
		})

		It("starts no delivery by a refresh that changes nothing on a closed day", func() {
			for i, isUnchanged := range []bool{false, true, true} {
				ran := on(17+i, "06:00")
				source.Status.Refreshes = append(source.Status.Refreshes,
					v1alpha1.Refresh{Number: int64(i + 1), At: metav1.NewTime(ran), Ended: metav1.NewMicroTime(ran), Unchanged: isUnchanged})
			}
			Expect(follower.runAfterRefresh().At()).To(Equal(on(17, "06:00")))
			Expect(follower.runAfterRefresh().At()).To(Equal(on(19, "06:00")))
		})
	})
})
