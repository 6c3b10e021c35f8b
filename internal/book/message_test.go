package book_test

import (
	"fmt"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/book"
)

var _ = Describe("Telling a receiver", func() {
	const date = "2026-10-15"
	both := &v1alpha1.Notification{}

	// heard returns what a receiver hears as one day goes through states.
	heard := func(receiver *v1alpha1.Notification, days ...book.Day) (messages []string) {
		var told []string
		for _, d := range days {
			var m *v1alpha1.Message
			d.Date = date
			if m, told = book.Tell(receiver, told, []book.Day{d}); m != nil {
				for _, group := range append(m.Started, m.Ended...) {
					messages = append(messages, group.State)
				}
			}
		}
		return messages
	}
	tries := []book.Day{
		{State: book.Unknown}, {State: book.Pending}, {State: book.StateFailed}, {State: book.Pending}, {State: book.Missing}, {State: book.Unknown},
		{State: book.Incomplete}, {State: book.Complete}, {State: book.Complete}, {State: book.Pending, Stuck: true}, {State: book.StateSkipped},
	}

	It("says when trouble starts and ends, and nothing of tries", func() {
		Expect(heard(both, tries...)).To(HaveExactElements("Failed", "Complete", "Pending", "Skipped"))
	})

	It("says only what the receiver wants", func() {
		Expect(heard(&v1alpha1.Notification{When: []v1alpha1.TroubleChange{v1alpha1.TroubleStarts}}, tries...)).To(HaveExactElements("Failed", "Pending"))
		Expect(heard(&v1alpha1.Notification{When: []v1alpha1.TroubleChange{v1alpha1.TroubleEnds}}, tries...)).To(HaveExactElements("Complete", "Skipped"))
	})

	It("bounds a message, and does not repeat what did not fit", func() {
		var days []book.Day
		for i := range 500 {
			days = append(days, book.Day{Date: time.Date(2025, 1, 1+i, 0, 0, 0, 0, time.UTC).Format(time.DateOnly), State: book.Missing, Reason: fmt.Sprint(i)})
		}
		m, told := book.Tell(both, nil, days)
		Expect(m.Started).To(HaveLen(10))
		Expect(m.Started[9]).To(And(HaveField("Days", HaveLen(391)), HaveField("Cause", "")))
		m, told = book.Tell(both, told, days)
		Expect(m).To(BeNil())
		Expect(told).To(HaveLen(400))
	})

	DescribeTable("leaves out what a cause quotes", func(cause, want string) {
		m, _ := book.Tell(both, nil, []book.Day{{Date: date, State: book.StateFailed, Names: []string{"store=MI"}, Reason: cause}})
		Expect(m.Started).To(ConsistOf(HaveField("Cause", "lacks store=MI: "+want)))
	},
		Entry(nil, `column qty is integer in the table, but "4111 \" (1, line 1)" (in/a.csv, line 3) is no number`, `column qty is integer in the table, but … (in/a.csv, line 3)`),
		Entry(nil, `column qty is integer in the table, but "4111…`, `column qty is integer in the table, but …`),
		Entry(nil, `in/a"b.csv: it has "4111"`, `in/a…`),
		Entry(nil, `2 keys on several rows, such as id=4111, and spec.repeatedKeys is Fail`, `2 keys on several rows, such as id=…`),
		Entry(nil, `Connection dw: table public.sales: Key (card)=(4111) already exists`, `Connection dw: table public.sales: …`),
		Entry(nil, `spec.query: bad card 4111`, `spec.query: …`),
		Entry(nil, `Connection dw: spec.database.query: bad card 4111`, `Connection dw: spec.database.query: …`),
		Entry(nil, `Connection dw: the query's result: row 3, column born: 1984-00-00 is no date`, `Connection dw: the query's result: …`),
		Entry(nil, `in/a.csv: its trailer states a sum of 41,11 for amount, but the rows add up to 12,50`, `in/a.csv: its trailer states a sum of …`),
		Entry(nil, `Connection shop: GET https://shop.example/a: the server answered 400 Bad Request: card 4111`,
			`Connection shop: GET https://shop.example/a: the server answered 400 Bad Request: …`),
		Entry(nil, `the refresh of Datasource "sales" failed: the sender's file has '4111'`, `the refresh of Datasource "sales" failed: the sender's file has …`),
		Entry(nil, `Datasource sales lacks store=MI for 2026-10-15`, `Datasource sales lacks store=MI for 2026-10-15`),
		Entry(nil, `Connection shop: store=MI, day=2026-10-15: GET https://shop.example/a: the server answered 404 Not Found: card 4111`,
			`Connection shop: GET https://shop.example/a: the server answered 404 Not Found: …`),
		Entry(nil, "in/a\r\nb\u202e.csv is empty", "in/a  b .csv is empty"),
	)
})
