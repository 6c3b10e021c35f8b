package book_test

import (
	"fmt"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/book"
)

var _ = Describe("A delivery with values", func() {
	ofValue := func(kind book.Kind, value string) book.Entry {
		return out(kind, 0, func(e *book.Entry) { e.Value, e.Rows = value, 1 })
	}
	begun := func(count int) (*feed, []string) {
		values := make([]string, count)
		for i := range values {
			values[i] = fmt.Sprintf("store=%04d", i)
		}
		return newFeed(true).add(out(book.Begun, 0, func(e *book.Entry) { e.Partitions = values })), values
	}
	send := func(f *feed, values ...string) {
		for _, value := range values {
			f.add(ofValue(book.Intent, value)).add(ofValue(book.Delivered, value))
		}
	}

	It("names what it lacks after a kill, but not in a message, since the names are data", func() {
		f, values := begun(3)
		send(f, values[0])
		Expect(f.on(0)).To(And(HaveField("State", book.Missing), HaveField("Names", values[1:]), HaveField("Rows", int64(1))))
		f.add(out(book.Failed, 0, func(e *book.Entry) { e.Cause = "2 of 3 values did not go: store=0001: refused a@shop.example" }))
		message, _ := book.Tell(&v1alpha1.Notification{}, nil, []book.Day{f.on(0)})
		Expect(message.Started).To(ConsistOf(HaveField("Cause", "2 of 3 values did not go: store=…")))
	})

	It("does not make the copy start over, however many segments it takes", func() {
		f, values := begun(200)
		token := f.Tokens[0]
		send(f, values...)
		Expect(f.Tokens).To(And(HaveLen(3), ContainElement(token)))
	})

	It("folds a value at a cost that does not grow with their number", func() {
		cost := func(count int) float64 {
			f, values := begun(count)
			send(f, values[1:]...)
			return testing.AllocsPerRun(10, func() { send(f, values[0]) })
		}
		Expect(cost(1000)).To(BeNumerically("<", 1.5*cost(10)))
	})
})
