package cli

import (
	"context"
	"strings"

	"github.com/onsi/ginkgo/v2"
	"github.com/onsi/gomega"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/book"
)

var _ = ginkgo.It("repair tells of a day whose Run has not ended, as one that waits to try again", func(ctx context.Context) {
	var out strings.Builder
	r, output := &repairer{}, &v1alpha1.Output{}
	r.env.Out, output.Name = &out, "down"
	gomega.Expect(r.repair(ctx, feedDays{output, []book.Day{{Date: "2026-10-15", State: book.Complete}, {Date: "2026-10-16", State: book.Pending}}})).To(gomega.Succeed())
	gomega.Expect(out.String()).To(gomega.Equal("output/down: a Run is queued, running or waiting to try again, and is left to finish\n  2026-10-16 Pending\n"))
	gomega.Expect(r.hasWork).To(gomega.BeTrue())
})
